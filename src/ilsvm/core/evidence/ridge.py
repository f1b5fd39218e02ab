"""The cost that a ridge model of the targets would choose: the unit in which C is given."""

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.dual.design import Design
from ilsvm.dual.types import Curvature

_ITERATIONS = 5
_BOUNDS = (1e-3, 30.0)


def evidence_cost(design: Design, target: Array, weights: Array) -> float:
    """The C that maximises the marginal likelihood of  ½‖μ‖² + C Σ weight · (target − Fμ)².

    This is MacKay's fixed point C = (‖μ‖²/df) / (2·RSS/(n − df)), which is a signal-to-noise
    ratio. A fixed probe estimates the degrees of freedom, so the data alone decide the result.
    """
    probe = np.random.default_rng(0).choice([-1.0, 1.0], design.shape)
    pull = design.adjoint(weights * target)
    probed = design.adjoint(weights * design.scores(probe))
    count, cost = float(weights.sum()), 0.3
    for _ in range(_ITERATIONS):
        curvature = Curvature(2 * cost * weights)
        mean = design.conjugate_gradients(curvature, -2 * cost * pull, rtol=1e-3)
        smoothed = design.conjugate_gradients(curvature, -2 * cost * probed, rtol=1e-2)
        freedom = np.clip(np.vdot(probe, smoothed), 1e-3 * min(count, 1.0), 0.95 * count)
        signal = np.vdot(mean, design.precision(mean)) / freedom
        noise = np.vdot(weights, (target - design.scores(mean)) ** 2) / (count - freedom)
        before, cost = cost, float(np.clip(signal / max(2 * noise, 1e-300), *_BOUNDS))
        if abs(np.log(cost / before)) < 0.1:
            break
    return cost
