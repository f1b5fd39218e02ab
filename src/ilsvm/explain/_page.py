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
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import stats

from ilsvm._util.privacy import LEAST_ROWS

from .names import short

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
_MOST_LEVELS = 300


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
        latent=_latent(found.latent_features, facts),
        groups=_groups(found),
        contrasts=_contrasts(found.contrasts) if len(found.contrasts) else {},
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


def _bars(values: Any, margins: Any) -> list[dict[str, float]]:
    """Each value's bar and error bar on one axis, as percentages of its length."""
    shown = pd.DataFrame({"value": np.ravel(values), "margin": np.ravel(margins)}, dtype=float)
    value, margin = np.nan_to_num(shown.to_numpy()).T
    ends = pd.DataFrame({"left": value.clip(max=0), "right": value.clip(min=0), "zero": 0.0})
    ends["low"], ends["high"] = value - margin, value + margin
    least, most = ends.min(axis=None), ends.max(axis=None)
    places = (100 * (ends - least) / ((most - least) or 1.0)).round(1)
    return shown.join(places).assign(size=max(np.abs(value).max(), margin.max())).to_dict("records")


def _importance(table: pd.DataFrame) -> list[dict[str, Any]]:
    kinds = [kind for kind in ("held_out", "drop") if kind in table]
    table = table.dropna(subset=kinds, how="all") if kinds else table.head(200)
    kinds = kinds or ["weight"]
    if table.empty:
        return []
    bars = iter(_bars(table[kinds], table.reindex(columns=[f"{kind}_margin" for kind in kinds])))
    return [
        {"name": name, "bars": {kind: next(bars) for kind in kinds}, **row}
        for name, row in table.iterrows()
    ]


def _panels(effects: pd.DataFrame, facts: dict[str, Any]) -> list[dict[str, Any]]:
    """A picture for each input, all on one scale. Of many outputs, those that it moves most."""
    outputs, effects = facts["outputs"], effects.copy()
    if facts["kind"] == "regression" and len(outputs) > 1:  # their units differ
        spread = effects["output"].map(dict(zip(outputs, facts["spreads"], strict=True)))
        centre = effects.groupby(["input", "output"])["mean"].transform("mean")
        effects[["mean", "observed"]] = effects[["mean", "observed"]].sub(centre, axis=0)
        scaled = ["mean", "observed", "margin"]
        effects[scaled] = effects[scaled].div(spread.replace(0, 1), axis=0)
    panels = {}
    for name, rows in effects.groupby("input", sort=False):
        moves = rows.groupby("output", sort=False)["mean"].agg(np.ptp)
        shown = outputs if len(outputs) <= _MOST_OUTPUTS else moves.nlargest(3).index.tolist()
        panels[name] = {output: rows[rows["output"] == output] for output in shown}
    drawn = pd.concat([line for lines in panels.values() for line in lines.values()])
    reach = drawn["margin"].clip(upper=2 * drawn["margin"].median())  # a few vague points run off
    ends = pd.concat([drawn["mean"], drawn["observed"] - reach, drawn["observed"] + reach])
    limits = [ends.min(), ends.max()]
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
            x = np.array(at)
            if named or len(at) == 2:
                x = np.arange(len(at)) + 0.14 * (i - (len(lines) - 1) / 2)
                axes.plot(x, line["mean"], "_", ms=16 / len(lines) ** 0.5, mew=2, color=colour)
            else:
                axes.plot(x, line["mean"], color=colour)
            dots: dict[str, Any] = {"fmt": "o", "ms": 3, "lw": 0.8, "alpha": 0.6}
            axes.errorbar(x, line["observed"], line["margin"], color=colour, **dots)
        if named or len(at) == 2:
            labels = [short(label, 16) for label in at]
            crowded = len(labels) * max(map(len, labels)) > 36
            slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
            axes.set_xticks(range(len(at)), labels, **slant)
            axes.set_xlim(-0.5, len(at) - 0.5)
        elif isinstance(at[0], pd.Timestamp):
            axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        pad = 0.05 * (limits[1] - limits[0]) or 0.5
        axes.set_ylim(limits[0] - pad, limits[1] + pad)
        axes.grid(axis="y", color="#e8e8e8")
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1.0))
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _slopes(found: Any) -> pd.DataFrame:
    """The weightiest inputs' slopes: for each target, or their mean and range over tasks."""
    table = found.coefficients.loc[found.importance.index[:15]]
    table = table[[_may_name(name, level, found.facts) for name, level in table.index]].head(40)
    if table.shape[1] > _MOST_OUTPUTS or found.facts["task_count"]:
        table = table.agg(["mean", "min", "max"], axis=1)
        table.columns = ["Mean", "Lowest", "Highest"]
    return table


def _may_name(column: str, level: Any, facts: dict[str, Any]) -> bool:
    return column not in facts["private"] and level not in facts["rare"].get(column, ())


def _latent(groups: pd.DataFrame, facts: dict[str, Any]) -> list[dict[str, Any]]:
    named = [_may_name(*pair, facts) for pair in zip(groups["input"], groups["level"], strict=True)]
    groups = groups.assign(level=groups["level"].where(np.array(named, bool)))
    features = []
    for number, rows in groups.groupby("feature", sort=False):
        columns = [
            (name, own.to_dict("records")) for name, own in rows.groupby("input", sort=False)
        ]
        features.append({"number": number, "overlap": rows["overlap"].iloc[0], "columns": columns})
    return features


def _groups(found: Any) -> list[dict[str, Any]]:
    """For each output its variance shares, and each factor's levels, the furthest out first."""
    table, tasks, task_name = found.groups, found.tasks, found.facts["task_name"]
    if table.empty:
        if tasks.empty or not found.facts["rows"]:
            return []
        table = tasks[tasks["change"] == ""].rename(columns={"task": "level"})
        mean = table.groupby("output")["value"].transform("mean")
        count = [found.facts["task_rows"].get(level, 0) for level in table["level"]]
        table = table.assign(factor=task_name, effect=table["value"] - mean, rows=count)
    odd, sections = _odd_slopes(tasks) if len(tasks) else {}, []
    for output, own in table.groupby("output", sort=False):
        factors = []
        for name, levels in own.groupby("factor", sort=False):
            if name in found.facts["private"] or (levels := _pooled(levels)).empty:
                continue
            slopes = odd.get(output, {}) if name == task_name else {}
            order = np.lexsort([-levels["effect"].abs(), ~levels["level"].isin(slopes)])
            shown = levels.iloc[order[:_MOST_LEVELS]]
            first = shown.iloc[:15].sort_values("effect", ascending=False)
            shown = pd.concat([first, shown.iloc[15:].sort_values("effect", ascending=False)])
            shown["bar"] = _bars(shown["effect"], shown["margin"])
            rows = shown.to_dict("records")
            factors.append({"name": name, "count": len(levels), "rows": rows, "slopes": slopes})
        shares = []
        if len(parts := found.variance_components):
            parts = parts[parts["output"] == output]
            bars = _bars(parts["share"], parts["share"] * np.nan)
            shares = list(zip(parts["source"], bars, parts["variance"] ** 0.5, strict=True))
        sections.append({"output": output, "shares": shares, "factors": factors})
    return sections


def _contrasts(table: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """By output. `ends` are the effect and its interval, and `ratios` their exponentials."""
    sections = {}
    for output, own in table.groupby("output", sort=False):
        bars = _bars(own["effect"], own["margin"])
        ends = own[["effect"]].to_numpy() + own[["margin"]].to_numpy() * [0, -1, 1]
        own = own.assign(bar=bars, ends=ends.tolist(), ratios=np.exp(ends.clip(-99, 99)).tolist())
        sections[output] = own.to_dict("records")
    return sections


def _pooled(levels: pd.DataFrame) -> pd.DataFrame:
    """Small levels as one, without their names: the effect of a few rows is about a few people."""
    kept, small = (levels[(levels["rows"] < LEAST_ROWS) == wanted] for wanted in (False, True))
    if (total := small["rows"].sum()) < LEAST_ROWS:
        return kept
    share = small["rows"] / total
    pool = {"level": f"({len(small)} with under {LEAST_ROWS} rows each)", "rows": total}
    pool |= {"effect": share @ small["effect"], "margin": np.linalg.norm(share * small["margin"])}
    return pd.DataFrame([*kept.to_dict("records"), pool])


def _odd_slopes(tasks: pd.DataFrame) -> dict[str, dict[str, dict[str, Any]]]:
    """By output and task, the effect that differs most, if that survives the number compared."""
    table = tasks[tasks["change"] != ""]
    table = table.assign(departure=table["value"] - table["rest"])
    widening = stats.norm.isf(0.025 / max(len(table), 1)) / stats.norm.isf(0.025)
    table["size"] = table["departure"].abs() - widening * table["margin"].fillna(0)
    found: dict[str, dict[str, dict[str, Any]]] = {}
    for row in table[table["size"] > 0].sort_values("size").to_dict("records"):
        found.setdefault(row["output"], {})[row["task"]] = row
    return found


def _by_output(found: Any) -> dict[str, Any]:
    table = found.importance_by_output
    table = table.loc[[name for name in found.importance.index if name in table.index][:8]].T
    largest = np.nan_to_num(table.to_numpy()).max() or 1.0
    shades = (table.fillna(0).clip(lower=0) / largest).round(2)
    return {"table": table, "shades": shades, "size": largest}
