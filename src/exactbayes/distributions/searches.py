"""Quantiles, shortest intervals and modes of any distribution, found from its tails and density."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import LINE, Points
from exactbayes.numerics.roots import first_whole, solve
from exactbayes.numerics.special import LOG_TWO_PI

if TYPE_CHECKING:
    from exactbayes.distributions.distribution import Distribution

_SCAN = 64
_LOPSIDED = 40.0  # the logit of a share that is as good as all
_LOPSIDED_SCAN = 28.0  # and nearly so, for a scan, whose tails may each take a quadrature
_SLACK = 1e-13  # a tail area this close to p reaches it, so that rounding does not skip an atom


def quantile(dist: Distribution, p: Real, upper: bool) -> Real:
    """Search outward from the bulk, on the scale of Normal scores, where most distributions are nearly straight."""
    centre, width = bulk(dist)
    sign, within = -1.0 if upper else 1.0, dist.support
    goal = sign * special.ndtri(p) + np.zeros(np.broadcast_shapes(np.shape(p), dist.batch_shape))
    if dist.is_whole:
        return whole_quantile(dist, p, upper, centre + goal * width, width / 8)
    centre, scale = within.placed(centre, where(width > 0, width, 1.0))
    x = log_area = goal * math.nan  # the last probe: most members settle long before the slowest

    def points(u: Array) -> Points:
        return Points(within, centre, scale * np.sinh(u))

    def miss(u: Array) -> Array | tuple[Array, Array]:
        nonlocal x, log_area
        last, x = x, points(u).x
        log_area = dist._patch(log_area, (x != last) & (x == x), lambda part, x: part._log_tail(x, upper), x)
        score = sign * special.ndtri_exp(log_area)
        if not dist.has_cheap_density:
            return score - goal
        slope = np.exp(dist._logpdf(x) + (score * score + LOG_TWO_PI) / 2) * within.stretch(x) * scale * np.cosh(u)
        return score - goal, slope

    tolerance = 1e-13 if dist.has_cheap_density else 1e-11
    found = solve(miss, np.arcsinh(goal / 2), -710.0, 710.0, tolerance, slope=np.hypot(2.0, goal))
    return onto_atoms(dist, p, upper, points(found).x)


def bulk(dist: Distribution) -> tuple[Real, Real]:
    """Roughly the centre and the width of the whole distribution."""
    return dist._landmarks()[0]


def whole_quantile(dist: Distribution, p: Real, upper: bool, start: Real, stride: Real) -> Real:
    return first_whole(lambda x: _reaches(dist, x, p, upper), start, stride, *dist.support)


def onto_atoms(dist: Distribution, p: Real, upper: bool, x: Array) -> Array:
    """`x`, but exactly an atom wherever the quantile falls on one."""
    for atom in dist._atoms():
        lands = _reaches(dist, atom, p, upper) & ~_reaches(dist, dist._just_below(atom), p, upper)
        x = np.where(lands, atom, x)
    return x


def _reaches(dist: Distribution, x: Array, p: Real, upper: bool) -> Array:
    area = dist._bounded_tails(x)[upper]
    return np.asarray(area <= p * (1 + _SLACK) if upper else area >= p * (1 - _SLACK))


def shortest_interval(dist: Distribution, level: Real) -> tuple[Real, Real]:
    """The variable is the logit of the lower tail's share of the mass left out."""
    spare = 1 - level
    zeros = np.zeros(np.broadcast_shapes(np.shape(level), dist.batch_shape))
    is_smooth = not (dist.is_whole or dist._atoms())

    def ends(share: Array) -> Array:
        below, above = spare * special.expit(share), spare * special.expit(-share)
        lower = dist._any_quantile(below, False)
        if not is_smooth:  # the lower end brings in more than was asked, so the upper may give some back
            above = np.clip(spare - (dist._bounded_tails(lower)[0] - np.exp(dist._logpmf(lower))), 0.0, 1.0)
        return np.stack(np.broadcast_arrays(lower, dist._any_quantile(above, True)))

    def imbalance(share: Array) -> Array:
        lower, upper = ends(share)
        return np.nan_to_num(dist._logpdf(lower) - dist._logpdf(upper), posinf=math.inf, neginf=-math.inf)

    most = _LOPSIDED if dist.has_one_peak else _LOPSIDED_SCAN
    low, start, high = zeros - most, zeros, zeros + most
    for _ in range(0 if dist.has_one_peak else 1 if is_smooth else 3):
        shares = special.logit(np.linspace(special.expit(low), special.expit(high), _SCAN + 1)).clip(-most, most)
        best = _lengths(ends(shares)).argmin(axis=0)
        low, start, high = (_pick(shares, (best + shift).clip(0, _SCAN)) for shift in (-1, 0, 1))
    found = start
    if is_smooth:  # a density that only falls or only rises needs no search
        at_low, at_high = imbalance(np.stack([low, high]))
        low, high = np.where(at_high < 0, high, low), np.where(at_low > 0, low, high)
        high = np.maximum(low, high)  # a density that falls and then rises gives either end
        found = solve(imbalance, np.clip(start, low, high), low, high, 1e-10, slope=1.0)
    found = np.where(np.abs(found) < most - 0.01, found, found * math.inf)
    candidates = ends(np.stack([found + zeros, start, zeros - math.inf, zeros + math.inf]))
    lengths = _lengths(candidates)
    lengths[1:] += 1e-9 * lengths[0] + 4 * np.spacing(np.abs(candidates[:, 0]).max(axis=0))  # rounding wins no tie
    best = lengths.argmin(axis=0)
    return _pick(candidates[0], best), _pick(candidates[1], best)


def mode(dist: Distribution) -> Real:
    """The most probable value if there are atoms, or else the highest point of the density."""
    zeros = np.zeros(dist.batch_shape)
    levels = np.linspace(0, 1, 2 * _SCAN + 1).reshape(-1, *(1,) * zeros.ndim)
    marks = dist._atoms() or [np.clip(centre, *dist.support) for centre, _ in dist._landmarks()]
    scan = np.concatenate([dist._any_quantile(levels, False), [mark + zeros for mark in marks]])
    scan = np.sort(np.floor(scan) if dist.is_whole else scan, axis=0)
    heights = dist._inside(dist._logpmf if dist.is_whole or dist._atoms() else dist._logpdf, scan)
    best = _pick(scan, np.nan_to_num(heights, nan=-math.inf).argmax(axis=0))
    if dist._atoms():
        return best
    low = np.where(scan < best, scan, dist.support.lower).max(axis=0)
    high = np.where(scan > best, scan, dist.support.upper).min(axis=0)
    if dist.is_whole:
        return first_whole(lambda k: dist._inside(dist._logpmf, k + 1) <= dist._logpmf(k), best, 1.0, low, high)
    width = np.fmin(np.where(best > low, best - low, math.nan), np.where(high > best, high - best, math.nan))
    width = np.maximum(width, np.where(np.isfinite(high - low), (high - low) / 4, 0.0))
    stencil = np.multiply.outer([-2.0, -1.0, 1.0, 2.0], width / 64)

    def descent(t: Array) -> Array:
        heights = dist._log_density(Points(LINE, best + width * t, stencil))[1]
        return 8 * (heights[1] - heights[2]) - (heights[0] - heights[3])

    refined = best + width * solve(descent, zeros, (low - best) / width, (high - best) / width, tolerance=1e-10)
    return np.where(dist._inside(dist._logpdf, refined) >= dist._logpdf(best) - 1e-12, refined, best)


def _lengths(ends: Array) -> Array:
    return np.nan_to_num(ends[1] - ends[0], nan=math.inf, posinf=math.inf)


def _pick(rows: Array, index: Array) -> Array:
    return np.take_along_axis(rows, np.asarray(index)[None], axis=0)[0]
