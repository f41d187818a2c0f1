"""The density of a difference of two smooth bells, as a Fourier series: its spectrum is the product of theirs."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.on_use import special
from exactbayes.numerics.roots import solve

FAINT = 1e-16  # terms smaller than this are dropped


class Series:
    """A density on the period from -1/2 to 1/2, which fades at both ends, for each group.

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


def nodes(size: int) -> Array:
    """Even steps over the period, as a column."""
    return np.arange(size)[:, None] / size - 0.5


def of_difference(first: Array, second: Array) -> tuple[Array, Array]:
    """The spectrum of one variable less another, from their heights at the `nodes`. Also, about how wrong it is."""
    masses = np.array([first, second])
    terms = np.fft.rfft(masses / np.add.reduce(masses, axis=1, keepdims=True), axis=1)[:, 1:]
    spectrum = terms[0] * terms[1].conj()
    too_fine = np.abs(terms[:, -2:]).sum(axis=(0, 1))
    height_at_ends = 1 + 2 * np.add.reduce(spectrum[1::2] - spectrum[::2]).real
    return spectrum, too_fine + np.abs(height_at_ends) / 30
