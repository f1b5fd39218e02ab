"""What the tables say, on cubes whose right answers were planted."""

import csv
import io

import numpy as np
import pytest

from ilsvm.report._scores import scores_csv
from ilsvm.report._sections import build_sections
from ilsvm.report._study import load_study
from ilsvm.report.paper._claims import summed_up
from ilsvm.report.render.latex import to_latex
from ilsvm.report.render.writers import to_csv, to_markdown, to_text
from ilsvm.study.plan import layout


def noisy(score, noise=0.001, **more):
    return {"score": score, "noise": noise, **more}


class Contents:
    def __init__(self, folder, tables=None):
        self.study = load_study(folder, tables)
        self.sections = build_sections(self.study)
        self.tables = {table.name: table for section in self.sections for table in section.tables}
        self.plots = {plot.name: plot for section in self.sections for plot in section.plots}
        self.texts = [block for s in self.sections for block in s.blocks if isinstance(block, str)]

    def rows(self, table, **wanted):
        rows = csv.DictReader(io.StringIO(to_csv(self.tables[table])))
        return [row for row in rows if all(row[k].startswith(v) for k, v in wanted.items())]

    def row(self, table, **wanted):
        (row,) = self.rows(table, **wanted)
        return row


@pytest.fixture(scope="module")
def paper(write, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    classes = {"ilsvm": noisy(0.70), "ibp-svm": noisy(0.60), "mmh": noisy(0.75, commit="fedcba9")}
    write(folder, "flickr", "classes", classes, supplied=False)
    write(folder, "wikipedia", "classes", classes, seeds=5, stand_in=True)
    write(folder, "mfeat", "classes", classes | {"mmh": noisy(0.65)}, seeds=5, stand_in=True)
    labels = {
        "mt-ilsvm": {"score": [0.61, 0.61, 0.62, 0.63, 0.63], "seconds": 9, "chosen": {"C": 10}},
        "mt-ibp-svm": noisy(0.55),
        "mt-ilsvm-2011": noisy(0.40),
        "mt-ibp-svm-2011": noisy(0.45),
        "linear-svm": {"score": 0.66, "deterministic": True},
        "rbf-svm": noisy(0.9, error="ValueError: planted"),
        "yaxue": noisy(0.5),
        "yaxue-no-intercept": noisy(0.3),
        "piyushrai-1": noisy(0.2),
        "piyushrai-2": noisy(0.25),
        "gradient-boosting": {"score": [0.95, np.nan, 0.95, 0.95, 0.95]},
        "stl": {"skip": "applies to regression, not to labels"},
    }
    curves = {"mt-ilsvm": [0.6, 0.605], "mt-ilsvm-2011": [0.4, 0.42]}
    sweeps = {"a": {"setting": "alpha", "points": [1, 4], "methods": curves, "seeds": 5}}
    write(folder, "yeast", "labels", labels, seeds=5, tasks=["x", "y"], sweeps=sweeps)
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
    write(folder, "school", "regression", methods, splits=5, sweeps=sweeps)
    return Contents(folder)


def test_scores_csv(paper):
    header, *rows = csv.reader(io.StringIO(scores_csv(paper.study)))
    assert header == ["dataset", "method", "metric", "mean", "sd", "runs"]
    yeast = {(method, metric): rest for data, method, metric, *rest in rows if data == "yeast"}
    assert yeast["mt-ilsvm", "f1_micro"] == ["0.62", "0.01", "5"]
    assert yeast["linear-svm", "f1_micro"] == ["0.66", "", "1"]
    assert yeast["rbf-svm", "f1_micro"] == yeast["gradient-boosting", "f1_micro"] == ["", "", "4"]
    assert ("linear-svm", "active_features") not in yeast
    assert ("stl", "f1_micro") not in yeast


def test_table_2_has_methods_as_rows_in_the_papers_order_and_datasets_as_column_groups(paper):
    methods = [row["Method"] for row in paper.rows("table2")]
    assert methods[:8] == [
        *("yaxue-no-intercept", "yaxue", "piyushrai-1", "piyushrai-2"),
        *("mt-ibp-svm-2011", "mt-ibp-svm", "mt-ilsvm-2011", "mt-ilsvm"),
    ]
    latex = to_latex(paper.tables["table2"])
    assert r"& \multicolumn{3}{c}{Yeast} \\" in latex and "Table 2" not in latex
    assert r"mt-ilsvm & 0.720\,$\pm$\,0.010 &" in latex and r"linear-svm & \textbf{0.760}" in latex
    assert "frugally" not in latex.partition(r"\end{table}")[0] and "frugally" in latex


def test_the_published_view_exchanges_the_printed_f1_headings_and_says_so(paper):
    rows = paper.rows("table2-published", Method="MT-iLSVM")
    assert [row["Source"] for row in rows] == ["published", "measured", "measured, default"]
    micro = [float(row["Yeast: Micro F1"]) for row in rows]
    assert micro == pytest.approx([0.4742, 0.4, 0.62], abs=0.002)
    assert (rows[0]["Yeast: Accuracy"], rows[0]["Yeast: Macro F1"]) == ("0.5792", "0.4258")
    # The printed rivals seem to have had no intercept.
    rival = paper.row("table2-published", Method="yaxue", Source="measured")
    assert float(rival["Yeast: Micro F1"]) == pytest.approx(0.3, abs=0.002)
    for write in (to_csv, to_markdown, to_latex, to_text):
        assert "exchanged here, since we infer" in write(paper.tables["table2-published"])


def test_table_1_admits_missing_data_and_stand_ins(paper):
    assert "data were not supplied: Flickr." in to_markdown(paper.tables["table1"])
    assert "Wikipedia (stand-in): Accuracy" in paper.row("table1", Method="mmh")
    printed, measured = paper.rows("table1-published", Method="MMH")
    assert (printed["Flickr: Accuracy"], measured["Note"]) == ("0.538", "no data")
    assert "Wikipedia" not in to_csv(paper.tables["table1-published"])


def test_tables_3_and_4(paper):
    row = paper.row("table3", Method="stl")
    assert float(row["School: Pooled"]) == pytest.approx(33, abs=0.2)
    assert float(row["School: Within tasks"]) == pytest.approx(23, abs=0.2)
    score, time = paper.rows("table4")
    assert (score["School: 50%"], score["School: 100%"], time["School: 50%"]) == ("35", "38", "1")
    printed, measured, seconds, _ = paper.rows("table4-published")
    assert (printed["School: 50%"], seconds["School: 100%"]) == ("25.8", "918.9")
    assert (measured["School: 50%"], measured["School: 60%"]) == ("35", "")


def test_a_table_takes_the_methods_and_metrics_that_a_config_names(paper):
    chosen = {"methods": ["linear-svm", "yaxue"], "metrics": ["f1_micro"]}
    tables = {"table2": layout()["tables"]["table2"] | chosen, "own": {"datasets": ["school"]}}
    found = Contents(paper.study.cubes[0].path.parent, tables)
    assert found.rows("table2")[0] == {
        "Method": "linear-svm",
        "Yeast: Micro F1": "0.66",
        "Yeast: Micro F1 sd": "",
    }
    assert len(found.rows("table2")) == 2 and len(found.rows("own")) == 5


def test_the_subject_is_tested_against_each_row_of_the_table(write, tmp_path):
    def on_rows(score, seed):
        return {"score": score, "resampled": np.random.default_rng(seed).normal(1, 0.01, 201)}

    methods = {"mine": on_rows(0.6, 0), "yaxue": on_rows(0.599, 1), "piyushrai-1": on_rows(0.5, 2)}
    study = {"compare_with": "mine", "rank_by": {"labels": "f1_micro"}}
    found = Contents(write(tmp_path, "yeast", "labels", methods, study=study, resplit=False))
    lines = to_text(found.tables["table2"]).splitlines()
    assert [line.split()[0] for line in lines if line.endswith("*")] == ["piyushrai-1"]
    near, far = (float(row["p"]) for row in found.rows("table2-differences", Metric="Micro"))
    assert near > 0.8 and far < 1e-6


def test_results_that_are_not_whole_are_marked_and_compete_nowhere(paper):
    for name, column in {"table2": "Yeast: Micro F1", "scores-labels": "Micro F1"}.items():
        for write in (to_csv, to_markdown, to_latex, to_text):
            text = write(paper.tables[name])
            assert "failed: 1 of 5 runs" in text
            assert "incomplete: 4 of 5 runs" in text
        assert paper.row(name, Method="rbf-svm")[column] == ""
    assert paper.row("differences", Dataset="Yeast", Metric="Micro")["Best rival"] == "linear-svm"
    errors = {row["Method"]: row["Error"] for row in paper.rows("failures")}
    assert errors == {"rbf-svm": "ValueError: planted", "mt-ilsvm, sweep noise": "MemoryError"}


@pytest.mark.parametrize("lack", [{"seeds": 4}, {"seeds": 5, "resamples": False}])
def test_no_verdict_rests_on_few_seeds_or_on_seeds_alone(write, tmp_path, lack):
    methods = {"mt-ilsvm": noisy(0.7), "mt-ibp-svm": noisy(0.5)}
    sweeps = {"C": {"setting": "C", "points": [1, 4], "methods": {"mt-ilsvm": [0.6, 0.7]}}}
    write(tmp_path, "yeast", "labels", methods, sweeps=sweeps, **lack)
    assert "claims" not in Contents(tmp_path).tables


@pytest.mark.parametrize(
    ("claim", "old", "default"),
    [
        ("Learning features", "fails (3 fail, 7 not tested)", "holds (8 hold, 2 not tested)"),
        ("iLSVM matches", "not tested", "mixed (2 hold, 2 fail, 2 not tested)"),
        ("MT-iLSVM beats", "holds (3 hold, 1 not tested)", "holds (3 hold, 1 not tested)"),
        ("Adding the inputs", "not tested", "holds"),
        ("Yeast accuracy", "fails (1 fails, 1 not tested)", "holds (1 holds, 1 not tested)"),
        ("School is stable", "not tested", "holds"),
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
    assert summed_up(verdicts.tolist()).text.startswith(f"{word} (")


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
    write(tmp_path, "school", "regression", scores, splits=5, sweeps=sweeps)
    curves = {"mmh": [0.6, 0.7], "efh-svm": [0.4, 0.65]}
    sweeps = {"units": {"setting": "n_components", "points": [5, 10], "methods": curves}}
    write(tmp_path, "mfeat", "classes", {"mmh": 0.8, "efh-svm": 0.8}, sweeps=sweeps)
    found = Contents(tmp_path)
    row = found.row("gaps", Case="mt-ilsvm-2011, pooled")
    leads = [
        row[name] for name in ("Published", "Over one round", "Over one sweep", "Over no pull")
    ]
    assert leads == ["10.9", "3", "10", "1"]
    row = found.row("sweep-units", Method="mmh minus efh-svm")
    assert (float(row["5"]), float(row["10"])) == pytest.approx((0.2, 0.05))
    assert "Default" not in found.tables["claims"].cells
    curve = found.plots["sweep-noise"].draw().axes[0].lines[0]
    assert list(curve.get_ydata()) == [25, 30]
    points = found.plots["published-measured"].draw().axes[0].lines
    assert [point.get_xdata()[0] for point in points] == [20.0, 27, 30.9, 30]


def test_figure_2_has_error_bars_over_the_seeds(write, tmp_path):
    curve = {"mt-ilsvm-2011": noisy([0.6, 0.7], 0.01)}
    sweeps = {"C": {"setting": "C", "points": [1, 4], "methods": curve, "seeds": 5}}
    found = Contents(write(tmp_path, "yeast", "labels", {"mt-ilsvm-2011": 0.6}, sweeps=sweeps))
    [bars] = found.plots["figure2"].draw().axes[0].collections
    scores = found.study.cubes[0].sweeps[0].data.score.sel(metric="accuracy").squeeze()
    lengths = [np.ptp(bar[:, 1]) for bar in bars.get_segments()]
    assert lengths == pytest.approx(2 * scores.std("seed", ddof=1).values)


def test_evidence_stands_beside_the_published_difference(paper):
    row = paper.row("claims-evidence", Claim="Adding the inputs")
    assert float(row["Published"]) == pytest.approx((28.5 - 20.0) - (31.7 - 30.9))
    assert float(row["Default"]) == pytest.approx(9, abs=0.4)
    row = paper.row("claims-evidence", Claim="MT-iLSVM beats", Case="Yeast, accuracy")
    assert (row["2011 protocol against"], row["Default against"]) == ("yaxue-no-intercept", "yaxue")


def test_losses_are_counted(paper):
    assert "ahead in 5 of these 13 comparisons. The interval excludes zero in 5" in paper.texts[0]


def test_lower_is_better_for_an_error(paper):
    cell = next(r["Difference"] for r in paper.tables["differences"].rows if r["Metric"] == "MAE")
    assert cell.numbers[""] < 0 and cell.tone == "good"


def test_settings_and_provenance(paper):
    flagged = [row for row in paper.rows("settings") if row["On the grid's edge"]]
    assert [(row["Method"], row["On the grid's edge"]) for row in flagged] == [
        ("mt-ilsvm", "C highest")
    ]
    assert paper.row("environment", Value="fedcba9")["Methods"] == "mmh"
    assert paper.row("environment", Item="numpy")["Methods"] == "all"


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
    row = found.rows("sweep-budget", Method="mt-ilsvm minus mt-ibp-svm")[0]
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


def test_a_model_of_this_project_is_not_passed_off_as_the_papers(write, tmp_path):
    found = Contents(write(tmp_path, "yeast", "labels", {"mt-ilsvm": 0.6, "kernel-ilsvm": 0.7}))
    row = found.row("table2", Method="kernel-ilsvm")
    assert (row["Note"], row["Yeast: Micro F1"]) == ("this project's model", "0.7")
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
    assert found.texts[0].startswith("The best rival is ahead in 3 of these 3")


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
    assert [s.tables[0].name for s in found.sections if s.alert] == ["metric-errors", "doubts"]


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
    groups = Contents(tmp_path).tables["table2"].cells.columns.levels[0]
    assert set(groups) == {"", "Yeast [yeast]", "Yeast [yeast-river]"}
