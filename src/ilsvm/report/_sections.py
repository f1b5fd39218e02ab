"""The contents of a study's report, in order."""

from pathlib import Path

from ._cells import counted
from ._comparisons import against_table, rival_blocks, variant_tables
from ._record import cautions, record_tables, settings_table
from ._scores import score_plot, score_tables, task_table
from ._study import Study
from ._sweeps import sweep_blocks
from .leaderboard import leaderboard_sections
from .paper import paper_sections
from .render.document import Gallery, Section, Table

_PICTURES = {
    "objective": "The objective by iteration",
    "usage": "The usage of each latent feature",
    "components": "The loadings, or the shared projection and each task's weights",
    "relevance": "Each input's share of the model's weight",
    "codes": "The codes by class",
}


def summary(study: Study) -> str:
    methods = {method for cube in study.measured for method in cube.active}
    runs = sum(int((cube.data["status"] == "ok").sum()) for cube in study.measured)
    rows = "test rows" if study.info["score_on"] == "test" else "cross-validated training rows"
    text = (
        f"{counted(len(methods), 'method')} on {counted(len(study.measured), 'dataset')}: "
        f"{counted(runs, 'finished run')}, scored on {rows}."
    )
    if old := sum(cube[method].is_old for cube in study.measured for method in cube.active):
        text += f" Results marked ¶ were recorded with an older version of their method ({old:,})."
    return text


def build_sections(study: Study, pictures: Path | None = None) -> list[Section]:
    """A leaderboard leads; or the paper's tables, if they cover the study; or else the scores."""
    board, paper = leaderboard_sections(study), paper_sections(study)
    scores = Section("Scores", [*score_tables(study), score_plot(study)])
    rivals = Section("Against the best rival", [*rival_blocks(study), against_table(study)])
    variants = Section("Variants", variant_tables(study))
    general = [scores, rivals, variants]
    leading = board or (paper if all(cube.in_the_paper for cube in study.cubes) else [])
    for table in (table for section in general for table in section.tables if leading):
        table.folded = True
    sections = [
        *cautions(study),
        *board,
        *(paper + general if leading else general + paper),
        Section("Sweeps and learning curves", sweep_blocks(study)),
        Section("Task by task", [] if board else map(task_table, study.measured)),
        Section("Chosen settings", [settings_table(study)]),
        Section("Fitted models", _galleries(study, pictures) if pictures else []),
        Section("Data, software and hardware", record_tables(study)),
    ]
    return [section for section in sections if section.blocks]


def main_tables(sections: list[Section]) -> list[Table]:
    """What a run prints at its end: the tables that open the report, and any doubts."""
    first = next(section for section in sections if not section.alert)
    warnings = [t for section in sections if section.alert for t in section.tables]
    return [t for t in first.tables + warnings if not t.folded and t.name != "failures"]


def _galleries(study: Study, folder: Path) -> list[Gallery]:
    galleries = []
    for cube in study.measured:
        for method in cube.active:
            paths = {
                text: folder / f"{cube.name}.{method}.{kind}.png"
                for kind, text in _PICTURES.items()
            }
            if found := [(text, path) for text, path in paths.items() if path.is_file()]:
                galleries.append(Gallery(f"{cube.title}: {cube[method].label}", found))
    return galleries
