"""Where a gap between joint and decoupled fits comes from: the baseline, λ, or few features."""

from functools import partial

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ilsvm._util.files import Json

from .._cells import difference_cell, merge_reasons, score_cell, signed_cell
from .._config import layout, metric_label, metric_phrase
from .._cubes import Cube, Study, Sweep
from .._sweep_figures import draw_curve, sweep_axis, sweep_caption
from ..render import Block, Cell, Plot, Row, Table
from ..render.figures import COLOURS, GREY, MARKERS, legend_below, log_x, panels, short, wrapped
from ._published import find_published, paper_cubes, under_2011

_Curves = list[tuple[Cube, list[tuple[str, Sweep]]]]
_SIZES = ("truncation", "n_components")


def control_blocks(study: Study) -> list[Block | None]:
    curves = _curves(study, [2, 3], ("noise_variance",))
    title = "MT-iLSVM against the noise variance λ, for which the paper gives no formula."
    blocks: list[Block | None] = [_gap_table(study)]
    if curves:
        blocks.append(Plot("noise", _caption(title, curves), partial(_draw_noise, curves)))
    return blocks


def few_feature_blocks(study: Study) -> list[Block]:
    if not (curves := _curves(study, [1], _SIZES)):
        return []
    caption = _caption("Table 1's models with few latent features.", curves)
    return [Plot("few-features", caption, partial(_draw_sizes, curves)), _size_table(curves)]


def _gap_table(study: Study) -> Table | None:
    rows = []
    for spec in layout()["tables"].values():
        for cube in [] if spec.get("learning_curve") else paper_cubes(study, spec["datasets"]):
            for joint, controls in layout()["controls"].items():
                if {under_2011(joint), controls["one_sweep"]} <= set(cube.active):
                    rows += [_gap_row(cube, joint, controls, metric) for metric in spec["metrics"]]
    columns = ["Case", "Published", "Over one round", "Over one sweep", "Over no pull"]
    notes = [
        'The paper calls its decoupled baseline a "one-iteration" fit. That may be one round of up '
        'to ten sweeps, as in the other tables, or one sweep. "No pull" runs the whole joint loop '
        "without the margin's term in the update of ψ, so only that column measures supervision. "
        "The one-sweep and no-pull fits reuse the settings chosen for the one-round and joint fits."
    ]
    return Table("gaps", "The joint model's lead", columns, rows, notes) if rows else None


def _gap_row(cube: Cube, joint: str, controls: Json, metric: str) -> Row:
    first, second = (find_published(cube, name, metric) for name in (joint, controls["decoupled"]))
    label = cube.label(under_2011(joint)).removesuffix(", 2011 protocol")
    cells = [Cell(f"{label}, {metric_phrase(metric)}"), Cell()]
    if first and second:
        cells[1] = signed_cell(float(first.mean) - float(second.mean), metric)
    for other in under_2011(controls["decoupled"]), controls["one_sweep"], controls.get("no_pull"):
        difference = cube.versus(under_2011(joint), other, metric) if other else None
        cells.append(difference_cell(difference, metric) if difference else Cell())
    return Row(cells, cube.title)


def _curves(study: Study, tables: list[int], settings: tuple[str, ...]) -> _Curves:
    """On each dataset of these tables, the methods that were swept over one of these settings."""
    datasets = [name for number in tables for name in layout()["tables"][number]["datasets"]]
    curves = []
    for cube in paper_cubes(study, datasets):
        sweeps = [sweep for sweep in cube.sweeps if sweep.setting in settings and sweep.numeric]
        if found := [(m, sweep) for sweep in sweeps for m in sweep.methods if sweep.ran(m)]:
            curves.append((cube, found))
    return curves


def _caption(title: str, curves: _Curves) -> str:
    return sweep_caption(title, [(cube, sweep) for cube, found in curves for _, sweep in found])


def _size_table(curves: _Curves) -> Table:
    points = list(dict.fromkeys(p for _, found in curves for _, s in found for p in s.points))
    rows = []
    for cube, found in curves:
        metric, sweeps = cube.select_by, dict(found)
        group = f"{cube.title}: {metric_label(metric)}"
        runs = {m: [sweep.runs(m, point, metric) for point in points] for m, sweep in found}
        for method in runs:
            cells = merge_reasons([score_cell(at, metric) for at in runs[method]])
            rows.append(Row([Cell(cube.label(method)), *cells], group))
        for first, second in layout()["supervised_pairs"].items():
            if first in runs and second in runs:
                pairs = zip(runs[first], runs[second], strict=True)
                gains = [cube.difference([a], [b], sweeps[first]) for a, b in pairs]
                label = Cell(f"{cube.label(first)} minus {cube.label(second)}")
                cells = [difference_cell(gain, metric) for gain in gains]
                rows.append(Row([label, *cells], group, "difference"))
    notes = ["Columns: the most latent features. Other settings stay as chosen without that limit."]
    title, columns = "Scores with few latent features", ["Method", *points]
    return Table("few-features", title, columns, rows, notes, 1, "Dataset and metric", folded=True)


def _draw_sizes(curves: _Curves) -> Figure:
    """A model without supervision is the dashed, hollow twin of the one with it."""
    figure, all_axes = panels(len(curves), height=3.2)
    twins = {second: first for first, second in layout()["supervised_pairs"].items()}
    hues: dict[str, int] = {}
    legend = {}
    for axes, (cube, found) in zip(all_axes, curves, strict=True):
        for method, sweep in found:
            look = _look(hues.setdefault(twins.get(method, method), len(hues)))
            if method in twins:
                look |= {"linestyle": "--", "markerfacecolor": "white"}
            x = sweep_axis(axes, sweep, "log", "Latent features")
            draw_curve(axes, sweep, method, cube.select_by, x, look)
            legend[short(cube.label(method))] = Line2D([], [], **look)
        axes.set(title=short(cube.title, 34), ylabel=metric_label(cube.select_by))
    legend_below(figure, legend)
    return figure


def _draw_noise(curves: _Curves) -> Figure:
    """Scores above, and feature counts below."""
    figure, all_axes = panels(2 * len(curves), len(curves), height=2.3)
    legend = {}
    for index, axes in enumerate(all_axes):
        below, column = divmod(index, len(curves))
        cube, found = curves[column]
        metric = "active_features" if below else cube.select_by
        for hue, (method, sweep) in enumerate(found):
            draw_curve(axes, sweep, method, metric, sweep.values, _look(hue))
            legend[short(cube.label(method), 44)] = Line2D([], [], **_look(hue))
        log_x(axes)
        printed = find_published(cube, "mt-ilsvm", metric)
        if below or printed:
            level = float(printed.mean) if printed else layout()["about_active"]
            legend["Published, MT-iLSVM"] = axes.axhline(level, color=GREY, linestyle=":")
        axes.set(xlabel="λ", ylabel=wrapped(metric_label(metric), 24))
        axes.set_title("" if below else short(cube.title, 34))
    legend_below(figure, legend)
    return figure


def _look(hue: int) -> Json:
    return {"color": COLOURS[hue % len(COLOURS)], "marker": MARKERS[hue % len(MARKERS)]}
