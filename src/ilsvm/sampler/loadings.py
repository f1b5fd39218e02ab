"""iLSVM's loadings W given the codes S: a Bayesian regression of the inputs on them.

With R the rows' precisions, G = SᵀRS + I/v and mean = G⁻¹SᵀRX. Integrating W out, a column adds
c ‖its row of the mean‖² / 2 − D log(v c) / 2 to the log evidence, where 1/c is its entry on the
diagonal of G⁻¹.
"""

from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array


@dataclass(frozen=True)
class Loadings:
    covariance: Array  # G⁻¹
    mean: Array
    prior: float  # v
    log_evidence: float = 0.0  # less that of the first codes

    @classmethod
    def given(cls, codes: Array, X: Array, precision: Array, prior: float) -> "Loadings":
        weighted = codes.T * precision
        covariance = np.linalg.inv(weighted @ codes + np.eye(len(weighted)) / prior)
        return cls(covariance, covariance @ (weighted @ X), prior)

    def without(self, k: int) -> "Loadings":
        kept, c = np.delete(np.arange(len(self.mean)), k), 1 / self.covariance[k, k]
        link = self.covariance[kept, k]
        return Loadings(
            self.covariance[kept][:, kept] - np.outer(c * link, link),
            self.mean[kept] - np.outer(c * link, self.mean[k]),
            self.prior,
            self.log_evidence - self._gain(self.mean[k], c),
        )

    def extended(self, cross: Array, square: float, pull: Array) -> "Loadings":
        """With a last column s, from SᵀRs, sᵀRs and XᵀRs."""
        link = np.append(self.covariance @ cross, -1.0)
        c = 1 / self.prior + square - cross @ link[:-1]
        own = (pull - cross @ self.mean) / c
        covariance, mean = np.outer(link / c, link), np.outer(-link, own)
        covariance[:-1, :-1] += self.covariance
        mean[:-1] += self.mean
        return Loadings(covariance, mean, self.prior, self.log_evidence + self._gain(own, c))

    def _gain(self, row: Array, c: float) -> float:
        return (c * row @ row - len(row) * np.log(self.prior * c)) / 2
