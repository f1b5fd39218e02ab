"""The pictures show the model's own numbers, and users' names as plain text."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ilsvm import ILSVMClassifier, KernelILSVMRegressor, MTILSVMClassifier, MTILSVMRegressor, plots
from ilsvm.datasets import Preprocessor
from ilsvm.plots import model_pictures

NAMES = np.array([r"$\bad{$", "b_1", "c"])
X = np.random.default_rng(0).normal(size=(90, 3)).repeat(2, axis=1)
y = NAMES[X[:, ::2].argmax(axis=1)]


@pytest.mark.parametrize("kind", ["classes", "labels", "tasks"])
def test_pictures_hold_the_fitted_values(kind):
    if kind == "classes":
        model = ILSVMClassifier(n_estimators=2, random_state=0).fit(X, y)
    elif kind == "labels":
        model = MTILSVMClassifier(random_state=0).fit(X, X[:, ::2] > 0)
    else:
        model = MTILSVMRegressor(random_state=0).fit(X, X[:, 0], task=y)
    lines = plots.plot_objective(model).axes[0].lines
    assert [list(line.get_ydata()) for line in lines] == [
        list(member.objective_history_) for member in model.estimators_
    ]
    bars = plots.plot_feature_usage(model).axes[0].patches
    assert [bar.get_height() for bar in bars] == list(model.feature_usage_)
    figure = plots.plot_components(model)
    np.testing.assert_array_equal(figure.axes[0].images[0].get_array(), model.components_)
    figure.savefig(io.BytesIO(), format="png")


def test_codes_are_class_means_after_a_pipelines_steps():
    pipeline = make_pipeline(StandardScaler(), ILSVMClassifier(n_estimators=1, random_state=0))
    figure = plots.plot_codes(pipeline.fit(5 * X + 2, y), 5 * X + 2, y)
    figure.savefig(io.BytesIO(), format="png")
    expected = [pipeline.transform(5 * X + 2)[y == name].mean(axis=0) for name in NAMES]
    np.testing.assert_allclose(figure.axes[0].images[0].get_array(), expected)
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == list(NAMES)


def test_a_regression_is_grouped_by_fifths_of_its_target():
    model = MTILSVMRegressor(random_state=0).fit(X, X[:, 0])
    expected = model.transform(X)[np.argsort(X[:, 0])].reshape(5, 18, -1).mean(axis=1)
    np.testing.assert_allclose(
        plots.plot_codes(model, X, X[:, 0]).axes[0].images[0].get_array(), expected
    )


def test_another_model_is_refused():
    with pytest.raises(TypeError, match="got Ridge"):
        plots.plot_objective(Ridge())


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_inputs_and_targets_bear_the_users_names():
    frame = pd.DataFrame({NAMES[0]: X[:, 0], "colour": y, "idle": X[:, 2] ** 2})
    Y = np.c_[X[:, 0], X[:, 0] + (y == "c")]
    columns = Preprocessor(list(frame), {"colour": sorted(NAMES)})
    model = make_pipeline(columns, MTILSVMRegressor(random_state=0)).fit(frame, Y)
    pictures = model_pictures(model, targets=["height", "width"])
    left, right = pictures["components"].axes[:2]
    assert ticks(left.xaxis) == [NAMES[0], "idle", *(f"colour={name}" for name in NAMES)]
    assert ticks(right.xaxis) == ["height", "width"]
    bars = pictures["relevance"].axes[0]
    assert ticks(bars.yaxis) == [NAMES[0], "colour", "idle"]
    assert sum(bar.get_width() for bar in bars.patches) == pytest.approx(1)
    pictures["relevance"].savefig(io.BytesIO(), format="png")


def test_a_task_column_is_not_an_input_and_names_can_be_given():
    frame = pd.DataFrame({"site": y, "a": X[:, 0], "b": X[:, 2]})
    model = MTILSVMRegressor(task_column="site", random_state=0).fit(frame, frame.b)
    assert ticks(plots.plot_relevance(model).axes[0].yaxis) == ["b", "a"]
    model = MTILSVMRegressor(random_state=0).fit(X[:, :4:2], frame.b)
    assert ticks(plots.plot_relevance(model, feature_names=["p", "q"]).axes[0].yaxis) == ["q", "p"]
    with pytest.raises(ValueError, match="2 inputs, but 1 are named"):
        plots.plot_components(model, feature_names=["p"])


def test_the_kernel_models_pictures():
    frame = pd.DataFrame({"idle": X[:, 2], "bent": X[:, 0]})
    model = KernelILSVMRegressor(random_state=0).fit(frame, frame.bent**2, task=y)
    pictures = model_pictures(model, frame, frame.bent**2)
    assert list(pictures) == ["objective", "usage", "components", "relevance"]
    components, relevance = pictures["components"].axes[0], pictures["relevance"].axes[0]
    np.testing.assert_array_equal(components.images[0].get_array(), model.components_)
    assert ticks(components.xaxis) == ["idle", "bent"] and ticks(relevance.yaxis)[0] == "bent"
    assert relevance.patches[0].get_width() == pytest.approx(model.feature_relevance_[1])
    with pytest.raises(TypeError, match="no codes"):
        plots.plot_codes(model, frame, frame.bent)
