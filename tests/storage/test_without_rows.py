"""A default file holds no training row, and its model still answers nearly as the full one."""

import json
import runpy
import warnings
from dataclasses import replace
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline

from ilsvm import (
    KernelILSVMClassifier,
    KernelILSVMRegressor,
    MTILSVMClassifier,
    MTILSVMRegressor,
    TaskCalibratedClassifier,
    load_model,
    save_model,
)
from ilsvm.cli import main
from ilsvm.datasets import Dataset, Preprocessor
from ilsvm.kernel.compact.expansion import _overall
from ilsvm.kernel.compact.model import Compactor
from ilsvm.kernel.validation.gates import Far
from ilsvm.storage import read_model_file

pytestmark = pytest.mark.filterwarnings("ignore")


def patients(count, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({
        "name": [f"Person {seed}-{row}" for row in range(count)],
        "income": rng.lognormal(10, 0.5, count),
        "age": np.where(rng.random(count) < 0.1, np.nan, rng.uniform(20, 90, count)),
        "ward": rng.choice([*"abcd"], count),
        "seen": pd.Timestamp("2021") + pd.to_timedelta(rng.integers(6e7, size=count), "s"),
    })  # fmt: skip
    site = rng.choice(["north", "south"], count).astype(object)
    signal = np.log(X.income) + np.sin(X.age.fillna(50) / 15) + (X.ward == "b") + (site == "north")
    site[0] = f"Hermitage {seed}"
    return X, signal + rng.normal(0, 0.3, count), site


def saved(model, path, **options):
    model.save(path, **options)
    return load_model(path)


def numbers_in(path):
    found = []
    with netCDF4.Dataset(path) as file:
        json.loads(file["structure"][:].tobytes(), parse_float=lambda x: found.append([float(x)]))
        found += [v[...].ravel() for v in file.variables.values() if v.dtype.kind == "f"]
    return np.concatenate(found)


@pytest.fixture(scope="module")
def model():
    X, y, site = patients(400, 0)
    family = [f"Family {row // 2}" for row in range(400)]
    return KernelILSVMRegressor(loss="gamma", random_state=0).fit(X, y, task=site, groups=family)


@pytest.mark.parametrize("keep_rows", [False, True])
def test_no_training_value_or_name_is_in_a_default_file(model, tmp_path, keep_rows):
    X, y, _ = patients(400, 0)
    model.save(path := tmp_path / "model.nc", keep_rows=keep_rows)
    stored, full = numbers_in(path), model.ensemble_
    days = (X.seen - pd.Timestamp(0)) / pd.Timedelta(days=1)
    # Places are how the model holds a row's numbers. Those of a knot are whole, and so no secret.
    places = full.problem.rows.places[:, 0]
    for values in (X.income, X.age.dropna(), days, y, places[places % 1 > 0]):
        assert np.isin(np.asarray(values, float), stored).any() == keep_rows
    assert np.isin(y.min() / 10, stored) <= keep_rows
    for name in (b"Person", b"Hermitage"):
        assert (name in path.read_bytes()) == keep_rows
    assert b"Family" not in path.read_bytes()
    with netCDF4.Dataset(path) as file:
        assert any(400 in v.shape for v in file.variables.values()) == keep_rows


def test_the_loaded_model_answers_nearly_as_the_full_one(model, tmp_path):
    X, y, site = patients(2000, 1)
    before, loaded = model.predict(X, site), saved(model, tmp_path / "a.nc")
    assert_array_equal(model.predict(X, site), before)
    assert np.std(loaded.predict(X, site) - y) < 1.03 * np.std(before - y)
    covered = [y.between(*one.predict_interval(X, site)).mean() for one in (loaded, model)]
    assert covered[0] == pytest.approx(covered[1], abs=0.02)
    for new in (X.assign(seen=pd.Timestamp("2023-06")), X.assign(income=np.nan, ward="z")):
        errors = [np.mean((one.predict(new, site) - y) ** 2) ** 0.5 for one in (loaded, model)]
        assert errors[0] < 1.05 * errors[1]
    pd.testing.assert_frame_equal(loaded.group_effects("ward"), model.group_effects("ward"))
    assert list(loaded.group_effects("task").index) == ["north", "south"]
    assert loaded.variance_components_ == model.variance_components_
    assert_array_equal(saved(loaded, tmp_path / "b.nc").predict(X, site), loaded.predict(X, site))
    exact = saved(model, tmp_path / "c.nc", keep_rows=True)
    assert_array_equal(exact.predict_interval(X, site), model.predict_interval(X, site))


def test_no_centre_is_one_persons_record(tmp_path):
    rng = np.random.default_rng(0)
    people, person = rng.normal(size=(90, 6)), np.arange(450) // 5
    X = people[person] + rng.normal(0, 0.02, (450, 6))
    model = KernelILSVMClassifier(random_state=0).fit(X, rng.integers(2, size=90)[person])
    with pytest.warns(UserWarning, match="log loss on new rows is about .* higher.*keep_rows"):
        loaded = saved(model, tmp_path / "a.nc")
    inputs, centres = loaded.ensemble_.inputs, loaded.ensemble_.problem.rows.places
    distances = np.linalg.norm(inputs.places(people)[:, None] - centres, axis=2)
    assert distances.min() > 2  # in segments; a visit is within 0.5 of its person
    assert np.abs(loaded.predict_proba(rng.normal(size=(200, 6))) - 0.5).mean() < 0.1


def visits(people, each):
    """Four numbers and a town are fixed for each person. The dose varies."""
    rng, who = np.random.default_rng(0), np.arange(people).repeat(each)
    fixed, effect = rng.normal(size=(people, 4)), rng.normal(size=people)
    X = pd.DataFrame(fixed[who], columns=[*"abcd"])
    X = X.assign(dose=rng.normal(size=len(who)), town=[f"Town {i // 2}" for i in who])
    return X, np.sin(X.a) + np.sin(2 * X.dose) + effect[who] + rng.normal(0, 0.3, len(who)), who


@pytest.mark.parametrize("known_by", ["column", "groups", "task", "groups alone", "nothing"])
def test_nor_does_a_centre_hold_what_is_fixed_for_one_person(tmp_path, known_by):
    X, y, who = visits(24, 20)
    given = {"groups": who} if "groups" in known_by else {}
    task = {"task": who} if known_by == "task" else {}
    X = X.assign(who=[f"P{i}" for i in who]) if known_by in ("column", "groups") else X
    X = X.drop(columns="town") if known_by == "nothing" else X
    model = KernelILSVMRegressor(random_state=0).fit(X, y, **given, **task)
    loaded = saved(model, tmp_path / "a.nc")
    people = loaded.ensemble_.inputs.places(X[[*"abcd", "dose"]].to_numpy())[:, None, :4]
    centres = loaded.ensemble_.problem.rows.places[:, :4]
    assert np.abs(people - centres).max(axis=2).min() > 0.1  # in segments
    assert loaded.score(X, y, **task) > (0.85 if known_by in ("groups", "task") else 0.4)


def test_nor_the_words_or_the_level_that_only_one_person_has():
    rng, who = np.random.default_rng(0), np.arange(24).repeat(10)
    words = sparse.csr_array(np.eye(24).repeat(8, axis=1))  # eight of their own
    model = KernelILSVMRegressor(random_state=0)
    full = model.fit(
        words[who], rng.normal(size=24)[who] + rng.normal(size=240), task=who
    ).ensemble_
    assert Compactor(full, map).centres.words[:, : 24 * 8].count_nonzero() == 0

    X, y, who = visits(24, 10)
    X["town"] = np.where(who == 0, "Hamlet", np.where(who % 2, "North", "South"))
    full = model.fit(X, y, task=who).ensemble_
    towns, people = Compactor(full, map).centres.codes.T
    assert 0 in people and set(towns[towns >= 0]) == {1, 2}  # the codes are in sorted order


def test_an_input_that_a_few_tasks_divide_between_them_is_not_fixed(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(400, 2))
    y, task = np.sin(9 * X[:, 0]) * np.cos(7 * X[:, 1]), (X[:, 0] * 4).astype(int)
    model = KernelILSVMRegressor(random_state=0).fit(X, y + rng.normal(0, 0.1, 400), task=task)
    assert np.std(saved(model, tmp_path / "a.nc").predict(X, task) - y) < 0.07


@pytest.mark.parametrize("per_name", [1, 2])
def test_a_clump_is_known_again_only_if_it_has_a_name_of_its_own(tmp_path, per_name):
    rng = np.random.default_rng(0)
    places, level = rng.normal(size=(60, 5)), rng.normal(size=60)
    names = np.array([f"Shop {i // per_name}" for i in range(60)])
    names[1] = names[0]  # so that no level matches the clumps exactly

    def sales(shop):
        X = pd.DataFrame(places[shop] + rng.normal(0, 0.02, (len(shop), 5)), columns=[*"abcde"])
        return X.assign(shop=names[shop]), level[shop] + rng.normal(0, 0.1, len(shop))

    model = KernelILSVMRegressor(random_state=0).fit(*sales(np.arange(600) // 10))
    assert isinstance(model.ensemble_.routes[0].gate, Far)
    loaded, (X, y) = saved(model, tmp_path / "a.nc"), sales(np.arange(600) // 10)

    def width(fitted, X):
        return np.median(np.diff(fitted.predict_interval(X), axis=0))

    low, high = loaded.predict_interval(X)
    assert np.mean((low <= y) & (y <= high)) > 0.8
    assert (width(loaded, X) < 2 * width(model, X)) == (per_name == 1)
    assert per_name > 1 or np.std(loaded.predict(X) - y) < 0.3  # the noise is 0.1
    assert width(loaded, X.assign(shop="New")) > 2


def test_the_later_rows_of_a_named_clump_keep_their_own_route(tmp_path):
    rng, shop = np.random.default_rng(0), np.arange(600) // 10
    X = pd.DataFrame(rng.normal(size=(60, 5))[shop] + rng.normal(0, 0.02, (600, 5)))
    X = X.add_prefix("x").assign(shop=[f"Shop {max(i, 1)}" for i in shop])
    X["day"] = pd.Timestamp("2021") + pd.to_timedelta(rng.integers(700, size=600), "D")
    y = rng.normal(size=60)[shop] + rng.normal(0, 0.1, 600)
    model = KernelILSVMRegressor(random_state=0).fit(X, y)
    assert any(isinstance(route.gate, Far) for route in model.ensemble_.routes)
    loaded, later = saved(model, tmp_path / "a.nc"), X.assign(day=pd.Timestamp("2023-03"))
    assert "later" in [route.name for route in loaded.ensemble_.routes]
    assert np.median(np.diff(loaded.predict_interval(later), axis=0)) < 1.5  # a new shop's is 3


@pytest.mark.slow
@pytest.mark.parametrize("case", ["cells", "classes", "words"])
def test_every_kind_of_member_is_imitated(tmp_path, case):
    rng = np.random.default_rng(0)
    X, settings = rng.normal(size=(1400, 3)), {"random_state": 0}
    y = np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.4, 1400)
    if case == "words":
        X = sparse.csr_array(rng.poisson(0.05, (1400, 150)))
        y = X @ rng.normal(size=150) + rng.normal(0, 0.5, 1400)
    if case == "cells":
        settings |= {"max_exact_rows": 300, "n_landmarks": 200}
    y = np.digitize(y, [-0.5, 0.5]) if case == "classes" else y
    kind = KernelILSVMClassifier if case == "classes" else KernelILSVMRegressor
    model = kind(**settings).fit(X[:600], y[:600])
    with warnings.catch_warnings(action="error" if case == "cells" else "ignore"):
        loaded = saved(model, tmp_path / "a.nc")
    assert loaded.score(X[600:], y[600:]) > model.score(X[600:], y[600:]) - 0.02 > 0.6


def test_too_few_rows_to_average_are_refused(tmp_path):
    model = KernelILSVMRegressor().fit(np.eye(4), np.arange(4.0))
    with pytest.raises(ValueError, match="keep_rows=True"):
        model.save(tmp_path / "a.nc")
    assert not list(tmp_path.iterdir())


def test_a_kept_file_answers_as_it_did():
    folder = Path(__file__).parent / "format-3/compact"
    found = runpy.run_path(folder / "regenerate.py")["answers"](load_model(folder / "model.nc"))
    assert found == pytest.approx(json.loads((folder / "expected.json").read_text()), abs=2e-3)


def test_a_member_with_next_to_no_noise_is_imitated_steadily():
    """Separable classes give such members."""
    X = np.random.default_rng(0).normal(size=(300, 2))
    model = KernelILSVMRegressor(random_state=0).fit(X, np.sin(2 * X[:, 0]) + X[:, 1])
    full, rng = model.ensemble_, np.random.default_rng(1)
    rows, prior = full.problem.rows, replace(full.prior, noise=1e-14)
    centres = Compactor(full, map).centres
    answers = rows.places[:, :1] / 10 + rng.normal(0, 0.1, (300, 1))
    found = _overall(prior, centres, rows[:130], answers[:130], map).scores(rows[130:])
    assert np.std(found - answers[130:]) < 0.2


@pytest.mark.filterwarnings("ignore:Without its training rows")
def test_a_task_that_was_measured_again_and_again_keeps_its_narrow_interval(tmp_path):
    rng, who = np.random.default_rng(0), np.arange(40).repeat(4)
    age, y = rng.integers(20, 70, (40, 1))[who], rng.normal(70, 10, 40)[who] + rng.normal(size=160)
    KernelILSVMRegressor(random_state=0).fit(age, y, task=who).save(tmp_path / "model.nc")
    loaded = load_model(tmp_path / "model.nc")
    known, new = (np.diff(loaded.predict_interval(age, task=t), axis=0) for t in (who, who + 40))
    assert known.mean() < 8 and new.mean() > 25


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_person_with_under_five_visits_is_not_named_and_the_cost_is_told(tmp_path, in_pipeline):
    rng, who = np.random.default_rng(0), np.r_[np.arange(40).repeat(4), [40] * 5]
    X = pd.DataFrame({"who": [f"Person {i}" if i < 40 else "Regular" for i in who]})
    X["x"], y = rng.normal(size=len(who)), rng.normal(size=41)[who] + rng.normal(0, 0.3, len(who))
    data = Dataset.from_frame(X.assign(y=y), target="y")
    model = KernelILSVMRegressor(random_state=0)
    if in_pipeline:
        model = make_pipeline(Preprocessor.for_dataset(data, as_table=True), model)
    with pytest.warns(UserWarning, match="higher. Levels with under 5 rows"):
        save_model(model.fit(X, y), path := tmp_path / "model.nc", dataset=data)
    assert b"Regular" in path.read_bytes() and b"Person" not in path.read_bytes()
    low, high = load_model(path).predict_interval(X)
    assert np.mean((low < y) & (y < high)) > 0.8


@pytest.mark.parametrize("settings", [{}, {"inference": "gibbs", "n_draws": 20, "n_chains": 2}])
def test_the_papers_model_takes_a_task_of_one_row_for_a_new_one(tmp_path, settings):
    rng, task = np.random.default_rng(0), np.array(["a", "b"] * 50 + ["Jane Doe"])
    X = rng.normal(size=(101, 3))
    y = X[:, 0] + 3 * (task == "a") + rng.normal(size=101)
    model = MTILSVMRegressor(random_state=0, **settings).fit(X, y, task=task)
    exact = saved(model, tmp_path / "exact.nc", keep_rows=True)
    with pytest.warns(UserWarning, match="1 task.* with only one row.*keep_rows"):
        loaded = saved(exact, path := tmp_path / "model.nc")
    assert b"Jane" not in path.read_bytes()
    assert not np.isin(model.coef_[model.tasks_ == "Jane Doe"], numbers_in(path)).any()
    assert_array_equal(exact.predict(X, task), model.predict(X, task))
    as_new = [*task[:-1], "new"]
    model.set_params(handle_unknown_task="shared")
    assert_allclose(loaded.predict_interval(X, task), model.predict_interval(X, as_new))


def test_nor_do_a_wrapper_or_the_value_labels_name_such_a_task(tmp_path):
    rng, task = np.random.default_rng(0), ["north", "south"] * 50 + ["Jane Doe"]
    frame = pd.DataFrame({"x": rng.normal(size=101), "y": rng.integers(2, size=101), "t": task})
    data = Dataset.from_frame(frame, target="y", task="t")
    data = replace(data, codes={"t": {"1": "north", "2": "south", "3": "Jane Doe"}})
    model = TaskCalibratedClassifier(MTILSVMClassifier(random_state=0), cv=2)
    save_model(model.fit(data.X, data.y, task=task), path := tmp_path / "model.nc", dataset=data)
    assert b"Jane" not in path.read_bytes()
    loaded, columns, _ = read_model_file(path)
    assert columns["codes"] == {"t": {"1": "north", "2": "south"}}
    assert_allclose(loaded.predict_proba(data.X, task)[:-1], model.predict_proba(data.X, task)[:-1])


def test_the_five_row_rule_holds_for_the_papers_models_too(tmp_path):
    rng, who = np.random.default_rng(0), [f"Person {i // 4}" for i in range(40)] + ["Regular"] * 5
    X, y = pd.DataFrame({"who": who, "x": rng.normal(size=45)}), rng.normal(size=45)
    data = Dataset.from_frame(X.assign(y=y), target="y")
    model = make_pipeline(Preprocessor.for_dataset(data), MTILSVMRegressor(random_state=0))
    with pytest.warns(UserWarning, match="under 5 rows.* In 'who' they hold 89% of the rows"):
        save_model(model.fit(X, y), path := tmp_path / "model.nc", dataset=data)
    assert b"Regular" in path.read_bytes() and b"Person" not in path.read_bytes()
    as_new = X.assign(who=["new"] * 40 + ["Regular"] * 5)
    assert_array_equal(load_model(path).predict(X), model.predict(as_new))


def towns():
    """Few rows for each town, but many records."""
    rng, town = np.random.default_rng(0), np.arange(30).repeat(3)
    X = pd.DataFrame({"town": [f"town {i}" for i in town], "age": np.tile([20.0, 40, 60], 30)})
    return X, rng.normal(0, 3, 30)[town] + X.age / 40 + rng.normal(0, 0.1, 90)


def test_a_level_of_few_rows_and_many_records_is_kept(tmp_path):
    X, y = towns()
    columns = Preprocessor.for_dataset(Dataset.from_frame(X.assign(y=y), "y"), as_table=True)
    model = make_pipeline(columns, KernelILSVMRegressor(weight_type="counts", random_state=0))
    model.fit(X, y, kernelilsvmregressor__sample_weight=np.full(90, 200))
    save_model(model, tmp_path / "model.nc")
    assert load_model(tmp_path / "model.nc").score(X, y) > 0.95


def test_so_it_is_by_the_papers_model_on_the_command_line(tmp_path):
    X, y = towns()
    X.assign(y=y, n=200).to_csv(table := tmp_path / "towns.csv", index=False)
    options = "--target y --weight n --weight-type counts --categorical town --model paper --C 1"
    main(["fit", str(table), *options.split(), "--output", str(tmp_path / "model.nc")])
    assert load_model(tmp_path / "model.nc").score(X, y) > 0.95
