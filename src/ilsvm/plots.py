"""Pictures of what a fitted model has learned.

Each function takes one of this package's estimators, alone or as the last step of a pipeline or
inside a wrapper, and returns a matplotlib `Figure`. An ensemble shows its best member's features.
Inputs bear the names that the model was fitted with, or else `feature_names`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.base import is_regressor

from ilsvm._util.arrays import Array
from ilsvm.estimators import encode_classes, target_array
from ilsvm.explain.names import column_weights, name_inputs, short
from ilsvm.explain.parts import Traits, our_parts

_INK = "#1f5f99"
_MAX_NAMES = 20

Labels = Sequence[str] | None


def plot_objective(model: Any) -> Figure:
    """The objective after each iteration, with a line for each member of an ensemble."""
    model, traits = _opened(model)
    figure, axes = _figure()
    for member in traits.members or [model]:
        history = member.objective_history_
        axes.plot(np.arange(1, len(history) + 1), history, ".-", color=_INK, alpha=0.8, ms=4)
    partial = not (model.joint or traits.form == "kernel")
    axes.set(xlabel="Iteration", ylabel="Objective" + ", no margin term" * partial)
    if traits.sampled:
        axes.set(xlabel="Draw", ylabel="Mean loss")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def plot_trace(model: Any) -> Figure:
    """A sampled model's number of features, α and loss, with a line for each chain."""
    model, traits = _opened(model)
    if not traits.sampled:
        raise TypeError("Only a fit with inference='gibbs' has a trace. See plot_objective.")
    figure = Figure(figsize=(6, 5), layout="constrained")
    panels = figure.subplots(3, sharex=True)
    labels = {"n_features": "Latent features", "alpha": "α", "loss": "Mean loss"}
    for axes, (name, label) in zip(panels, labels.items(), strict=True):
        axes.plot(model.draws_[name].T, lw=0.7, alpha=0.8)
        axes.set_ylabel(label)
        axes.spines[["top", "right"]].set_visible(False)
    features, predictions = model.r_hat_["n_features"], model.r_hat_["predictions"]
    panels[0].set_title(f"R-hat: {features:.2f} for features, {predictions:.2f} for predictions")
    panels[0].yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    panels[-1].set_xlabel("Draw")
    return figure


def plot_feature_count(model: Any) -> Figure:
    """The posterior of the number of latent features: from the draws, or as ψ implies it."""
    model = our_parts(model).core
    if (chances := getattr(model, "feature_count_distribution_", None)) is None:
        raise TypeError("Only a linear model fitted by this release has that distribution.")
    figure, axes = _figure()
    shown = np.flatnonzero(chances > 1e-4)
    axes.bar(shown, chances[shown], color=_INK)
    axes.set(xlabel="Latent features in use", ylabel="Posterior probability")
    axes.set_xlim(max(shown[0] - 2.6, -0.6), shown[-1] + 2.6)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def plot_feature_usage(model: Any) -> Figure:
    """The share of rows (iLSVM) or of inputs (the other models) that use each latent feature."""
    model, traits = _opened(model)
    figure, axes = _figure()
    usage, users = model.feature_usage_, "inputs" if traits.form != "codes" else "rows"
    axes.bar(np.arange(1, len(usage) + 1), usage, color=_INK)
    axes.set(xlabel="Latent feature", ylabel=f"Share of {users} using it")
    axes.set_xlim(0.4, max(len(usage), 3) + 0.6)  # a lone bar would fill the picture
    title = f"{model.n_active_features_} active, of at most {model.truncation}"
    axes.set_title("In one draw" if traits.sampled else title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def plot_relevance(model: Any, *, feature_names: Labels = None) -> Figure:
    """Each column's share of the model's weight, for the twenty weightiest."""
    parts = our_parts(model)
    weights = column_weights(parts, name_inputs(parts, feature_names))
    shown = weights.nlargest(_MAX_NAMES)
    figure, axes = _figure(height=max(2.4, 1.0 + 0.19 * len(shown)))
    axes.barh(np.arange(1, len(shown) + 1), shown, color=_INK)
    _name_ticks(axes.yaxis, shown.index)
    axes.set(xlabel="Share of the model's weight", ylim=(len(shown) + 0.6, 0.4))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    if len(shown) < len(weights):
        axes.set_title(f"The first {len(shown)} of {len(weights)} inputs")
    return figure


def plot_components(
    model: Any, *, feature_names: Labels = None, target_names: Labels = None
) -> Figure:
    """The loadings (iLSVM) or the expected Z, beside the predictors' weights if there are any."""
    parts = our_parts(model)
    model, traits = parts.core, parts.traits
    signed = traits.form == "codes"
    if traits.form == "kernel":
        figure = Figure(figsize=(6, 3.6), layout="constrained")
        left, title = figure.subplots(), "The inputs that each latent feature selects"
    else:
        figure = Figure(figsize=(9, 4.5), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        title = "Loadings" if signed else "Shared projection"
    _heatmap(left, model.components_, "Loading" if signed else "Probability", signed)
    left.set(title=title, xlabel="Input", ylabel="Latent feature")
    _name_ticks(left.xaxis, name_inputs(parts, feature_names).seen, rotation=90)
    if traits.form != "kernel":
        _heatmap(right, model.latent_coef_.T, "Weight", signed=True)
        right.set(title="Weights on the latent features", xlabel="Class" if signed else "Task")
        outputs = model.classes_ if signed else model.tasks_
        if not signed and traits.tasks is None:
            outputs = _targets(target_names, outputs)
        _name_ticks(right.xaxis, outputs, rotation=90)
    return figure


def plot_codes(model: Any, X: Any, y: Any, *, target_names: Labels = None) -> Figure:
    """The mean latent features of each class, label, or fifth of a real target."""
    parts = our_parts(model)
    model, traits = parts.core, parts.traits
    if traits.form == "kernel":
        raise TypeError("The kernel model gives rows no codes. See plot_components for its Z.")
    codes = np.asarray(model.transform(parts.core_inputs(X)))
    names, members, row = _groups(target_array(y, len(codes)), is_regressor(model))
    if row == "Label":
        names = _targets(target_names, getattr(y, "columns", names))
    means = members.T @ codes / np.maximum(members.sum(axis=0), 1)[:, None]
    figure, axes = _figure()
    signed = traits.form != "codes" or model.latent_values == "real"
    _heatmap(axes, means, "Mean value" if signed else "Mean probability", signed)
    axes.set(xlabel="Latent feature", ylabel=row)
    _name_ticks(axes.yaxis, names)
    return figure


def model_pictures(
    model: Any, X: Any = None, y: Any = None, targets: Labels = None
) -> dict[str, Figure]:
    """Every picture that suits the model, by name. Its codes need X and y."""
    figures = {
        "objective": plot_objective(model),
        "usage": plot_feature_usage(model),
        "components": plot_components(model, target_names=targets),
        "relevance": plot_relevance(model),
    }
    traits = our_parts(model).traits
    if traits.sampled:
        figures |= {"objective": plot_trace(model), "usage": plot_feature_count(model)}
    if X is not None and traits.form != "kernel":
        figures["codes"] = plot_codes(model, X, y, target_names=targets)
    return figures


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


def _targets(given: Labels, default: Any) -> Any:
    if given is not None and len(given) != len(default):
        raise ValueError(f"The model has {len(default)} targets, but {len(given)} are named.")
    return default if given is None else given


def _opened(model: Any) -> tuple[Any, Traits]:
    parts = our_parts(model)
    return parts.core, parts.traits


def _figure(height: float = 3.6) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, height), layout="constrained")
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


def _name_ticks(axis: Any, names: Any, rotation: int = 0) -> None:
    names = np.asarray(names, dtype=object)
    shown = np.arange(0, len(names), -(-len(names) // _MAX_NAMES))
    labels = [short(name) for name in names[shown]]
    axis.set_ticks(shown + 1, labels, parse_math=False, fontsize=8, rotation=rotation)
