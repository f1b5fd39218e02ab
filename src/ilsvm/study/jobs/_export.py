"""The job that puts a study's splits, per-row predictions and models where users find them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from ilsvm._util.files import Json, atomic, clear_stamps, read_json, write_text
from ilsvm._util.spreadsheet import escape_formula
from ilsvm.datasets import export_splits

from ._data import Data


def export(spec: Json, stamp: str) -> None:
    folder = Path(stamp).parent
    clear_stamps(stamp)
    with (
        atomic(folder / "splits") as splits,
        atomic(folder / "predictions") as predictions,
        atomic(folder / "models") as models,
    ):
        for made in (splits, predictions, models):
            made.mkdir()
        for name, dataset in spec["datasets"].items():
            data, count = Data(*dataset["data"]), dataset["splits"]
            export_splits(splits / f"{name}.csv", data.splits[:count], data.folds[:count])
            (predictions / name).mkdir()
            for method, paths in dataset["fits"].items():
                runs = [r for path in paths for r in read_json(path)["runs"] if r["status"] == "ok"]
                runs.sort(key=lambda run: (run["split"], run["seed"]))
                for position, run in enumerate(runs):
                    table = _predictions(data, run, dataset["score_on"])
                    target = predictions / name / f"{method}.csv"
                    table.to_csv(
                        target, mode="a", header=not position, index=False, float_format="%.9g"
                    )
                    if run["model"]:
                        file = f"split{run['split'] + 1}-seed{run['seed'] + 1}.nc"
                        _link(run["model"], models / name / method / file)
    write_text(stamp, "")


def _predictions(data: Data, run: Json, score_on: str) -> pd.DataFrame:
    dataset = data.dataset
    rows = np.concatenate([part.test for part in data.parts(run["split"], score_on)])
    with np.load(run["file"]) as stored:
        predicted, scores = stored["predicted"], stored["scores"]
    table: Json = {"split": run["split"] + 1, "seed": run["seed"] + 1, "row": rows + 1}
    if dataset.task is not None:
        table["task"] = _as_text(dataset.task[rows])
    if dataset.classes is not None:
        table["true"] = _as_text(dataset.y[rows])
        table["predicted"] = _as_text(dataset.classes[predicted.astype(int)])
        table |= {f"score:{name}": s for name, s in zip(dataset.classes, scores.T, strict=True)}
        return pd.DataFrame(table)
    columns = {"true": data.y[rows], "predicted": predicted}
    if data.kind == "labels":
        columns |= {"predicted": predicted.astype(int), "score": scores}
    for part, values in columns.items():
        if values.ndim == 1:
            table[part] = values
        else:
            table |= {f"{part}:{n}": v for n, v in zip(dataset.target_names, values.T, strict=True)}
    return pd.DataFrame(table)


def _as_text(values: np.ndarray) -> np.ndarray:
    is_text = values.dtype.kind == "U"
    return np.array([escape_formula(text) for text in values.tolist()]) if is_text else values


def _link(source: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
