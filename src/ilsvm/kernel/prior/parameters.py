"""The prior as unconstrained numbers, for the optimiser: the map to a `Prior`, and its pullback.

Column k scales input d by ψ_dk times the column's rate, where ψ_dk is the probability that Z
selects it. The penalty is KL(q(Z) ‖ Indian buffet) plus normal priors on the other numbers.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from ilsvm._util.arrays import Array
from ilsvm.core.sticks import Sticks

from .. import defaults
from .covariance import Prior
from .inputs import InputMap, PriorRows

Values = dict[str, Array]

# Each parameter's start, which is its prior mean, and its prior precision. Sizes are logarithms
# of deviations, for targets of variance 1. Those in the first table have a row for each column.
_OF_COLUMNS = {
    "selection": (-1.0, 0.0),  # logit ψ
    "rate": (0.0, 0.2),
    "size": (-0.7, 0.1),
    "smoothness": (0.0, 0.5),
    "fine": (0.0, 2.0),  # log lengths of the warps' segments
    "coarse": (0.0, 1.0),
    "mixing": (0.0, 2.0),
}
_SHARED = {
    "intercepts": (-2.0, 0.2),
    "slope": (-1.5, 0.2),
    "slopes": (0.0, 1.0),  # each input's departure from that
    "task_slopes": (-1.0, 0.5),
    "noise": (-0.8, 0.05),
    "sharpness": (0.0, 0.0),  # the gain and offset that the held-out loss gives the scores
}
SIZES = ("rate", "size", "smoothness", "intercepts", "slope", "task_slopes", "noise", "sharpness")
SELECTION = ("selection", "slopes")
SHAPES = ("fine", "coarse", "mixing")


@dataclass(frozen=True)
class Space:
    """What learning leaves fixed."""

    segments: Array
    lengths: Array
    lines: Array
    shares: Array  # of the distance at the start: numbers, categories, and last the words
    intercepts: Array  # 0 for a term that is left out
    linear: float
    task_slopes: float

    @classmethod
    def of(cls, inputs: InputMap, rows: PriorRows, has_task: bool) -> "Space":
        shares = np.ones(rows.places.shape[1] + rows.codes.shape[1] + 1)
        if inputs.words:  # many common words, which are numbers too, count as only a few inputs
            common = np.flatnonzero(np.isin(inputs.numbers, inputs.words.columns))
            shares[common] = min(1, 3 / max(len(common), 1))
        shares[-1] = max(len(shares) - 1, 1) if inputs.words else 0
        # Many categories share the variance that a few would have.
        intercepts = np.full(rows.codes.shape[1], min(1, 8 / max(rows.codes.shape[1], 1)), float)
        shares /= max(shares.sum(), 1)
        return cls(inputs.segments, *inputs.first_warps(rows), shares, intercepts, 1.0, has_task)

    @cached_property
    def refinement(self) -> Array:
        """Coarse × fine segments: linear interpolation."""
        coarse, fine = defaults.COARSE_SEGMENTS, self.lengths.shape[1]
        places = np.linspace(0, coarse - 1, fine)
        return np.maximum(1 - np.abs(places - np.arange(coarse)[:, None]), 0)


@dataclass(frozen=True)
class Parameters:
    space: Space
    is_l1: Array
    values: Values

    @classmethod
    def start(cls, space: Space, is_l1: list[bool]) -> "Parameters":
        (width, fine), count = space.lengths.shape, len(is_l1)
        mixed = width * (1 < width <= defaults.MOST_MIXED)
        shapes = {
            "selection": (count, len(space.shares)),
            "fine": (count, width, fine),
            "coarse": (count, width, defaults.COARSE_SEGMENTS),
            "mixing": (count, mixed, mixed),
            "intercepts": space.intercepts.shape,
            "slopes": (width + 1,),
            "sharpness": (2,),
        }
        values = {
            name: np.full(shapes.get(name, (count,) if name in _OF_COLUMNS else ()), start)
            for name, (start, _) in (_OF_COLUMNS | _SHARED).items()
        }
        return cls(space, np.array(is_l1), values)

    def changed(self, **values: Array) -> "Parameters":
        return replace(self, values=self.values | values)

    def with_least_noise(self, noise: float) -> "Parameters":
        return self.changed(noise=np.log(max(noise, self.prior.noise)) / 2)

    def columns(self, chosen: Array) -> "Parameters":
        """With these columns of Z, which may repeat."""
        picked = {name: self.values[name][chosen] for name in _OF_COLUMNS}
        return Parameters(self.space, self.is_l1[chosen], self.values | picked)

    @cached_property
    def psi(self) -> Array:
        """Columns × inputs."""
        return expit(self.values["selection"])

    @cached_property
    def _lengths(self) -> Array:
        """Of each column's segments."""
        values, space, width = self.values, self.space, len(self.space.lengths)
        shares = space.shares[:width]
        units = np.where(self.is_l1[:, None], 0.5 * shares, 0.7 * np.sqrt(shares))
        shapes = np.exp(values["fine"] + values["coarse"] @ space.refinement)
        return space.lengths * shapes * (units * self._scales[:, :width])[..., None]

    @cached_property
    def _scales(self) -> Array:
        return self.psi * np.exp(self.values["rate"])[:, None] / expit(_OF_COLUMNS["selection"][0])

    @cached_property
    def prior(self) -> Prior:
        values, space, width = self.values, self.space, len(self.space.lengths)
        warps = np.zeros((len(self.is_l1), *space.lines.shape))
        np.cumsum(self._lengths, axis=2, out=warps[..., 1:])
        shares = np.append(space.shares[:width], space.shares[-1])
        slopes = space.linear * np.exp(values["slope"] + values["slopes"]) * np.sqrt(shares)
        mixing = 0.3 * values["mixing"][~self.is_l1]
        return Prior(
            segments=space.segments,
            warps=warps,
            mixing=(mixing + np.eye(mixing.shape[1])).astype(np.float32),
            gaps=0.5 * space.shares[width:] * self._scales[:, width:] ** (2 - self.is_l1[:, None]),
            is_l1=self.is_l1,
            sizes=np.exp(2 * values["size"]),
            smoothness=expit(2 + 3 * values["smoothness"]) * ~self.is_l1,
            intercepts=space.intercepts * np.exp(2 * values["intercepts"]),
            lines=space.lines * slopes[:-1, None],
            word_slopes=float(slopes[-1] ** 2),
            task_slopes=float(space.task_slopes * np.exp(2 * values["task_slopes"])),
            noise=float(np.exp(2 * values["noise"])),
        )

    def pullback(self, on: Values) -> Values:
        """From a gradient in the fields of `prior`, and in "sharpness", to one in `values`."""
        prior = self.prior
        fine = np.cumsum(on["warps"][..., :0:-1], axis=2)[..., ::-1] * self._lengths
        scales = np.hstack([fine.sum(axis=2), on["gaps"] * prior.gaps * (2 - self.is_l1[:, None])])
        slopes = (on["lines"] * prior.lines).sum(axis=1)
        slopes = np.append(slopes, 2 * on["word_slopes"] * prior.word_slopes)
        mixing = np.zeros(self.values["mixing"].shape)
        mixing[~self.is_l1] = 0.3 * on["mixing"]
        return {
            "selection": scales * (1 - self.psi),
            "rate": scales.sum(axis=1),
            "size": 2 * on["sizes"] * prior.sizes,
            "smoothness": 3 * on["smoothness"] * prior.smoothness * (1 - prior.smoothness),
            "fine": fine,
            "coarse": fine @ self.space.refinement.T,
            "mixing": mixing,
            "intercepts": 2 * on["intercepts"] * prior.intercepts,
            "slope": slopes.sum(),
            "slopes": slopes,
            "task_slopes": 2 * on["task_slopes"] * prior.task_slopes,
            "noise": 2 * on["noise"] * prior.noise,
            "sharpness": on["sharpness"],
        }

    def buffet_odds(self, alpha: float) -> Array:
        """Each column's prior log odds of selecting an input, under sticks fitted to ψ."""
        psi = self.psi[:, self.space.shares > 0]
        order = np.argsort(-psi.sum(axis=1), kind="stable")  # the sticks decrease
        return Sticks.closed(alpha, psi[order].T).log_odds[np.argsort(order)]


class Vector:
    """Some of the parameters as one flat array. The others stay as they are at the `start`."""

    def __init__(self, start: Parameters, names: tuple[str, ...]) -> None:
        self._start, sizes = start, [start.values[name].size for name in names]
        self._places = {
            name: slice(end - size, end)
            for name, size, end in zip(names, sizes, np.cumsum(sizes).tolist(), strict=True)
        }
        priors = [(_OF_COLUMNS | _SHARED)[name] for name in names]
        self._means, self._precisions = np.repeat(priors, sizes, axis=0).T.copy()

    def packed(self, values: Values) -> Array:
        return np.concatenate([values[name] for name in self._places], axis=None)

    def unpacked(self, flat: Array) -> Parameters:
        start, places = self._start, self._places.items()
        values = {name: flat[at].reshape(start.values[name].shape) for name, at in places}
        return Parameters(start.space, start.is_l1, start.values | values)

    def penalty_slope(self, flat: Array, buffet_odds: Array) -> Array:
        slope = self._precisions * (flat - self._means)
        if at := self._places.get("selection"):
            logits = flat[at].reshape(len(buffet_odds), -1)
            psi = expit(logits)
            slope[at] = (psi * (1 - psi) * (logits - buffet_odds[:, None])).ravel()
        return slope
