"""Saved models predict exactly as before, and bad files get a clear error."""

import json
import random
import resource
import subprocess
import sys
from dataclasses import dataclass, replace
from typing import NamedTuple

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)

import ilsvm
from ilsvm import (
    ILSVMClassifier,
    MTILSVMClassifier,
    MTILSVMRegressor,
    RBFMap,
    TaskCalibratedClassifier,
    TaskThresholdClassifier,
    load_model,
    save_model,
)
from ilsvm.datasets import Dataset, Preprocessor
from ilsvm.storage import _codec, _file, read_model_file
from ilsvm.storage._schema import RECORDS

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(size=(40, 4))
X[:, 3] = np.arange(40) % 3
LABELS = (X[:, :2] > 0).astype(int)
WORDS = np.array(["chat", "Bär", "犬"])[X[:, :3].argmax(axis=1)]
SITES = np.tile(["north", "south"], 20)
SMALL = {"truncation": 5, "max_iter": 3, "random_state": 0}

OUTPUTS = """
def outputs(model, X, task):
    keywords = {} if task is None else {"task": task}
    names = [n for n in ("predict", "decision_function", "predict_proba") if hasattr(model, n)]
    return repr([getattr(model, name)(X, **keywords).tolist() for name in names])
"""
IN_A_NEW_PROCESS = f"""
import pickle, sys
from ilsvm import load_model
{OUTPUTS}
for path, X, task in pickle.load(sys.stdin.buffer):
    print(ascii(outputs(load_model(path), X, task)))
"""


def fitted_models():
    frame = pd.DataFrame(X[:, :3], columns=list("abc")).assign(site=SITES)
    holes = np.where(X > 1.5, np.nan, X)
    columns = Preprocessor(list("abcd"), {"d": ["p", "q", "r"]}, scale=True)
    labels = MTILSVMClassifier(**SMALL)
    kernel = Nystroem(n_components=10, random_state=0)
    classes = ILSVMClassifier(
        n_estimators=2, class_weight={"chat": 2.0}, cost=1 - np.eye(3), **SMALL
    )
    yield classes.fit(X, WORDS), X, None
    yield ILSVMClassifier(inference="2011", **SMALL).fit(X, pd.Series(WORDS)), X, None
    yield clone(labels).fit(sparse.csr_array(X), LABELS), sparse.csr_array(X), None
    yield MTILSVMRegressor(**SMALL).fit(X, X[:, 0], task=SITES), X, SITES
    by_column = MTILSVMRegressor(
        task_column="site", **SMALL | {"random_state": np.random.RandomState(0)}
    )
    yield by_column.fit(frame, X[:, 0]), frame, None
    thresholds = TaskThresholdClassifier(labels, cv=KFold(2))
    yield make_pipeline(columns, MinMaxScaler(), kernel, thresholds).fit(holes, LABELS), holes, None
    calibrated = TaskCalibratedClassifier(labels, cv=StratifiedKFold(2))
    yield calibrated.fit(X, LABELS[:, 0], task=SITES), X, SITES


def test_models_predict_exactly_as_before_in_a_new_process(tmp_path):
    import pickle

    scope, cases, expected = {}, [], []
    exec(OUTPUTS, scope)
    for number, (model, inputs, task) in enumerate(fitted_models()):
        path = tmp_path / f"modèle {number}.nc"
        model.save(path) if hasattr(model, "save") else save_model(model, path, keep_rows=True)
        cases.append((str(path), inputs, task))
        expected.append(ascii(scope["outputs"](model, inputs, task)))
    command = [sys.executable, "-c", IN_A_NEW_PROCESS]
    printed = subprocess.check_output(command, input=pickle.dumps(cases))
    assert printed.decode().splitlines() == expected


@pytest.mark.parametrize(
    "step",
    [
        RBFMap(n_components=5),
        PCA(2),
        TruncatedSVD(2),
        SimpleImputer(),
        RBFSampler(n_components=5),
        MaxAbsScaler(),
        Normalizer(),
        RobustScaler(),
        StandardScaler().set_output(transform="pandas"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_every_listed_step_can_be_saved(tmp_path, step):
    save_model(
        Pipeline([("none", "passthrough"), ("step", step)]).fit(X),
        tmp_path / "a.nc",
        keep_rows=True,
    )
    assert_array_equal(load_model(tmp_path / "a.nc").transform(X), step.transform(X))


def test_every_public_estimator_can_be_saved():
    public = {name for name in ilsvm.__all__ if hasattr(getattr(ilsvm, name), "fit")}
    assert public <= set(_codec.CLASSES)


def test_no_fitted_attribute_is_left_undeclared(tmp_path):
    def attributes(model):
        parts = [step for _, step in getattr(model, "steps", [])]
        parts += [model.estimator_] if hasattr(model, "estimator_") else []
        fitted = {name for name in vars(model) if name.endswith("_")}
        return [fitted - set(getattr(model, "_not_stored", ())), *map(attributes, parts)]

    for model, _, _ in fitted_models():
        save_model(model, tmp_path / "a.nc", keep_rows=True)
        assert attributes(load_model(tmp_path / "a.nc")) == attributes(model)


def test_a_step_made_of_training_rows_is_saved_only_when_asked(tmp_path):
    model = make_pipeline(RBFMap(0.5, 6, 0), MTILSVMClassifier(**SMALL)).fit(X, LABELS)
    with pytest.raises(ValueError, match=r"RBFMap .* keep_rows=True"):
        save_model(model, tmp_path / "a.nc")
    save_model(model, tmp_path / "a.nc", keep_rows=True)
    assert_array_equal(load_model(tmp_path / "a.nc").predict(X), model.predict(X))


class Pair(NamedTuple):
    left: np.ndarray
    right: float


@dataclass(frozen=True)
class Box:
    pair: Pair


def test_records_are_rebuilt(tmp_path, monkeypatch):
    model = StandardScaler().fit(X)
    model.box_ = Box(Pair(np.arange(3.0), 0.5))
    with pytest.raises(TypeError, match="which is a Box"):
        save_model(model, tmp_path / "a.nc")
    monkeypatch.setitem(RECORDS, "Box", {"class": f"{__name__}.Box", "fields": ["pair"]})
    couple = {"class": f"{__name__}.Pair", "fields": ["first", "second"]}
    monkeypatch.setitem(RECORDS, "Couple", couple)
    _codec.record_name.cache_clear()
    save_model(model, tmp_path / "a.nc")
    assert repr(load_model(tmp_path / "a.nc").box_) == repr(model.box_)


class Triple(NamedTuple):
    left: float
    right: float
    added: str = "default"


def test_a_field_that_an_older_file_lacks_takes_its_default(monkeypatch):
    triple = {"class": f"{__name__}.Triple", "fields": ["first", "second", "third"]}
    monkeypatch.setitem(RECORDS, "Couple", triple)
    tree = {"record": "Couple", "fields": {"second": 2.0, "first": 1.0}}
    assert _codec.decode(tree, {}) == Triple(1.0, 2.0, "default")


def test_values_keep_their_type_and_bits(tmp_path):
    model = StandardScaler().fit(X)
    model.extra_ = [
        {1: (None, True), "big": 2**80, (1, 2): -np.inf},
        np.float32(0.1),
        np.array([9.969209968386869e36, np.nan, -0.0]),  # the first is NetCDF's fill value
        np.array([[True, False]]),
        np.array(["", "é\0x"]),
        np.array([1, "a", None], dtype=object),
        np.array(["2020-01-01"], dtype="datetime64[ns]"),
        np.zeros((0, 3), np.int32),
        np.array(2.5),
        np.arange(3, dtype=">u8"),
    ]
    model.matrix_ = sparse.csr_array(X)
    save_model(model, tmp_path / "a.nc")
    loaded = load_model(tmp_path / "a.nc")
    assert repr(loaded.extra_) == repr(model.extra_)
    assert_array_equal(loaded.matrix_.toarray(), X)


@pytest.fixture
def saved(tmp_path):
    MTILSVMRegressor(**SMALL).fit(X, X[:, :2]).save(tmp_path / "model.nc")
    return tmp_path / "model.nc"


def test_a_loaded_model_saves_to_the_same_bytes_and_refits(saved):
    model = load_model(saved)
    model.save(saved.with_name("again.nc"))
    assert saved.read_bytes() == saved.with_name("again.nc").read_bytes()
    with h5py.File(saved) as file:
        assert not any(h5py.h5g.get_objinfo(part.id).mtime for part in (file, *file.values()))
    assert_array_equal(clone(model).fit(X, X[:, :2]).predict(X), model.predict(X))
    assert model.set_params(warm_start=True, C=2).fit(X, X[:, :2]).score(X, X[:, :2]) > 0.9


def test_reading_options_and_extras_are_kept(saved):
    assert read_model_file(saved)[1:] == (None, {})
    data = Dataset(X, X[:, 0], "regression", list("abcd"), ["y"], options={"missing": ["-999"]})
    save_model(load_model(saved), saved, dataset=data, extras={"sigmoids": np.eye(2)})
    _, columns, extras = read_model_file(saved)
    assert columns["options"] == {"missing": ["-999"]}
    assert_array_equal(extras["sigmoids"], np.eye(2))


def test_a_damaged_file_is_refused_or_still_right(saved):
    raw, rng, expected = saved.read_bytes(), random.Random(0), load_model(saved).predict(X)
    end = len(raw)
    for length in (100, end // 2, end - 1):
        saved.write_bytes(raw[:length])
        with pytest.raises(ValueError, match=r"model\.nc.*damaged or truncated"):
            load_model(saved)
    saved.write_bytes(raw.replace(b'"alpha": 1', b'"alpha": 7'))
    with pytest.raises(ValueError, match="checksum"):
        load_model(saved)
    for number in range(30):
        at, mutant = rng.randrange(end), saved.with_name(f"mutant{number}.nc")
        mutant.write_bytes(raw[:at] + rng.randbytes(4) + raw[at + 4 :])
        try:
            model = load_model(mutant)
        except ValueError as error:
            assert mutant.name in str(error)
        else:
            assert_array_equal(model.predict(X), expected)


def test_newer_formats_and_other_files_are_named(saved):
    with netCDF4.Dataset(saved, "w") as file:
        file.ilsvm_format, file.format_version = "model", 4
    with pytest.raises(ValueError, match=r"format version 4, which is newer.*Upgrade"):
        load_model(saved)
    with netCDF4.Dataset(saved, "w") as file:
        file.title = "a cube"
    with pytest.raises(ValueError, match="not an ilsvm model"):
        load_model(saved)


@pytest.mark.parametrize("name", ["this.Zen", "FunctionTransformer", "load_model"])
def test_a_file_cannot_choose_what_is_imported_or_called(tmp_path, monkeypatch, name):
    tree = {"class": name, "parameters": {}, "state": {}}
    monkeypatch.setattr(_file, "encode", lambda *_: tree)
    save_model(StandardScaler().fit(X), tmp_path / "a.nc")
    with pytest.raises(ValueError, match="not one that can be loaded"):
        load_model(tmp_path / "a.nc")
    assert "this" not in sys.modules


def test_a_failed_save_leaves_the_old_file(saved):
    before, model = saved.read_bytes(), load_model(saved)
    with pytest.raises(NotFittedError):
        MTILSVMRegressor().save(saved)
    with pytest.raises(TypeError, match="which is a FunctionTransformer"):
        save_model(make_pipeline(FunctionTransformer(np.log), model), saved)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))  # as if the disk were full
    try:
        with pytest.raises(OSError, match=r"too large.*/model\.nc"):
            model.save(saved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before


def test_the_file_follows_its_documented_schema(saved, request):
    with netCDF4.Dataset(saved) as file:
        assert (file.ilsvm_format, file.format_version) == ("model", 3)
        tree = json.loads(file["structure"][:].tobytes())["model"]
        assert tree["class"] == "MTILSVMRegressor"
        assert_array_equal(file[tree["state"]["coef_"]["variable"]][:], load_model(saved).coef_)
    page = (request.config.rootpath / "docs" / "saved-models.md").read_text("utf-8")
    assert [name for name in _codec.CLASSES if f"`{name}`" not in page] == []


def test_a_file_keeps_its_mode_and_one_with_rows_is_its_owners_alone(saved):
    model = load_model(saved)
    for before, keep_rows, after in ((0o640, False, 0o640), (0o644, True, 0o600)):
        saved.chmod(before)
        model.save(saved, keep_rows=keep_rows)
        assert saved.stat().st_mode & 0o777 == after


@pytest.mark.parametrize(
    "names",
    [
        pd.period_range("2020Q1", periods=2, freq="Q"),
        pd.interval_range(0, 2),
        pd.to_timedelta([1, 2], "h").astype(object),
        np.array([b"a", b"b"]),
    ],
    ids=["periods", "intervals", "durations", "bytes"],
)
def test_whatever_names_a_task_can_be_saved(saved, names):
    task = names.repeat(20)
    model = MTILSVMRegressor(**SMALL).fit(X, X[:, 0] + np.arange(40) // 20, task=task)
    model.save(saved)
    assert_array_equal(load_model(saved).predict(X, task=task), model.predict(X, task=task))


@pytest.mark.parametrize("names", [pd.Index([3]), pd.Series([3]), range(3, 4), {3}])
def test_any_list_of_columns_can_be_saved(names):
    assert _codec.decode(json.loads(json.dumps(_codec.encode(names, {}))), {}) == [3]


def test_a_linear_models_file_names_no_level_of_one_row(saved):
    frame = pd.DataFrame({"town": ["Ash", "Elm"] * 19 + ["Ash", "Lonely"], "y": X[:, 0]})
    labels = {"town": {"1": "Ash", "2": "Elm", "3": "Lonely"}, "family": {"1": "Lonelyhearts"}}
    data = replace(Dataset.from_frame(frame, target="y"), codes=labels)
    model = make_pipeline(Preprocessor.for_dataset(data), MTILSVMRegressor(**SMALL))
    save_model(model.fit(data.X, data.y), saved, dataset=data)
    assert b"Elm" in saved.read_bytes() and b"Lonely" not in saved.read_bytes()
    expected = model.predict(frame.replace("Lonely", "New"))
    assert_array_equal(load_model(saved).predict(frame), expected)
