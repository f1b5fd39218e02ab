"""The files of a report, for a study whose every name is awkward."""

import csv
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pandas as pd
import pytest
from PIL import Image

from ilsvm.report import build_report
from ilsvm.report._config import style
from ilsvm.report.render.latex import latex_text
from ilsvm.report.render.writers import csv_text, markdown_text
from ilsvm.study.plan import layout

NAME = r'=<script>a</script> "&amp;" $\bad{$ 5%_#^~ | [x](y) *z*'
MANY = {f"m{i}": 30 + i for i in range(9)}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def report(write, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a report")
    methods = {
        "mt-ilsvm": {
            "score": 40,
            "noise": 1,
            "label": NAME,
            "warning": NAME,
            "definition": {"origin": "ours"},
            "chosen": {NAME: NAME},
        },
        "mine": {"score": 35, "noise": 1, "label": "_" + NAME, "family": "user"},
        "broken": {"score": 1, "label": "[1] (a)", "error": f"Error:\n\x1b[2J{NAME}"},
        **MANY,
    }
    curves = {"mt-ilsvm": [38, 40], "mine": {"score": [30, 31], "error": "lost"}}
    write(
        folder / "cubes",
        "clinics",
        "regression",
        methods,
        splits=2,
        tasks=[NAME, "(b)", "*c", *map(str, range(60))],
        sweeps={"s": {"points": [NAME, "b"], "label": NAME, "methods": curves}},
        study={"name": "mine", "title": NAME, "description": NAME, "metric_errors": {"mae": NAME}},
        doubts=[NAME],
        label=NAME,
        credit=NAME,
        synthetic=True,
        checksums={NAME: "00"},
    )
    (folder / "pictures").mkdir()
    Image.new("RGB", (30, 20)).save(folder / "pictures" / "clinics.mt-ilsvm.usage.png")
    return folder, build_report(folder / "cubes", folder)


def test_every_table_and_figure_comes_in_every_format(report):
    folder, printed = report
    for name, suffixes in (("tables", {".csv", ".md", ".tex"}), ("figures", {".pdf", ".png"})):
        files = list((folder / name).glob("*.*"))
        assert {f.suffix for f in files} == suffixes
        assert len(files) == len(suffixes) * len({f.stem for f in files})
    drawn = {path.stem for path in (folder / "figures").iterdir()}
    assert drawn == {"scores", "sweep-s"}
    assert f"{NAME} (synthetic)" in printed
    assert "failed: 1 of 2 runs" in printed


def test_the_page_is_self_contained_and_names_stay_text(report):
    page = Page((report[0] / "report.html").read_text(encoding="utf-8"))
    assert "script" not in {tag for tag, _ in page.tags}
    assert page.texts.count(NAME) > 5
    ids = {attrs["id"] for _, attrs in page.tags if "id" in attrs}
    links = [attrs[key] for _, attrs in page.tags for key in ("src", "href") if key in attrs]
    assert all(link.startswith("data:") or link[1:] in ids for link in links)
    assert sum(tag == "img" for tag, _ in page.tags) == 3  # two figures and the fitted model
    assert any("This study is incomplete" in text for text in page.texts)


def test_csv_holds_no_formula_and_no_ragged_row(report):
    for path in (report[0] / "tables").glob("*.csv"):
        with open(path, encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))
        assert len({len(row) for row in rows}) == 1
        assert not [field for row in rows for field in row if field.startswith("=")]
    frame = pd.DataFrame([[-1.5, "\t@b"]], columns=["-a", 'c,"d"'])
    assert csv_text(frame) == '\'-a,"c,""d"""\n-1.5,\'@b\n'


def test_markdown_keeps_its_columns(report):
    for path in (report[0] / "tables").glob("*.md"):
        text = path.read_text(encoding="utf-8")
        rows = [line for line in text.splitlines() if line.startswith("|")]
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1
        assert "<script" not in text and "](" not in text.replace(r"\]\(", "")


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a|b_c", r"a\|b\_c"),
        ("![a](b)", r"![a\]\(b)"),
        ("- a", r"\- a"),
        ("1. a", r"1\. a"),
        ("+0.1 [−0.2, +0.4]", "+0.1 [−0.2, +0.4]"),
    ],
)
def test_markdown_escapes(text, escaped):
    assert markdown_text(text) == escaped


def test_latex_escapes(report):
    text = (report[0] / "tables" / "scores-regression.tex").read_text(encoding="utf-8")
    assert r"\&amp;'' \$\textbackslash{}bad\{\$ 5\%\_\#\textasciicircum{}" in text
    assert "& {[}1{]} (a) &" in text


@pytest.mark.skipif(
    not shutil.which("pdflatex") and os.environ.get("CI") != "true",
    reason="pdflatex is not installed",
)
def test_latex_compiles(report, tmp_path):
    paths = sorted(report[0].glob("tables/*.tex"))
    parts = [r"\documentclass{article}\usepackage{array,booktabs,graphicx}\begin{document}"]
    parts += [path.read_text(encoding="utf-8") for path in paths]
    labels = [style(metric).label for metric in layout()["metrics"]]
    parts.append(latex_text(" ".join(labels)) + r"\end{document}")
    (tmp_path / "all.tex").write_text("\n".join(parts), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-1500:]
    assert b"Float too large" not in done.stdout and b"Overfull" not in done.stdout
    labels = re.findall(r"\\newlabel\{tab:(.*?)\}", (tmp_path / "all.aux").read_text("latin-1"))
    assert len(labels) == len(set(labels))
    assert set(labels) > {path.stem for path in paths}


@pytest.mark.parametrize("method", [{"score": 1, "error": "lost"}, {"skip": "no"}])
def test_a_study_without_one_score_still_gets_its_page(write, tmp_path, method):
    write(tmp_path / "cubes", "yeast", "labels", {"mt-ilsvm": method}, tasks=["a", "b"])
    printed = build_report(tmp_path / "cubes", tmp_path)
    assert ("failed: 1 of 1 runs" if "error" in method else "no method applies") in printed
    assert (tmp_path / "report.html").is_file()


def test_a_report_replaces_the_earlier_one_and_no_file_of_the_users(write, tmp_path):
    own = [tmp_path / "out" / name for name in ("figures/photo.png", "tables/drafts/mine.tex")]
    for path in own:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    for kind in ("labels", "classes"):
        write(tmp_path / kind, "clinics", kind, {"constant": 0.5})
        build_report(tmp_path / kind, tmp_path / "out")
        assert {path.stem for path in tmp_path.glob("out/tables/scores-*")} == {f"scores-{kind}"}
    assert [path.read_text() for path in own] == ["mine", "mine"]


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="holds no result cubes"):
        build_report(tmp_path, tmp_path)
