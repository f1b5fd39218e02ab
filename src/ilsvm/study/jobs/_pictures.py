"""The job that draws what the saved models of one dataset learned."""

from pathlib import Path

from ilsvm import plots
from ilsvm._util.files import Json, atomic, write_json
from ilsvm.storage import load_model

from ..fitting import Data
from ._runs import read_runs


def draw(spec: Json, output: str) -> list[str]:
    data, files = Data.load(*spec["data"]), []
    for method, path in spec["fits"].items():
        run = read_runs([path], method)[0]
        if run["status"] != "ok" or not run["model"]:
            continue
        rows = data.splits[run["split"]].train
        X, y = data.dataset.X[rows] if data.kind == "classes" else None, data.dataset.y[rows]
        targets = data.dataset.target_names if y.ndim == 2 else None
        for name, figure in plots.model_pictures(load_model(run["model"]), X, y, targets).items():
            for suffix in ("png", "pdf"):
                file = Path(output).with_suffix("") / f"{spec['dataset']}.{method}.{name}.{suffix}"
                undated = {"CreationDate": None} if suffix == "pdf" else None
                with atomic(file) as partial:
                    figure.savefig(partial, dpi=120, metadata=undated)
                files.append(file.as_posix())
    write_json(output, {"files": files})
    return files
