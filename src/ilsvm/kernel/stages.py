"""The stages that learn priors, and the members that they give."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import defaults
from .blend import Blender
from .likelihoods import Grades, Indicators, Likelihood, PerTarget, Targets, WorkingResponse
from .members import Lent, Member
from .prior.parameters import Parameters
from .training import Trainer
from .validation.groups import Groups
from .validation.split import are_many


class Selection(NamedTuple):
    working: WorkingResponse
    equal: list[Parameters]  # it has few parameters, so one prior serves all folds
    selected: list[Parameters]  # for each fold


class Shaping(NamedTuple):
    working: WorkingResponse
    priors: list[Parameters]  # for each fold
    members: list[Member]  # of all stages


def begin_selection(trainer: Trainer, working: WorkingResponse) -> Selection:
    """Learn the first fold by least squares: with all inputs alike, and then as Z selects them."""
    equal = trainer.learn(trainer.schedule.equal, working, [trainer.start])
    return Selection(working, equal, trainer.learn(trainer.schedule.selected, working, equal))


def finish_selection(trainer: Trainer, begun: Selection) -> Selection:
    """Select for the folds that have no prior yet."""
    done, folds = len(begun.selected), len(trainer.split.folds)
    rest = trainer.learn(
        trainer.schedule.selected, begun.working, begun.equal * (folds - done), done
    )
    return begun._replace(selected=begun.selected + rest)


def shape(trainer: Trainer, likelihood: Likelihood, selection: Selection) -> Shaping:
    data, settings = trainer.data, trainer.settings

    # Predict held-out rows roughly. From this pilot the likelihood finds better working targets:
    # a transform for quantities, or a Newton step for two classes and counts.
    members = _pilot_members(trainer, selection, likelihood.steps)
    blender = Blender(data, likelihood, selection.working)
    pilot = blender(trainer.split, members)
    working = likelihood.second(data.targets, blender.pilot(pilot, members))

    starts = [one.with_least_noise(working.least_noise) for one in selection.selected]
    # On separable classes the evidence ends with no noise, and learning cannot leave that corner.
    # So it starts afresh, unless the inputs are too many to select again.
    if isinstance(likelihood, Indicators) and trainer.rows.places.shape[1] <= defaults.MOST_MIXED:
        starts = [trainer.start if one.prior.noise < defaults.NO_NOISE else one for one in starts]
    priors = trainer.learn(trainer.schedule.shaped, working, starts)

    stage = "shaped" if settings.joint else "equal"
    if settings.margin:
        members = [Member(trainer, stage, "svm", selection.working, priors)]
    elif stage not in settings.without:
        useful = {
            one.solver for one, share in zip(members, pilot.stack.shares, strict=True) if share
        }
        members += [Member(trainer, stage, solver, working, priors) for solver in sorted(useful)]
    return Shaping(working, priors, members)


def lent_members(trainer: Trainer, likelihood: Likelihood, shared: WorkingResponse) -> list[Lent]:
    """Members that are learned for other targets than the `shared` ones."""
    targets = trainer.data.targets
    if isinstance(likelihood, PerTarget):
        # Each target has priors of its own, so that unrelated targets do not hold it back.
        return [
            Lent.of_target(member, output, shared)
            for output, part in enumerate(likelihood.parts)
            for member in _members_for(trainer, part, likelihood.column(targets, output))
        ]
    if isinstance(likelihood, Grades) and likelihood.is_complete:
        # A grade may have causes of its own, which its place in the order does not explain.
        Y = likelihood.indicators(targets.Y)
        classes = targets._replace(Y=Y, weights=targets.weights[:, :1] + 0 * Y)
        members = _members_for(trainer, Indicators(exclusive=True), classes)
        return [Lent.of_classes(member, likelihood.contrasts) for member in members]
    return []


def _members_for(trainer: Trainer, likelihood: Likelihood, targets: Targets) -> list[Member]:
    data = replace(trainer.data, Y=targets.Y, weights=targets.weights, exposure=targets.exposure)
    trainer = replace(trainer, data=data, history=[])
    selection = finish_selection(trainer, begin_selection(trainer, likelihood.first(targets)))
    return shape(trainer, likelihood, selection).members


def between_groups(trainer: Trainer, working: WorkingResponse, groups: Groups) -> list[Member]:
    """A member that cannot profit from knowing a group again: its prior sees one record of each."""
    data = trainer.data
    if trainer.settings.margin or not are_many(data, groups.codes):
        return []
    is_first = np.zeros(len(data.row), dtype=bool)
    is_first[np.unique(groups.codes, return_index=True)[1]] = True
    one_each = replace(working, weights=working.weights * (is_first / data.records)[:, None])
    thinned = replace(trainer, repeats=False, history=[])
    priors = finish_selection(thinned, begin_selection(thinned, one_each)).selected
    # In the solve, a group's records share the weight of one.
    sizes = np.bincount(groups.codes, data.records)[groups.codes]
    shared = replace(working, weights=working.weights / sizes[:, None])
    return [Member(trainer, "selected", trainer.solvers[0], shared, priors, rough=True)]


def _pilot_members(trainer: Trainer, selection: Selection, for_every_row: bool) -> list[Member]:
    working, equal, selected = selection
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
