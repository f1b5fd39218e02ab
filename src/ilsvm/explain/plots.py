"""Pictures of what a fitted iLSVM or MT-iLSVM has learned.

Each function takes one of this package's estimators, alone or as the last step of a pipeline or
inside a wrapper, and returns a matplotlib `Figure`. An ensemble shows its best member's features.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ilsvm._util.arrays import Array
from ilsvm.estimators import LatentSVM, encode_classes, target_array

_INK = "#1f5f99"
_MAX_NAMES = 16


def plot_objective(model: Any) -> Figure:
    """The objective after each iteration, with a line for each member of an ensemble."""
    model = _unwrap(model)[0]
    figure, axes = _figure()
    for member in model.estimators_ or [model]:
        history = member.objective_history_
        axes.plot(np.arange(1, len(history) + 1), history, ".-", color=_INK, alpha=0.8, ms=4)
    axes.set(xlabel="Iteration", ylabel="Objective" if model.joint else "Objective, no margin term")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def plot_feature_usage(model: Any) -> Figure:
    """The share of rows (iLSVM) or of inputs (MT-iLSVM) that use each latent feature."""
    model = _unwrap(model)[0]
    figure, axes = _figure()
    usage, users = model.feature_usage_, "inputs" if _is_multitask(model) else "rows"
    axes.bar(np.arange(1, len(usage) + 1), usage, color=_INK)
    axes.set(xlabel="Latent feature", ylabel=f"Share of {users} using it")
    axes.set_title(f"{model.n_active_features_} active, of at most {model.truncation}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def plot_components(model: Any) -> Figure:
    """The loadings (iLSVM) or the shared projection (MT-iLSVM), beside the predictors' weights."""
    model = _unwrap(model)[0]
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    multitask = _is_multitask(model)
    _heatmap(left, model.components_, "Probability" if multitask else "Loading", not multitask)
    left.set(title="Shared projection" if multitask else "Loadings")
    left.set(xlabel="Input", ylabel="Latent feature")
    _heatmap(right, model.latent_coef_.T, "Weight", signed=True)
    right.set(title="Weights on the latent features", xlabel="Task" if multitask else "Class")
    _name_ticks(right.xaxis, model.tasks_ if multitask else model.classes_, rotation=90)
    return figure


def plot_codes(model: Any, X: Any, y: Any) -> Figure:
    """The mean latent features of each class, label, or fifth of a real target."""
    model, steps = _unwrap(model)
    for step in steps:
        X = step.transform(X)
    codes = np.asarray(model.transform(X))
    names, members, row = _groups(target_array(y, len(codes)), is_regressor(model))
    means = members.T @ codes / np.maximum(members.sum(axis=0), 1)[:, None]
    figure, axes = _figure()
    multitask = _is_multitask(model)
    _heatmap(axes, means, "Mean value" if multitask else "Mean probability", signed=multitask)
    axes.set(xlabel="Latent feature", ylabel=row)
    _name_ticks(axes.yaxis, names)
    return figure


def _groups(y: Array, regression: bool) -> tuple[Array, Array, str]:
    """The groups' names, which rows are in each, and what a group is."""
    y = y.reshape(len(y), -1)
    if regression:
        first = y[:, :1].astype(float)
        edges = np.nanquantile(first, np.linspace(0, 1, 6))
        names = np.array([f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges)])
        row = "Target" if y.shape[1] == 1 else "First target"
        return names, (edges[:-1] <= first) & (first <= edges[1:]), row
    classes, positions = encode_classes(y)
    if y.shape[1] > 1:
        return np.arange(y.shape[1]), positions == len(classes) - 1, "Label"
    return classes, positions == np.arange(len(classes)), "Class"


def _unwrap(model: Any) -> tuple[Any, list[Any]]:
    """The latent SVM inside pipelines, searches and wrappers, and the steps ahead of it."""
    steps = []
    while not isinstance(model, LatentSVM):
        if isinstance(model, Pipeline):
            steps += [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
            model = model[-1]
        elif hasattr(model, "best_estimator_") or hasattr(model, "estimator_"):
            model = getattr(model, "best_estimator_", None) or model.estimator_
        else:
            raise TypeError(f"Expected a fitted iLSVM or MT-iLSVM, got {type(model).__name__}.")
    check_is_fitted(model)
    return model, steps


def _is_multitask(model: Any) -> bool:
    return hasattr(model, "tasks_")


def _figure() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _heatmap(axes: Axes, values: Array, label: str, signed: bool) -> None:
    """Rows and columns are counted from 1."""
    limit = float(np.abs(values).max()) or 1.0
    image = axes.imshow(
        values,
        cmap="RdBu_r" if signed else "Blues",
        vmin=-limit if signed else 0.0,
        vmax=limit if signed else 1.0,
        aspect="auto",
        interpolation="nearest",
        extent=(0.5, values.shape[1] + 0.5, len(values) + 0.5, 0.5),
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(nbins=8, integer=True, min_n_ticks=1))
    axes.figure.colorbar(image, ax=axes, label=label)


def _name_ticks(axis: Any, names: Array, rotation: int = 0) -> None:
    shown = np.arange(0, len(names), -(-len(names) // _MAX_NAMES))
    labels = [str(name) if len(str(name)) <= 20 else f"{str(name)[:19]}…" for name in names[shown]]
    axis.set_ticks(shown + 1, labels, parse_math=False, fontsize=8, rotation=rotation)
