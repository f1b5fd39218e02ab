"""The explanation page. Bars are drawn with CSS, so that names stay text at any width."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ._names import short

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a "$" in a user's name is a dollar sign
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "ilsvm",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.formatter.useoffset": False,
}
_MOST_OUTPUTS = len(_COLOURS)


def render(found: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"number": _number, "percent": "{:.0%}".format}
    environment.tests["known"] = pd.notna
    facts = found.facts
    page = environment.get_template("page.html.j2").render(
        facts=facts,
        notes=found.notes,
        importance=_importance(found.importance),
        panels=_panels(found.effects, facts) if len(found.effects) else [],
        slopes=_slopes(found) if len(found.coefficients) and not facts["rows"] else None,
        latent=_latent(found.latent_features),
        tasks=_tasks(found.tasks) if len(found.tasks) else [],
        by_output=_by_output(found) if found.importance_by_output.shape[1] > 1 else None,
    )
    return page.lstrip()


def _number(value: float, beside: float = 0.0, signed: bool = False) -> str:
    """Rounded so that the larger of `value` and `beside` keeps three digits."""
    if pd.isna(value):
        return "–"
    size = max(abs(value), abs(beside)) or 1.0
    sign, decimals = "+" * signed, max(2 - int(np.floor(np.log10(size))), 0)
    style = f"{sign}z,.{decimals}f" if 1e-5 < size < 1e10 else f"{sign}z.2e"
    return format(value, style).replace("-", "−")


def _bars(values: pd.DataFrame, margins: pd.DataFrame) -> pd.DataFrame:
    """Each value's bar and error bar on one axis, as percentages of its length."""
    value, margin = np.nan_to_num(values.to_numpy()), np.nan_to_num(margins.to_numpy())
    least, most = min((value - margin).min(), 0.0), max((value + margin).max(), 0.0)

    def place(x: float) -> float:
        return round(100 * (x - least) / ((most - least) or 1.0), 1)

    def bar(i: int, j: int) -> dict[str, float]:
        (left, right), v, m = sorted([place(0), place(value[i, j])]), value[i, j], margin[i, j]
        ends = {"left": left, "right": right, "low": place(v - m), "high": place(v + m)}
        shown = {"value": values.iat[i, j], "margin": margins.iat[i, j]}
        return ends | shown | {"zero": place(0), "size": max(np.abs(value).max(), margin.max())}

    cells = [[bar(i, j) for j in range(value.shape[1])] for i in range(len(value))]
    return pd.DataFrame(cells, values.index, values.columns)


def _importance(table: pd.DataFrame) -> list[dict[str, Any]]:
    kinds = [kind for kind in ("held_out", "drop") if kind in table]
    table = table.dropna(subset=kinds, how="all") if kinds else table.head(200)
    kinds = kinds or ["weight"]
    if table.empty:
        return []
    bars = _bars(table[kinds], table.reindex(columns=[f"{kind}_margin" for kind in kinds]))
    return [
        {"name": name, "bars": bars.iloc[i].to_dict(), **row}
        for i, (name, row) in enumerate(table.iterrows())
    ]


def _panels(effects: pd.DataFrame, facts: dict[str, Any]) -> list[dict[str, Any]]:
    """A picture for each input, all on one scale. Of many outputs, those that it moves most."""
    outputs, effects = facts["outputs"], effects.copy()
    if facts["kind"] == "regression" and len(outputs) > 1:  # their units differ
        spread = effects["output"].map(dict(zip(outputs, facts["spreads"], strict=True)))
        effects["mean"] -= effects.groupby(["input", "output"])["mean"].transform("mean")
        effects[["mean", "margin"]] = effects[["mean", "margin"]].div(spread.replace(0, 1), axis=0)
    panels = {}
    for name, rows in effects.groupby("input", sort=False):
        moves = rows.groupby("output", sort=False)["mean"].agg(np.ptp)
        shown = outputs if len(outputs) <= _MOST_OUTPUTS else moves.nlargest(3).index.tolist()
        panels[name] = {output: rows[rows["output"] == output] for output in shown}
    drawn = pd.concat([line for lines in panels.values() for line in lines.values()])
    low, high = (drawn["mean"] + sign * drawn["margin"].fillna(0) for sign in (-1, 1))
    limits = [low.min(), high.max()]
    if facts["scale"] == "probability":
        limits = [max(limits[0], 0.0), min(limits[1], 1.0)]
    return [
        {
            "name": name,
            "source": _draw(list(lines.values()), limits, facts["scale"] == "probability"),
            "legend": list(zip(lines, _COLOURS, strict=False)) if len(outputs) > 1 else [],
        }
        for name, lines in panels.items()
    ]


def _draw(lines: list[pd.DataFrame], limits: list[float], percent: bool) -> str:
    at = lines[0]["at"].tolist()
    named, svg = isinstance(at[0], str), io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(3.4, 2.3), layout="constrained")
        axes = figure.subplots()
        for i, (line, colour) in enumerate(zip(lines, _COLOURS, strict=False)):
            mean, margin = line["mean"], line["margin"].fillna(0)
            if named or len(at) == 2:
                x = np.arange(len(at)) + 0.12 * (i - (len(lines) - 1) / 2)
                axes.errorbar(x, mean, margin, fmt="o", ms=5, color=colour)
            else:
                axes.plot(at, mean, color=colour)
                axes.fill_between(at, mean - margin, mean + margin, color=colour, alpha=0.15, lw=0)
        if named or len(at) == 2:
            labels = [short(label, 16) for label in at]
            crowded = len(labels) * max(map(len, labels)) > 36
            slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
            axes.set_xticks(range(len(at)), labels, **slant)
            axes.set_xlim(-0.5, len(at) - 0.5)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        pad = 0.05 * (limits[1] - limits[0]) or 0.5
        axes.set_ylim(limits[0] - pad, limits[1] + pad)
        axes.grid(axis="y", color="#e8e8e8")
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1.0))
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _slopes(found: Any) -> dict[str, Any]:
    """The weightiest inputs' slopes: for each target, or their mean and range over many."""
    table = found.coefficients.loc[found.importance.index[:15]].head(40)
    if table.shape[1] > _MOST_OUTPUTS:
        table = table.agg(["mean", "min", "max"], axis=1)
        table.columns = ["Mean", "Lowest", "Highest"]
    return {
        "headings": table.columns,
        "rows": list(zip(table.index, table.values.tolist(), strict=True)),
    }


def _latent(groups: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "number": feature,
            "overlap": rows["overlap"].iloc[0],
            "columns": [
                (name, own.to_dict("records")) for name, own in rows.groupby("input", sort=False)
            ],
        }
        for feature, rows in groups.groupby("feature", sort=False)
    ]


def _tasks(table: pd.DataFrame) -> list[dict[str, Any]]:
    """For each output the tasks, the clearest departure first, each with its oddest effect."""
    table = table.assign(departure=table["value"] - table["rest"])
    # With margins, the oddest effect is the one whose interval stays furthest from zero.
    table["size"] = table["departure"].abs() - table["margin"].fillna(0)
    found = []
    for output, rows in table.groupby("output", sort=False):
        levels = rows[rows["change"] == ""].sort_values("departure", key=abs, ascending=False)
        clearest = rows.groupby("task")["size"].max().clip(lower=0)
        levels = levels.iloc[np.argsort(-clearest[levels["task"]].to_numpy(), kind="stable")]
        oddest = rows[rows["change"] != ""].sort_values("size").groupby("task").tail(1)
        effects = {row["task"]: row for row in oddest.to_dict("records") if row["size"] > 0}
        bars = _bars(levels[["departure"]], levels[["margin"]])["departure"]
        records = [
            {"name": task, "bar": bar, "effect": effects.get(task)}
            for task, bar in zip(levels["task"], bars, strict=True)
        ]
        found.append({"output": output, "rows": records})
    return found


def _by_output(found: Any) -> dict[str, Any]:
    table = found.importance_by_output
    table = table.loc[[name for name in found.importance.index if name in table.index][:8]].T
    largest = np.nan_to_num(table.to_numpy()).max() or 1.0
    shades = (table.fillna(0).clip(lower=0) / largest).round(2)
    cells = [
        list(zip(values, shade, strict=True))
        for values, shade in zip(table.values, shades.values, strict=True)
    ]
    rows = list(zip(table.index, cells, strict=True))
    return {"inputs": table.columns, "rows": rows, "size": largest}
