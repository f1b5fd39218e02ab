"""What tuning, fitting and scoring compute, against scikit-learn doing the same by hand."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, max_error, r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ilsvm.datasets import DataError, load_dataset
from ilsvm.report._cubes import Cube
from ilsvm.report._scores import task_table

RIDGE = {"estimator": "sklearn.linear_model.Ridge", "deterministic": True}
LOGISTIC = {"estimator": "sklearn.linear_model.LogisticRegression", "deterministic": True}
INPUTS = list("abc")

SPY = """
import numpy as np

class Spy:
    def __init__(self, C=1, alpha=1, warm_start=False):
        self.C, self.alpha, self.warm_start, self.calls = C, alpha, warm_start, 0

    def set_params(self, C):
        self.C = C

    def fit(self, X, y, task, X_unlabeled):
        self.calls += 1
        with open("fits.log", "a") as log:
            print(self.C, self.alpha, self.warm_start, self.calls, len(X_unlabeled), file=log)

    def predict(self, X, task):
        error = abs(self.C - 3) + abs(self.alpha - 30)
        return X[:, 0] - X[:, 1] + np.array([3, 2, 0, 1])[task] + error
"""


def use(project, **methods):
    project.config["methods"] = methods
    project.study["methods"] = list(methods)


def rows_of(part):
    table = pd.read_csv("my data.csv")
    splits = pd.read_csv("results/tiny/splits/sites.csv").query(f"part == '{part}'")
    return table.iloc[splits.row - 1].assign(fold=splits.fold.values, row=splits.row.values)


def as_labels(project, columns, task=None):
    table = pd.read_csv("my data.csv")
    table["y"], table["z"] = (table.y > 3).astype(int), (table.b + table.a > 0.5).astype(int)
    table[[*INPUTS, *columns, *filter(None, [task])]].to_csv("my data.csv", index=False)
    entry = {"train": "my data.csv", "target": columns, "kind": "labels"}
    project.config["datasets"]["sites"] = entry | ({"task": task} if task else {})


def test_tuning_and_scores_match_scikit_learn_on_the_exported_folds(project, direct):
    alphas = [0.01, 3, 300]
    use(project, ridge=RIDGE | {"steps": {"scale": "standard"}, "grid": {"alpha": alphas}})
    cube = direct.run("export")
    train, test = rows_of("train"), rows_of("test")
    models = [make_pipeline(StandardScaler(), Ridge(alpha)) for alpha in alphas]
    folds = PredefinedSplit(train.fold)
    held = [cross_val_predict(model, train[INPUTS], train.y, cv=folds) for model in models]
    expected = [100 * r2_score(train.y, predicted) for predicted in held]
    np.testing.assert_allclose(cube.candidate_score[0, 0], expected)
    assert direct.chosen(cube, "ridge") == {"alpha": alphas[np.argmax(expected)]}

    predicted = models[np.argmax(expected)].fit(train[INPUTS], train.y).predict(test[INPUTS])
    score = cube.score.loc["ridge", 0, 0, "explained_variance"]
    assert score == pytest.approx(100 * r2_score(test.y, predicted))
    east = (test.site == "east").values
    error = np.abs(test.y - predicted)[east].mean()
    assert cube.task_score.loc["ridge", 0, 0, "east", "mae"].item() == pytest.approx(error)
    exported = pd.read_csv("results/tiny/predictions/sites/ridge.csv")
    assert exported.row.tolist() == test.row.tolist()
    np.testing.assert_allclose(exported.predicted, predicted)
    assert "'=west" in set(exported.task)
    assert cube.status[0, 0].values.tolist() == ["ok", "unused"]


def test_per_task_and_one_hot_match_scikit_learn(project, direct):
    use(project, each=RIDGE | {"tasks": "per-task"}, hot=RIDGE | {"tasks": "one-hot"})
    direct.run("export")
    train, test = rows_of("train"), rows_of("test")
    each = pd.read_csv("results/tiny/predictions/sites/each.csv").predicted
    for site, part in train.groupby("site"):
        rows = (test.site == site).values
        expected = Ridge().fit(part[INPUTS], part.y).predict(test[INPUTS][rows])
        np.testing.assert_allclose(each[rows], expected)
    wide = [pd.get_dummies(part[[*INPUTS, "site"]]) for part in (train, test)]
    hot = pd.read_csv("results/tiny/predictions/sites/hot.csv").predicted
    np.testing.assert_allclose(hot, Ridge().fit(wide[0], train.y).predict(wide[1]))


def test_a_task_unseen_in_training_gets_the_pooled_model(project, direct):
    project.config["datasets"]["sites"]["group"] = "site"
    use(project, each=RIDGE | {"tasks": "per-task"}, pooled=RIDGE)
    rmse = direct.run().score.loc[:, 0, 0, "rmse"]
    assert np.isfinite(rmse[0]) and rmse[0] == rmse[1]


def test_a_frugal_search_walks_its_path_warm_and_then_the_next_key(project, direct):
    project.write("mine.py", SPY)
    spy = {"estimator": "mine.Spy", "grid": {"C": [1, 2, 3], "alpha": [10, 20, 30]}, "path": "C"}
    use(project, spy=spy | {"search": "frugal", "tasks": "own", "unlabeled": True})
    project.study["seeds"] = 1
    assert direct.chosen(direct.run(), "spy") == {"C": 3, "alpha": 30}
    path = ["1 20 True 1 30", "2 20 True 2 30", "3 20 True 3 30"]
    alphas = ["3 10 False 1 30"] * 2 + ["3 30 False 1 30"] * 2
    assert [" ".join(fit) for fit in project.fits()] == [*path, *path, *alphas, "3 30 False 1 20"]

    project.study["search"] = "full"
    assert direct.run().sizes["candidate"] == 9


def test_steps_and_their_settings_can_be_searched(project, direct):
    steps = {"scale": "none", "reduce": {"estimator": "sklearn.decomposition.PCA"}}
    grid = {"reduce__n_components": [1, 3], "scale": ["none", "minmax"]}
    use(project, ridge=RIDGE | {"steps": steps, "grid": grid, "settings": {"alpha": 5}})
    cube = direct.run()
    assert len(set(cube.candidate_score.values.ravel())) == 4
    assert direct.chosen(cube, "ridge") == {"reduce__n_components": 3, "scale": "none"}


@pytest.mark.parametrize(("columns", "task"), [(["y", "z"], None), (["z"], "site"), (["z"], None)])
def test_thresholds_rescue_a_classifier_that_always_says_no(project, direct, columns, task):
    as_labels(project, columns, task)
    timid = LOGISTIC | {"settings": {"C": 1e-3}}
    use(project, timid=timid, moved=timid | {"thresholds": True})
    f1 = direct.run().score.loc[:, 0, 0, "f1_micro"]
    assert f1[0] == 0 and f1[1] > 0.4


def test_unknown_labels_are_not_trained_on_and_a_constant_one_warns(project, direct):
    as_labels(project, ["y", "z"])
    table = pd.read_csv("my data.csv").assign(y=0)
    table.assign(z=table.z.mask(table.index % 5 == 0)).to_csv("my data.csv", index=False)
    use(project, logistic=LOGISTIC)
    cube = direct.run("export")
    train, test = (rows_of(part).dropna(subset="z") for part in ("train", "test"))
    predicted = LogisticRegression().fit(train[INPUTS], train.z).predict(test[INPUTS])
    assert cube.score.loc["logistic", 0, 0, "f1_macro"] == pytest.approx(
        f1_score(test.z, predicted)
    )
    warnings = cube.warnings[0, 0, 0].item()
    assert "predicts a constant" in warnings and "f1_macro is undefined for 1 of 2" in warnings


def test_sweeps_and_variants_reuse_the_chosen_settings(project, direct):
    project.study["variants"] = {
        "twin": {"extends": "noisy", "tuned_as": "noisy", "settings": {"tag": "twin"}}
    }
    project.study.update(methods=["noisy", "twin"], seeds=1)
    project.study["sweeps"] = {
        "size": {"methods": ["noisy"], "setting": "train_fraction", "values": [0.4, 1]},
        "named": {"methods": ["noisy"], "points": {"same": {}}, "score_on": "cv"},
    }
    cube = direct.run()
    alpha = str(direct.chosen(cube, "noisy")["alpha"])
    after_tuning = [fit[:3] for fit in project.fits()[6:]]
    sizes = [("noisy", "60"), ("twin", "60"), ("noisy", "24"), ("noisy", "30"), ("noisy", "30")]
    assert after_tuning == [(*fit, alpha) for fit in sizes]

    size, named = direct.sweeps["size"], direct.sweeps["named"]
    assert size.n_train.values.ravel().tolist() == [24, 60]
    assert size.value.values.tolist() == [0.4, 1]
    assert size.score.loc["noisy", "1", 0, 0, "rmse"] == cube.score.loc["noisy", 0, 0, "rmse"]
    on_folds = named.score.loc["noisy", "same", 0, 0, "explained_variance"]
    assert on_folds == cube.candidate_score.loc["noisy"].max()


def test_an_added_metric_scores_and_selects(project, direct):
    worst = {"function": "sklearn.metrics.max_error", "higher_is_better": False}
    project.config["metrics"] = {"worst": worst}
    project.study["select_by"] = {"regression": "worst"}
    cube = direct.run("export")
    best = cube.candidate_settings.loc["noisy", 0][cube.candidate_score.loc["noisy", 0].argmin(...)]
    assert direct.chosen(cube, "noisy") == json.loads(best.item())
    rows = pd.read_csv("results/tiny/predictions/sites/plain.csv")
    assert cube.score.loc["plain", 0, 0, "worst"] == pytest.approx(
        max_error(rows.true, rows.predicted)
    )


def test_methods_that_do_not_apply_or_cannot_run_say_why(project, direct):
    use(
        project,
        kind=LOGISTIC | {"kinds": {"classes": {}}},
        layout=RIDGE | {"needs": "target-matrix"},
        absent={"estimator": "nowhere.Model"},
        candidate=RIDGE | {"grid": {"alpha": [1, -1]}},
        heir={"extends": "candidate", "tuned_as": "candidate"},
    )
    cube = direct.run()
    assert cube.method_status.values.tolist() == ["skipped"] * 2 + ["failed"] * 3
    expected = ["not to regression", "several targets", "No module named", "'alpha'", "reuses"]
    for message, part in zip(cube.message.values[:, 0, 0], expected, strict=True):
        assert part in message
    assert cube.score.isnull().all()


def test_a_dataset_that_is_not_supplied_is_skipped(project, direct):
    project.study["datasets"] = ["flickr"]
    cube = direct.run()
    assert set(cube.message.values.ravel()) == {"data not supplied"}
    assert json.loads(cube.attrs["dataset"])["supplied"] is False


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        ("mt-ilsvm-2011", "regression"),
        pytest.param("mt-ilsvm-rbf", "labels", marks=pytest.mark.slow),
        pytest.param("ilsvm", "classes", marks=pytest.mark.slow),
    ],
)
def test_test_labels_change_no_choice_or_model_and_saved_models_predict_alike(
    project, direct, method, kind
):
    from ilsvm import load_model

    table = pd.read_csv("my data.csv")
    if kind == "labels":
        table["y"] = (table.y - table.y.groupby(table.site).transform("median") > 0).astype(int)
    elif kind == "classes":
        table = table.assign(y=pd.qcut(table.y, 3, ["low", "mid", "high"])).drop(columns="site")
    table[:60].to_csv("my data.csv", index=False)
    entry = {"train": "my data.csv", "test": "test.csv", "target": ["y"], "kind": kind}
    project.config["datasets"]["sites"] = entry | ({"task": "site"} if "site" in table else {})
    small = {"grid": {"C": [0.1, 1]}, "settings": {"truncation": 6, "alpha": 1}}
    project.study.update(methods=[method], seeds=1, variants={method: small})

    outcomes = []
    for labels in (table.y[60:].values, table.y[60:].values[::-1]):
        shutil.rmtree("results", ignore_errors=True)
        table[60:].assign(y=labels).to_csv("test.csv", index=False)
        cube = direct.run("export")
        assert cube.status.item() == "ok", cube.message.item()
        rows = pd.read_csv(f"results/tiny/predictions/sites/{method}.csv")
        model = Path(f"results/tiny/models/sites/{method}/split1-seed1.nc")
        assert rows.true.tolist() == pytest.approx(labels.tolist())
        outcomes.append((cube, rows.drop(columns="true"), xr.load_dataset(model).sha256))
    (first, first_rows, first_model), (second, second_rows, second_model) = outcomes
    assert first[["chosen", "fold_score"]].equals(second[["chosen", "fold_score"]])
    assert first_rows.equals(second_rows) and first_model == second_model

    test = table[60:]
    task = {"task": test.site.values} if "site" in table else {}
    pipeline = load_model(model)
    predicted = pipeline[-1].predict(pipeline[:-1].transform(test[INPUTS]), **task)
    assert predicted.tolist() == pytest.approx(rows.predicted.tolist())


def test_pictures_are_drawn_from_the_saved_model(project, direct):
    small = {"settings": {"truncation": 4, "C": 1, "alpha": 1}}
    project.study.update(methods=["mt-ilsvm"], seeds=1, variants={"mt-ilsvm": small})
    direct.run("pictures")
    drawn = {path.name: path.read_bytes()[:4] for path in Path("results").rglob("*.png")}
    names = ("objective", "usage", "components", "relevance")
    assert drawn == {f"sites.mt-ilsvm.{name}.png": b"\x89PNG" for name in names}


def test_sparse_inputs_stay_sparse_through_scaling(project, direct):
    rng = np.random.default_rng(0)
    lines = [f"{n % 3} {n % 3 + 1}:1 {rng.integers(4, 40)}:0.5" for n in range(60)]
    project.write("rows.libsvm", "\n".join(lines))
    project.config["datasets"]["sites"] = {"train": "rows.libsvm", "kind": "classes"}
    project.write(
        "mine.py",
        "from sklearn.linear_model import RidgeClassifier\n"
        "class Sparse(RidgeClassifier):\n"
        "    def fit(self, X, y):\n"
        "        return super().fit(X.tocsr(), y)\n",
    )
    use(project, sparse={"estimator": "mine.Sparse", "steps": {"scale": "standard"}})
    assert direct.run().score.loc["sparse", 0, 0, "accuracy"] > 0.9


def test_classes_with_tasks_keep_their_names_and_unlabelled_rows_stay_out(project, direct):
    table = pd.read_csv("my data.csv")
    table["y"] = pd.cut(table.a, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"])
    table.assign(y=table.y.mask(table.index < 8)).to_csv("my data.csv", index=False)
    use(project, each=LOGISTIC | {"tasks": "per-task"})
    cube = direct.run("export")
    assert cube.n_train + cube.n_test == 72
    rows = pd.read_csv("results/tiny/predictions/sites/each.csv")
    best = rows.filter(like="score:").idxmax(axis=1).str.removeprefix("score:")
    assert (best == rows.predicted).all() and rows.row.min() > 8
    assert cube.score.loc["each", 0, 0, "accuracy"] == (rows.true == rows.predicted).mean()


TOLD = """
class Plain:
    def __init__(self, time_ordered=False, weight_type="sampling"):
        self.told = time_ordered, weight_type

    def fit(self, X, y, sample_weight):
        print(*self.told, X.day.dtype.kind, file=open("fits.log", "a"), flush=True)

    def predict(self, X):
        return X.a


class Dated(Plain):
    def __init__(self, time_ordered=False, weight_type="sampling", time_column=None):
        super().__init__(time_ordered, weight_type)
"""


def test_a_built_in_dataset_loads_by_name_with_the_split_that_studies_use(project, direct):
    project.study.update(datasets=["digits"], methods=["constant"])
    direct.run("export")
    tested = pd.read_csv("results/tiny/splits/digits.csv").query("part == 'test'").row - 1
    assert sorted(load_dataset("digits").splits[0].test) == sorted(tested)
    with pytest.raises(DataError, match="Try one of: yeast"):
        load_dataset("yeats")


def test_counts_and_time_order_reach_the_models_that_need_telling(project, direct):
    project.write("told.py", TOLD)
    table = pd.read_csv("my data.csv").assign(n=2, day=pd.date_range("2020-01-01", periods=80))
    table.to_csv("my data.csv", index=False)
    project.config["datasets"]["sites"] |= {"weight": "n", "weight_type": "counts", "time": "day"}
    methods = {
        name: {"estimator": f"told.{name}", "inputs": "table"} for name in ("Dated", "Plain")
    }
    project.config["methods"] = methods
    project.study.update(methods=list(methods), seeds=1)
    direct.run()
    assert project.fits() == [("False", "counts", "M"), ("True", "counts", "M")]


def test_the_report_pools_small_tasks_and_names_no_group(project, direct):
    table = pd.read_csv("my data.csv")
    table.loc[:11, "site"] = np.repeat(["Ann", "Bob", "Cy"], 4)
    table.to_csv("my data.csv", index=False)
    use(project, ridge=RIDGE)
    scores = direct.run().task_score.loc["ridge", 0, 0, ["Ann", "Bob", "Cy"], "mae"]
    cube = Cube(Path(direct.study.cubes["sites"]))
    *named, pool = (row["Task"] for row in task_table(cube).rows)
    assert named == sorted(set(table.site[12:]))
    assert pool == "(the mean of 3 with under 5 rows each)"
    pooled = cube.runs("ridge", "mae", tuple(map(cube.tasks.index, scores.task.values)))
    assert pooled.scores[0, 0] == pytest.approx(scores.mean().item())

    project.config["datasets"]["sites"]["group"] = "site"
    direct.run()
    assert task_table(Cube(Path(direct.study.cubes["sites"]))) is None
