"""The steps of a fit.

A *prior* is a covariance function, learned in stages. A *member* is one stage's prior with one
solver of the Gaussian process. A *split* is one way to hold observations out: at random ("rows"),
in whole groups ("groups", "tasks"), or after a time ("later"). Each split weighs the members by
their held-out errors, which gives a *blend*. A new row is served by the split that it resembles.
"""

from dataclasses import dataclass, replace

import numpy as np

from . import defaults
from .blend import Blend, Blender
from .learning.schedule import Schedule
from .likelihoods import Likelihood, WorkingResponse
from .members import Member
from .model import Model, Route
from .observations import Observations
from .prior.inputs import InputMap
from .prior.parameters import Parameters
from .training import Settings, Trainer
from .validation.groups import Groups, groups_of, hidden_groups, tasks_of
from .validation.split import are_many, by_groups, by_rows, by_time

STAGES = ("reading", "selecting", "piloting", "shaping", "solving", "validating", "calibrating")


@dataclass(frozen=True)
class Fitted:
    model: Model
    working: WorkingResponse  # of the last stage
    members: list[Member]  # those of the blend "rows"
    blends: dict[str, Blend]  # by the split's name
    history: list[float]  # of the objective


def fit(data: Observations, likelihood: Likelihood, settings: Settings) -> Fitted:
    inputs = InputMap.fit(data.table)
    rows = inputs(data.table)
    schedule = Schedule(len(rows), settings.joint, settings.truncation, settings.without)
    start = schedule.start(inputs, rows, data.has_task)
    trainer = Trainer(data, rows, by_rows(data, rows, data.groups, settings.seed), settings)

    # 1. Learn which inputs matter, by least squares: first all alike, and then as Z selects them.
    settings.progress("selecting")
    first = likelihood.first(data.targets)
    equal, selected = _select(trainer, schedule, start, first)

    # 2. Under that prior, see if the rows come in groups. If many do, and the user named none,
    #    learn again on folds that keep each group whole.
    groups = groups_of(data, rows, inputs, selected[0].prior, first.Y, settings.seed)
    if groups and groups.are_clumps and are_many(data, groups.codes):
        trainer = replace(trainer, split=by_rows(data, rows, groups.codes, settings.seed))
        equal, selected = _select(trainer, schedule, start, first)

    # 3. Predict held-out rows roughly. From this pilot the likelihood finds better working
    #    targets: a transform for quantities, or a Newton step for two classes and counts.
    settings.progress("piloting")
    members = _pilot_members(trainer, first, equal, selected, likelihood.steps)
    blender = Blender(data, likelihood, first)
    pilot = blender(trainer.split, members)
    second = likelihood.second(data.targets, blender.pilot(pilot, members))

    # 4. Learn the rest of the prior for those targets: the inputs' warps, and more columns of Z.
    settings.progress("shaping")
    starts = [one.with_least_noise(second.least_noise) for one in selected]
    shaped = trainer.learn(schedule.shaped, second, starts)

    # 5. Solve under it, with each solver that served the pilot.
    settings.progress("solving")
    stage = "shaped" if settings.joint else "equal"
    if settings.margin:
        members = [Member(trainer, stage, "svm", first, shaped)]
    elif stage not in settings.without:
        useful = {one.solver for one, share in zip(members, pilot.shares, strict=True) if share}
        members += [Member(trainer, stage, solver, second, shaped) for solver in sorted(useful)]
    blender = Blender(data, likelihood, second)
    for_rows = blender(trainer.split, members)

    # 6. Weigh the members again for each other kind of new row.
    settings.progress("validating")
    others = []
    if groups is not None:
        extra = _between_groups(trainer, schedule, start, first, groups)
        split = by_groups(data, rows, groups, settings.seed)
        others.append(blender.after(for_rows, split, members + extra))
    if tasks := tasks_of(data, rows, groups):
        others.append(blender.after(for_rows, by_groups(data, rows, tasks, settings.seed), members))
    if later := by_time(data, rows, inputs):
        others.append(blender.after(for_rows, later, members))

    # 7. A row that resembles several splits goes to the one with the largest errors.
    cautious_first = sorted(others, key=blender.error, reverse=True)
    model = Model(
        inputs=inputs,
        ensemble=for_rows.ensemble(),
        routes=tuple(Route(b.split.name, b.split.gate, b.ensemble()) for b in cautious_first),
        prior=shaped[0].prior,
        problem=trainer.problem(second),
        row=data.row,
        targets=data.targets,
        records=data.records,
        counted=data.counted,
        groups=hidden_groups(data, rows),
    )
    blends = {blend.split.name: blend for blend in [for_rows, *others]}
    return Fitted(model, second, members, blends, trainer.history)


def _select(
    trainer: Trainer, schedule: Schedule, start: Parameters, working: WorkingResponse
) -> tuple[list[Parameters], list[Parameters]]:
    """The stage "equal" has a few parameters, so one prior serves all folds."""
    equal = trainer.learn(schedule.equal, working, [start])
    return equal, trainer.learn(schedule.selected, working, equal * len(trainer.split.folds))


def _pilot_members(
    trainer: Trainer,
    working: WorkingResponse,
    equal: list[Parameters],
    selected: list[Parameters],
    for_every_row: bool,
) -> list[Member]:
    stage = "selected" if trainer.settings.joint else "equal"
    priors = [(stage, selected)]
    if trainer.settings.joint and len(trainer.rows) <= defaults.FEW_ROWS:
        priors.insert(0, ("equal", equal))  # few rows may mislead the selection
    if trainer.rows.words is not None:
        # Among words every row is far from all others, and the evidence takes noise for signal.
        priors.append((stage, [one.with_least_noise(one.prior.noise + 2) for one in selected]))
    return [
        Member(trainer, name, solver, working, own, rough=True, pilot=for_every_row)
        for name, own in priors
        for solver in trainer.solvers
    ]


def _between_groups(
    trainer: Trainer,
    schedule: Schedule,
    start: Parameters,
    working: WorkingResponse,
    groups: Groups,
) -> list[Member]:
    """A member that cannot profit from knowing a group again: its prior sees one record of each."""
    data = trainer.data
    if trainer.settings.margin or not are_many(data, groups.codes):
        return []
    is_first = np.zeros(len(data.row), dtype=bool)
    is_first[np.unique(groups.codes, return_index=True)[1]] = True
    one_each = replace(working, weights=working.weights * (is_first / data.records)[:, None])
    priors = _select(replace(trainer, repeats=False, history=[]), schedule, start, one_each)[1]
    # In the solve, a group's records share the weight of one.
    sizes = np.bincount(groups.codes, data.records)[groups.codes]
    shared = replace(working, weights=working.weights / sizes[:, None])
    return [Member(trainer, "between", trainer.solvers[0], shared, priors, rough=True)]
