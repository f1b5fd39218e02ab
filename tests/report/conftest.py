"""Result cubes with invented scores, written by the workflow's own cube writer."""

import json
import zlib

import numpy as np
import pytest
import xarray as xr

from ilsvm.study._cube_file import FORMAT_VERSION, write_cube

METRICS = {
    "classes": ["accuracy", "f1_macro"],
    "labels": ["f1_micro", "accuracy", "f1_macro"],
    "regression": ["explained_variance", "explained_variance_within", "mae"],
}
COSTS = ["fit_seconds", "active_features"]
DIRECTIONS = dict.fromkeys(["mae", "rmse", "brier", "fit_seconds", "total_seconds"], 0)
DIRECTIONS |= dict.fromkeys(["active_features", "interval_coverage", "interval_width"], -1)
PEERS = ("constant", "linear-svm", "rbf-svm", "gradient-boosting", "pooled-ridge", "mixed-effects")
RUN = ("method", "split", "seed")
ENVIRONMENT = {
    "versions": {"ilsvm": "0.1.0", "numpy": "2.2.0"},
    "hardware": {"cpu": "Invented CPU", "cores": 2, "system": "Linux"},
    "threads": 1,
}


def text_array(shape, fill=""):
    return np.full(shape, fill, dtype=object)


def _is_ours(name):
    return "ilsvm" in name or "ibp-svm" in name


def _runs(name, method, shape, kind, more):
    """Scores, status and messages. A method is a mean score, or a dict with `score` and more."""
    method = method if isinstance(method, dict) else {"score": method}
    level = np.broadcast_to(method.get("score", np.nan), shape).astype(float)
    noise = np.random.default_rng(zlib.crc32(repr((name, method)).encode())).normal(size=shape)
    level = level + method.get("noise", 0) * noise
    # The first metric is the score as given; the others follow from it.
    others = [level - 10, 12 - level / 10] if kind == "regression" else [level + 0.1, level - 0.1]
    features = 20.0 if _is_ours(name) else np.nan
    costs = [np.full(shape, method.get("seconds", 1.0)), np.full(shape, features)]
    added = [np.full(shape, method.get(metric, np.nan)) for metric in more]
    score = np.stack([level, *others[-(len(METRICS[kind]) - 1) :], *costs, *added], axis=-1)
    status, message = text_array(shape, "ok"), text_array(shape)
    if method.get("deterministic"):
        status[..., 1:] = "unused"
    if "skip" in method:
        status[:], message[:] = "skipped", method["skip"]
    if "error" in method:
        status.flat[-1], message.flat[-1] = "failed", method["error"]
    score[status != "ok"] = np.nan
    return score, status, message


def _stack(methods, shape, kind, more=()):
    return map(np.stack, zip(*(_runs(*m, shape, kind, more) for m in methods.items()), strict=True))


def _sweep(name, spec, splits, kind, coords):
    points = [str(point) for point in spec["points"]]
    methods = {}
    for method, curve in spec["methods"].items():
        curve = curve if isinstance(curve, dict) else {"score": curve}
        methods[method] = curve | {"score": np.reshape(curve["score"], (-1, 1, 1))}
    score, status, message = _stack(methods, (len(points), splits, spec.get("seeds", 1)), kind)
    dims = ("method", "point", "split", "seed")
    values = [np.nan if isinstance(point, str) else point for point in spec["points"]]
    info = {
        "name": name,
        "label": spec.get("label", spec.get("setting") or name),
        "setting": spec.get("setting"),
        "points": {point: {} for point in points},
        "score_on": spec.get("score_on", "test"),
        "scale": spec.get("scale", "linear"),
    }
    return xr.Dataset(
        {"score": ((*dims, "metric"), score), "status": (dims, status), "message": (dims, message)},
        coords | {"method": list(methods), "point": points, "value": ("point", values)},
        {"sweep": json.dumps(info)},
    )


def _write(
    folder,
    name,
    kind,
    methods,
    *,
    splits=1,
    seeds=1,
    tasks=(),
    sweeps=None,
    study=None,
    more=(),
    **about,
):
    if not about.get("supplied", True):
        methods = {method: {"skip": "data not supplied"} for method in methods}
    methods = {m: v if isinstance(v, dict) else {"score": v} for m, v in methods.items()}
    metrics = [*METRICS[kind], *COSTS, *more]
    score, status, message = _stack(methods, (splits, seeds), kind, more)
    spread = np.random.default_rng(0).normal(1, 0.2, (len(tasks), 1))

    def each(value, *shape):
        return np.stack([text_array(shape, value(m, spec)) for m, spec in methods.items()])

    def family(method, spec):
        return spec.get(
            "family", "ours" if _is_ours(method) else "peer" if method in PEERS else "paper"
        )

    def definition(method, spec):
        grid = {"C": [0.1, 1, 10], "scale": ["standard", "none"]}
        base = {"settings": {}, "grid": grid, "search": "frugal", "unlabeled": "2011" in method}
        decoupled = "ibp-svm" in method
        base |= {
            "joint": not decoupled,
            "counterpart": method.replace("ibp-svm", "ilsvm") if decoupled else None,
            "protocol": "2011" if "2011" in method else None,
            "origin": "ours" if method.startswith("kernel-") else None,
            "estimator": "sklearn.dummy.DummyClassifier" if method == "constant" else "any.Model",
        }
        return json.dumps(base | spec.get("definition", {}))

    def overall(method, spec):
        return "skipped" if "skip" in spec else "failed" if "error" in spec else "ok"

    def chosen(method, spec):
        return json.dumps(spec.get("chosen", {"C": 1, "scale": "none"}))

    variables = {
        "score": ((*RUN, "metric"), score),
        "task_score": ((*RUN, "task", "metric"), score[:, :, :, None] * spread),
        "status": (RUN, status),
        "message": (RUN, message),
        "warnings": (RUN, each(lambda m, spec: spec.get("warning", ""), splits, seeds)),
        "solver": (RUN, each(lambda m, spec: "osqp" * _is_ours(m), splits, seeds)),
        "method_status": ("method", each(overall)),
        "label": ("method", each(lambda m, spec: spec.get("label", m))),
        "family": ("method", each(family)),
        "commit": ("method", each(lambda m, spec: spec.get("commit", "0123abc"))),
        "definition": ("method", each(definition)),
        "environment": (
            "method",
            each(lambda m, spec: json.dumps(ENVIRONMENT | spec.get("on", {}))),
        ),
        "chosen": (RUN[:2], each(chosen, splits)),
        "tune_seconds": (RUN[:2], np.full((len(methods), splits), 2.5)),
        "n_train": ("split", [300] * splits),
        "n_test": ("split", [100] * splits),
    }
    if any("recorded" in spec for spec in methods.values()):
        variables["recorded"] = "method", each(lambda m, spec: spec.get("recorded", ""))
    if any("version" in spec for spec in methods.values()):
        variables["version"] = "method", each(lambda m, spec: spec.get("version", "1"))
    if splits == 1 and about.pop("resamples", True):  # by default, other rows change no score
        factors = np.stack([spec.get("resampled", np.ones(201)) for spec in methods.values()])
        variables["resampled_score"] = (
            (*RUN, "metric", "resample"),
            score[..., None] * factors[:, None, None, None],
        )
    coords = {
        "metric": metrics,
        "higher_is_better": ("metric", [DIRECTIONS.get(metric, 1) for metric in metrics]),
    }
    dataset = {
        "name": name,
        "label": name.title(),
        "kind": kind,
        "note": "",
        "credit": "Invented",
        "synthetic": False,
        "stand_in": False,
        "supplied": True,
        "rows": 400,
        "features": 7,
        "checksums": {f"{name}.csv": "ab" * 32},
    }
    described = {
        "name": "paper",
        "title": "Invented scores",
        "description": "",
        "datasets": [],
        "folds": 5,
        "select_by": metrics[0],
        "score_on": "test",
    }
    cube = xr.Dataset(
        variables,
        coords | {"method": list(methods), "task": np.array(tasks, dtype=str)},
        {
            "format_version": FORMAT_VERSION,
            "dataset": json.dumps(dataset | about),
            "study": json.dumps(described | (study or {})),
        },
    )
    if not about.get("supplied", True):
        cube = cube.isel(metric=[])
    groups = {k: _sweep(k, spec, splits, kind, coords) for k, spec in (sweeps or {}).items()}
    write_cube(folder / f"{name}.nc", cube, groups)
    return folder


@pytest.fixture(scope="session")
def write():
    """write(folder, dataset, kind, {method: score or details}, ...) adds a cube to the folder.

    `more` names further metrics, whose scores are among a method's details.
    """
    return _write
