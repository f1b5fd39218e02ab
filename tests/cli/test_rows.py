"""What a file says of its rows: weights, exposures, times, groups, and the kind of target."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import ilsvm
from ilsvm.explain import explain_model

PAPER, KERNEL = "--C 1 --folds 2 -o model.nc", "--model kernel --folds 2 -o model.nc"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def save(**columns):
    pd.DataFrame(columns).to_csv("train.csv", index=False)


def printed(err, name, line="new rows"):
    """A score in the first table, and its margin if it has one."""
    heading, cells = (re.search(rf"(?m)^{start}.*", err)[0] for start in (" +\\S+ +constant", line))
    scores = dict(zip(heading.split(), re.split("  +", cells)[1:], strict=True))
    return [float(value) for value in scores[name].split(" ± ")]


def test_scores_have_units_and_error_bars(run, rng):
    x = rng.normal(size=600)
    save(x=x, mass=5 * x + rng.normal(0, 2, 600))
    err = run(f"fit train.csv {PAPER}").err
    assert "explained_variance: % of the variance; higher is better" in err
    assert re.search(r"rmse: in the unit of 'mass'; lower is better", err)
    assert printed(err, "rmse") == pytest.approx([2, 1.96 * 2 / np.sqrt(2 * 600)], rel=0.25)
    coverage, margin = printed(err, "interval_coverage")
    assert coverage == pytest.approx(0.9, abs=0.04)
    assert margin == pytest.approx(1.96 * np.sqrt(0.9 * 0.1 / 600), rel=0.3)


def test_copies_in_one_group_do_not_narrow_the_error_bar(run, rng):
    x, noise = rng.normal(size=(2, 100)).repeat(9, axis=1)
    save(family=np.arange(900) // 9, x=x, y=3 * x + noise)
    margin = printed(run(f"fit train.csv --group family {PAPER}").err, "rmse", "new family")[1]
    assert margin == pytest.approx(1.96 / np.sqrt(2 * 100), rel=0.35)


@pytest.mark.parametrize("model", [PAPER, pytest.param(KERNEL, marks=pytest.mark.slow)])
def test_sampling_weights_weigh_fit_and_scores_whatever_their_scale(run, rng, model):
    x, heavy = rng.normal(size=200), rng.random(200) < 0.5
    y, predictions = x + 4 * heavy + rng.normal(0, 0.3, 200), []
    for scale in (1, 1024):
        save(x=x, w=scale * (1 + 8 * heavy), y=y)
        err = run(f"fit train.csv --weight w --weight-type sampling --select-by rmse {model}").err
        predictions.append(run("predict model.nc train.csv").table().y)
    assert_allclose(*predictions, rtol=1e-6)
    assert np.mean(predictions[0] - x) == pytest.approx(3.6, abs=0.25)
    spread = np.sqrt(np.cov(y, aweights=1 + 8 * heavy, ddof=0))
    assert printed(err, "constant")[0] == pytest.approx(spread, abs=0.01)
    page = explain_model("model.nc", pd.read_csv("train.csv"), refits=2)
    assert np.mean(page.effects.observed - page.effects["at"]) == pytest.approx(3.6, abs=0.3)


def test_whole_weights_are_not_taken_for_counts(run, rng):
    columns, said = {"x": rng.normal(size=40), "y": rng.normal(size=40)}, []
    for weights in ([1500, 500], [1.5, 0.5]):
        save(w=weights * 20, **columns)
        said.append(run(f"fit train.csv --weight w {PAPER}").err)
    assert said[0] == said[1]
    assert "goes with --weight" in run(f"fit train.csv --weight-type counts {PAPER}", 1).err


def test_every_task_is_used_and_a_kept_target_keeps_its_name(run, rng):
    region, school = rng.integers(2, size=120), rng.integers(4, size=120)
    y = 10 * region + 5 * (school == 2) + rng.normal(0, 0.1, 120)
    save(x=rng.normal(size=120), region=region, school=school, y=y)
    run(f"fit train.csv --task region --task school {PAPER}")
    table = run("predict model.nc train.csv --keep y").table()
    assert list(table) == ["y", "predicted:y"]
    assert_allclose(table["predicted:y"], y, atol=1)
    with pytest.raises(SystemExit):
        run(f"fit train.csv --group region --group school {PAPER}")


def test_counts_scale_with_their_exposure(run, rng):
    x, years = rng.normal(size=400), rng.uniform(0.5, 10, 400)
    years[:3] = 0  # and so no claims
    save(x=x, years=years, claims=rng.poisson(years * np.exp(0.5 * x)))
    roles = "train.csv --kind count --exposure years --ignore years"
    assert "needs --model kernel" in run(f"fit {roles} {PAPER}", 1).err
    assert (
        printed(run(f"fit {roles} {KERNEL}").err, "poisson_deviance")[0] < 1.4
    )  # the truth has about 1.1
    dots = explain_model("model.nc", pd.read_csv("train.csv"), refits=2).effects
    assert_allclose(dots.observed, np.exp(0.5 * dots["at"].astype(float)), rtol=0.35)
    save(x=[0, 0], years=[1, 8])
    table = run("predict model.nc train.csv --interval --quantiles 0.8 0.2").table()
    assert_allclose(table.claims, [1, 8], rtol=0.15)
    assert_allclose(table["q0.8:claims"], stats.poisson.ppf(0.8, [1, 8]), atol=1.5)
    assert table["low:claims"][0] == 0 and (table["q0.2:claims"] < table["q0.8:claims"]).all()
    save(x=[0, 0])
    assert "for one unit" in run("predict model.nc train.csv").err


def test_grades_are_ordered_and_a_wrong_kind_is_refused(run, rng):
    x = rng.normal(size=200)
    save(x=x, grade=np.digitize(2 * x + rng.logistic(size=200), [-2, 0, 2]) - 1)
    run(f"fit train.csv --kind ordinal {KERNEL}")
    assert ilsvm.load_model("model.nc")[-1].loss == "ordinal"
    assert "error" in run(f"fit train.csv --kind gamma {KERNEL}", 1).err
    save(x=[-2, 2])
    assert run("predict model.nc train.csv").table().grade.tolist() == [-1, 2]


def test_a_raw_table_is_scored_forward_in_time_and_explained_in_its_own_terms(run, rng):
    days, shop = rng.permutation(300), rng.integers(8, size=300)
    y = days / 30 + shop + rng.normal(0, 0.3, 300)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    gappy = np.where(rng.random(300) < 0.2, np.nan, rng.normal(size=300))
    save(when=when, shop=[f"shop {n}" for n in shop], gappy=gappy, sales=y)
    assert "\nlater when " in run(f"fit train.csv --time when {KERNEL}").err
    model = ilsvm.load_model("model.nc")[-1]
    assert model.time_column == "when" and list(model.feature_names_in_) == [
        "when",
        "shop",
        "gappy",
    ]
    run("explain model.nc train.csv --refits 2")
    page = Path("model.html").read_text("utf-8")
    assert "How each shop departs" in page and "a stretch of time" in page
    reasons = run("explain model.nc train.csv --row 1").out
    assert f"when = {when[0].date()}\n" in reasons and f"shop = shop {shop[0]}\n" in reasons
    assert "from 1 to 300" in run("explain model.nc train.csv --row 301", 1).err


def test_a_kernel_model_that_python_fitted_on_a_table_serves_files(run, rng):
    X = pd.DataFrame({"ward": rng.integers(7, size=90), "sex": rng.choice([*"fm"], 90)})
    X["when"], X["ill"] = pd.date_range("2020-01-01", periods=90), rng.random(90) < 0.5
    y = 3 * (X.ward % 2) + (X.sex == "f") + X.ill + np.arange(90) / 45 + rng.normal(0, 0.3, 90)
    model = ilsvm.KernelILSVMRegressor(categorical_features=["ward"], random_state=0).fit(X, y)
    model.save("model.nc", keep_rows=True)
    save(**X)
    assert_allclose(run("predict model.nc train.csv").table().prediction, model.predict(X))
    assert f"sex = {X.sex[0]}" in run("explain model.nc train.csv --row 1").out
    found = explain_model(model, X, y, refits=2)
    assert_allclose(found.groups.effect, model.group_effects("ward").effect, atol=0.25)


def visits(rng, **more):
    """Coin-flip diagnoses, with five near-equal rows for each patient."""
    person = np.arange(400) // 5
    X = rng.normal(size=(80, 4))[person] + rng.normal(0, 0.1, (400, 4))
    sick = rng.choice(["yes", "no"], 80)[person]
    save(**dict(zip("abcd", X.T, strict=True)), **more, sick=sick)


def test_the_default_fit_leads_with_new_patients_and_keeps_their_names_to_itself(run, rng):
    visits(rng, patient_id=[f"MRN{row // 5}" for row in range(400)])
    err = run("fit train.csv -o model.nc").err
    assert "Saved KernelILSVMClassifier" in err
    assert re.findall(r"(?m)^new \S+", err) == ["new patient_id", "new rows"]
    assert printed(err, "accuracy", "new patient_id")[0] < 0.7 < printed(err, "accuracy")[0]
    assert "no better than a constant" in err
    run("explain model.nc train.csv --refits 0")
    assert b"MRN" not in Path("model.nc").read_bytes() + Path("model.html").read_bytes()


def test_an_identifier_that_is_asked_for_stays_an_input(run, rng):
    visits(rng, patient_id=np.arange(400) // 5)
    err = run(f"fit train.csv --categorical patient_id {PAPER} --set n_estimators=1").err
    assert printed(err, "accuracy", "new patient_id")[0] < 0.7 < printed(err, "accuracy")[0]
    assert "patient_id" in ilsvm.load_model("model.nc")[0].columns


def test_a_date_is_scored_forward_and_each_target_in_its_own_units(run, rng):
    walk, noise = rng.normal(size=300).cumsum(), rng.normal(130, 10, 300)
    save(date=pd.date_range("2022", periods=300), walk=walk, noise=noise)
    err = run("fit train.csv --target walk noise -o model.nc").err
    of_walk, of_noise = err.split("Held-out scores for")[1:]
    assert re.findall(r"(?m)^(?:new|later) \S+", of_walk) == ["later date", "new rows"]
    assert printed(of_walk, "rmse", "later date")[0] > 2 * printed(of_walk, "rmse")[0]
    assert printed(of_noise, "rmse")[0] == pytest.approx(10, rel=0.15)
    assert printed(of_noise, "explained_variance")[0] < 5


def test_a_loaded_model_has_intervals_and_effects_and_serves_a_row_without_a_task(run, rng):
    x, shop, site = rng.normal(size=120), rng.choice([*"abc"], 120), np.resize([*"NS"], 120)
    save(x=x, shop=shop, site=site, y=x + 3 * (shop == "b") + rng.normal(0, 0.3, 120))
    run("fit train.csv --task site -o model.nc")
    model, frame = ilsvm.load_model("model.nc"), pd.read_csv("train.csv")
    table = run("predict model.nc train.csv --interval --quantiles 0.5").table()
    assert_allclose(model.predict_interval(frame, task=site), table[["low:y", "high:y"]].T)
    assert_allclose(model.predict_quantiles(frame, [0.5], task=site), table[["q0.5:y"]])
    assert model.group_effects("shop").effect.idxmax() == "b"
    save(x=[0, 0], shop=["b", "b"], site=["N", None])
    assert_allclose(run("predict model.nc train.csv --new-tasks").table().y, 3, atol=0.5)


def test_codes_that_are_equal_as_numbers_stay_apart(run):
    codes = ["250", "250.0", "250.00", "250.1", "250.10"]
    y = np.tile(np.arange(5), 12) + np.random.default_rng(0).normal(0, 0.01, 60)
    pd.DataFrame({"icd": codes * 12, "y": y}).to_csv("codes.csv", index=False)
    run("fit codes.csv --categorical icd --output m.nc")
    for mean, code in enumerate(codes):  # alone, so that the file shows no other spelling
        pd.DataFrame({"icd": [code], "y": [0]}).to_csv("one.csv", index=False)
        assert run("predict m.nc one.csv").table().y[0] == pytest.approx(mean, abs=0.1)


def test_an_exposure_implies_counts(run, rng):
    years = rng.uniform(0.5, 8, 200)
    save(x=rng.normal(size=200), years=years, claims=rng.poisson(2 * years))
    command = "fit train.csv --exposure years --ignore years -o model.nc"
    assert "poisson_deviance" in run(command).err
    assert ilsvm.load_model("model.nc")[-1].losses_ == ["poisson"]
    rates = run("predict model.nc train.csv").table().claims / years
    assert [rates[years < 2].mean(), rates[years > 6].mean()] == pytest.approx([2, 2], rel=0.1)
    assert "--exposure needs --model kernel" in run(f"{command} --model paper", 1).err


def test_classes_that_are_one_number_are_predicted_and_explained_apart(run, rng):
    codes = np.array(["250", "250.0", "250.1"]).repeat(20)
    save(x=(5 * np.arange(3).repeat(20) + rng.normal(size=60)).round(2), code=codes)
    run("fit train.csv --kind classes -o model.nc")
    assert np.mean(np.array(run("predict model.nc train.csv").out.split()[1:]) == codes) > 0.9
    some = pd.read_csv("train.csv", dtype={"code": str})[20:]  # no 250 shows how to read 250.0
    found = explain_model("model.nc", some, refits=0)
    assert found.importance_by_output.loc["x"].notna().tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["who"], PAPER),
        (["who"], KERNEL),
        (["who", "patient_id"], PAPER),
        (["who", "chart"], f"--group chart {PAPER}"),
    ],
)
def test_no_file_names_the_people_who_are_held_out_together(run, rng, columns, options):
    person, x = np.arange(40).repeat(6), rng.normal(size=240)
    known = {"who": [f"Person {i}" for i in person], "patient_id": person, "chart": person}
    ward = np.array(["north", "south"])[person % 2]
    save(**{name: known[name] for name in columns}, ward=ward, x=x, y=x + rng.normal(0, 0.1, 240))
    run(f"fit train.csv {options}")
    assert b"Person" not in Path("model.nc").read_bytes()
    assert ilsvm.load_model("model.nc")[0].columns == ["ward", "x"]
    assert_allclose(run("predict model.nc train.csv").table().y, x, atol=0.3)
    run(f"fit train.csv --categorical who {PAPER}")
    assert "who" in ilsvm.load_model("model.nc")[0].columns


def test_a_task_of_one_row_is_predicted_without_being_named(run, rng):
    x = rng.normal(size=61)
    save(site=["north", "south"] * 30 + ["Jane Doe"], x=x, y=np.where(x > 0, "yes", "no"))
    assert "--keep-rows" in run(f"fit train.csv --task site {PAPER}").err
    assert b"Jane" not in Path("model.nc").read_bytes()
    found = run("predict model.nc train.csv --probabilities --thresholds")
    assert "Jane Doe" in found.err and np.mean((found.table().y == "yes") == (x > 0)) > 0.9


@pytest.mark.parametrize("model", [PAPER, KERNEL])
def test_numbered_tasks_are_explained_although_one_is_withheld(run, rng, model):
    x = rng.normal(size=61)
    save(site=[1, 2] * 30 + [3], x=x, y=x + rng.normal(size=61))
    run(f"fit train.csv --task site {model}")
    found = explain_model("model.nc", pd.read_csv("train.csv"), refits=2)
    assert found.facts["refits"] == 2
    assert any(note.startswith("1 row(s) are of tasks") for note in found.notes)


def test_coin_flips_in_small_tasks_score_as_chance(run, rng):
    save(x=rng.normal(size=1200), t=np.arange(1200) // 8, y=rng.integers(2, size=1200))
    err = run("fit train.csv --task t --model paper --C 1 -o model.nc").err
    assert printed(err, "roc_auc_micro")[0] == pytest.approx(0.5, abs=0.05)
