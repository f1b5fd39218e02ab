"""The steps of a fit.

The model is a Gaussian process. Its *prior* is a covariance function, in which a binary matrix Z
selects the inputs. The prior is learned in stages, and a *member* is one stage's prior with one
solver. A *split* is a way to hold observations out: at random ("rows"), in whole groups ("groups"
and "tasks"), or after a cut in time ("later"). Each split weighs the members by their held-out
errors, which gives a *blend*. A new row is served by the blend whose held-out rows it resembles.
"""

from dataclasses import dataclass, replace

from .blend import Blend, Blender
from .likelihoods import Likelihood, PerTarget, WorkingResponse
from .members import Lent, Member
from .model import Model, Route
from .observations import Observations
from .prior.inputs import InputMap
from .stages import begin_selection, between_groups, finish_selection, own_members, shape
from .training import Settings, Trainer
from .validation.groups import groups_of, hidden_groups, tasks_of
from .validation.split import are_many, by_groups, by_rows, by_time

STAGES = ("reading", "selecting", "shaping", "validating", "calibrating")


@dataclass(frozen=True)
class Fitted:
    model: Model
    working: WorkingResponse  # the transformed targets that the last stage was fitted to
    members: list[Member | Lent]  # those of the blend "rows"
    blends: dict[str, Blend]  # by the split's name; the estimators calibrate on each
    history: list[float]  # of the objective


def fit(data: Observations, likelihood: Likelihood, settings: Settings) -> Fitted:
    inputs, seed = InputMap.fit(data.table), settings.seed
    rows = inputs(data.table)  # in the form that the prior takes
    trainer = Trainer(data, inputs, rows, by_rows(data, rows, data.groups, seed), settings)

    # 1. Learn which inputs matter, by least squares, on the first fold of the split "rows".
    settings.progress("selecting")
    selection = begin_selection(trainer, likelihood.first(data.targets))

    # 2. See whether the rows come in groups: the user's, or clumps under that prior. Clumps were
    #    on both sides of the folds, so if there are many, deal the folds anew. Then learn
    #    which inputs matter on every fold.
    groups = groups_of(data, rows, inputs, selection.selected[0].prior, selection.working.Y, seed)
    if groups and groups.are_clumps and are_many(data, groups.codes):
        trainer = replace(trainer, split=by_rows(data, rows, groups.codes, seed))
        selection = selection._replace(selected=[])
    selection = finish_selection(trainer, selection)

    # 3. Learn the rest of the prior for the likelihood: the inputs' warps, and more columns of Z.
    #    Every stage gives members. Targets that have likelihoods of their own give some more.
    settings.progress("shaping")
    shaping = shape(trainer, likelihood, selection)
    members: list[Member | Lent] = [*shaping.members]
    if isinstance(likelihood, PerTarget):
        members = [*own_members(trainer, likelihood, shaping.working), *members]

    # 4. Weigh the members for new rows, and again for each other split that the data call for.
    settings.progress("validating")
    blender = Blender(data, likelihood, shaping.working)
    for_rows, others = blender(trainer.split, members), []
    if groups:
        with_extra = [*members, *between_groups(trainer, selection.working, groups)]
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
        # The rest serves intervals and group effects.
        prior=shaping.priors[0].prior,
        problem=trainer.problem(shaping.working),
        row=data.row,
        targets=data.targets,
        records=data.records,
        counted=data.counted,
        groups=hidden_groups(data, rows),
    )
    blends = {blend.split.name: blend for blend in [for_rows, *others]}
    return Fitted(model, shaping.working, members, blends, trainer.history)
