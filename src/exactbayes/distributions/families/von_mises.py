"""Distributions of an angle, in radians.

A density repeats at every turn. Tail areas, quantiles and moments are those of the one turn that is centred on `mu`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.distributions.arguments import finite, non_negative, number
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.distribution import Anchored, Distribution
from exactbayes.distributions.expectation import Curve
from exactbayes.distributions.mixture import Mixture
from exactbayes.distributions.product import Product
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, cos, divide, every, log, real, sin, some, sqrt
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.special import LOG_TWO_PI

PIECES = 16  # of the widths from 0 to 1, each with a polynomial of its own


def turn(centre: Real) -> Range:
    return Range(centre - math.pi, centre + math.pi)


def nearest(angle: Real, target: Real) -> Real:
    """The same direction, within half a turn of the target."""
    return real(angle + math.tau * np.round((target - angle) / math.tau))


def versine(angle: Real) -> Real:
    """1 - cos(angle), without the cancellation."""
    return 2 * sin(angle / 2) ** 2


def log_peak(kappa: Real) -> Real:
    """The log density of a von Mises distribution at its centre."""
    return -LOG_TWO_PI - log(special.i0e(kappa))


class Angular(Distribution):
    """Of an angle, on one turn."""

    def prob(self, above: Real | None = None, below: Real | None = None) -> Real:
        """Between two angles it is that of the arc, on whichever turn they are given."""
        if above is None or below is None:
            return super().prob(above, below)
        start, end = number("above", above), number("below", below)
        if some(start > end) or some(np.isinf(end - start)):
            return super().prob(start, end)
        shift = nearest(start, self.support.lower + math.pi) - start
        beyond = self.cdf(end + shift - math.tau)
        return real(np.minimum(super().prob(start + shift, end + shift) + beyond, 1.0))


class Circular(Angular):
    """A density with one peak, at `mu`, about which it is symmetric."""

    has_one_peak = True
    mu: Real

    @property
    def support(self) -> Range:
        return turn(self.mu)

    @cached_property
    def _centred(self) -> Distribution:
        """The distance from `mu`."""
        return Product([self.unchecked(**self.__getstate__() | {"mu": 0.0})])

    def _inside(self, formula: Any, x: Array) -> Real:
        return np.where(np.isfinite(x), formula(x), -math.inf)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return self._centred._bounded_tails(x - self.mu)

    def _quantile(self, p: Real, upper: bool) -> Real:
        return self.mu + np.where(p == 0.5, 0.0, self._centred._quantile(p, upper))

    def _interval(self, tail: Real) -> Any:
        reach = self._reach(tail)
        return self.mu - reach, self.mu + reach

    def _reach(self, tail: Real) -> Real:
        return self._centred._quantile(tail, True)

    def _hdi(self, level: Real) -> Any:
        return self._interval((1 - level) / 2)

    def _mean(self) -> Real:
        return self.mu + 0.0

    _mode = _mean

    def _std(self) -> Real:
        return self._centred._std()


class VonMises(Circular, Anchored):
    """A bell around the direction `mu`, with the concentration `kappa`. At 0 it is uniform on the circle."""

    parameters = ("mu", "kappa")
    kappa: Real

    def __init__(self, mu: Real, kappa: Real) -> None:
        self._set(mu=finite("mu", mu), kappa=non_negative("kappa", kappa))

    def pulled(self, direction: Real, strength: Real) -> VonMises:
        """The product of this density and another, centred within half a turn of this one."""
        along, across = self.kappa + strength * cos(direction - self.mu), strength * sin(direction - self.mu)
        return VonMises.unchecked(mu=self.mu + real(np.arctan2(across, along)), kappa=real(np.hypot(across, along)))

    def log_mean_pull(self, direction: Real, strength: Real) -> Real:
        """The log mean of exp(-strength * versine(X - direction))."""
        kappa = self.pulled(direction, strength).kappa
        lost = 2 * self.kappa * versine(direction - self.mu) * divide(strength, kappa + self.kappa + strength)
        return log_peak(self.kappa) - log_peak(kappa) - np.where(strength > 0, lost, 0.0)

    def _logpdf(self, x: Array) -> Real:
        return log_peak(self.kappa) - self.kappa * versine(x - self.mu)

    def _log_change(self, at: Points) -> Real:
        return -2 * self.kappa * sin(at.anchor - self.mu + at.step / 2) * sin(at.step / 2)

    def _landmarks(self) -> Landmarks:
        return [(self.mu, 1 / sqrt(1 + self.kappa))]

    def _reach(self, tail: Real) -> Real:
        return super()._reach(tail) if np.ndim(tail) else self._spread(tail)[0]

    def _std(self) -> Real:
        return self._spread(0.025)[1]

    def _spread(self, tail: float) -> Array:
        """An interval's reach and the standard deviation, from polynomials in the width that are made once."""
        width = np.ravel(1 / sqrt(1 + self.kappa))
        pieces = np.fmin(width * PIECES, PIECES - 1).astype(int)
        scores = np.empty((2, len(width)))
        for piece in np.flatnonzero(np.bincount(pieces)):
            inside = pieces == piece
            series = _series(tail, int(piece))
            scores[:, inside] = (
                _scores(tail, width[inside])
                if series is None
                else chebyshev.chebval(2 * (width[inside] * PIECES - piece) - 1, series)
            )
        return (scores * width).reshape(2, *np.shape(self.kappa))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self.mu + rng.vonmises(0.0, self.kappa, shape)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "vonmises", self.kappa, self.mu


class VonMisesSum(Circular):
    """Angles of concentration `kappa` around a direction that is itself VonMises(mu, certainty)."""

    parameters = ("mu", "certainty", "kappa")
    certainty: Real
    kappa: Real

    def __init__(self, mu: Real, certainty: Real, kappa: Real) -> None:
        certainty, kappa = non_negative("certainty", certainty), non_negative("kappa", kappa)
        self._set(mu=finite("mu", mu), certainty=certainty, kappa=kappa)

    @property
    def _direction(self) -> VonMises:
        return VonMises.unchecked(mu=self.mu, kappa=self.certainty)

    def _logpdf(self, x: Array) -> Real:
        return log_peak(self.kappa) + self._direction.log_mean_pull(x, self.kappa)

    def _landmarks(self) -> Landmarks:
        return [(self.mu, sqrt(1 / (1 + self.certainty) + 1 / (1 + self.kappa)))]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        total = rng.vonmises(0.0, self.certainty, shape) + rng.vonmises(0.0, self.kappa, shape)
        return self.mu + np.arctan2(np.sin(total), np.cos(total))


class Wrapped(Angular, Product):
    """A density that repeats at every turn, a mixture of angles, or a density on a few turns, gathered onto one."""

    def __init__(self, dist: Distribution, centre: Real, near: Sequence[tuple[Real, Real]] = ()) -> None:
        seams = [(end, math.nan) for end in dist.support] if isinstance(dist, Product) else []
        with np.errstate(all="ignore"):
            marks = tuple((nearest(place, centre), width) for place, width in (*dist._landmarks(), *near, *seams))
        super().__init__([Curve.unchecked(function=_height, arguments=(dist,), near=marks)], turn(centre))

    def __repr__(self) -> str:
        return f"{self.factors[0].arguments[0]!r}, on one turn"  # type: ignore[attr-defined]

    _inside = Circular._inside


def is_on_a_turn(dist: Distribution) -> bool:
    return every(abs(dist.support.upper - dist.support.lower - math.tau) < 1e-9)


def _height(x: Array, dist: Distribution) -> Real:
    if isinstance(dist, Mixture):
        return dist._log_average(lambda part: _height(x, part))
    if isinstance(dist, Product) and not is_on_a_turn(dist):
        start = nearest(x, dist.support.lower + math.pi)
        turns = range(math.ceil(np.max(dist.support.upper - dist.support.lower) / math.tau))
        return np.logaddexp.reduce([dist._inside(dist._logpdf, start + at * math.tau) for at in turns])
    return dist._logpdf(nearest(x, dist.support.lower + math.pi) if is_on_a_turn(dist) else x)


def _scores(tail: float, width: Array) -> Array:
    centred = VonMises.unchecked(mu=0.0, kappa=width**-2 - 1)._centred
    return np.array([centred._quantile(tail, True), centred._std()]) / width


@lru_cache(maxsize=256)
def _series(tail: float, piece: int) -> Array | None:
    """None if no polynomial is good to 11 digits."""
    nodes = chebyshev.chebpts1(16)
    series = chebyshev.chebfit(nodes, _scores(tail, (piece + (nodes + 1) / 2) / PIECES).T, len(nodes) - 1)
    return series if np.all(np.abs(series[-2:]) < 1e-11 * series[0]) else None
