"""What out-of-fold decision values teach about labels: a threshold and a sigmoid for each."""

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.files import Json
from ilsvm.calibration import decisions

from ._data import Data, take


def learn(data: Data, rows: Array, outputs: dict[str, Array], metric: str, wanted: set) -> Json:
    """Those `wanted` of "thresholds", which maximise the metric, and "sigmoids"."""
    known, learned = (outputs["scores"], data.y[rows], _own_tasks(data, rows), data.n_row_tasks), {}
    if "thresholds" in wanted:
        learned["thresholds"] = decisions.learn_thresholds(*known, metric).tolist()
    if "sigmoids" in wanted and "probabilities" not in outputs:
        learned["sigmoids"] = decisions.learn_sigmoids(*known)[:-1].tolist()
    return learned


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
    return None if data.y.ndim == 2 else take(data.task, rows)
