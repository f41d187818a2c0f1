"""Quadrature rules. Each `Rule` is on [0, 1], with the matrices that integrate and check the values at its nodes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.parallel import small_products

THREADED = 250_000  # the multiplications from which BLAS would start threads of its own


@dataclass(frozen=True)
class Rule:
    nodes: Array
    weights: Array
    running: Array  # from values to the integral from 0 to each node
    ripple: Array  # from values to their finest components, which vanish when the rule resolves them

    @cached_property
    def barycentric(self) -> Array:
        """The weights that interpolate between Gauss nodes."""
        return (-1.0) ** np.arange(len(self.nodes)) * np.sqrt(self.nodes * (1 - self.nodes) * self.weights)


def apply(matrix: Array, values: Array) -> Array:
    """A rule's vector or matrix, along the first axis of `values`."""
    if values.ndim > 2:
        return apply(matrix, values.reshape(len(values), -1)).reshape(matrix.shape[:-1] + values.shape[1:])
    if matrix.size * values.size < THREADED * len(values):
        return matrix.dot(values)
    with small_products():
        return matrix.dot(values)


@cache
def gauss(size: int) -> Rule:
    """Gauss-Legendre. The ripple is the last two Legendre coefficients, then two from half way."""
    legendre = np.polynomial.legendre
    x, weights = legendre.leggauss(size)
    to_series = np.linalg.inv(legendre.legvander(x, size - 1))
    running = legendre.legvander(x, size) @ legendre.legint(to_series, lbnd=-1) / 2
    return Rule((x + 1) / 2, weights / 2, running, to_series[[-1, -2, size // 2, size // 2 + 1]])


@cache
def guarded(size: int) -> Rule:
    """Gauss-Legendre, with an all but weightless node next to each end, so that no jump can hide outside its nodes."""
    inner, ends = gauss(size), np.array([1e-7, 1 - 1e-7])
    at_ends = interpolation(inner, ends).T  # from the inner values to what they imply at the two guards
    running = np.vstack([ends[0] * at_ends[0], inner.running, inner.weights - ends[0] * at_ends[1]])
    surprise = np.hstack([[[1], [0]], -at_ends, [[0], [1]]]) / 20  # how far each guard is from that
    beside = [(0, 0), (1, 1)]  # a column of zeros for each guard
    return Rule(
        nodes=np.r_[ends[0], inner.nodes, ends[1]],
        weights=np.pad(inner.weights, 1, constant_values=1e-40),
        running=np.pad(running, beside),
        ripple=np.vstack([surprise, np.pad(inner.ripple, beside)]),
    )


@cache
def laguerre(size: int) -> tuple[Array, Array]:
    """The nodes and weights of Gauss-Laguerre, for a smooth function times exp(-x) from 0 to infinity."""
    return np.polynomial.laguerre.laggauss(size)


def interpolation(rule: Rule, at: Array) -> Array:
    """The weights, along a new first axis, that give a Gauss rule's polynomial at `at` from its node values."""
    shape = (-1,) + (1,) * at.ndim
    terms = rule.barycentric.reshape(shape) / (at - rule.nodes.reshape(shape) + 1e-200)
    return terms / np.add.reduce(terms)
