"""Write a study's outputs."""

from collections.abc import Callable
from pathlib import Path

from ilsvm._util.files import atomic, write_text

from ._cubes import Study, load_study
from ._score_tables import main_tables, scores_csv
from ._sections import build_sections, summary
from .render import (
    Report,
    Section,
    Table,
    to_csv,
    to_html,
    to_latex,
    to_latex_floats,
    to_markdown,
    to_text,
)
from .render.figures import render

_FORMATS: dict[str, Callable[[Table], str]] = {
    "{}.csv": to_csv,
    "{}.md": to_markdown,
    "{}.tex": to_latex,
    "floats/{}.tex": to_latex_floats,
}


def build_report(cubes: str | Path, output: str | Path) -> str:
    """Write report.html, scores.csv, tables/ and figures/ into `output`.

    `cubes` is the folder of one study's result cubes. The two folders are replaced whole. Pictures
    of fitted models found in `output`/pictures join the page. Returns the main tables as text.
    """
    study = load_study(Path(cubes))
    sections = build_sections(study, Path(output) / "pictures")
    write_outputs(study, sections, Path(output))
    tables = {table.name: table for section in sections for table in section.tables()}
    leading = ("loss-summary", "loss-ratios", "leaderboard", "leaderboard-shifted", "lead")
    main = [tables[name] for name in leading if name in tables] or main_tables(study)
    if study.name == "reproduce":
        main = [
            t for s in sections if s.name in ("printed", "controls") for t in s.tables()
        ] or main
    cautions = [table for section in sections if section.alert for table in section.tables()]
    return "\n".join(to_text(table) for table in main + cautions if table.name != "failures")


def write_outputs(study: Study, sections: list[Section], output: Path) -> dict[str, bytes]:
    """Returns each figure's PNG by name."""
    pngs = {}
    with atomic(output / "tables") as tables, atomic(output / "figures") as figures:
        (tables / "floats").mkdir(parents=True)
        figures.mkdir()
        for section in sections:
            for table in section.tables():
                for pattern, write in _FORMATS.items():
                    (tables / pattern.format(table.name)).write_text(write(table), encoding="utf-8")
            for plot in section.plots():
                pngs[plot.name], pdf = render(plot)
                (figures / f"{plot.name}.png").write_bytes(pngs[plot.name])
                (figures / f"{plot.name}.pdf").write_bytes(pdf)
    write_text(output / "scores.csv", scores_csv(study))
    report = Report(study.name, study.title, study.info["description"], summary(study), sections)
    write_text(output / "report.html", to_html(report, pngs))
    return pngs
