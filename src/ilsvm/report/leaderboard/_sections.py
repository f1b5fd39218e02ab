"""The sections that open the report of a study with `rank_by`."""

from .._cubes import Study
from ..render import Block, Section
from . import _chosen, _figures, _tables
from ._standings import Leaderboard


def leaderboard_sections(study: Study) -> list[Section]:
    board = Leaderboard(study)
    overall = board.overall
    table = _tables.standings_table("leaderboard", "Leaderboard", [overall])
    if table is None:
        return []
    table.notes += _tables.board_notes(board)
    metrics = {result.cube: result.cube.main_metric for result in overall.results}
    groups = [
        _tables.standings_table("leaderboard-suites", "Design and confirmation sets", board.suites),
        _tables.standings_table("leaderboard-jobs", "By kind of job", board.jobs, folded=True),
        _tables.dataset_table("leaderboard-scores", "The scores that are ranked", board, metrics),
    ]
    sections = [
        Section.of("leaderboard", "Leaderboard", [_figures.board_plot(board), table, *groups])
    ]
    blocks: list[Block | None]
    if tests := overall.tests:
        blocks = [
            _tables.friedman_text(overall, tests),
            _figures.difference_diagram(overall, tests),
            _tables.pair_table(overall, tests),
        ]
        sections.append(Section.of("rank-tests", "Do the ranks differ?", blocks))
    sections.append(
        Section.of("rank-time", "Rank against time", [_figures.rank_time_plot(overall)])
    )
    if chosen := board.chosen:
        blocks = [
            _chosen.lead_table(board, chosen),
            _figures.lead_plot(overall, chosen),
            _chosen.head_to_head_table(overall, chosen),
            _chosen.label_table(board, chosen),
            *_chosen.brier_tables(board, chosen),
            _chosen.coverage_table(board, chosen),
        ]
        sections.append(Section.of("chosen", f"{overall.label(chosen)} against the rest", blocks))
    return sections
