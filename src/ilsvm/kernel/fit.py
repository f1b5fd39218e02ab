"""The steps of a fit: learn, solve for a pilot, learn for the likelihood, solve, and blend."""

from dataclasses import dataclass, replace

from ilsvm._util.arrays import Array

from . import defaults
from .blend import Blend
from .learning.plan import Plan
from .likelihoods import Likelihood, Targets, Working
from .model import Model
from .observations import Observations
from .prior.inputs import InputMap
from .problem import Problem
from .stages import Candidate, Settings, Stages

STAGES = ("reading", "selecting", "piloting", "shaping", "solving", "calibrating")


@dataclass(frozen=True)
class Fitted:
    model: Model
    working: Working  # of the last stage
    candidates: list[Candidate]
    weights: Array  # theirs
    held_out: Array  # the ensemble's means for the judges; NaN for other observations
    history: list[float]


def fit(data: Observations, likelihood: Likelihood, has_task: bool, settings: Settings) -> Fitted:
    inputs, history = InputMap.fit(data.table), list[float]()
    stages = Stages(data, rows := inputs(data.table), settings)
    plan = Plan(len(rows), settings.joint, settings.truncation, settings.without)
    task = rows.codes[data.row, -1] if has_task else None
    targets = Targets(data.Y, data.weights, data.exposure, task)

    settings.tick("selecting")
    first = likelihood.first(targets)
    equal = stages.learn(first, [plan.start(inputs, rows, has_task)], plan.equal, history)
    name, learned = "equal", equal * len(data.parts)
    pilots = [("equal", equal)] if len(rows) <= defaults.FEW_ROWS or not plan.joint else []
    if plan.joint:
        name, learned = "selected", stages.learn(first, learned, plan.selected, history)
        pilots.append((name, learned))
    if rows.words is not None:
        # Among words every row is far from all others, and the evidence takes noise for signal.
        pilots.append((name, [one.with_least_noise(one.prior.noise + 2) for one in learned]))

    settings.tick("piloting")
    candidates = [
        stages.solve(stage, solver, first, own, rough=True, everyone=likelihood.steps)
        for stage, own in pilots
        for solver in stages.solvers
    ]
    pilot = Blend.of(data, candidates, likelihood, first)
    second = likelihood.second(targets, pilot.by_row(data))

    settings.tick("shaping")
    starts = [one.with_least_noise(second.least_noise) for one in learned]
    name, learned = (
        "shaped" if plan.joint else name,
        stages.learn(second, starts, plan.shaped, history),
    )

    settings.tick("solving")
    if settings.margin:
        candidates = [stages.solve(name, "svm", first, learned)]
    elif name not in settings.without:
        solvers = [solver for solver in stages.solvers if pilot.uses(solver)]
        candidates = candidates + [stages.solve(name, s, second, learned) for s in solvers]
    blend = Blend.of(data, candidates, likelihood, second)
    ensemble = blend.ensemble()
    if second.link.task_scales is not None:
        ensemble = replace(ensemble, for_new_tasks=pilot.ensemble())
    problem, prior = Problem(rows, *data.merged(second.Y, second.weights)), learned[0].prior
    model = Model(inputs, ensemble, prior, problem, data.row, targets, data.records, data.counted)
    return Fitted(model, second, candidates, blend.weights.mean(axis=1), blend.held_out, history)
