"""The sections that open the report of a study with `rank_by`."""

from .._cubes import Cube, Study
from ..render import Block, Section
from . import _chosen, _figures, _loss_figures, _losses, _tables
from ._standings import Leaderboard, Standings


def leaderboard_sections(study: Study) -> list[Section]:
    """Forward and grouped splits are ranked apart from the random ones, which they repeat."""
    shifted = [cube for cube in study.measured if cube.is_shifted]
    random = [cube for cube in study.measured if cube not in shifted]
    board, second = Leaderboard(study, random or shifted), Leaderboard(study, random and shifted)
    overall = board.overall
    table = _tables.standings_table("leaderboard", "Leaderboard", [overall])
    if table is None:
        return []
    results = overall.results + second.overall.results
    table.notes += _tables.board_notes(board, results)
    metrics = {result.cube: result.cube.main_metric for result in results}
    everywhere = Standings("", results)
    if shifted and random:
        table.title += " on random splits"
    blocks: list[Block | None] = [
        _figures.board_plot(board),
        table,
        _tables.standings_table(
            "leaderboard-shifted", "Leaderboard on forward and grouped splits", [second.overall]
        ),
        _tables.standings_table("leaderboard-suites", "Design and confirmation sets", board.suites),
        _tables.standings_table("leaderboard-jobs", "By kind of job", board.jobs, folded=True),
        _tables.dataset_table(
            "leaderboard-scores", "The scores that are ranked", everywhere, metrics
        ),
    ]
    by_loss = _loss_sections(study, [*metrics])
    sections = [*by_loss, Section.of("leaderboard", "Leaderboard", blocks)]
    if tests := overall.tests:
        blocks = [
            _tables.friedman_text(overall, tests),
            _figures.difference_diagram(overall, tests),
            _tables.pair_table(overall, tests),
        ]
        sections.append(Section.of("rank-tests", "Do the ranks differ?", blocks))
    # Ratios of losses say more than ranks and leads do, where every dataset has a loss.
    if not study.ranks_by_loss:
        plot = _figures.rank_time_plot(overall)
        sections.append(Section.of("rank-time", "Rank against time", [plot]))
    if chosen := board.chosen:
        blocks = [
            _chosen.lead_table(board, chosen),
            _figures.lead_plot(overall, chosen),
            _chosen.head_to_head_table(overall, chosen),
            _chosen.label_table(board, chosen),
            *_chosen.brier_tables(board, chosen),
        ][2 * study.ranks_by_loss :]
        sections.append(Section.of("chosen", f"{overall.label(chosen)} against the rest", blocks))
    blocks = [_chosen.coverage_table(everywhere, chosen), _chosen.interval_table(everywhere)]
    return [*sections, Section.of("intervals", "Prediction intervals", blocks)]


def _loss_sections(study: Study, cubes: list[Cube]) -> list[Section]:
    board = _losses.LossBoard(cubes, study.info.get("compare_with"))
    if not board.methods:
        return []
    blocks: list[Block | None] = [_loss_figures.loss_time_plot(board), _losses.summary_table(board)]
    each: list[Block] = [_loss_figures.ratio_plot(board), _losses.every_ratio_table(board)]
    if board.subject and board.subject in board.methods:
        blocks.append(_losses.record_table(board, board.subject))
        each.insert(1, _losses.ratio_table(board, board.subject))
    return [
        Section.of("loss", "Loss and time", blocks),
        Section.of("loss-each", "Each dataset", each),
    ]
