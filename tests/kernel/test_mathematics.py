"""The kernel model's compiled and streamed numerics, against dense numpy in double precision."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from ilsvm.core.sticks import Sticks
from ilsvm.kernel import defaults, likelihoods
from ilsvm.kernel.learning.objective import Objective, slope
from ilsvm.kernel.likelihoods import Likelihood, Loss
from ilsvm.kernel.members import Member
from ilsvm.kernel.observations import Records, observe
from ilsvm.kernel.prior.inputs import InputMap
from ilsvm.kernel.prior.parameters import Parameters, Space, Vector
from ilsvm.kernel.problem import Regression
from ilsvm.kernel.solvers import cover as covers
from ilsvm.kernel.solvers.experts import solve_experts
from ilsvm.kernel.solvers.inducing import Basis, Effects, solve_inducing
from ilsvm.kernel.solvers.nearest import Nearest
from ilsvm.kernel.training import Settings, Trainer
from ilsvm.kernel.validation.split import by_rows
from ilsvm.tabular import Table


def setting(count=90, words=True, levels=4, seed=0):
    """Rows with numbers, gaps, a category, a task and words, and random parameters."""
    rng = np.random.default_rng(seed)
    X = np.c_[rng.normal(size=(count, 2)), rng.integers(3, size=count)]
    X[::7, 0] = np.nan
    if words:
        X = sparse.csr_array(np.c_[X, rng.poisson(0.03, (count, 160))])
    table = Table(X, rng.integers((3, levels), size=(count, 2)))
    inputs = InputMap.fit(table)
    rows = inputs(table)
    assert (rows.words is not None) == words
    start = Parameters.start(Space.of(inputs, rows, has_task=True), [False, True, False])
    moved = {name: v + 0.3 * rng.normal(size=v.shape) for name, v in start.values.items()}
    return rows, start.changed(**moved)


def covariance(prior, a, b):
    """The formula of `covariance.py`, one term at a time."""

    def warped(ends, rows):
        return np.transpose(
            [np.interp(x, np.arange(len(e)), e) for x, e in zip(rows.places.T, ends, strict=True)]
        )

    differ = 1.0 * (a.codes[:, None] != b.codes)
    linear, apart = warped(prior.lines, a) @ warped(prior.lines, b).T, np.zeros((len(a), len(b)))
    if a.words is not None:
        left, right = a.words.toarray(), b.words.toarray()
        lengths = np.outer(*(np.linalg.norm(side, axis=1) for side in (left, right)))
        linear, apart = (
            linear + prior.word_slopes * left @ right.T,
            np.maximum(1 - left @ right.T / lengths, 0),
        )
    K = (
        1
        + (1 - differ) @ prior.intercepts
        + linear * (1 + prior.task_slopes * (1 - differ[..., -1]))
    )
    rotations = iter(prior.mixing)
    for k, is_l1 in enumerate(prior.is_l1):
        steps = warped(prior.warps[k], a)[:, None] - warped(prior.warps[k], b)
        r = np.dstack([differ, apart]) @ prior.gaps[k]
        r = (
            r + np.abs(steps).sum(axis=2)
            if is_l1
            else np.sqrt(3 * (r + ((steps @ next(rotations).T) ** 2).sum(axis=2)))
        )
        K += prior.sizes[k] * (1 + prior.smoothness[k] * r) * np.exp(-r)
    return K


def noisy(K, prior, weights):
    return K + np.diag(prior.noise / weights + defaults.JITTER * K.diagonal())


def targets(rows, outputs=2):
    rng = np.random.default_rng(1)
    Y = np.sin(rows.places[:, 1:2] / 4) + rng.normal(0, 0.5, (len(rows), outputs))
    return Y, np.tile(rng.uniform(0.5, 2, (len(rows), 1)), outputs)


def test_the_tile_is_the_formula():
    rows, parameters = setting(150)
    prior, a, b = parameters.prior, rows[:70], rows[20:]
    assert_allclose(
        prior.between(prior.embed(a), prior.embed(b)), covariance(prior, a, b), atol=2e-5
    )
    assert_allclose(prior.within(prior.embed(b)), np.triu(covariance(prior, b, b)), atol=2e-5)
    assert_allclose(prior.diagonal(prior.embed(b)), covariance(prior, b, b).diagonal(), atol=2e-5)


@pytest.mark.parametrize("deviance", [None, "squared", "logistic", "softmax", "poisson", "gamma"])
def test_the_gradient_of_the_objective_in_every_parameter(deviance):
    rows, parameters = setting(70)
    (Y, weights), rng = targets(rows), np.random.default_rng(2)
    truth = {"squared": Y, "poisson": np.rint(np.exp(Y)), "gamma": np.exp(Y)}.get(
        deviance, np.eye(2)[1 * (Y[:, 0] > 0)]
    )
    loss = Loss(
        getattr(likelihoods, deviance or "squared"),
        truth,
        weights,
        np.array([0.1, -0.2]),
        np.array([1.0, 0.7]),
    )
    scatter, repeats = rng.uniform(size=(2, *Y.shape))

    def value(parameters):
        prior = parameters.prior
        A, noise = (
            noisy(covariance(prior, rows, rows), prior, weights[:, 0]),
            prior.noise + defaults.JITTER,
        )
        P = np.linalg.inv(A)
        value = (np.vdot(Y, P @ Y) / 2 + np.linalg.slogdet(A)[1]) / len(Y)
        value = (value + scatter.mean() / noise + repeats.mean() * np.log(noise)) / 2
        if deviance is None:
            return value
        gain, offset = parameters.values["sharpness"] * (deviance != "squared")
        eta = (
            loss.centre
            + 2 * offset
            + np.exp(gain) * loss.scale * (Y - P @ Y / P.diagonal()[:, None])
        )
        return (value + np.average(loss.deviance(eta, truth)[0], weights=weights) * 3 / 0.4) / 2

    objective = Objective(Regression(rows, Y, weights), loss, scatter, repeats)
    block = objective.block(np.arange(70), np.arange(2))
    found = slope(
        parameters.prior, parameters.values["sharpness"], block, 3 if deviance else 0, 0.4
    )
    for name, gradient in parameters.pullback(found.gradient).items():
        step = 1e-3 * rng.choice([-1, 1], np.shape(gradient))
        up, down = (
            value(parameters.changed(**{name: parameters.values[name] + s})) for s in (step, -step)
        )
        assert np.vdot(gradient, step) == pytest.approx((up - down) / 2, rel=0.01, abs=2e-8), name


def test_the_penalty_on_z_is_the_divergence_from_the_buffet():
    _, parameters = setting()
    order = np.argsort(-parameters.psi.sum(axis=1))
    sticks, logits = Sticks.closed(2.0, parameters.psi[order].T), parameters.values["selection"]
    step = 1e-5 * np.random.default_rng(0).normal(size=logits.shape)
    up, down = (sticks.divergence(expit(logits + s)[order].T) for s in (step, -step))
    vector = Vector(parameters, ("selection",))
    found = vector.penalty_slope(logits.ravel(), parameters.buffet_odds(2.0))
    assert np.vdot(found, step) == pytest.approx((up - down) / 2, rel=1e-4)


def dense_scores(prior, problem, known, new, output):
    known = known[problem.weights[known, output] > 0]
    rows = problem.rows[known]
    A = noisy(covariance(prior, rows, rows), prior, problem.weights[known, output])
    return covariance(prior, new, rows) @ np.linalg.solve(A, problem.Y[known, output])


def test_the_exact_solve_and_its_left_out_scores_with_unknown_targets():
    rows, parameters = setting(150)
    prior, (Y, weights), asked = parameters.prior, targets(rows), np.array([0, 3, 10, 77, 149])
    weights[::3, 1] = weights[10] = 0
    problem, everyone = Regression(rows, Y * (weights > 0), weights), np.arange(150)
    cells, held = solve_experts(prior, problem, asked, map, 150)
    for m in range(2):
        assert_allclose(
            cells.scores(rows)[:, m], dense_scores(prior, problem, everyone, rows, m), atol=1e-3
        )
        refits = [
            dense_scores(prior, problem, np.delete(everyone, i), rows[[i]], m)[0] for i in asked
        ]
        assert_allclose(held.scores[asked, m], refits, atol=1e-3)


@pytest.mark.parametrize("hub_centres", [192, 16], ids=["all centres", "hubs"])
def test_local_experts_blend_dense_solves_and_come_near_the_exact_one(hub_centres, monkeypatch):
    monkeypatch.setattr(covers, "_HUB_CENTRES", hub_centres)
    rows, parameters = setting(600, words=False)
    prior, problem, new = parameters.prior, Regression(rows, *targets(rows, 1)), rows[:40]
    cells, held = solve_experts(prior, problem, np.arange(40), map, 80)
    cover, blend = cells.cover, np.zeros(40)
    assert (len(cover.near) > 1) == (hub_centres == 16)
    for cell, (own, shares) in cover.served(new).items():
        blend[own] += shares * dense_scores(
            prior, problem, cover.members[cover.span(cell)], new[own], 0
        )
    assert_allclose(cells.scores(new)[:, 0], blend, atol=1e-3)
    assert np.corrcoef(blend, dense_scores(prior, problem, np.arange(600), new, 0))[0, 1] > 0.95
    problem.Y[0] += 10
    assert solve_experts(prior, problem, np.arange(40), map, 80)[1].scores[0] == pytest.approx(
        held.scores[0], abs=1e-3
    )


def test_with_every_row_an_inducing_point_the_solve_is_exact():
    rows, parameters = setting()
    prior, problem = parameters.prior, Regression(rows, *targets(rows))
    found = solve_inducing(prior, problem, np.zeros(0, int), map, len(rows))[0].scores(rows)
    assert_allclose(
        found[:, 1], dense_scores(prior, problem, np.arange(len(rows)), rows, 1), atol=3e-3
    )


def test_the_inducing_solve_with_level_effects_and_task_slopes_is_a_dense_ridge():
    rows, parameters = setting(400, words=False, levels=80)
    prior, (Y, weights), asked = parameters.prior, targets(rows), np.arange(0, 400, 20)
    solution, held = solve_inducing(prior, Regression(rows, Y, weights), asked, map, 30)
    basis = Basis(prior, rows[:30], Effects.of(prior, rows), 0.0)
    F = np.c_[basis.features(prior.embed(rows)), basis.effects(prior, rows).toarray()]
    assert F.shape[1] == 30 + 80 * 4
    K, variances = F @ F.T, covariance(prior, rows, rows).diagonal()
    A = K + np.diag(prior.noise / weights[:, 0] + np.maximum(variances - K.diagonal(), 0))
    assert_allclose(solution.scores(rows), K @ np.linalg.solve(A, Y), atol=0.02)
    rest = np.delete(np.arange(400), asked)
    without = K[np.ix_(asked, rest)] @ np.linalg.solve(A[np.ix_(rest, rest)], Y[rest])
    assert_allclose(held.scores[asked], without, atol=0.02)


def test_held_out_rows_leave_no_trace_though_rounding_depends_on_their_place(monkeypatch):
    exact = Basis.features

    def rounded(self, points):
        P = exact(self, points)
        return P * (1 - 1e-6 * (np.arange(len(P), dtype=np.float32)[:, None] % 3))

    monkeypatch.setattr(Basis, "features", rounded)
    rows, parameters = setting(240, words=False)
    prior, (Y, weights) = replace(parameters.prior, noise=1e-7), targets(rows)
    asked, changed = np.arange(0, 240, 16), Y.copy()
    changed[asked] += 10
    before, after = (
        solve_inducing(prior, Regression(rows, y, weights), asked, map, 120)[1].scores[asked]
        for y in (Y, changed)
    )
    assert_allclose(after, before, atol=1e-3)


def test_the_inducing_solve_takes_a_crowd_of_near_copies_without_noise():
    rows, parameters = setting(120, words=False)
    crowd = rows[np.r_[np.arange(120), np.full(4000, 119)]]
    prior, Y = replace(parameters.prior, noise=1e-7), np.ones((len(crowd), 1))
    solution, _ = solve_inducing(prior, Regression(crowd, Y, Y), np.arange(0, 119, 2), map, 120)
    errors = np.abs(solution.scores(rows) - 1)  # the largest of them depends on the rounding
    assert errors.mean() < 0.005 and errors[119] < 1e-3


def test_variances_are_the_posteriors_when_all_rows_are_neighbours():
    rows, parameters = setting(120)
    prior, seen, new = parameters.prior, rows[: defaults.NEIGHBOURS + 1], rows[100:]
    Y, weights = targets(seen, 1)
    variance, surprise = Nearest.of(prior, Regression(seen, Y, weights))(new, np.zeros(20, int))
    given, cross = seen[1:], covariance(prior, new, seen[1:])
    P = np.linalg.inv(noisy(covariance(prior, given, given), prior, weights[1:, 0]))
    assert_allclose(
        variance[:, 0], (covariance(prior, new, new) - cross @ P @ cross.T).diagonal(), atol=1e-3
    )
    assert_allclose(surprise, np.vdot(Y[1:], P @ Y[1:]) / len(given), rtol=1e-3)


def test_a_member_leaves_out_one_record_or_its_whole_row():
    rng = np.random.default_rng(0)
    X, ones = rng.integers(4, size=(60, 2)) * 1.0, np.ones(60)
    table = Table(X, np.zeros((60, 1), int))
    data = observe(Records(table, X[:, :1] + rng.normal(size=(60, 1)), ones, True, ones), 0)
    inputs, working = InputMap.fit(data.table), Likelihood().first(data.targets)
    rows = inputs(data.table)
    parameters = Parameters.start(Space.of(inputs, rows, False), [False, True])
    trainer = Trainer(
        data, inputs, rows, by_rows(data, rows, None, 0), Settings(0, 1.0, 2, True, 100, 10)
    )
    found = Member(trainer, "equal", "exact", working, [parameters]).left_out
    records = Regression(rows[data.row], working.Y, working.weights)
    for name, unit in (("record", np.arange(60)), ("row", data.row)):
        refits = [
            dense_scores(parameters.prior, records, np.flatnonzero(unit != own), rows[[row]], 0)
            for own, row in zip(unit, data.row, strict=True)
        ]
        assert_allclose(found[name], refits, atol=2e-3)
