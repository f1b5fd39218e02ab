"""The job that puts a study's splits, per-row predictions and models where users find them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from ilsvm._util.files import Json, clear_stamps, write_text
from ilsvm._util.folders import files_in, refreshed
from ilsvm._util.spreadsheet import escape_formula
from ilsvm.datasets import export_splits

from ..fitting import Data
from ._runs import read_outputs, read_runs


def export(spec: Json, stamp: str) -> list[str]:
    folder = Path(stamp).parent
    clear_stamps(stamp)
    with refreshed(folder, "export") as new:
        splits, predictions, models = new / "splits", new / "predictions", new / "models"
        for name, dataset in spec["datasets"].items():
            data, count = Data.load(*dataset["data"]), dataset["splits"]
            export_splits(splits / f"{name}.csv", data.splits[:count], data.folds[:count])
            (predictions / name).mkdir(parents=True)
            for method, paths in dataset["fits"].items():
                runs = [run for run in read_runs(paths, method) if run["status"] == "ok"]
                runs.sort(key=lambda run: (run["split"], run["seed"]))
                if tables := [_predictions(data, run, dataset["score_on"]) for run in runs]:
                    target = predictions / name / f"{method}.csv"
                    pd.concat(tables).to_csv(target, index=False, float_format=_exactly)
                for run in runs:
                    if run["model"]:
                        file = f"split{run['split'] + 1}-seed{run['seed'] + 1}.nc"
                        (models / name / method).mkdir(parents=True, exist_ok=True)
                        shutil.copy(run["model"], models / name / method / file)
        written = [(folder / file.relative_to(new)).as_posix() for file in files_in(new)]
    write_text(stamp, "")
    return written


def _predictions(data: Data, run: Json, score_on: str) -> pd.DataFrame:
    dataset = data.dataset
    rows = data.held_out(run["split"], score_on)
    outputs = read_outputs(run["file"])
    table: Json = {"split": run["split"] + 1, "seed": run["seed"] + 1, "row": rows + 1}
    if dataset.task is not None:
        table["task"] = _as_text(dataset.task[rows])
    columns = {"true": data.y[rows], "predicted": outputs["predictions"]}
    names = dataset.target_names
    if data.kind != "regression":
        columns["predicted"] = columns["predicted"].astype(int)
        columns["score"] = outputs["scores"]
    if dataset.classes is not None:
        names = dataset.classes.tolist()
        columns |= {key: _as_text(dataset.classes)[columns[key]] for key in ("true", "predicted")}
    if "probabilities" in outputs:
        columns["probability"] = outputs["probabilities"]
    if "interval" in outputs:
        columns |= {"low": outputs["interval"][..., 0], "high": outputs["interval"][..., 1]}
    for part, values in columns.items():
        if values.ndim == 1:
            table[part] = values
        else:
            table |= {f"{part}:{name}": v for name, v in zip(names, values.T, strict=True)}
    return pd.DataFrame(table)


def _exactly(value: float) -> str:
    """Rounding would make ties, and so change the ranking metrics."""
    return str(value).removesuffix(".0")


def _as_text(values: np.ndarray) -> np.ndarray:
    is_text = values.dtype.kind == "U"
    return np.array([escape_formula(text) for text in values.tolist()]) if is_text else values
