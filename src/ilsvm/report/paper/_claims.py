"""The paper's claims, each judged from the cubes by the rule that config/claims.yaml gives it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import yaml

from ilsvm._util.files import Json

from .._cells import difference_cell, number, reason_cell, signed_cell
from .._config import CONFIG, layout, metric_phrase, one_point
from .._cubes import Cube, Study
from .._stats import Difference, Runs
from ..render import Block, Cell, Row, Table
from ._published import as_printed, find_published, paper_cubes, under_2011

HOLDS, FAILS, OPEN, UNTESTED = "holds", "fails", "inconclusive", "not tested"
PROTOCOLS = {"2011 protocol": True, "Default": False}
_TONES = {HOLDS: "good", FAILS: "bad", OPEN: "warn", UNTESTED: "muted"}


@dataclass
class Finding:
    verdict: str
    evidence: Cell


@dataclass
class Case:
    title: str
    printed: Cell
    findings: dict[str, Finding]  # by protocol


@dataclass
class Claim:
    spec: Json
    cases: list[Case]

    def verdict(self, protocol: str) -> Cell:
        """One word for the tested cases, then the tally."""
        tally = Counter(case.findings[protocol].verdict for case in self.cases)
        tested = set(tally) - {UNTESTED}
        word = next(iter(tested), UNTESTED) if len(tested) < 2 else _overall(tally)
        if len(self.cases) == 1 or not tested:
            return Cell(word, tone=_TONES[word])
        if len(tally) == 1:
            return Cell(f"{word} (all {len(self.cases)} cases)", tone=_TONES[word])
        counts = ", ".join(
            f"{n} {v.removesuffix('s') if n > 1 else v}" for v in _TONES if (n := tally[v])
        )
        return Cell(f"{word} ({counts})", tone=_TONES.get(word.removeprefix("mostly "), "warn"))


def _overall(tally: Counter[str]) -> str:
    """The word for cases that disagree."""
    tested = tally.total() - tally[UNTESTED]
    if not tally[HOLDS]:
        return "unsupported"
    if 3 * tally[HOLDS] >= 2 * tested:
        return "mostly holds"
    if 3 * tally[HOLDS] > tested:
        return "mixed"
    return "mostly fails" if 2 * tally[FAILS] > tested else "mostly unsupported"


def claim_blocks(study: Study) -> list[Block]:
    judged = judge_claims(study)
    lead = f"The claims of {layout()['paper']}, judged from this study by fixed rules."
    return [lead, verdict_table(judged), evidence_table(judged)] if judged else []


def judge_gain(difference: Difference, above: float, least: float) -> str:
    if difference.low > above and difference.mean >= least:
        return HOLDS
    return FAILS if difference.high < least else OPEN


def judge_claims(study: Study) -> list[Claim]:
    """The claims that this study has the methods and sweeps to test."""
    judged = []
    for spec in yaml.safe_load((CONFIG / "claims.yaml").read_text(encoding="utf-8"))["claims"]:
        cases = [
            Case(
                _case_title(cube, case, metric),
                _printed(spec, cube, case, metric),
                {p: _judge(spec, cube, case, metric, old) for p, old in PROTOCOLS.items()},
            )
            for case in spec["cases"]
            for cube in paper_cubes(study, case["datasets"])
            for metric in case["metrics"]
        ]
        findings = [finding for case in cases for finding in case.findings.values()]
        if any(map(_was_run, findings)):
            judged.append(Claim(spec, cases))
    return judged


def _case_title(cube: Cube, case: Json, metric: str) -> str:
    over = {"alpha": ", over α", "C": ", over C"}.get(case.get("setting", ""), "")
    return f"{cube.title}, {metric_phrase(metric)}{over}"


def _printed(spec: Json, cube: Cube, case: Json, metric: str) -> Cell:
    """The same quantity from the paper's tables, where they hold it."""

    def mean(method: str, percent: int = 100) -> float:
        entry = find_published(cube, method, metric, percent)
        return float(entry.mean) if entry else np.nan

    value = np.nan
    if spec["rule"] == "growth":
        value = mean(case["method"]) - mean(case["method"], 50)
    elif spec["rule"] == "gain":
        value = sum(map(mean, case["plus"])) - sum(map(mean, case.get("minus", [])))
        value -= max(map(mean, case.get("best_of", [])), default=0)
    return Cell() if np.isnan(value) else signed_cell(value, metric)


def _judge(spec: Json, cube: Cube, case: Json, metric: str, old: bool) -> Finding:
    point = one_point(metric)
    rival = ""
    if spec["rule"] == "gain":
        difference, rival = _gain(cube, case, metric, old)
    else:
        method = under_2011(case["method"]) if old else case["method"]
        sweep = cube.find_sweep(method, case)
        points = case.get("points", [])
        if sweep and not points:
            low, high = case.get("between", (-np.inf, np.inf))
            ordered = sorted(zip(sweep.values, sweep.points, strict=True))
            points = [name for value, name in ordered if low <= value <= high]
        if sweep is None or len(points) < 2:
            return Finding(UNTESTED, reason_cell(Runs.absent("not in this study")))
        runs = [sweep.runs(method, name, metric) for name in points]
        if spec["rule"] == "flat":
            return _judge_flat(runs, spec["within"] * point, metric)
        difference = cube.difference(runs[-1:], runs[:1], sweep)
    evidence = difference_cell(difference, metric, direction=0)
    if isinstance(difference, Runs):
        if rival and cube.runs(rival, metric).broken:
            evidence.text = f"{cube.label(rival)} {cube.runs(rival, metric).reason}"
        return Finding(UNTESTED, evidence)
    if rival:
        evidence.text += f" against {cube.label(rival)}"
        evidence.numbers["against"] = rival
    return Finding(judge_gain(difference, spec["above"] * point, spec["least"] * point), evidence)


def _gain(cube: Cube, case: Json, metric: str, old: bool) -> tuple[Difference | Runs, str]:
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
    return cube.difference([runs(name) for name in case["plus"]], minus), rival


def _judge_flat(runs: list[Runs], within: float, metric: str) -> Finding:
    for at in runs:
        if not at.whole:
            return Finding(UNTESTED, reason_cell(at))
    span = float(np.ptp([at.mean for at in runs]))
    text = number(span, 2 if one_point(metric) == 1 else 4)
    return Finding(HOLDS if span < within else FAILS, Cell(f"spans {text}", {"": span}))


def rule_text(spec: Json) -> str:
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


def _protocols(judged: list[Claim]) -> list[str]:
    """A study that only reproduces the paper needs no columns for the default."""
    findings = [case.findings["Default"] for claim in judged for case in claim.cases]
    return list(PROTOCOLS)[: 1 + any(map(_was_run, findings))]


def _was_run(finding: Finding) -> bool:
    return finding.verdict != UNTESTED or finding.evidence.tone == "bad"


def verdict_table(judged: list[Claim]) -> Table:
    protocols = _protocols(judged)
    rows = [
        Row([Cell(c.spec["claim"]), Cell(c.spec["source"]), *map(c.verdict, protocols)])
        for c in judged
    ]
    notes = [
        "A claim has one case for each dataset and metric. It mostly holds if two thirds of the "
        "tested cases do, is mixed if over a third do, and is unsupported if none does. "
        "Cases on stand-ins test the claim, not the paper's numbers."
    ]
    if any(
        f.evidence.basis == "seeds" for c in judged for x in c.cases for f in x.findings.values()
    ):
        notes.append("A verdict on a dataset with one split speaks for that split alone.")
    columns = ["Claim", "In the paper", *protocols]
    return Table("claims", "Verdicts", columns, rows, notes, text_columns=len(columns))


def evidence_table(judged: list[Claim]) -> Table:
    rows, protocols = [], _protocols(judged)
    for claim in judged:
        group = f"{claim.spec['claim']}. {rule_text(claim.spec)}"
        for case in claim.cases:
            cells = [Cell(case.title), case.printed]
            for finding in (case.findings[protocol] for protocol in protocols):
                cells += [
                    finding.evidence,
                    Cell(finding.verdict, {"": finding.verdict}, _TONES[finding.verdict]),
                ]
            rows.append(Row(cells, group))
    columns = ["Case", "Published", *(c for p in protocols for c in (p, f"{p} verdict"))]
    notes = ["One point is 0.01 of accuracy or F1, or 1% of explained variance."]
    title = "The rule and evidence for each verdict"
    return Table("claims-evidence", title, columns, rows, notes, group_column="Claim", folded=True)
