"""The job that draws what one saved model learned."""

from pathlib import Path

from ilsvm._util.files import Json, atomic, read_json, write_json
from ilsvm.explain import plots
from ilsvm.storage import load_model

from ..fitting import Data


def draw(spec: Json, output: str) -> list[str]:
    run = read_json(spec["fit"])["runs"][0]
    files = []
    if run["status"] == "ok" and run["model"]:
        data = Data.load(*spec["data"])
        rows = data.splits[run["split"]].train
        pipeline = load_model(run["model"])
        X, y = data.dataset.X[rows], data.dataset.y[rows]
        targets = data.dataset.target_names if y.ndim == 2 else None
        figures = plots.model_pictures(pipeline, X if data.kind == "classes" else None, y, targets)
        for name, figure in figures.items():
            for suffix in ("png", "pdf"):
                path = Path(output).with_suffix("") / f"{spec['prefix']}.{name}.{suffix}"
                undated = {"CreationDate": None} if suffix == "pdf" else None
                with atomic(path) as partial:
                    figure.savefig(partial, dpi=120, metadata=undated)
                files.append(path.as_posix())
    write_json(output, {"files": files})
    return files
