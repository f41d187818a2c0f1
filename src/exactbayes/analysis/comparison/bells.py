"""The quick contest, for arms of one family that have one peak and like widths, as most do.

An experiment's arms share some fifty evenly spaced nodes. Each arm's tail areas there come from its density
alone, so no incomplete beta or gamma is called. The answer is checked, and is NaN wherever the nodes were too few.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import Distribution
from exactbayes.numerics import fourier
from exactbayes.numerics.elementwise import Array, Real, every, some, where
from exactbayes.numerics.parallel import in_blocks
from exactbayes.numerics.points import Points

SIZES = np.array([48, 64, 80, 96, 128, 160, 192, 256, 320, 384, 512, 640, 800, 1024])
SLIGHT = 0.06  # the skew allowed for on the whole line, which covers a Student's t of many readings
BEND = 2.0  # a long window's steps grow from this far along the line
RIPPLE = 3e-13
ROUNDING = 2e-16  # over the width: the noise in the density of large counts
BLOCK = 50_000  # nodes times arms times experiments


class Window(NamedTuple):
    """For each experiment, the stretch of the unfolded line that holds all its arms."""

    anchor: Real  # the centre of the leading arm, so that little cancels in the losses
    middle: Real
    length: Real  # negative where lower is better
    is_bent: Real  # so that its offsets are BEND * sinh of even steps
    nodes: Real  # how many it needs
    tolerance: Real

    def of(self, columns: Array) -> Window:
        return Window(*(x[columns] if np.ndim(x) else x for x in self))


def reach(width: Real, skew: Real) -> Real:
    """How far from its centre a bell fades to nothing.

    `skew` is its width over its distance from an end: near one, it has a long tail and a sharp shoulder.
    """
    return width * (7.8 + skew * (20 + 18 * skew))


def fineness(width: Real, skew: Real) -> Real:
    """The nodes that a bell needs in each unit of length."""
    return (2.48 + 3.6 * skew) / width


def wins(densities: Array, beaten: Array) -> Array:
    """The density of each arm lying at a value and beating all the others, from each one's chance of being beaten."""
    if beaten.shape[1] == 2:
        return densities * beaten[:, ::-1]
    beaten = np.maximum(beaten, 1e-200)
    return densities * (beaten.prod(axis=1, keepdims=True) / beaten)


def contest(arms: Distribution, sign: float) -> Array:
    """P(best) and the expected loss, for a batch shape of (arms,) or (arms, experiments)."""
    window = _window(arms, sign)
    rungs: Any = SIZES.searchsorted(window.nodes)
    if not rungs.ndim and rungs < len(SIZES):
        return _scores(arms, window, int(SIZES[rungs]), sign)
    scores = np.full((2, *arms.batch_shape), math.nan)
    jobs = []
    for rung in np.unique(rungs[rungs < len(SIZES)]):
        size, alike = int(SIZES[rung]), np.flatnonzero(rungs == rung)
        most = max(1, BLOCK // (size * arms.batch_shape[0]))
        jobs += [(size, alike[at : at + most]) for at in range(0, len(alike), most)]

    def score(part: slice) -> None:
        for size, columns in jobs[part]:
            scores[..., columns] = _scores(_taken(arms, columns), window.of(columns), size, sign)

    in_blocks(score, len(jobs), 1)
    return scores


def _taken(arms: Distribution, columns: Array) -> Distribution:
    """Indexing would lay the columns out transposed, which slows every step after it."""
    return arms._rearranged(arms.batch_shape, lambda array, own: array.take(columns, axis=1))


def _window(arms: Distribution, sign: float) -> Window:
    within, (centres, widths) = arms.support, arms._landmarks()[0]
    if not np.shape(centres) == np.shape(widths) == arms.batch_shape:
        centres, widths = (np.broadcast_to(x, arms.batch_shape) for x in (centres, widths))
    last, anchor = _extremes(centres) if sign > 0 else _extremes(centres)[::-1]
    behind = sign * within.offset(last, anchor)
    narrowest, widest = _extremes(widths / within.stretch(centres))
    is_unfolded = within.has_end
    ahead = reach(widest, widest if is_unfolded else SLIGHT)
    behind, finest = behind + ahead, fineness(narrowest, narrowest if is_unfolded else SLIGHT)
    if some(is_bent := is_unfolded and ahead + behind > 6 * BEND):
        finest = where(is_bent, finest * np.hypot(BEND, behind - ahead + 4.4 * narrowest), finest)
        ahead, behind = (where(is_bent, np.arcsinh(x / BEND), x) for x in (ahead, behind))
    sharpness = min(math.sqrt(len(centres) / 2), 4.0)  # the best of many is narrower than any one
    tolerance = RIPPLE + ROUNDING / narrowest if is_unfolded else RIPPLE
    length = ahead + behind
    return Window(anchor, sign * (ahead - behind) / 2, sign * length, is_bent, length * finest * sharpness, tolerance)


def _extremes(values: Array) -> tuple[Real, Real]:
    return np.minimum.reduce(values), np.maximum.reduce(values)


def _scores(arms: Distribution, window: Window, size: int, sign: float) -> Array:
    """Values here have the axes (node, arm), and then the experiment's if there are several."""
    at, masses = _masses(arms, window, size)
    winning = wins(masses, fourier.running(masses))
    shortfalls = (np.add.reduce(winning, axis=1, keepdims=True) - masses) * at.step
    scores = np.array([fourier.total(winning), sign * fourier.total(shortfalls)])
    # A heavy tail may have faded from the density and not from its moment.
    checked = masses * (1 + at.step / (arms.support.stretch(window.anchor) * window.length))
    ripple = np.maximum.reduce(fourier.ripple(checked), axis=(0, 1))
    resolved = (ripple < window.tolerance) & (abs(np.add.reduce(scores[0]) - 1) < 1e-12)
    return scores if every(resolved) else np.where(resolved, scores, math.nan)


def _masses(arms: Distribution, window: Window, size: int) -> tuple[Points, Array]:
    """The nodes, from the worse end to the better, and each arm's share of its mass at each."""
    steps = window.middle + window.length * fourier.nodes(size).reshape((-1,) + (1,) * len(arms.batch_shape))
    any_bent = some(window.is_bent)
    offsets = np.where(window.is_bent, BEND * np.sinh(steps), steps) if any_bent else steps
    at = Points(arms.support, window.anchor, offsets)
    masses = arms._log_change(at) + at.log_stretch
    masses -= np.maximum.reduce(masses)
    np.exp(masses, out=masses)
    if any_bent:
        masses *= np.cosh(steps * window.is_bent)
    masses /= fourier.total(masses)
    return at, masses
