"""Write a study's outputs."""

from pathlib import Path

from ilsvm._util.files import atomic, write_text

from ._cubes import Study, load_study
from ._score_tables import main_tables, scores_csv
from ._sections import build_sections, summary
from .render import Report, Section, to_csv, to_html, to_latex, to_markdown, to_text
from .render.figures import render


def build_report(cubes: str | Path, output: str | Path) -> str:
    """Write report.html, scores.csv, tables/ and figures/ into `output`.

    `cubes` is the folder of one study's result cubes. The two folders are replaced whole. Pictures
    of fitted models found in `output`/pictures join the page. Returns the main tables as text.
    """
    study = load_study(Path(cubes))
    write_outputs(study, build_sections(study, Path(output) / "pictures"), Path(output))
    return "\n".join(map(to_text, main_tables(study)))


def write_outputs(study: Study, sections: list[Section], output: Path) -> dict[str, bytes]:
    """Returns each figure's PNG by name."""
    pngs = {}
    with atomic(output / "tables") as tables, atomic(output / "figures") as figures:
        tables.mkdir()
        figures.mkdir()
        for section in sections:
            for table in section.tables():
                for suffix, write in (("csv", to_csv), ("md", to_markdown), ("tex", to_latex)):
                    (tables / f"{table.name}.{suffix}").write_text(write(table), encoding="utf-8")
            for plot in section.plots():
                pngs[plot.name], pdf = render(plot)
                (figures / f"{plot.name}.png").write_bytes(pngs[plot.name])
                (figures / f"{plot.name}.pdf").write_bytes(pdf)
    write_text(output / "scores.csv", scores_csv(study))
    report = Report(study.name, study.title, study.info["description"], summary(study), sections)
    write_text(output / "report.html", to_html(report, pngs))
    return pngs
