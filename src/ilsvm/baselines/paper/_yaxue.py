"""yaxue: the matrix stick-breaking process."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tasks import require_count
from ._probit import Block, Chain, GibbsClassifier, draw_gaussian, draw_log_beta, draw_variance


@dataclass(eq=False, repr=False)
class MatrixStickBreakingClassifier(GibbsClassifier):
    """Tasks that share their weight on some inputs and not on others.

    Xue, Dunson and Carin, "The matrix stick-breaking process for flexible multi-task learning",
    ICML 2007; the model is taken from its abstract and from later accounts. Task m's weight on
    input d is one of that input's atoms. Atom h is chosen with stick length U_mh · W_dh, where
    U ~ Beta(1, α) and W ~ Beta(1, β), and the last of the `truncation` atoms takes what is left.

    Our choices: a probit link, α, β ~ Gamma(1, 1), and zero-mean Gaussian atoms with an
    inverse-gamma(2, 1) variance. The intercepts are not clustered.
    """

    fit_intercept: bool = True
    truncation: int = 20
    n_sweeps: int = 1000
    random_state: Any = None

    def _start_chain(self, X: NDArray, n_tasks: int, rng: np.random.Generator) -> Chain:
        require_count(self, "truncation", least=2)
        return StickChain(n_tasks, X.shape[1], self.truncation, rng)


class StickChain:
    """The sampler's state: `choices[m, d]` indexes `atoms[d]`."""

    def __init__(
        self, n_tasks: int, n_inputs: int, truncation: int, rng: np.random.Generator
    ) -> None:
        self.rng = rng
        self.atoms = np.zeros((n_inputs, truncation))
        # Tasks start apart: merging them is an easier move than splitting them.
        self.choices = np.tile(np.arange(n_tasks)[:, None] % truncation, n_inputs)
        self.weights = np.zeros((n_tasks, n_inputs))
        self.variance, self.concentrations = 1.0, np.ones(2)
        self.task_sticks = np.full((n_tasks, 1, truncation - 1), 0.5)
        self.input_sticks = np.full((1, n_inputs, truncation - 1), 0.5)
        self._grams: NDArray | None = None

    def step(self, blocks: list[Block], crosses: NDArray) -> None:
        if self._grams is None:
            # Indexed [input, task, input], so that one input's slice is contiguous.
            self._grams = np.empty((len(self.atoms), *self.weights.shape))
            for block in blocks:
                self._grams[:, block.tasks] = block.gram[:, None]
        self._draw_atoms(blocks, crosses)
        self._draw_sticks()
        self._draw_choices(self._grams, crosses)

    def _draw_atoms(self, blocks: list[Block], crosses: NDArray) -> None:
        """Draw atom h of all inputs jointly: one at a time mixes badly on correlated inputs."""
        used = np.zeros(self.atoms.shape, dtype=bool)
        for h in np.unique(self.choices):
            chosen = self.choices == h
            used[:, h] = chosen.any(axis=0)
            inputs = np.flatnonzero(used[:, h])
            self.weights[chosen] = 0
            precision, linear = np.eye(len(inputs)) / self.variance, np.zeros(len(inputs))
            for tasks, _, gram, _ in blocks:
                mask, rows = chosen[tasks][:, inputs].astype(float), gram[inputs]
                precision += mask.T @ mask * rows.take(inputs, axis=1)
                pull = crosses[tasks][:, inputs] - self.weights[tasks] @ rows.T
                linear += np.sum(mask * pull, axis=0)
            self.atoms[inputs, h] = draw_gaussian(precision, linear, self.rng)
            self.weights += chosen * self.atoms[:, h]
        self.variance = draw_variance(self.atoms[used], self.rng)
        self.atoms[~used] = self.rng.normal(0, np.sqrt(self.variance), np.sum(~used))

    def _draw_sticks(self) -> None:
        """A choice is the first h at which a Bernoulli(U) and a Bernoulli(W) coin are both 1."""
        U, W = self.task_sticks, self.input_sticks
        positions = np.arange(U.shape[2])
        stopped, passed = self.choices[..., None] == positions, self.choices[..., None] > positions
        # Where the stick was passed the coins were (1, 0), (0, 1) or (0, 0).
        draw = self.rng.random(passed.shape) * (1 - U * W)
        task_coin = draw < U * (1 - W)
        input_coin = ~task_coin & (draw < U + W - 2 * U * W)
        sticks = []
        for side, (coin, axis) in enumerate([(task_coin, 1), (input_coin, 0)]):
            ones = np.sum(stopped | (passed & coin), axis=axis, keepdims=True)
            zeros = np.sum(passed & ~coin, axis=axis, keepdims=True)
            log_stick, log_rest = draw_log_beta(
                1.0 + ones, self.concentrations[side] + zeros, self.rng
            )
            self.concentrations[side] = self.rng.gamma(1 + ones.size) / (1 - log_rest.sum())
            sticks.append(np.exp(log_stick).clip(1e-12, 1 - 1e-12))
        self.task_sticks, self.input_sticks = sticks

    def _draw_choices(self, grams: NDArray, crosses: NDArray) -> None:
        """One input at a time, all tasks together, by the Gumbel-max trick."""
        lengths = self.task_sticks * self.input_sticks
        scores = self.rng.gumbel(size=(*self.weights.shape, self.atoms.shape[1]))
        scores[..., :-1] += np.log(lengths)
        scores[..., 1:] += np.cumsum(np.log1p(-lengths), axis=2)
        curvature = np.einsum("dtd->td", grams)[..., None]
        scores += (crosses[..., None] - curvature * self.atoms / 2) * self.atoms
        for d, atoms in enumerate(self.atoms):
            self.weights[:, d] = 0
            others = np.vecdot(grams[d], self.weights)
            self.choices[:, d] = choice = (scores[:, d] - others[:, None] * atoms).argmax(axis=1)
            self.weights[:, d] = atoms[choice]
