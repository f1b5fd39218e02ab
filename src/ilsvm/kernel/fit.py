"""The steps of a fit. Three stages each learn more of the prior than the one before.

equal      Z is at its prior, so all inputs weigh alike; only overall sizes are learned
selected   Z is learned
shaped     so are the warps, the rotations and the number of columns, for the likelihood's own loss
"""

from dataclasses import dataclass, replace

import numpy as np

from ilsvm._util.arrays import Array

from . import defaults
from .blend import Blend
from .learning.descent import Learner
from .learning.growth import shape
from .likelihoods import Likelihood, Targets, Working
from .model import Model
from .observations import Observations
from .prior.inputs import Inputs
from .prior.parameters import SELECTION, SHAPES, SIZES, Parameters, Space
from .problem import Problem
from .stages import Candidate, Settings, Stages

STAGES = ("reading", "selecting", "piloting", "shaping", "solving", "calibrating")


@dataclass(frozen=True)
class Fitted:
    model: Model
    working: Working  # of the last stage
    candidates: list[Candidate]  # the last is of the last stage
    weights: Array  # theirs
    held_out: Array  # the ensemble's means for the judges; NaN for other observations
    history: list[float]


def fit(data: Observations, likelihood: Likelihood, has_task: bool, settings: Settings) -> Fitted:
    inputs, history = Inputs.fit(data.table), list[float]()
    stages = Stages(data, rows := inputs(data.table), settings)
    targets, parts, joint = (
        Targets(
            data.Y, data.weights, data.exposure, rows.codes[data.row, -1] if has_task else None
        ),
        len(data.parts),
        settings.joint,
    )
    steps = int(defaults.STEPS * np.clip(len(rows) / defaults.FEW_ROWS / 2, defaults.FEW_STEPS, 1))
    rate, without = defaults.LEARNING_RATE, settings.without

    def equal(learner: Learner, start: Parameters) -> Parameters:
        return learner.descend(learner.scan(start), SIZES, defaults.EQ_STEPS, 2 * rate, False)

    def select(learner: Learner, start: Parameters) -> Parameters:
        return learner.descend(
            start, SIZES + SELECTION, max(int(steps * defaults.SEL), 30), 1.5 * rate, False
        )

    def finish(learner: Learner, start: Parameters) -> Parameters:
        noise = max(start.values["noise"], np.log(second.least_noise + 1e-300) / 2)
        start = start.changed(noise=np.array(noise))
        if not joint:
            return learner.descend(start, SIZES, steps // 3, rate, True)
        shapes = ("mixing",) if "warps" in without else SHAPES
        most = len(start.boxy) if "growth" in without else settings.truncation
        return shape(learner, start, steps, most, SIZES + SELECTION + shapes)

    settings.tick("selecting")
    first = likelihood.first(targets)
    space = Space.of(inputs, rows, has_task and "task_slopes" not in without)
    space = replace(
        space,
        linear="linear" not in without,
        intercepts=space.intercepts * ("intercepts" not in without),
    )
    kinds = [kind == "boxy" for kind in ("round", "boxy") if kind not in without]
    start = Parameters.start(space, kinds[: settings.truncation])
    learned = {"equal": stages.learn(first, [start], equal, history)}
    starts = learned["equal"] * parts
    if joint:
        learned["selected"] = stages.learn(first, starts, select, history)
        starts = learned["selected"] if defaults.WARM else starts
        if len(rows) > defaults.FEW_ROWS:
            del learned["equal"]
    settings.tick("piloting")
    candidates = [
        stages.solve(name, solver, first, own, rough=True, everyone=likelihood.steps)
        for name, own in learned.items()
        for solver in stages.solvers
    ]
    if rows.words is not None:
        # Among words every row is far from all others, and the evidence takes noise for signal.
        name, own = list(learned.items())[-1]
        noisier = [one.changed(noise=np.log(one.prior.noise + 2) / 2) for one in own]
        candidates += [
            stages.solve(name, solver, first, noisier, everyone=likelihood.steps)
            for solver in stages.solvers
        ]
    pilot = Blend.of(data, candidates, likelihood, first)
    second = likelihood.second(targets, pilot.by_row(data))
    settings.tick("shaping")
    last, name = stages.learn(second, starts, finish, history), "shaped" if joint else "equal"
    settings.tick("solving")
    if settings.margin:
        candidates = [stages.solve(name, "svm", first, last)]
    elif name not in without:
        paying = {
            c.solver for c, weight in zip(candidates, pilot.weights, strict=True) if weight.any()
        }
        candidates = candidates + [
            stages.solve(name, solver, second, last)
            for solver in stages.solvers
            if solver in paying
        ]
    blend = Blend.of(data, candidates, likelihood, second)
    ensemble = blend.ensemble()
    if second.link.task_scales is not None:
        ensemble = replace(ensemble, for_new_tasks=pilot.ensemble())
    problem = Problem(rows, *data.merged(second.Y, second.weights))
    model = Model(
        inputs, ensemble, last[0].prior, problem, data.row, targets, data.records, data.counted
    )
    return Fitted(model, second, candidates, blend.weights.mean(axis=1), blend.held_out, history)
