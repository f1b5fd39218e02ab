"""How the size of held-out errors depends on a row: one factor for each feature that shows it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from ilsvm._util.arrays import Array

_MOST_PICKS, _CHANCE = 16, 0.1
_MOST_SIZE = 6.0  # in mean errors: a few wild ones must not decide


@dataclass(frozen=True)
class NoiseFactors:
    features: list[int]
    factors: list[Array]  # for each level, and last for an unseen one

    @classmethod
    def fit(
        cls, sizes: Array, codes: Array, weights: Array, proxies: int
    ) -> tuple["NoiseFactors", Array]:
        """Also returns each row's factor as the other rows have it. `codes` is rows × features.

        The first few, the `proxies`, only reflect causes, so other features go ahead of them.
        """
        levels = codes.max(axis=0, initial=0) + 1
        starts = np.cumsum(levels) - levels
        flat, weights = (codes + starts).ravel(), weights / weights.mean()

        def sums(values: Array) -> Array:
            return np.bincount(flat, np.repeat(values, len(levels)), levels.sum())

        counts, own, found = sums(weights), np.ones(len(sizes)), dict[int, Array]()
        priority = np.where(np.arange(len(levels)) < proxies, 0.4, 1.0)
        freedom = np.add.reduceat(1.0 * (counts > 0), starts) - 1
        for _ in range(_MOST_PICKS * bool(sizes.any())):
            left = np.minimum(sizes / own / np.average(sizes / own, weights=weights), _MOST_SIZE)
            left /= np.average(left, weights=weights)
            totals, within = sums(weights * left), np.mean((weights * (left - 1)) ** 2) + 1e-12
            chi = (
                np.add.reduceat((totals - counts) ** 2 / np.maximum(counts, 1e-300), starts)
                / within
            )
            clear = (freedom > 0) & (chdtrc(np.maximum(freedom, 1), chi) < _CHANCE / len(levels))
            # One pick leaves part of a wide gap, as wild errors are capped, so it may be repeated.
            clear[list(found)] |= (chi > 1.5 * freedom)[list(found)]
            if not clear.any():
                break
            best = int(np.argmax(np.where(clear, (chi - freedom) * priority, -np.inf)))
            n, total = (part[starts[best] :][: levels[best]] for part in (counts, totals))
            # Bühlmann's credibility: the mean counts as this many rows of each level.
            prior = max((n.sum() - n @ n / n.sum()) / (chi[best] - freedom[best]), 0.5)
            found[best] = found.get(best, 1.0) * np.append((total + prior) / (n + prior), 1.0)
            level = codes[:, best]
            own *= (total[level] - weights * left + prior) / (n[level] - weights + prior)
        return cls(list(found), list(found.values())), own

    def __call__(self, codes: Array) -> Array:
        product = np.ones(len(codes))
        for feature, factors in zip(self.features, self.factors, strict=True):
            product *= factors[np.minimum(codes[:, feature], len(factors) - 1)]
        return product
