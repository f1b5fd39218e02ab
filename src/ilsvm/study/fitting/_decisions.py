"""What out-of-fold decision values teach about labels: a threshold and a sigmoid for each."""

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.files import Json
from ilsvm.calibration import decisions

from ._data import Data


def learn_thresholds(data: Data, rows: Array, scores: Array, metric: str) -> list[float]:
    known = scores, data.y[rows], _own_tasks(data, rows), data.n_row_tasks
    return decisions.learn_thresholds(*known, metric).tolist()


def learn_sigmoids(data: Data, rows: Array, scores: Array) -> list[list[float]]:
    known = scores, data.y[rows], _own_tasks(data, rows), data.n_row_tasks
    return decisions.learn_sigmoids(*known)[:-1].tolist()


def decide(data: Data, rows: Array, outputs: dict[str, Array], learned: Json) -> dict[str, Array]:
    """The outputs after any `thresholds`, and with the probabilities of any `sigmoids`."""
    outputs, task = dict(outputs), _own_tasks(data, rows)
    if learned.get("sigmoids") and "probabilities" not in outputs:
        sigmoids = np.array(learned["sigmoids"])
        outputs["probabilities"] = decisions.label_probabilities(sigmoids, outputs["scores"], task)
    if learned.get("thresholds"):
        thresholds = np.array(learned["thresholds"])
        outputs["scores"] = decisions.past_thresholds(thresholds, outputs["scores"], task)
        outputs["predictions"] = (outputs["scores"] > 0).astype(float)
    return outputs


def _own_tasks(data: Data, rows: Array) -> Array | None:
    """A label matrix is judged by label, even if its rows have tasks."""
    return None if data.y.ndim == 2 else data.task_of(rows)
