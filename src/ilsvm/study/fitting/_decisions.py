"""What out-of-fold decision values teach about labels: a threshold and a sigmoid for each."""

import numpy as np

from ilsvm import calibration
from ilsvm._util.arrays import Array
from ilsvm._util.files import Json

from ._data import Data


def learn_thresholds(data: Data, rows: Array, scores: Array, metric: str) -> list[float]:
    return calibration.choose_thresholds(*_as_columns(data, rows, scores), metric).tolist()


def learn_sigmoids(data: Data, rows: Array, scores: Array) -> list[list[float]]:
    scores, y = _as_columns(data, rows, scores)
    known = ~np.isnan(scores + y)
    tasks = [(s[k], labels[k]) for s, labels, k in zip(scores.T, y.T, known.T, strict=True)]
    return calibration.fit_sigmoids(tasks)[:-1].tolist()


def decide(data: Data, rows: Array, outputs: dict[str, Array], learned: Json) -> dict[str, Array]:
    """The outputs after any `thresholds`, and with the probabilities of any `sigmoids`."""
    outputs = dict(outputs)
    own = slice(None) if data.task is None or data.y.ndim == 2 else data.task[rows]
    if learned.get("sigmoids") and "probabilities" not in outputs:
        slope, intercept = np.array(learned["sigmoids"])[own].T
        odds = slope * outputs["scores"] + intercept
        outputs["probabilities"] = np.exp(-np.logaddexp(0, -odds))
    if learned.get("thresholds"):
        outputs["scores"] = outputs["scores"] - np.array(learned["thresholds"])[own]
        outputs["predictions"] = (outputs["scores"] > 0).astype(float)
    return outputs


def _as_columns(data: Data, rows: Array, scores: Array) -> tuple[Array, Array]:
    """A column per task, as long as the largest task and padded with unknowns."""
    y, task = data.y[rows], data.task_of(rows)
    if task is None or y.ndim == 2:
        return scores.reshape(len(y), -1), y.reshape(len(y), -1)
    counts = np.bincount(task, minlength=data.n_row_tasks)
    order = np.argsort(task, kind="stable")
    position = np.arange(len(task)) - np.repeat(np.cumsum(counts) - counts, counts)
    columns = np.full((2, counts.max(), len(counts)), np.nan)
    columns[:, position, task[order]] = scores[order], y[order]
    return columns[0], columns[1]
