"""What tuning and fitting share: seeds, settings, and the line between faults and failures."""

import errno
import traceback
import warnings
from collections.abc import Callable

import numpy as np

from ilsvm._util.digests import digest
from ilsvm._util.files import Json

from ._data import Data

_MAX_WARNINGS = 10
_MAX_TEXT = 500


def derive_seed(dataset: str, split: int, seed: int) -> int:
    """The same for every method, so that variants of a model are compared from one start."""
    return int(digest(dataset, split, seed), 16) % 2**31


def separate(method: Json, chosen: Json) -> tuple[Json, Json]:
    """The preprocessing steps and the estimator's settings, with `chosen` applied."""
    steps, settings = dict(method["steps"]), dict(method["settings"])
    steps |= {key: value for key, value in chosen.items() if key in steps}
    for key, value in chosen.items():
        name, _, inner = key.partition("__")
        if name not in steps:
            settings[key] = value
        elif inner and isinstance(step := steps[name], dict):
            steps[name] = {**step, "settings": {**step.get("settings", {}), inner: value}}
    return steps, settings


def skipped(method: Json, data: Data) -> Json | None:
    reason = method["skip"] or data.lacks(method["needs"])
    return {"status": "skipped", "message": reason, "warnings": []} if reason else None


def subtract_thresholds(
    scores: np.ndarray, thresholds: list[float], task: np.ndarray | None
) -> np.ndarray:
    return scores - (np.array(thresholds) if task is None else np.array(thresholds)[task])


def attempt(work: Callable[[], Json]) -> Json:
    """The record of `work`, marked as failed if the method raises.

    Faults of the machine pass through instead: they fail the job, which is then run again.
    """
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)
        try:
            record = {"status": "ok", "message": "", **work()}
        except (Exception, SystemExit) as error:
            if _is_fault(error):
                raise
            traceback.print_exc()
            record = {"status": "failed", "message": f"{type(error).__name__}: {error}"[:_MAX_TEXT]}
    texts = (" ".join(f"{w.category.__name__}: {w.message}".split())[:_MAX_TEXT] for w in caught)
    return {**record, "warnings": list(dict.fromkeys(texts))[:_MAX_WARNINGS]}


def _is_fault(error: BaseException | None) -> bool:
    while error is not None:
        # joblib reports a killed worker, and netCDF a failed write, as a RuntimeError.
        wrapped = type(error).__name__ == "TerminatedWorkerError" or "NetCDF: HDF" in str(error)
        missing_file = isinstance(error, OSError) and error.errno == errno.ENOENT
        if wrapped or (isinstance(error, MemoryError | OSError) and not missing_file):
            return True
        error = error.__cause__
    return False
