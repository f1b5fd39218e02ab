"""Methods against one another on each dataset: the best rival, the subject, and variants."""

from ._cells import compared, difference_cell, listed, method_cell, runs_cell
from ._cubes import COSTS, Cube, heading
from ._scores import KIND_TITLES, major_metrics, protocol_notes
from ._study import Study
from .render.document import Block, Cell, Row, Table


def compared_metrics(cube: Cube) -> list[str]:
    """A leaderboard has many datasets, so it compares on one metric of each."""
    if cube.study.get("rank_by"):
        return [cube.main_metric]
    # RMSE orders methods as pooled explained variance does, so both would count twice.
    metrics = [metric for metric in major_metrics(cube) if metric in cube.qualities]
    return [metric for metric in metrics if metric != "rmse" or metric == cube.select_by]


def contenders(cube: Cube) -> list[str]:
    """The study's `compare_with`; or our joint models with default inference, and the user's."""
    if cube.compare_with:
        return [cube.compare_with]
    ours = [m for m in cube.active if cube[m].family == "ours" and not cube[m].is_decoupled]
    ours = [m for m in ours if not cube[m].definition.get("tuned_as")] or ours
    main = [m for m in ours if not cube[m].follows_2011]
    return (main or ours) + [m for m in cube.active if cube[m].family == "user"]


def rivals(cube: Cube, method: str) -> list[str]:
    """Whom a contender must beat. docs/report.md gives the three cases."""
    if method == cube.compare_with:
        return [m for m in cube.active if not cube.is_variant(m, method)]
    if cube[method].family == "ours":
        return [m for m in cube.active if cube[m].family != "ours"]
    return [m for m in cube.active if m != method]


def rival_blocks(study: Study) -> list[Block]:
    """Each contender against its best rival, after a count of the losses."""
    rows: list[Row] = []
    behind: list[Cell] = []
    notes = ["The best rival is picked from these same scores, which favours the rival."]
    for cube in study.measured:
        for method in contenders(cube):
            for metric in compared_metrics(cube):
                if not (rival := cube.best(rivals(cube, method), metric)):
                    continue
                row: Row = {"Dataset": cube.title, "Method": method_cell(cube, method)}
                row |= {"Metric": heading(metric, cube), "Best rival": method_cell(cube, rival)}
                own, other = cube.runs(method, metric), cube.runs(rival, metric)
                row |= {"Score": runs_cell(own, metric), "Rival's": runs_cell(other, metric)}
                rows.append(row | compared(cube, method, rival, metric))
                if (own.mean - other.mean) * cube.direction(metric) < 0:
                    behind.append(rows[-1]["Difference"])  # type: ignore[arg-type]
        if lacking := [cube[m].label for m in cube.active if cube.runs(m, cube.select_by).broken]:
            notes.append(f"On {cube.title}, {listed(lacking)} did not finish and is no rival.")
    count = (
        f"The best rival is ahead in {len(behind)} of these {len(rows)} comparisons. The interval "
        f"excludes zero in {sum(cell.tone == 'bad' for cell in behind)} of those."
    )
    title = "Paired differences from the best rival"
    return [count, Table("differences", title, rows, notes, 4, grouped=True)] if rows else []


def against_table(study: Study) -> Table:
    """Every other method minus the study's `compare_with`."""
    rows, label = [], ""
    for cube in study.measured:
        if chosen := cube.compare_with:
            metric, label = cube.main_metric, cube[chosen].label
            for method in cube.active:
                row: Row = {"Dataset": f"{cube.title}: {heading(metric, cube)}"}
                row["Method"] = method_cell(cube, method)
                row["Score"] = runs_cell(cube.runs(method, metric), metric)
                rows.append(
                    row | (compared(cube, method, chosen, metric) if method != chosen else {})
                )
    return Table("against", f"Each method minus {label}", rows, [], 2, grouped=True, folded=True)


def variant_tables(study: Study) -> list[Table]:
    """Each variant minus the method that it extends: an ablation, when one thing is changed."""
    tables = []
    for kind, cubes in study.by_kind().items():
        metrics = list(dict.fromkeys(m for cube in cubes for m in compared_metrics(cube)))
        rows = [
            _variant_row(cube, method, base, metrics, cubes)
            for cube in cubes
            for base in cube.active
            if (variants := [m for m in cube.active if cube.base(m) == base])
            for method in [base, *variants]
        ]
        notes = [
            "The first row of a group holds its scores. Below it, signed numbers are the variant "
            "minus that row; features and times are the variant's own.",
            *protocol_notes(study, cubes),
        ]
        title = f"Variants: {KIND_TITLES[kind].lower()}"
        tables.append(Table(f"variants-{kind}", title, rows, notes, 2, grouped=True))
    return tables


def _variant_row(cube: Cube, method: str, base: str, metrics: list[str], alike: list[Cube]) -> Row:
    row: Row = {"Comparison": f"{cube.title}: against {cube[base].label}"}
    row["Method"] = method_cell(cube, method)
    for metric in [*metrics, *COSTS]:
        cell = runs_cell(cube.runs(method, metric), metric)
        if method != base and metric not in COSTS:
            found = cube.versus(method, base, metric)
            cell = difference_cell(found, metric, cube.direction(metric))
        row[heading(metric, *alike)] = cell
    return row
