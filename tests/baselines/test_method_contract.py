"""One contract for every configured method, built as the workflow builds it.

Pinned predictions hold each method to its `version`, on which recorded scores rest.
"""

import json
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from ilsvm.datasets import Dataset, save_prepared
from ilsvm.kernel import defaults
from ilsvm.study.fitting import Data, Learner, apply_steps, build, fit_steps, separate
from ilsvm.study.plan._config import load_config, study_catalogue
from ilsvm.study.plan._methods import resolve

CONFIG = load_config({})
METHODS = CONFIG.methods
KERNEL_JITTER = defaults.JITTER
PINS = Path(__file__).with_name("pins.jsonl")
TRAIN, TEST = np.arange(90), np.arange(90, 150)
FORMS = {
    "classes": "classes",
    "label-matrix": "labels",
    "labels-by-task": "labels",
    "target-matrix": "regression",
    "targets-by-task": "regression",
}
# The contract does not need a converged fit.
SHORT = {"n_sweeps": 30, "n_steps": 100, "truncation": 20, "max_rounds": 80}
SHORT |= {"n_chains": 2, "n_draws": 15}


def make_data(form, folder, as_sparse=False, jitter=0):
    rng = np.random.default_rng(0)
    X, task = rng.normal(size=(150, 4)), None
    y = X @ (np.array([[2.0], [-1], [0], [0]]) + 0.3 * rng.normal(size=(4, 3)))
    y += 0.1 * rng.normal(size=y.shape)
    if form == "classes":
        y = np.arange(150) % 3
        X[:, :3] += 4 * np.eye(3)[y]
    elif FORMS[form] == "labels":
        y = (y > 0).astype(float)
    if form.endswith("by-task"):
        task = np.arange(150) % 3
        y = y[np.arange(150), task]
    elif form.endswith("matrix"):
        y[:10, 1] = np.nan
    targets = list("abc") if y.ndim == 2 else ["y"]
    X = X * (1 + 1e-7 * np.random.default_rng(jitter).normal(size=X.shape) * bool(jitter))
    X = sparse.csr_array(X) if as_sparse else X
    save_prepared(Dataset(X, y, FORMS[form], list("pqrs"), targets, task), folder / "data.npz")
    np.savez(folder / "splits.npz", train_0=TRAIN, test_0=TEST, fold_0=TRAIN % 2)
    return Data.load(folder / "data.npz", folder / "splits.npz")


def fit(method, data):
    middle = {key: values[(len(values) - 1) // 2] for key, values in method["grid"].items()}
    steps, settings = separate(method, middle)
    accepted = build({"estimator": method["estimator"], "settings": settings}, 0).get_params()
    settings |= {key: value for key, value in SHORT.items() if key in accepted}
    if "Forest" in method["estimator"]:
        settings["n_estimators"] = 30
    pipeline, train = fit_steps(steps, data, TRAIN, 1, method["inputs"])
    learner = Learner(method, settings, data, seed=1)
    held = apply_steps(pipeline, data.inputs(TEST))
    learner.fit(train, data.y[TRAIN], held, method["unlabeled"])
    return learner, lambda rows: apply_steps(pipeline, data.inputs(rows))


def definition(name, form):
    method = resolve(METHODS, name, "contract", FORMS[form])
    if not all(map(find_spec, method.get("requires", []))):
        pytest.skip(f"needs {', '.join(method['requires'])}")
    return method


def claims(name, form):
    method = resolve(METHODS, name, "contract", FORMS[form])
    suffix = {"task-per-row": "by-task", "target-matrix": "matrix"}.get(method["needs"], "")
    # A rival that is not installed still claims its forms, so its cases show as skipped.
    applies = not method["skip"] or "pip install" in method["skip"]
    return applies and form.endswith(suffix)


def cases(forms):
    return [(name, form) for name in METHODS for form in forms if claims(name, form)]


def error(data, predicted):
    truth = data.y[TEST]
    if data.kind == "regression":
        return np.mean((predicted - truth) ** 2) / truth.var()
    return np.mean(predicted != truth) / np.mean(truth != 0)


@pytest.fixture(scope="module")
def scored():
    """The scores of the contract's fits, which the pins need not make again."""
    return {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "form"), cases(FORMS))
def test_method_learns_repeats_itself_and_treats_rows_alone(name, form, tmp_path, scored):
    data, method = make_data(form, tmp_path), definition(name, form)
    learner, inputs = fit(method, data)
    predicted, scores = learner.predict(inputs(TEST)), learner.scores(inputs(TEST))
    scored[name, form] = scores
    assert predicted.shape == data.y[TEST].shape
    assert np.isfinite(scores).all()
    # Relative to a constant answer. The 2011 protocol can lose every feature on tiny data.
    if name != "constant" and "2011" not in name:
        assert error(data, predicted) < 0.5
    if data.kind == "labels":
        np.testing.assert_array_equal(predicted, scores > 0)
    np.testing.assert_allclose(learner.scores(inputs(TEST[:4])), scores[:4], atol=1e-6)
    np.testing.assert_array_equal(fit(method, data)[0].scores(inputs(TEST)), scores)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", METHODS)
def test_method_takes_sparse_inputs(name, tmp_path):
    form = next(form for method, form in cases(FORMS) if method == name)
    data = make_data(form, tmp_path, as_sparse=True)
    learner, inputs = fit(definition(name, form), data)
    assert learner.predict(inputs(TEST)).shape == data.y[TEST].shape


def distance(scores, pinned):
    """The typical gap between two fits' scores, as a share of their size."""
    return np.linalg.norm(np.subtract(scores, pinned)) / max(np.linalg.norm(pinned), 1e-9)


def read_pins():
    return {pin["case"]: pin for pin in map(json.loads, PINS.read_text().splitlines())}


def write_pin(case, version, predict):
    """The tolerance is well above what rounding does, as noise in the seventh digit shows it."""
    scores = predict(0)
    shaken = max(distance(predict(jitter), scores) for jitter in (1, 2, 3))
    least = 2e-2 if "kernel" in case else 2e-3  # it computes in single precision
    pin = {"case": case, "version": version, "tolerance": float(f"{max(5 * shaken, least):.1g}")}
    pins = read_pins() | {case: pin | {"scores": [float(f"{value:.5g}") for value in scores]}}
    PINS.write_text("".join(json.dumps(pins[key]) + "\n" for key in sorted(pins)))


def check_pin(case, method, predict):
    version, pin = method["version"], read_pins().get(case, {})
    assert version, "A built-in method declares a version."
    if pin.get("version") != version:
        assert os.environ.get("ILSVM_REPIN"), f"Version {version} has no pin. Run: make pins"
        write_pin(case, version, predict)
    else:
        assert distance(predict(0), pin["scores"]) <= pin["tolerance"], (
            "The predictions have changed. If you meant that, raise the method's `version` in "
            "config/, then run `make pins` and `snakemake reference --cores 1`."
        )


def shaking(name, jitter, monkeypatch):
    """The inputs' jitter. Inputs deal the kernel model's folds, so there we shake the solves."""
    monkeypatch.setattr(defaults, "JITTER", KERNEL_JITTER * (1 + 0.1 * jitter))
    return 0 if "kernel" in name else jitter


def sample(scores):
    return np.ravel(scores)[:: scores.size // 20][:20]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "form"), cases(FORMS))
def test_predictions_are_pinned_to_the_version(name, form, tmp_path, scored, monkeypatch):
    method = definition(name, form)
    # These classes hardly overlap, so the kernel model's large log odds hang on rounding.
    squash = np.tanh if "kernel" in name and FORMS[form] != "regression" else np.asarray

    def predict(jitter):
        if not jitter and (name, form) in scored:
            return squash(sample(scored[name, form]))
        learner, inputs = fit(
            method, make_data(form, tmp_path, jitter=shaking(name, jitter, monkeypatch))
        )
        return squash(sample(learner.scores(inputs(TEST))))

    check_pin(f"{name} {form}", method, predict)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["kernel-ilsvm", "lightgbm", "gpboost", "catboost-default"])
def test_predictions_on_a_table_of_counts_with_a_factor_are_pinned(name, monkeypatch):
    method = resolve(study_catalogue(CONFIG, CONFIG.studies["tables"]), name, "docvis", "count")
    if method["skip"]:
        pytest.skip(method["skip"])
    rng = np.random.RandomState(0)
    x, site = rng.normal(size=150), np.arange(150) % 6
    y = rng.poisson(np.exp(1 + 0.5 * x + 0.2 * site)).astype(float)
    about = {"categories": {"site": list("abcdef")}, "grouping_factors": ["site"]}

    def predict(jitter):
        X = np.column_stack([x * (1 + 1e-7 * shaking(name, jitter, monkeypatch)), site])
        data = Data(Dataset(X, y, "regression", ["x", "site"], ["y"], subkind="count", **about))
        learner, inputs = fit(method, data)
        return sample(learner.scores(inputs(TEST)))

    check_pin(f"{name} counts", method, predict)
