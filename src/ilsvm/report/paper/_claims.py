"""The paper's claims, each judged from the cubes by the rule that config/claims.yaml gives it."""

from collections import Counter
from dataclasses import replace

import numpy as np
import yaml

from ilsvm._util.files import Json
from ilsvm.study import CONFIG

from .._cells import difference_cell, number, number_cell, reason_cell
from .._config import one_point, style
from .._cubes import Cube
from .._stats import Difference, Runs
from .._study import Study
from ..render.document import Cell, Row, Table
from ._published import as_printed, paper_cubes, published_mean, under_2011

HOLDS, FAILS, OPEN, UNTESTED = "holds", "fails", "inconclusive", "not tested"
_PROTOCOLS = {"2011 protocol": True, "Default": False}
_TONES = {HOLDS: "good", FAILS: "bad", OPEN: "warn", UNTESTED: "muted"}
# As in the paper.
_LEAST_RUNS = 5

# A verdict, and its evidence.
_Finding = tuple[str, Cell]


def claim_tables(study: Study) -> list[Table]:
    """The verdicts and their evidence, for the claims and protocols that this study can test."""
    claims = yaml.safe_load((CONFIG / "claims.yaml").read_text(encoding="utf-8"))["claims"]
    judged = []
    for spec in claims:
        cases = [
            (cube, case, metric)
            for case in spec["cases"]
            for cube in paper_cubes(study, case["datasets"])
            for metric in case["metrics"]
        ]
        found = {p: [_judge(spec, *case, old) for case in cases] for p, old in _PROTOCOLS.items()}
        if tested := {p for p in found if any(v != UNTESTED for v, _ in found[p])}:
            judged.append((spec, cases, found, tested))
    protocols = [p for p in _PROTOCOLS if any(p in tested for *_, tested in judged)]
    verdicts: list[Row] = []
    evidence: list[Row] = []
    for spec, cases, found, _ in judged:
        verdicts.append({"Claim": spec["claim"], "In the paper": spec["source"]})
        verdicts[-1] |= {p: summed_up([verdict for verdict, _ in found[p]]) for p in protocols}
        for position, case in enumerate(cases):
            row: Row = {"Claim": f"{spec['claim']}. {_rule_text(spec)}", "Case": _title(*case)}
            row["Published"] = _printed(spec, *case)
            for protocol in protocols:
                verdict, row[protocol] = found[protocol][position]
                row[f"{protocol} verdict"] = Cell(verdict, {"": verdict}, _TONES[verdict])
            evidence.append(row)
    notes = [
        "A claim has one case for each dataset and metric. It mostly holds if two thirds of the "
        "tested cases do, is mixed if over a third do, and is unsupported if none does. "
        "Cases on stand-ins test the claim, not the paper's numbers."
    ]
    point = ["One point is 0.01 of accuracy or F1, or 1% of explained variance."]
    title = "The rule and evidence for each verdict"
    return [
        Table("claims", "Verdicts", verdicts, notes, labels=4),
        Table("claims-evidence", title, evidence, point, 2, grouped=True, folded=True),
    ]


def summed_up(verdicts: list[str]) -> Cell:
    """One word for the tested cases, then the tally."""
    tally = Counter(verdicts)
    kinds, tested = set(tally) - {UNTESTED}, tally.total() - tally[UNTESTED]
    if len(kinds) < 2:
        word = next(iter(kinds), UNTESTED)
    elif not tally[HOLDS]:
        word = "unsupported"
    elif 3 * tally[HOLDS] > tested:
        word = "mostly holds" if 3 * tally[HOLDS] >= 2 * tested else "mixed"
    else:
        word = "mostly fails" if 2 * tally[FAILS] > tested else "mostly unsupported"
    counts = [f"{n} {v.removesuffix('s') if n > 1 else v}" for v in _TONES if (n := tally[v])]
    detail = f"all {len(verdicts)} cases" if len(tally) == 1 else ", ".join(counts)
    text = word + f" ({detail})" * (len(verdicts) > 1 and tested > 0)
    return Cell(text, tone=_TONES.get(word.removeprefix("mostly "), "warn"))


def judge_gain(difference: Difference, above: float, least: float) -> str:
    if difference.low > above and difference.mean >= least:
        return HOLDS
    return FAILS if difference.high < least else OPEN


def _title(cube: Cube, case: Json, metric: str) -> str:
    over = {"alpha": ", over α", "C": ", over C"}.get(case.get("setting", ""), "")
    return f"{cube.title}, {style(metric).phrase}{over}"


def _printed(spec: Json, cube: Cube, case: Json, metric: str) -> Cell:
    """The same quantity from the paper's tables, where they hold it."""

    def mean(method: str, percent: int = 100) -> float:
        return published_mean(cube, method, metric, percent)

    value = np.nan
    if spec["rule"] == "growth":
        value = mean(case["method"]) - mean(case["method"], 50)
    elif spec["rule"] == "gain":
        value = sum(map(mean, case["plus"])) - sum(map(mean, case.get("minus", [])))
        value -= max(map(mean, case.get("best_of", [])), default=0)
    return Cell() if np.isnan(value) else number_cell(value, style(metric).digits, signed=True)


def _judge(spec: Json, cube: Cube, case: Json, metric: str, old: bool) -> _Finding:
    point, rival, sweep = one_point(metric), "", None
    if spec["rule"] == "gain":
        plus, minus, rival = _gain_terms(cube, case, metric, old)
        runs = plus + minus
    else:
        method = under_2011(case["method"]) if old else case["method"]
        if (sweep := cube.find_sweep(method, case)) is None:
            return UNTESTED, reason_cell("not in this study")
        low, high = case.get("between", (-np.inf, np.inf))
        ordered = sorted(zip(sweep.values, sweep.points, strict=True))
        points = case.get("points") or [name for value, name in ordered if low <= value <= high]
        runs = [sweep.runs(method, name, metric) for name in points]
        plus, minus = runs[-1:], runs[:1]
    if lacking := next((each for each in runs if not each.whole), None):
        return UNTESTED, reason_cell(lacking.reason, lacking.broken)
    if len(runs) < 2 or min(each.count for each in (runs if sweep else plus)) < _LEAST_RUNS:
        return UNTESTED, reason_cell("too few points" if len(runs) < 2 else "under five runs")
    if spec["rule"] == "flat":
        span = float(np.ptp([each.mean for each in runs]))
        evidence = Cell(f"spans {number(span, 2 if point == 1 else 4)}", {"": span})
        return HOLDS if span < spec["within"] * point else FAILS, evidence
    difference = cube.difference(plus, minus, sweep)
    assert isinstance(difference, Difference)
    evidence = difference_cell(difference, metric, direction=0)
    if rival:
        text = f"{evidence.text} against {cube[rival].label}"
        evidence = replace(evidence, text=text, numbers=evidence.numbers | {"against": rival})
    if difference.basis == "seeds":  # other test rows could reverse it
        return UNTESTED, evidence
    return judge_gain(difference, spec["above"] * point, spec["least"] * point), evidence


def _gain_terms(
    cube: Cube, case: Json, metric: str, old: bool
) -> tuple[list[Runs], list[Runs], str]:
    """What is added, what is taken away, and any best rival among the latter."""

    def runs(name: str) -> Runs:
        return cube.runs((old and under_2011(name)) or name, metric)

    minus, rival = [runs(name) for name in case.get("minus", [])], ""
    if rivals := case.get("best_of"):
        # The 2011 protocol has no intercept, so it meets rivals without one where it can.
        rivals = [as_printed(cube, name) if old else name for name in rivals]
        # With a rival missing, the best of them is unknown.
        lacking = next((name for name in rivals if not runs(name).whole), None)
        rival = lacking or cube.best(rivals, metric) or ""
        minus.append(runs(rival))
    return [runs(name) for name in case["plus"]], minus, rival


def _rule_text(spec: Json) -> str:
    def points(key: str) -> str:
        return f"{spec[key]:g} point{'s' * (abs(spec[key]) != 1)}".replace("-", "−")

    if spec["rule"] == "flat":
        return f"Holds if the mean scores span less than {points('within')}; otherwise fails."
    subject = "The last point minus the first" if spec["rule"] == "growth" else "The difference"
    also = f" and its mean reaches {points('least')}" * (spec["least"] > spec["above"])
    return (
        f"{subject}: holds if its interval lies above {points('above') if spec['above'] else 0}"
        f"{also}; fails if the interval lies below {points('least')}."
    )
