"""The steps of a fit.

The model is a Gaussian process, and its *prior* is a sum of kernels. Each kernel is one column of
a binary matrix Z, which says what inputs it uses. It bends each of them by a learned curve, its
*warp*. The prior is learned in stages, each of which frees more of it. A *member* is one stage's
prior with one way to solve for the posterior: exactly, or by an approximation for many rows.

A *split* is a way to hold data out:
    rows     at random
    groups   whole groups: the user's, or else tight clumps of rows that the fit finds
    tasks    whole tasks, if there are both tasks and other groups
    later    what follows a cut in time

Each split weighs the members by their held-out errors, which gives a *blend*. A new row is served
by the blend whose held-out rows it resembles.
"""

from dataclasses import dataclass, replace

from .blend import Blend, Blender
from .likelihoods import Likelihood, WorkingResponse
from .members import Lent, Member
from .model import Model, Route
from .observations import Observations
from .prior.inputs import InputMap
from .stages import begin_selection, between_groups, finish_selection, lent_members, shape
from .training import Settings, Trainer
from .validation.groups import groups_of, hidden_groups, tasks_of
from .validation.split import are_many, by_groups, by_rows, by_time

PHASES = ("reading", "selecting", "shaping", "validating", "calibrating")  # of the progress bar


@dataclass(frozen=True)
class Fitted:
    model: Model
    working: WorkingResponse  # the transformed targets that the last stage was fitted to
    members: list[Member | Lent]  # those of the blend "rows"
    blends: dict[str, Blend]  # by the split's name; the estimators calibrate on each
    history: list[float]  # the negative log evidence at each step of the learning


def fit(data: Observations, likelihood: Likelihood, settings: Settings) -> Fitted:
    inputs, seed = InputMap.fit(data.table), settings.seed
    rows = inputs(data.table)  # in the form that the prior takes
    trainer = Trainer(data, inputs, rows, by_rows(data, rows, data.groups, seed), settings)

    # 1. Learn which inputs matter, by least squares, on the first fold of the split "rows".
    settings.progress("selecting")
    standardised = likelihood.first(data.targets)
    selection = begin_selection(trainer, standardised)

    # 2. See whether the rows come in groups: the user's, or clumps under that prior. Clumps were
    #    on both sides of the folds, so if there are many, deal the folds anew. Then learn
    #    which inputs matter on every fold.
    prior = selection.selected[0].prior
    groups = groups_of(data, rows, inputs, prior, standardised.Y, seed, settings.map_)
    if groups and groups.are_clumps and are_many(data, groups.codes):
        trainer = replace(trainer, split=by_rows(data, rows, groups.codes, seed))
        selection = selection._replace(selected=[])  # it saw rows that are now held out
    selection = finish_selection(trainer, selection)

    # 3. Learn the rest of the prior for the likelihood: the inputs' warps, and more columns of Z.
    #    Every stage gives members. More are lent by fits to each target alone, if the targets have
    #    likelihoods of their own, or by a fit that takes grades for plain classes.
    settings.progress("shaping")
    shaping = shape(trainer, likelihood, selection)
    lent = lent_members(trainer, likelihood, shaping.working)
    members: list[Member | Lent] = [*lent, *shaping.members]

    # 4. Weigh the members for new rows, and again for each other split that the data call for.
    #    New groups also get a member that was learned from one row of each group.
    settings.progress("validating")
    blender = Blender(data, likelihood, shaping.working)
    for_rows, others = blender(trainer.split, members), []
    if groups:
        with_extra = [*members, *between_groups(trainer, standardised, groups)]
        others.append(blender.after(for_rows, by_groups(data, rows, groups, seed), with_extra))
    if tasks := tasks_of(data, rows, groups):
        others.append(blender.after(for_rows, by_groups(data, rows, tasks, seed), members))
    if later := by_time(data, rows, inputs):
        others.append(blender.after(for_rows, later, members))

    # 5. Keep each blend's members, solved on all rows, behind a gate that tells its kind of row.
    #    A row that passes several gates goes to the blend with the largest held-out errors.
    others.sort(key=blender.error, reverse=True)
    model = Model(
        inputs=inputs,
        ensemble=for_rows.ensemble(),
        routes=tuple(Route(b.split.name, b.split.gate, b.ensemble()) for b in others),
        # The rest is the training data and one fold's prior, for intervals and group effects.
        prior=shaping.priors[0].prior,
        problem=trainer.problem(shaping.working),
        row=data.row,
        targets=data.targets,
        records=data.records,
        counted=data.counted,
        groups=hidden_groups(data, rows),  # the user's, unless an input holds them
    )
    blends = {blend.split.name: blend for blend in [for_rows, *others]}
    return Fitted(model, shaping.working, members, blends, trainer.history)
