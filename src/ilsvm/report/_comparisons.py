"""Methods against one another: the best rival, variants, mean ranks, and where we lose."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ._cells import difference_cell, listed, merge_reasons, method_cell, score_cell
from ._config import metric_phrase
from ._cubes import COSTS, Cube, Study, heading
from ._score_tables import KIND_TITLES, protocol_notes, row_style
from ._stats import Difference, Runs, accuracy_margin, mean_ranks
from .paper import below_published
from .render import Block, Bullets, Cell, Row, Table

# RMSE orders methods as pooled explained variance does, so comparing on both would count twice.
_REPEATS = ("rmse",)


@dataclass
class Contest:
    """One method against its best rival, on one dataset and metric."""

    cube: Cube
    method: str
    metric: str
    rival: str
    difference: Difference | Runs

    @property
    def behind(self) -> bool:
        difference = self.difference
        return (
            isinstance(difference, Difference)
            and difference.mean * self.cube.direction(self.metric) < 0
        )

    def cell(self) -> Cell:
        return difference_cell(self.difference, self.metric, self.cube.direction(self.metric))


def compared_metrics(cube: Cube) -> list[str]:
    """A leaderboard has many datasets, so it compares on one metric of each."""
    if cube.study.get("rank_by"):
        return [cube.main_metric]
    metrics = [metric for metric in cube.major_metrics if metric in cube.qualities]
    return [metric for metric in metrics if metric not in _REPEATS or metric == cube.select_by]


def contenders(cube: Cube) -> list[str]:
    """The study's `compare_with`; or our joint models with default inference, and the user's."""
    if cube.compare_with:
        return [cube.compare_with]
    ours = [m for m in cube.active if cube.family(m) == "ours"]
    main = [m for m in ours if not cube.is_decoupled(m) and not cube.follows_2011(m)]
    return (main or ours) + [m for m in cube.active if cube.family(m) == "user"]


def rivals(cube: Cube, method: str) -> list[str]:
    """Whom a contender must beat. docs/report.md gives the three cases."""
    if method == cube.compare_with:
        return [m for m in cube.active if not cube.is_variant(m, method)]
    if cube.family(method) == "ours":
        return [m for m in cube.active if cube.family(m) != "ours"]
    return [m for m in cube.active if m != method]


def _answers_for(cube: Cube, method: str) -> bool:
    """Whether the report lists this contender's losses."""
    return method == cube.compare_with or cube.family(method) == "ours"


def contests(cube: Cube) -> Iterator[Contest]:
    for method in contenders(cube):
        for metric in compared_metrics(cube):
            if rival := cube.best(rivals(cube, method), metric):
                yield Contest(cube, method, metric, rival, cube.versus(method, rival, metric))


def rival_table(study: Study) -> Table | None:
    rows, notes = [], []
    for cube in study.measured:
        for contest in contests(cube):
            method, metric, rival = contest.method, contest.metric, contest.rival
            cells = [
                method_cell(cube, method),
                Cell(heading(metric, cube)),
                method_cell(cube, rival),
            ]
            cells += [score_cell(cube.runs(name, metric), metric) for name in (method, rival)]
            rows.append(Row([*cells, contest.cell()], cube.title))
        if lacking := [cube.label(m) for m in cube.active if cube.runs(m, cube.select_by).broken]:
            notes.append(
                f"On {cube.title}, {listed(lacking)} did not finish and cannot be a rival."
            )
    if not rows:
        return None
    notes.insert(
        0,
        "The best rival is picked for each metric from these same scores, which favours the rival. "
        "Intervals are not adjusted for the number of comparisons.",
    )
    columns = ["Method", "Metric", "Best rival", "Score", "Rival's score", "Difference"]
    title = "Paired differences from the best rival"
    return Table("differences", title, columns, rows, notes + _sampling_notes(study), 3)


def against_table(study: Study) -> Table | None:
    """Every other method minus the study's `compare_with`."""
    rows, label = [], ""
    for cube in study.measured:
        if not (chosen := cube.compare_with):
            continue
        metric, label = cube.main_metric, cube.label(chosen)
        for method in cube.active:
            cells = [
                method_cell(cube, method),
                score_cell(cube.runs(method, metric), metric),
                Cell(),
            ]
            if method != chosen:
                difference = cube.versus(method, chosen, metric)
                cells[-1] = difference_cell(difference, metric, cube.direction(metric))
            group = f"{cube.title}: {heading(metric, cube)}"
            rows.append(Row(cells, group, row_style(cube, method)))
    columns, title = ["Method", "Score", "Difference"], f"Each method minus {label}"
    return Table("against", title, columns, rows, [], 1, "Dataset and metric") if rows else None


def _sampling_notes(study: Study) -> list[str]:
    """How far an accuracy could move with other test rows, which seeds cannot show."""
    margins = []
    for cube in study.measured if study.info["score_on"] == "test" else []:
        best = cube.best(cube.active, "accuracy")
        if cube.kind == "classes" and best and cube.data.sizes["split"] == 1:
            rows = int(cube.data["n_test"].values[0])
            margin = accuracy_margin(cube.runs(best, "accuracy").mean, rows)
            margins.append(f"± {margin:.3f} on {cube.title}")
    if not margins:
        return []
    return [
        "For scale, the draw of test rows alone leaves the best accuracy uncertain (95%) by "
        f"{listed(margins)}."
    ]


def variant_tables(study: Study) -> list[Table]:
    """Each variant minus the method that it extends: an ablation, when one thing is changed."""
    tables = []
    for kind, cubes in study.by_kind().items():
        metrics = list(dict.fromkeys(m for cube in cubes for m in compared_metrics(cube)))
        rows = []
        for cube in cubes:
            for base in cube.active:
                variants = [m for m in cube.active if cube.base(m) == base]
                if not variants:
                    continue
                group = f"{cube.title}: against {cube.label(base)}"
                cells = [score_cell(cube.runs(base, m), m) for m in [*metrics, *COSTS]]
                rows.append(Row([method_cell(cube, base), *merge_reasons(cells)], group, "ours"))
                for method in variants:
                    cells = [
                        difference_cell(cube.versus(method, base, m), m, cube.direction(m))
                        for m in metrics
                    ]
                    cells += [score_cell(cube.runs(method, m), m) for m in COSTS]
                    rows.append(Row([method_cell(cube, method), *merge_reasons(cells)], group))
        if rows:
            notes = [
                "The first row of a group holds its scores. Below it, signed numbers are the "
                "variant minus that row; features and times are the variant's own.",
                *protocol_notes(study, cubes),
            ]
            columns = ["Method", *(heading(m, *cubes) for m in [*metrics, *COSTS])]
            title = f"Variants: {KIND_TITLES[kind].lower()}"
            tables.append(Table(f"variants-{kind}", title, columns, rows, notes, 1, "Comparison"))
    return tables


def rank_table(study: Study) -> Table | None:
    """Ranks by each dataset's tuning metric, among the methods that finished on all of a group."""
    # The datasets of each kind, then those of each contender, which may span kinds.
    groups = [tuple(c for c in cubes if c in study.measured) for cubes in study.by_kind().values()]
    for method in (m for cube in study.measured for m in contenders(cube)):
        groups.append(tuple(cube for cube in study.measured if method in cube.active))
    rows = []
    for cubes in dict.fromkeys(groups):
        if len(cubes) < 2:
            continue
        titles = [cube.title for cube in cubes]
        group = listed(titles if len(titles) < 7 else [*titles[:4], f"{len(titles) - 4} more"])
        first = cubes[0]
        methods = [m for m in first.active if all(c.runs(m, c.select_by).whole for c in cubes)]
        if len(methods) < 2:
            continue
        scores = np.array(
            [
                [c.direction(c.select_by) * c.runs(m, c.select_by).mean for m in methods]
                for c in cubes
            ]
        )
        wins = (scores == scores.max(axis=1, keepdims=True)).sum(axis=0)
        ranks = mean_ranks(scores)
        for i in np.argsort(ranks, kind="stable"):
            cells = [method_cell(first, methods[i]), Cell(f"{ranks[i]:.2f}", {"": ranks[i]})]
            cells.append(Cell(str(wins[i]), {"": wins[i]}))
            rows.append(Row(cells, group, row_style(first, methods[i])))
    notes = [
        "Rank 1 is the best mean on a dataset's tuning metric, and ties share a rank. Only methods "
        "that finished on every dataset of a group are ranked. Ranks ignore the size of a "
        "difference, and no test of significance is made."
    ]
    columns = ["Method", "Mean rank", "First places"]
    table = Table("ranks", "Mean ranks across datasets", columns, rows, notes, 1, "Datasets")
    return table if rows else None


def losses(study: Study) -> list[Block]:
    """Every way in which our models come second in this study."""
    met = [
        contest
        for cube in study.measured
        for contest in contests(cube)
        if _answers_for(cube, contest.method) and isinstance(contest.difference, Difference)
    ]
    behind = [contest for contest in met if contest.behind]
    blocks: list[Block] = []
    if met:
        cells = [contest.cell() for contest in behind]
        subject, each = "Our models trail", "model, dataset and metric"
        if all(contest.method == contest.cube.compare_with for contest in met):
            subject = f"{met[0].cube.label(met[0].method)} trails"
            each = "dataset" if study.has_leaderboard else "dataset and metric"
        text = (
            f"{subject} the best rival in {len(behind)} of {len(met)} comparisons, one for "
            f"each {each}."
        )
        if clear := sum(cell.tone == "bad" for cell in cells):
            text += f" The interval excludes zero in {clear} of them."
        if single := sum(cell.basis == "one run" for cell in cells):
            text += f" There is one run, and so no interval, in {single} of them."
        blocks.append(text)
    lines: dict[str, dict[str, list[str]]] = {}
    for contest in behind:
        cube = contest.cube
        subject = f"{cube.title}: {cube.label(contest.method)} trails"
        by_rival = lines.setdefault(subject, {})
        by_rival.setdefault(cube.label(contest.rival), []).append(
            _phrase(contest.metric, contest.difference)
        )
    against_rivals = [
        f"{subject} {'; '.join(f'{rival} in {listed(where)}' for rival, where in beaten.items())}."
        for subject, beaten in lines.items()
    ]
    if against_rivals:
        blocks.append(Bullets(against_rivals))
    for lead, items in (
        ("Joint fits whose interval lies below the decoupled fit:", _behind_decoupled(study)),
        ("Scores more than a point below the published ones:", below_published(study)),
        (
            "Rivals that score as well or better in under half the time:",
            _slower(study),
        ),
    ):
        if found := list(items):
            blocks += [lead, Bullets(found)]
    return blocks


def _phrase(metric: str, difference: Difference | Runs) -> str:
    mean = difference_cell(difference, metric).text.split()[0]
    return f"{metric_phrase(metric)} ({mean if mean.strip('0.') else 'a near tie'})"


def _behind_decoupled(study: Study) -> Iterator[str]:
    for cube in study.measured:
        for joint, decoupled in cube.joint_pairs(cube.active):
            phrases = []
            for metric in compared_metrics(cube):
                difference = cube.versus(joint, decoupled, metric)
                if (
                    isinstance(difference, Difference)
                    and difference.sign() * cube.direction(metric) < 0
                ):
                    phrases.append(_phrase(metric, difference))
            if phrases:
                yield f"{cube.title}: {cube.label(joint)} in {listed(phrases)}."


def _slower(study: Study) -> Iterator[str]:
    # A leaderboard sets rank against time instead, with tuning counted.
    for cube in [] if study.has_leaderboard else study.measured:
        metric, sign = cube.select_by, cube.direction(cube.select_by)
        seconds = {m: cube.seconds(m, "fit_seconds") for m in cube.active}
        for method in (m for m in contenders(cube) if _answers_for(cube, m)):
            quicker = [
                rival
                for rival in rivals(cube, method)
                if sign * cube.runs(rival, metric).mean >= sign * cube.runs(method, metric).mean
                and 2 * seconds[rival] < seconds[method]
            ]
            if quicker:
                rival = min(quicker, key=seconds.__getitem__)
                yield (
                    f"{cube.title}, {metric_phrase(metric)}: {cube.label(rival)} fits in "
                    f"{seconds[rival]:.3g} s, and {cube.label(method)} in "
                    f"{seconds[method]:.3g} s."
                )
