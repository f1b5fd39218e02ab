"""The contents of a study's report, in order."""

from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

from . import _record
from ._cells import counted
from ._comparisons import against_table, losses, rank_table, rival_table, variant_tables
from ._cubes import Study
from ._score_figures import difference_plots, task_plot, time_plot
from ._score_tables import (
    main_tables,
    minor_tables,
    sweep_tables,
    sweeps_by_name,
    task_metric,
    task_table,
)
from ._sweep_figures import sweep_plot
from .leaderboard import leaderboard_sections
from .paper import (
    claim_blocks,
    control_blocks,
    few_feature_blocks,
    paper_plots,
    paper_tables,
    side_by_side,
)
from .render import Block, Gallery, Section

# A leaderboard of more datasets than this has no figures or task tables for each of them.
_FEW_DATASETS = 8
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
    return (
        f"{counted(len(methods), 'method')} on {counted(len(study.measured), 'dataset')}: "
        f"{counted(runs, 'finished run')}, scored on {rows}."
    )


def build_sections(study: Study, pictures: Path | None = None) -> list[Section]:
    """Sections with nothing to show are left out."""
    board = leaderboard_sections(study) if study.has_leaderboard else []
    beside_paper, scores = paper_tables(study), main_tables(study)
    # When the paper's tables cover every dataset, they lead, and the general ones are for look-up.
    covered = {group for table in beside_paper for group in table.groups()}
    paper_leads = all(cube.title in covered for cube in study.cubes)
    look_up = paper_leads or bool(board)
    large = bool(board) and len(study.measured) > _FEW_DATASETS
    singly = [] if large else study.measured
    scores += minor_tables(study)
    # Ratios of losses, with their intervals over the rows, have already said all this.
    by_loss = bool(board) and study.ranks_by_loss
    rivals = [] if by_loss else [rival_table(study), against_table(study)]
    variants = [] if paper_leads else variant_tables(study)
    settings = [_record.settings_table(study), _record.warning_table(study)]
    for table in filter(None, [*scores * look_up, *(rivals + variants + settings) * large]):
        table.folded = True
    rival_plots = [] if large or by_loss else difference_plots(study, variants=False)
    variant_plots = [] if large or paper_leads else difference_plots(study, variants=True)
    sweeps: list[Block] = []
    for name, members in sweeps_by_name(study).items():
        sweeps += [sweep_plot(name, members, not paper_leads), *sweep_tables(name, members)]
    by_task = [(cube, metric) for cube in singly if (metric := task_metric(cube))]
    tasks = [*starmap(task_plot, by_task), *starmap(task_table, by_task)]
    record = [_record.dataset_table(study), _record.environment_table(study)]
    record_more = [_record.checksum_table(study), _record.skip_table(study)]
    sections = [
        *board,
        *_cautions(study),
        Section.of("scores", "Scores", [] if look_up else scores),
        Section.of("claims", "The paper's claims", claim_blocks(study)),
        Section.of("printed", "The paper's tables", side_by_side(study)),
        Section.of("sensitivity", "The paper's figures", paper_plots(study)),
        Section.of("controls", "Where the gaps come from", control_blocks(study)),
        Section.of("few-features", "Few latent features", few_feature_blocks(study)),
        Section.of("paper", "Published and measured", beside_paper),
        Section.of("losses", _who_loses(study), [] if by_loss else losses(study)),
        Section.of("rivals", "Against the best rival", [*rival_plots, *rivals]),
        Section.of("ranks", "Mean ranks across datasets", [] if board else [rank_table(study)]),
        Section.of("variants", "Variants", [*variant_plots, *variants]),
        Section.of("all-scores", "All scores", scores if look_up else []),
        Section.of("time", "Score against fit time", map(time_plot, singly)),
        Section.of("sweeps", "Sweeps and learning curves", sweeps),
        Section.of("tasks", "Task by task", tasks),
        Section.of("settings", "Chosen settings", settings),
        Section.of("models", "Fitted models", _galleries(study, pictures) if pictures else []),
        Section.of("record", "Data, software and hardware", [*record, *record_more]),
    ]
    return [section for section in sections if section.blocks]


def _who_loses(study: Study) -> str:
    for cube in study.measured:
        if cube.compare_with and cube.family(cube.compare_with) != "ours":
            return f"Where {cube.label(cube.compare_with)} loses"
    return "Where we lose"


def _cautions(study: Study) -> Iterator[Section]:
    for table, alert in (
        (_record.failure_table(study), "This study is incomplete: some runs failed."),
        (_record.metric_error_table(study), "A metric raised an error, so its scores are missing."),
        (_record.doubt_table(study), "Some columns may have been misread."),
    ):
        if table:
            yield Section(table.name, table.title, [table], alert)


def _galleries(study: Study, folder: Path) -> list[Gallery]:
    galleries = []
    for cube in study.measured:
        for method in cube.active:
            paths = {
                text: folder / f"{cube.name}.{method}.{kind}.png"
                for kind, text in _PICTURES.items()
            }
            if found := [(text, path) for text, path in paths.items() if path.is_file()]:
                galleries.append(Gallery(f"{cube.title}: {cube.label(method)}", found))
    return galleries
