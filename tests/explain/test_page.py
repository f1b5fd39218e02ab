"""`explain_model` on every kind of model and input, and the page that it writes."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import ilsvm
from ilsvm.datasets import Preprocessor
from ilsvm.explain import explain_model

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(90, 3)), columns=["idle", "a", "b"])
SITE = np.tile(["north", "south", "west"], 30)
COLOUR = rng.choice(["red", "green", "blue"], 90)
NUMBER = 2 * X.a + 0.2 * rng.normal(size=90)
CLASSES = np.array(["low", "mid", "top"])[np.digitize(X.a, [-0.5, 0.5])]
LABELS = pd.DataFrame({"hot": X.a > 0, "wet": X.a + 0.5 * X.b > 0}).astype(float)
LABELS.iloc[:5, 0] = np.nan
SMALL = {"truncation": 6, "random_state": 0}


class Page(HTMLParser):
    def __init__(self, found):
        super().__init__()
        self.tags, self.attributes, self.words = set(), [], []
        self.feed(found.to_html())
        self.text = " ".join("".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.words.append(data)


def cases():
    linear, regressor = ilsvm.MTILSVMClassifier(**SMALL), ilsvm.MTILSVMRegressor(**SMALL)
    framed = X.assign(site=SITE)
    in_column = ilsvm.MTILSVMRegressor(task_column="site", **SMALL)
    encoder = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")
    return {
        "classes": (ilsvm.ILSVMClassifier(n_estimators=2, **SMALL), X, CLASSES, None),
        "2011": (ilsvm.ILSVMClassifier(inference="2011", max_iter=2, **SMALL), X, X.a > 0, None),
        "labels": (linear, X, LABELS, None),
        "signs": (linear, sparse.csr_array(X), 2 * LABELS.to_numpy() - 1, None),
        "calibrated": (ilsvm.TaskCalibratedClassifier(linear, cv=2), X, CLASSES == "top", SITE),
        "searched": (GridSearchCV(in_column, {"C": [1]}, cv=2), framed, NUMBER, None),
        "objects": (
            ilsvm.MTILSVMRegressor(task_column=-1, **SMALL),
            framed.to_numpy(),
            NUMBER,
            None,
        ),
        "encoded": (make_pipeline(encoder, regressor), X.assign(colour=COLOUR), NUMBER, None),
        "mapped": (make_pipeline(ilsvm.RBFMap(0.3, 12, 0), regressor), X, NUMBER, None),
        "kernel classes": (ilsvm.KernelILSVMClassifier(random_state=0), X, CLASSES, SITE),
        "kernel labels": (
            ilsvm.KernelILSVMClassifier(random_state=0),
            sparse.csr_array(X),
            LABELS,
            None,
        ),
        "kernel targets": (
            ilsvm.KernelILSVMRegressor(task_column="site", random_state=0),
            framed,
            np.c_[NUMBER, 100 * (X.a**2 + 0.3 * X.b)],
            None,
        ),
    }


@pytest.mark.filterwarnings("ignore:All .* latent features", "ignore:The fit has not converged")
@pytest.mark.parametrize(
    "case", [pytest.param(c, marks=[pytest.mark.slow] * c.startswith("kernel")) for c in cases()]
)
def test_every_model_is_explained_with_rows_and_without(case):
    model, rows, y, task = cases()[case]
    tasks = {} if task is None else {"task": task}
    model.fit(rows, y, **tasks)
    names = None if hasattr(rows, "columns") else [*X, "site"][: rows.shape[1]]
    found = explain_model(model, rows, y, feature_names=names, refits=2, max_inputs=2, **tasks)
    assert found.facts["refits"] == 2, found.notes
    assert found.importance.index[0] == "a"
    assert found.importance.held_out["a"] > found.importance.held_out_margin["a"] > 0
    assert found.effects.margin.notna().all()
    assert found.latent_features.overlap.between(0, 1).all()
    has_tasks = task is not None or case in ("searched", "objects", "kernel targets")
    assert set(found.tasks.get("task", [])) == (set(SITE) if has_tasks else set())
    assert "refitted 2 times" in Page(found).text
    alone = Page(explain_model(model, feature_names=names))
    assert "Nothing was refitted or resampled" in alone.text
    assert not re.search(r"\b(nan|None)\b", alone.text + Page(found).text)


def test_the_page_is_offline_and_users_text_stays_text(tmp_path):
    odd = ["<script>alert(1)</script>", r'"><b onclick="$\bad{$', "年齢 & {{ x }}\x07"]
    frame = pd.DataFrame({odd[0]: X.a, odd[1]: np.resize(odd, 90)})
    y = pd.Series(NUMBER + 3 * (frame[odd[1]] == odd[0]), name=odd[0])
    task = np.repeat(odd, 30)
    columns = Preprocessor(list(frame), {odd[1]: sorted(odd)})
    model = make_pipeline(columns, ilsvm.MTILSVMRegressor(**SMALL))
    model.fit(frame, y, mtilsvmregressor__task=task)
    found = explain_model(model, frame, y, task=task, refits=2)
    assert set(found.importance.index) == {odd[0], odd[1], "task"}  # not one row per category
    assert set(found.effects["at"][found.effects["input"] == odd[1]]) == set(odd)
    for page in (Page(explain_model(model)), Page(found)):
        assert "script" not in page.tags
        assert all(name in page.text for name in odd)
        assert not {"onclick", "href"} & {name for name, _ in page.attributes}
    pictures = [value for name, value in page.attributes if name == "src"]
    assert len(pictures) == 2
    for picture in pictures:
        svg = base64.b64decode(picture.removeprefix("data:image/svg+xml;base64,"))
        assert not [e for e in ElementTree.fromstring(svg).iter() if e.tag.endswith("script")]
    found.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == found.to_html()
    assert model[-1].handle_unknown_task == "error"  # the user's model is left alone


def test_the_page_says_what_was_not_done():
    model = ilsvm.MTILSVMRegressor(**SMALL).fit(X, NUMBER, task=SITE)
    found = explain_model(model, X, task=np.where(SITE == "west", "moon", SITE))
    assert found.importance.index[0] == "a"
    text = Page(found).text
    assert "Nothing was refitted, which needs the rows' targets" in text
    assert "30 row(s) are of tasks that the model never saw" in text
    text = Page(explain_model(model, X[:2], NUMBER[:2], task=SITE[:2])).text
    assert "could not be refitted on these rows: Cannot make 3 folds" in text
    assert "Nothing was refitted." in text


def test_an_ensembles_seeds_show_stability_without_rows():
    model = ilsvm.ILSVMClassifier(n_estimators=3, random_state=0).fit(X, CLASSES)
    assert "2 other fits, from other seeds on the same rows" in Page(explain_model(model)).text
    model.estimators_ = model.estimators_[:1] * 3
    model.components_ = model.estimators_[0].components_
    for name in ("feature_usage_", "n_active_features_", "latent_coef_"):
        setattr(model, name, getattr(model.estimators_[0], name))
    assert set(explain_model(model).latent_features.overlap) == {1.0}


def test_bad_input_is_named():
    model = ilsvm.MTILSVMClassifier(**SMALL).fit(X, X.a > 0, task=SITE)
    for arguments, keywords, message in [
        ((X,), {}, "needs task="),
        ((X[["a", "b"]],), {"task": SITE}, "lacks 1 column.*'idle'"),
        ((X, CLASSES), {"task": SITE}, "targets hold .*'low'"),
        ((X, LABELS.to_numpy()), {"task": SITE}, "y has 2 column"),
        ((X, CLASSES[:5]), {"task": SITE}, "90 rows, but y"),
        ((None, CLASSES), {}, "X, which is missing"),
        ((), {"refits": 1}, "One refit"),
        ((), {"target_names": ["p", "q"]}, "1 target.*2 are named"),
    ]:
        with pytest.raises(ValueError, match=message):
            explain_model(model, *arguments, **keywords)
    with pytest.raises(TypeError, match="got Ridge"):
        explain_model(Ridge())


@pytest.mark.parametrize("also_an_input", [False, True])
def test_the_page_names_no_group_and_pools_small_levels(also_an_input):
    person = np.array([f"MRN-{row // 6}" for row in range(90)])
    town = np.array([f"Town{row // 2}" if row < 12 else f"City{row % 3}" for row in range(90)])
    task = np.where(np.arange(90) < 3, "Tiny", SITE)
    frame = X.assign(town=town, **{"id": person} if also_an_input else {})
    levels = {name: sorted(set(frame[name])) for name in frame.columns[3:]}
    y = NUMBER + 5 * np.char.startswith(town, "Town")
    model = make_pipeline(Preprocessor(list(frame), levels), ilsvm.MTILSVMRegressor(**SMALL))
    model.fit(frame, y, mtilsvmregressor__task=task)
    found = explain_model(model, frame, y, task=task, group=person, refits=2)
    text = Page(found).text
    assert "City1" in text and "north" in text and "(6 with under 5 rows each) 12 rows" in text
    assert not re.search(r"MRN|Town\d|Tiny", text)
    assert found.groups.level.str.startswith("MRN").sum() == 15  # the analyst's own table is whole
    for rows in ({}, {"X": frame, "task": task}):
        assert not re.search(r"Town\d|Tiny", Page(explain_model(model, **rows)).text)


def test_a_preprocessors_markers_of_a_gap_hold_for_the_explained_rows():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    y, marked = 3 * X.a, X.assign(a=X.a.mask(X.index < 15, -999))
    steps = Preprocessor(["a", "b"], missing=["-999"]), ilsvm.MTILSVMRegressor(random_state=0)
    found = explain_model(make_pipeline(*steps).fit(marked, y), marked, y, refits=0)
    assert found.effects.query("input == 'a'")["at"].min() >= X.a.min()


def test_refits_that_look_forward_do_not_claim_to_keep_groups_whole():
    X, group = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 10
    model = ilsvm.MTILSVMRegressor(joint=False, random_state=0).fit(X, X[:, 0])
    for time in (None, np.arange(60)):
        page = explain_model(model, X, X[:, 0], group=group, time=time, refits=2).to_html()
        assert ("each group kept whole" in page) == (time is None)
