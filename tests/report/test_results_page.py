import re
from pathlib import Path

import matplotlib
import pytest
from PIL import Image

from ilsvm.report import build_reference
from ilsvm.report._pages import load_record, page_figures, pages, stamp
from ilsvm.report._sections import build_sections
from ilsvm.report.render.figures import compact

COMMITTED = Path(__file__).parents[2] / "docs" / "results"


def load_reports(reference):
    return [(study, build_sections(study)) for study in load_record(reference)]


def stale_parts(reference):
    """The page and figures that do not show the cubes as they are now."""
    reports = load_reports(reference)
    texts = pages(reference, reports)
    stale = [path.name for path, text in texts.items() if path.read_text(encoding="utf-8") != text]
    for study, sections in reports:
        for path in page_figures(study, sections):
            with Image.open(path) as picture:
                stale += [path.name] * (picture.text["Cubes"] != stamp(study))
    return stale


@pytest.mark.skipif(not any(COMMITTED.glob("*/*.nc")), reason="no reference cubes are committed")
def test_the_committed_page_matches_the_committed_cubes():
    assert not stale_parts(COMMITTED), "run: snakemake reference --cores 1"


def test_the_page_on_the_reproduction_takes_its_verdicts_from_the_cubes(write, tmp_path):
    methods = {"mt-ilsvm-2011": 0.6, "mt-ibp-svm-2011": 0.5}
    reference, page = tmp_path / "results", tmp_path / "reproduction.md"
    write(reference / "reproduce", "yeast", "labels", methods, seeds=5, study={"name": "reproduce"})
    page.write_text("Above\n<!-- verdicts -->\nstale\n<!-- end of verdicts -->\nBelow\n")
    text = pages(reference, load_reports(reference))[page]
    assert text.startswith("Above\n") and text.endswith("-->\nBelow\n")
    assert "| holds (all 3 cases) |" in text and "stale" not in text


def test_rows_of_an_older_version_are_marked(write, tmp_path):
    methods = {"yaxue": {"score": 0.6, "version": "0"}, "constant": {"score": 0.5, "version": "1"}}
    write(tmp_path / "paper", "yeast", "labels", methods)
    page = pages(tmp_path, load_reports(tmp_path))[tmp_path / "paper.md"]
    assert "| yaxue¶ |" in page and "| constant |" in page and "older version" in page


@pytest.mark.slow
def test_the_page_is_redrawn_to_the_same_bytes_and_staleness_is_seen(write, tmp_path):
    reference = tmp_path / "docs" / "results"
    curve = {"setting": "alpha", "points": [1, 4], "methods": {"mt-ilsvm-2011": [0.47, 0.48]}}
    write(reference / "paper", "yeast", "labels", {"mt-ilsvm-2011": 0.4}, sweeps={"alpha": curve})
    ablation = {"study": {"name": "ablation", "title": "Ablation"}, "seeds": 2}
    methods = {"mt-ilsvm": [0.6, 0.61], "mt-ibp-svm": {"score": 0.5, "seconds": float("nan")}}
    write(reference / "ablation", "yeast", "labels", methods, **ablation)
    mine = reference / "paper" / "mine.png"
    Image.new("RGB", (3, 2)).save(mine)
    (reference / "paper" / "old.png").write_bytes(compact(mine.read_bytes(), "other cubes"))

    def redraw():
        build_reference(reference, tmp_path / "out")
        return {path: path.read_bytes() for path in tmp_path.rglob("*.*")}

    first = redraw()
    with matplotlib.rc_context({"font.size": 20}):
        assert redraw() == first
    written = {path: path.read_text(encoding="utf-8") for path in tmp_path.glob("docs/**/*.md")}
    for name, words in (
        ("paper", "Table 2."),
        ("ablation", "−0.105"),
    ):
        assert words in written[reference / f"{name}.md"]
    assert "(results/paper.md)" in written[reference.with_suffix(".md")]
    linked = {
        path.parent / link
        for path, text in written.items()
        for link in re.findall(r"!\[.*\]\((.*)\)", text)
    }
    assert linked | {mine} == set(reference.glob("*/*.png"))
    assert {path.name for path in linked} == {"figure2.png"}
    assert stale_parts(reference) == []

    write(reference / "paper", "yeast", "labels", {"mt-ilsvm-2011": 0.5}, sweeps={"alpha": curve})
    assert stale_parts(reference) == ["paper.md", "figure2.png"]  # the front page has no score
