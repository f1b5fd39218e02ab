"""MT-iLSVM's moves on Z, with the weights η and the inputs' W integrated out.

A task's log likelihood is hᵀw − wᵀAw / 2 in its weights w on the inputs. Integrating out a column
z whose weight has the variance s² adds to it

    gain = (hᵀz)² / 2c − log(s² c) / 2,    with c = 1/s² + zᵀAz,

and leaves A − (Az)(Az)ᵀ / c and h − (Az)(hᵀz) / c for the other columns. The same step with −s²
takes the column out again. The likelihood of n examples with the scatter S is alike. With
Λ = (v ZZᵀ + λI)⁻¹ and Ψ = ΛSΛ, a column adds

    gain = zᵀΨz / 2c − n log(v c) / 2,     with c = 1/v + zᵀΛz.

`forms` stacks [A | h] for each task, then [Λ | 0] and [Ψ | 0]. Tasks with the same A share a form,
[A | h₁ h₂ …]. `variances` holds each form's s², then v. Z is transposed here.
"""

import numpy as np
from numpy.random import Generator

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled


@compiled
def birth_and_death(
    Z: Array,
    newborn: Array,
    forms: Array,
    variances: Array,
    examples: float,
    log_growth: float,
    rng: Generator,
) -> Array:
    """For each of the prior's columns in `newborn`, propose either to add it or to drop another."""
    count, Z = len(Z), np.concatenate((Z, newborn))
    for step in range(len(newborn)):
        born = rng.random() < 0.5
        if not (born or count):
            continue
        k, sign = count if born else int(rng.random() * count), 1.0 if born else -1.0
        z = newborn[step] if born else Z[k]
        products, squares = _products(forms, z)
        gain = _gain(forms, products, squares, 0, 0.0, sign * variances, examples)
        if -rng.standard_exponential() < gain + sign * log_growth:
            _integrate(forms, products, squares, sign * variances)
            Z[k] = z if born else Z[count - 1]
            count += int(sign)
    return Z[:count].copy()


@compiled
def flip(
    Z: Array, forms: Array, variances: Array, examples: float, passes: int, rng: Generator
) -> None:
    """Take out each column in turn, propose to flip each of its entries, and put it back."""
    n_rows = Z.shape[1]
    for k in np.argsort(rng.random(len(Z))):
        z, size = Z[k], Z[k].sum()
        products, squares = _products(forms, z)
        _integrate(forms, products, squares, -variances)
        products, squares = _products(forms, z)
        gain = _gain(forms, products, squares, 0, 0.0, variances, examples)
        for step in range(passes * n_rows):
            d = step % n_rows
            sign, others = 1 - 2 * z[d], size - z[d]
            # The proposal is the prior's own, so the likelihood alone accepts it.
            if others == 0 or (rng.random() * n_rows < others) == z[d]:
                continue
            new_gain = _gain(forms, products, squares, d, sign, variances, examples)
            if -rng.standard_exponential() < new_gain - gain:
                for m in range(len(forms)):
                    squares[m] += 2 * sign * products[m, d] + forms[m, d, d]
                _add_row(products, forms, d, sign)
                z[d], size, gain = z[d] + sign, size + sign, new_gain
        _integrate(forms, products, squares, variances)


@compiled
def _gain(
    forms: Array,
    products: Array,
    squares: Array,
    d: int,
    change: float,
    variances: Array,
    examples: float,
) -> float:
    """Of the column with these products, once `change` is added to its entry d."""

    def square(m: int) -> float:
        return squares[m] + change * (2 * products[m, d] + change * forms[m, d, d])

    _, width, end = forms.shape
    growth = 1 + variances[-1] * square(-2)
    total = variances[-1] * square(-1) / growth - examples * np.log(growth)
    volume = 1.0  # one logarithm serves many tasks
    for m in range(len(variances) - 1):
        growth, pulls = 1 + variances[m] * square(m), 0.0
        for task in range(width, end):
            pulls += (products[m, task] + change * forms[m, d, task]) ** 2
        total += variances[m] * pulls / growth
        volume *= growth
        if not 1e-200 < volume < 1e200:
            total, volume = total - (end - width) * np.log(volume), 1.0
    return (total - (end - width) * np.log(volume)) / 2


@compiled
def _products(forms: Array, z: Array) -> tuple[Array, Array]:
    """zᵀ[A | h] and zᵀAz, for each form."""
    products, squares = np.zeros((len(forms), forms.shape[2])), np.zeros(len(forms))
    used = np.flatnonzero(z)
    for d in used:
        _add_row(products, forms, d, 1.0)
    for m in range(len(forms)):
        for d in used:
            squares[m] += products[m, d]
    return products, squares


@compiled
def _add_row(products: Array, forms: Array, d: int, sign: float) -> None:
    for m in range(len(forms)):
        for e in range(forms.shape[2]):
            products[m, e] += sign * forms[m, d, e]


@compiled
def _integrate(forms: Array, products: Array, squares: Array, variances: Array) -> None:
    for m in range(len(variances)):
        share = 1 / (1 / variances[m] + squares[m])
        for d in range(forms.shape[1]):
            factor = share * products[m, d]
            for e in range(forms.shape[2]):
                forms[m, d, e] -= factor * products[m, e]
    # With u = Λz / c and g = Ψz − u zᵀΨz / 2, Ψ loses u gᵀ + g uᵀ.
    u = products[-2] * share
    g = products[-1] - u * squares[-1] / 2
    for d in range(forms.shape[1]):
        u_d, g_d = u[d], g[d]
        for e in range(forms.shape[2]):
            forms[-1, d, e] -= u_d * g[e] + g_d * u[e]
