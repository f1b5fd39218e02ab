"""The contents of a study's report, in order."""

from collections.abc import Iterable
from itertools import starmap
from pathlib import Path

from . import _record
from ._cells import counted
from ._comparisons import losses, rank_table, rival_table, variant_tables
from ._cubes import Study
from ._score_figures import difference_plots, task_plot, time_plot
from ._score_tables import main_tables, sweep_tables, sweeps_by_name, task_metric, task_table
from ._sweep_figures import sweep_plot
from .paper import claim_blocks, paper_plots, paper_tables
from .render import Block, Gallery, Section

_PICTURES = {
    "objective": "The objective by iteration",
    "usage": "The usage of each latent feature",
    "components": "The loadings, or the shared projection and each task's weights",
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
    beside_paper, scores = paper_tables(study), main_tables(study)
    # When the paper's tables cover every dataset, they lead, and the general ones are for look-up.
    covered = {group for table in beside_paper for group in table.groups()}
    paper_leads = all(cube.title in covered for cube in study.cubes)
    for table in scores:
        table.folded = paper_leads
    rivals = [*difference_plots(study, variants=False), rival_table(study)]
    variants: list[Block] = []
    if not paper_leads:
        variants = [*difference_plots(study, variants=True), *variant_tables(study)]
    sweeps: list[Block] = []
    for name, members in sweeps_by_name(study).items():
        sweeps += [sweep_plot(name, members, not paper_leads), *sweep_tables(name, members)]
    by_task = [(cube, metric) for cube in study.measured if (metric := task_metric(cube))]
    tasks = [*starmap(task_plot, by_task), *starmap(task_table, by_task)]
    settings = [_record.settings_table(study), _record.warning_table(study)]
    record = [_record.dataset_table(study), _record.environment_table(study)]
    sections = [
        _section("failures", "Failed runs", [_record.failure_table(study)]),
        _section("scores", "Scores", [] if paper_leads else scores),
        _section("claims", "The paper's claims", claim_blocks(study)),
        _section("paper", "Published and measured", [*beside_paper, *paper_plots(study)]),
        _section("losses", "Where we lose", losses(study)),
        _section("rivals", "Against the best rival", rivals),
        _section("ranks", "Mean ranks across datasets", [rank_table(study)]),
        _section("variants", "Variants", variants),
        _section("all-scores", "All scores", scores if paper_leads else []),
        _section("time", "Score against fit time", map(time_plot, study.measured)),
        _section("sweeps", "Sweeps and learning curves", sweeps),
        _section("tasks", "Task by task", tasks),
        _section("settings", "Chosen settings", settings),
        _section("models", "Fitted models", _galleries(study, pictures) if pictures else []),
        _section(
            "record",
            "Data, software and hardware",
            [*record, _record.checksum_table(study), _record.skip_table(study)],
        ),
    ]
    return [section for section in sections if section.blocks]


def _section(name: str, title: str, blocks: Iterable[Block | None]) -> Section:
    return Section(name, title, [block for block in blocks if block is not None])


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
