"""Smooth bells on evenly spaced nodes, where a sum is an exact integral and the spectrum says whether it is.

Values have the nodes along their first axis. The nodes span a period from -1/2 to 1/2, at whose ends a bell has faded.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.on_use import special
from exactbayes.numerics.roots import solve
from exactbayes.numerics.rules import apply

FAINT = 1e-16  # terms smaller than this are dropped
FEW = 256  # up to this many nodes, a matrix is quicker than the transform
_ones = cache(np.ones)


@cache
def nodes(size: int) -> Array:
    return np.arange(size) / size - 0.5


def total(masses: Array) -> Array:
    """The sum over the nodes, as a product, which is twice as quick as `sum` where the other axes are short."""
    return apply(_ones(len(masses)), masses)


def running(masses: Array) -> Array:
    """The area up to each node."""
    return apply(_running_matrix(len(masses)), masses) if len(masses) <= FEW else _running(masses)


def _running(masses: Array) -> Array:
    """A running sum, with what it gets wrong at each frequency put right."""
    spectrum = np.fft.rfft(masses.T) * _sum_to_integral(len(masses))
    return np.add.accumulate(masses) + np.fft.irfft(spectrum).T


@cache
def _running_matrix(size: int) -> Array:
    return _running(np.eye(size))


@cache
def _sum_to_integral(size: int) -> Array:
    turns = 2j * math.pi * np.arange(1, size // 2 + 1) / size
    return np.append(-0.5, 1 / turns + 1 / np.expm1(-turns))


def ripple(masses: Array) -> Array:
    """The finest wave and the height at each end, along a new first axis. All vanish when the nodes resolve a bell."""
    return np.abs(apply(_ripple_matrix(len(masses)), masses))


@cache
def _ripple_matrix(size: int) -> Array:
    index = np.arange(size)
    phase = math.pi * (1 - 1 / size) * index
    return np.stack([np.cos(phase), np.sin(phase), index == 0, index == size - 1])


class Series:
    """A density for each group, as a Fourier series.

    Queries have a row for each value asked and a column for each group.
    """

    def __init__(self, spectrum: Array) -> None:
        """`spectrum` is E[exp(-2 pi i k X)], with a row for each k from 1 up."""
        count = 1 + int(np.flatnonzero((np.abs(spectrum) > FAINT).any(axis=1)).max(initial=0))
        self._angles = 2j * math.pi * np.arange(1.0, count + 1)[:, None, None]
        self._density_terms = 2 * spectrum[:count, None]
        self._area_terms = self._density_terms / self._angles
        self._area_to_middle = 0.5 - np.add.reduce(self._area_terms * np.exp(self._angles / 2)).real

    def area_and_density(self, x: Array) -> tuple[Array, Array]:
        """The area below x, and the density there."""
        waves = np.exp(self._angles * x)
        area = self._area_to_middle + x + np.add.reduce(self._area_terms * waves).real
        return area, 1 + np.add.reduce(self._density_terms * waves).real

    def quantile(self, p: Array) -> Array:
        """The search starts from the Normal that has the same first term."""
        first = np.log(self._density_terms[0] / 2)
        mean, sd = -first.imag / math.tau, np.sqrt(-2 * first.real) / math.tau
        goal = special.ndtri(p)

        def miss(z: Array) -> tuple[Array, Array]:
            area, density = self.area_and_density(mean + sd * z)
            score = special.ndtri(np.minimum(np.maximum(area, 1e-15), 1 - 1e-15))
            return score - goal, density * sd * math.sqrt(math.tau) * np.exp(score * score / 2)

        return mean + sd * solve(miss, goal, (-0.5 - mean) / sd, (0.5 - mean) / sd, tolerance=1e-11)


def of_difference(first: Array, second: Array) -> tuple[Array, Array]:
    """The spectrum of one variable less another, from their heights at the `nodes`. Also, about how wrong it is."""
    masses = np.array([first, second])
    terms = np.fft.rfft(masses / np.add.reduce(masses, axis=1, keepdims=True), axis=1)[:, 1:]
    spectrum = terms[0] * terms[1].conj()
    too_fine = np.abs(terms[:, -2:]).sum(axis=(0, 1))
    height_at_ends = 1 + 2 * np.add.reduce(spectrum[1::2] - spectrum[::2]).real
    return spectrum, too_fine + np.abs(height_at_ends) / 30
