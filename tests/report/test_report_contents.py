"""What the tables say, on cubes whose right answers were planted."""

import csv
import io

import numpy as np
import pytest

from ilsvm.report._cubes import load_study
from ilsvm.report._score_tables import scores_csv
from ilsvm.report._sections import build_sections
from ilsvm.report.paper._claims import Case, Claim, Finding
from ilsvm.report.render import Bullets, Cell, to_csv, to_latex, to_markdown, to_text


def noisy(score, noise=0.001, **more):
    return {"score": score, "noise": noise, **more}


class Contents:
    def __init__(self, folder):
        self.study = load_study(folder)
        self.sections = {section.name: section for section in build_sections(self.study)}
        self.tables = {t.name: t for section in self.sections.values() for t in section.tables()}

    def rows(self, table, **wanted):
        rows = csv.DictReader(io.StringIO(to_csv(self.tables[table])))
        return [row for row in rows if all(row[k].startswith(v) for k, v in wanted.items())]

    def row(self, table, **wanted):
        (row,) = self.rows(table, **wanted)
        return row

    def losses(self):
        blocks = self.sections["losses"].blocks
        return [
            t for block in blocks for t in (block.items if isinstance(block, Bullets) else [block])
        ]


@pytest.fixture(scope="module")
def paper(write, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    classes = {"ilsvm": noisy(0.70), "ibp-svm": noisy(0.60), "mmh": noisy(0.75, commit="fedcba9")}
    write(folder, "flickr", "classes", classes, supplied=False)
    write(folder, "wikipedia", "classes", classes, seeds=3, stand_in=True)
    write(folder, "mfeat", "classes", classes | {"mmh": noisy(0.65)}, seeds=3, stand_in=True)
    labels = {
        "mt-ilsvm": {"score": [0.61, 0.62, 0.63], "seconds": 9, "chosen": {"C": 10}},
        "mt-ibp-svm": noisy(0.55),
        "mt-ilsvm-2011": noisy(0.40),
        "mt-ibp-svm-2011": noisy(0.45),
        "linear-svm": {"score": 0.66, "deterministic": True},
        "rbf-svm": noisy(0.9, error="ValueError: planted"),
        "yaxue": noisy(0.5),
        "yaxue-no-intercept": noisy(0.3),
        "piyushrai-1": noisy(0.2),
        "piyushrai-2": noisy(0.25),
        "gradient-boosting": {"score": [0.95, np.nan, 0.95]},
        "stl": {"skip": "applies to regression, not to labels"},
    }
    curves = {"mt-ilsvm": [0.6, 0.605], "mt-ilsvm-2011": [0.4, 0.42]}
    sweeps = {"a": {"setting": "alpha", "points": [1, 4], "methods": curves}}
    write(folder, "yeast", "labels", labels, seeds=3, tasks=["x", "y"], sweeps=sweeps)
    scores = {"mt-ilsvm": 38, "mt-ilsvm-f": 39, "mt-ibp-svm": 20, "mt-ibp-svm-f": 30, "stl": 33}
    failing = {"score": [30, 31], "error": "MemoryError"}
    sweeps = {
        "size": {
            "setting": "train_fraction",
            "points": [1, 0.5],
            "methods": {"mt-ilsvm": [38, 35]},
        },
        "cost": {"setting": "C", "points": [0.05, 0.3, 1], "methods": {"mt-ilsvm": [9, 38, 38.5]}},
        "noise": {"points": ["fixed", "estimated"], "methods": {"mt-ilsvm": failing}},
    }
    methods = {name: noisy(score, 0.1) for name, score in scores.items()}
    write(folder, "school", "regression", methods, splits=4, sweeps=sweeps)
    return Contents(folder)


def test_scores_csv(paper):
    header, *rows = csv.reader(io.StringIO(scores_csv(paper.study)))
    assert header == ["dataset", "method", "metric", "mean", "sd", "runs"]
    yeast = {(method, metric): rest for data, method, metric, *rest in rows if data == "yeast"}
    assert yeast["mt-ilsvm", "f1_micro"] == ["0.62", "0.01", "3"]
    assert yeast["linear-svm", "f1_micro"] == ["0.66", "", "1"]
    assert yeast["rbf-svm", "f1_micro"] == yeast["gradient-boosting", "f1_micro"] == ["", "", "2"]
    assert ("linear-svm", "active_features") not in yeast
    assert ("stl", "f1_micro") not in yeast


def test_table_2_exchanges_the_printed_f1_headings_and_says_so(paper):
    row = paper.row("table2", Method="mt-ilsvm", Source="published", Accuracy="0.5")
    assert (row["Accuracy"], row["Micro F1"], row["Macro F1"]) == ("0.5792", "0.4742", "0.4258")
    for write in (to_csv, to_markdown, to_latex):
        assert "inference" in write(paper.tables["table2"])
        assert "exchanged" in write(paper.tables["table2"])


def test_each_row_is_marked_with_its_source(paper):
    rows = paper.rows("table2", Method="mt-ilsvm")[:3]
    assert [row["Source"] for row in rows] == ["published", "2011 protocol", "default"]
    assert [float(row["Micro F1"]) for row in rows] == pytest.approx([0.4742, 0.4, 0.62], abs=0.002)
    assert rows[2]["Active features"] == "20"
    differences = paper.rows("table2", Method="mt-ilsvm minus decoupled")
    assert [float(row["Micro F1"]) for row in differences] == pytest.approx(
        [0.04, -0.05, 0.07], abs=0.002
    )
    assert "tunes frugally" in to_markdown(paper.tables["table2"])


def test_table_1_admits_missing_data_and_stand_ins(paper):
    assert (
        paper.row("table1", Dataset="Flickr", Source="measured")["Note"]
        == "not run: data not supplied"
    )
    assert paper.row("table1", Dataset="Flickr", Method="mmh")["Accuracy"] == "0.538"
    assert paper.rows("table1", Dataset="Wikipedia (stand-in)")
    assert not paper.rows("table1", Dataset="Wikipedia", Source="published")


def test_tables_3_and_4(paper):
    row = paper.row("table3", Method="stl", Source="measured")
    assert float(row["Explained variance, pooled (%)"]) == pytest.approx(33, abs=0.2)
    assert float(row["Explained variance, within tasks (%)"]) == pytest.approx(23, abs=0.2)
    printed, measured = paper.rows(
        "table4", **{"Dataset and metric": "School: Explained variance, p"}
    )
    assert (printed["50%"], printed["100%"]) == ("25.8", "30.9")
    assert (measured["50%"], measured["60%"], measured["100%"]) == ("35", "", "38")


def test_results_that_are_not_whole_are_marked_and_compete_nowhere(paper):
    for name in ("table2", "scores-labels"):
        for write in (to_csv, to_markdown, to_latex, to_text):
            text = write(paper.tables[name])
            assert "failed: 1 of 3 runs" in text
            assert "incomplete: 2 of 3 runs" in text
        assert paper.row(name, Method="rbf-svm")["Micro F1"] == ""
    assert paper.row("differences", Dataset="Yeast", Metric="Micro")["Best rival"] == "linear-svm"
    errors = {row["Method"]: row["Error"] for row in paper.rows("failures")}
    assert errors == {"rbf-svm": "ValueError: planted", "mt-ilsvm, sweep noise": "MemoryError"}


@pytest.mark.parametrize(
    ("claim", "old", "default"),
    [
        ("Learning features", "fails (3 fail, 7 not tested)", "holds (8 hold, 2 not tested)"),
        ("iLSVM matches", "not tested", "mixed (2 hold, 2 fail, 2 not tested)"),
        ("MT-iLSVM beats", "holds (3 hold, 1 not tested)", "holds (3 hold, 1 not tested)"),
        ("Adding the inputs", "not tested", "holds"),
        ("Yeast accuracy", "fails (1 fails, 1 not tested)", "holds (1 holds, 1 not tested)"),
        ("School is stable", "not tested", "holds"),
        ("Estimating the variances", "not tested", "not tested"),
        ("More training rows", "not tested", "holds"),
    ],
)
def test_verdicts_follow_the_cubes(paper, claim, old, default):
    row = paper.row("claims", Claim=claim)
    assert (row["2011 protocol"], row["Default"]) == (old, default)


@pytest.mark.parametrize(
    ("counts", "word"),
    [
        ((0, 1, 1, 0), "unsupported"),
        ((1, 7, 5, 4), "mostly fails"),
        ((1, 3, 3, 0), "mostly unsupported"),
        ((2, 3, 0, 9), "mixed"),
        ((4, 1, 1, 9), "mostly holds"),
    ],
)
def test_cases_that_disagree_are_summed_up_by_their_shares(counts, word):
    verdicts = np.repeat(["holds", "fails", "inconclusive", "not tested"], counts)
    cases = [Case("", Cell(""), {"p": Finding(v, Cell(""))}) for v in verdicts]
    assert Claim({}, cases).verdict("p").text.startswith(f"{word} (")


def test_the_papers_own_tables_come_first_and_give_each_distance(paper):
    names = list(paper.tables)
    assert names.index("printed2") < names.index("table1")
    assert "printed3" not in names  # School did not run by the paper's protocol
    row = paper.row("printed2", Method="MT-iLSVM")
    assert (row["Micro F1, published"], row["In the journal"]) == ("0.4742", "under 50")
    assert float(row["Micro F1, distance"]) == pytest.approx(0.4 - 0.4742, abs=0.002)
    rivals = [paper.row("printed2", Method=name) for name in ("yaxue", "piyushrai-1")]
    assert [float(r["Micro F1, measured"]) for r in rivals] == pytest.approx([0.3, 0.2], abs=0.002)


def test_each_control_has_its_own_column_and_the_sweeps_are_drawn(write, tmp_path):
    scores = {
        "mt-ilsvm-2011": 30,
        "mt-ilsvm-no-pull-2011": 29,
        "mt-ibp-svm-2011": 27,
        "mt-ibp-svm-one-sweep-2011": 20,
    }
    sweeps = {
        name: {"setting": setting, "points": [0.5, 1], "methods": {"mt-ilsvm-2011": [25, 30]}}
        for name, setting in {"size": "train_fraction", "noise": "noise_variance"}.items()
    }
    write(tmp_path, "school", "regression", scores, splits=3, sweeps=sweeps)
    curves = {"mmh": [0.6, 0.7], "efh-svm": [0.4, 0.65]}
    sweeps = {"units": {"setting": "n_components", "points": [5, 10], "methods": curves}}
    write(tmp_path, "mfeat", "classes", {"mmh": 0.8, "efh-svm": 0.8}, sweeps=sweeps)
    found = Contents(tmp_path)
    row = found.row("gaps", Case="mt-ilsvm-2011, pooled")
    leads = [
        row[name] for name in ("Published", "Over one round", "Over one sweep", "Over no pull")
    ]
    assert leads == ["10.9", "3", "10", "1"]
    row = found.row("printed4", Method="MT-iLSVM, distance")
    assert (row["50%"], row["60%"], row["100%"]) == ("-0.8", "", "-0.9")
    row = found.row("few-features", Method="mmh minus efh-svm")
    assert (float(row["5"]), float(row["10"])) == pytest.approx((0.2, 0.05))
    assert "Default" not in found.tables["claims"].columns
    plots = {plot.name: plot for section in found.sections.values() for plot in section.plots()}
    curve = plots["noise"].draw().axes[0].lines[0]
    assert list(curve.get_ydata()) == [25, 30]
    points = plots["published-measured"].draw().axes[0].lines
    assert [point.get_xdata()[0] for point in points] == [20.0, 27, 30.9, 30]
    assert len(plots["few-features"].draw().axes[0].lines) == 2


def test_evidence_stands_beside_the_published_difference(paper):
    row = paper.row("claims-evidence", Claim="Adding the inputs")
    assert float(row["Published"]) == pytest.approx((28.5 - 20.0) - (31.7 - 30.9))
    assert float(row["Default"]) == pytest.approx(9, abs=0.4)
    row = paper.row("claims-evidence", Claim="MT-iLSVM beats", Case="Yeast, accuracy")
    assert (row["2011 protocol against"], row["Default against"]) == ("yaxue-no-intercept", "yaxue")


def test_where_we_lose(paper):
    text = "\n".join(paper.losses())
    assert "trail the best rival in 5 of 13 comparisons" in text
    assert "The interval excludes zero in 5 of them." in text
    assert "Yeast: mt-ilsvm trails linear-svm in micro F1 (−0.040)" in text
    assert "Wikipedia (stand-in): ilsvm trails mmh" in text
    assert "Mfeat" not in text and "School" not in text
    assert "Yeast: mt-ilsvm-2011 in micro F1 (−0.05" in text
    assert "against 0.4742)" in text
    assert "linear-svm fits in 1 s, and mt-ilsvm in 9 s" in text


def test_lower_is_better_for_an_error(paper):
    (row,) = [r for r in paper.tables["differences"].rows if "MAE" in r.cells[1].text][:1]
    assert row.cells[-1].numbers[""] < 0
    assert row.cells[-1].tone == "good"


def test_ranks_settings_and_provenance(paper):
    ranks = {
        row["Method"]: float(row["Mean rank"]) for row in paper.rows("ranks", Datasets="Mfeat")
    }
    assert ranks == {"ilsvm": 1.5, "mmh": 1.5, "ibp-svm": 3}
    flagged = [row for row in paper.rows("settings") if row["On the grid's edge"]]
    assert [(row["Method"], row["On the grid's edge"]) for row in flagged] == [
        ("mt-ilsvm", "C highest")
    ]
    assert paper.row("environment", Value="fedcba9")["Results"] == "Wikipedia (stand-in): mmh"
    assert paper.row("environment", Item="numpy")["Results"] == "all"


def test_an_ablation_pairs_each_variant_with_what_it_extends(write, tmp_path):
    methods = {
        "mt-ilsvm": [0.60, 0.70],
        "kernel": {"score": [0.65, 0.75], "family": "ours", "definition": {"extends": "mt-ilsvm"}},
        "plain": {"score": [0.63, 0.72], "family": "ours", "definition": {"extends": "kernel"}},
        "mt-ibp-svm": {"skip": "only in a sweep"},
    }
    curves = {"mt-ilsvm": [0.5, 0.6], "mt-ibp-svm": [0.3, 0.6]}
    sweeps = {"budget": {"setting": "truncation", "points": [5, 50], "methods": curves}}
    write(tmp_path, "yeast", "labels", methods, seeds=2, sweeps=sweeps, study={"name": "ablation"})
    found = Contents(tmp_path)
    row = found.row("variants-labels", Method="plain")
    assert (row["Comparison"], float(row["Micro F1"])) == (
        "Yeast: against kernel",
        pytest.approx(-0.025),
    )
    row = found.rows("sweep-budget", Method="mt-ilsvm minus decoupled")[0]
    assert (float(row["5"]), float(row["50"])) == pytest.approx((0.2, 0))
    assert "table2" not in found.tables


def test_a_method_is_what_it_declares_whatever_its_name(write, tmp_path):
    def ours(score, **declared):
        plain = {"joint": True, "protocol": None, "counterpart": None}
        return {"score": score, "family": "ours", "definition": plain | declared}

    methods = {
        "together": ours(0.7),
        "apart": ours(0.6, joint=False, counterpart="together"),
        "old": ours(0.5, protocol="2011"),
        "no-ibp-svm-2011": ours(0.4),
        "linear-svm": 0.9,
    }
    found = Contents(write(tmp_path, "yeast", "labels", methods))
    assert {row["Method"] for row in found.rows("differences")} == {"together", "no-ibp-svm-2011"}
    assert found.row("table2", Source="2011")["Method"] == "old"
    row = found.row("table2", Method="together minus decoupled")
    assert float(row["Micro F1"]) == pytest.approx(0.1)


def test_a_model_of_this_project_is_not_passed_off_as_the_papers(write, tmp_path):
    found = Contents(write(tmp_path, "yeast", "labels", {"mt-ilsvm": 0.6, "kernel-ilsvm": 0.7}))
    row = found.row("table2", Method="kernel-ilsvm")
    assert (row["Source"], row["Micro F1"]) == ("this project", "0.7")
    assert found.row("scores-labels", Method="kernel")["Note"] == "this project's model"
    for write_table in (to_markdown, to_latex, to_text):
        assert "not of the paper" in write_table(found.tables["scores-labels"])
    assert "mt-ilsvm‡" not in to_text(found.tables["scores-labels"])


def test_compare_with_steers_the_comparisons(write, tmp_path):
    methods = {"mt-ilsvm": 0.7, "linear-svm": 0.6, "rbf-svm": 0.65}
    write(tmp_path, "d", "labels", methods, study={"compare_with": "linear-svm"})
    found = Contents(tmp_path)
    row = found.row("differences", Metric="Micro")
    assert (row["Method"], row["Best rival"]) == ("linear-svm", "mt-ilsvm")
    assert float(found.row("against", Method="rbf-svm")["Difference"]) == pytest.approx(0.05)
    assert found.losses()[0].startswith("linear-svm trails the best rival in 3 of 3")


def test_flattened_and_raising_metrics_and_doubts_are_named(write, tmp_path):
    study = {"metric_notes": {"flat": "over entries"}, "metric_errors": {"bad": "ValueError: 1-d"}}
    methods = {
        "mt-ilsvm": {"score": 0.6, "flat": 0.8, "brier": 0.1},
        "rbf-svm": {"score": 0.7, "flat": 0.9},
    }
    write(
        tmp_path,
        "d",
        "labels",
        methods,
        more=["flat", "bad", "brier"],
        study=study,
        doubts=["'id' counts"],
    )
    found = Contents(tmp_path)
    row = found.row("scores-labels", Method="mt-ilsvm")
    assert (row["flat (over entries)"], row["bad (raised an error)"]) == ("0.8", "")
    assert found.row("differences", Metric="flat (over entries)")
    assert found.row("more-scores-labels", Method="mt-ilsvm")["Brier score"] == "0.1"
    assert found.row("metric-errors", Metric="bad")["First error"] == "ValueError: 1-d"
    assert found.row("doubts", Dataset="D")["Doubt"] == "'id' counts"
    assert [name for name, s in found.sections.items() if s.alert] == ["metric-errors", "doubts"]


def test_cross_validated_scores_never_stand_beside_published_ones(write, tmp_path):
    write(
        tmp_path, "yeast", "labels", {"mt-ilsvm": 0.6, "mt-ibp-svm": 0.5}, study={"score_on": "cv"}
    )
    found = Contents(tmp_path)
    assert not {"table2", "claims"} & set(found.tables)
    assert "not test scores" in to_markdown(found.tables["scores-labels"])


def test_datasets_with_one_label_are_kept_apart(write, tmp_path):
    for name in ("yeast", "yeast-river"):
        write(tmp_path, name, "labels", {"mt-ilsvm": 0.6}, label="Yeast")
    assert set(Contents(tmp_path).tables["table2"].groups()) == {
        "Yeast [yeast]",
        "Yeast [yeast-river]",
    }
