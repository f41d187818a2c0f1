"""The maximum of a smooth function of a few numbers, by Newton's method on finite differences."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, quiet

Surface = Callable[[Array], Array]  # from points, one a row, to their heights

STEP = 3e-3  # a five-point slope then errs by 3e-12, and rounding by less
LONGEST_STRIDE = 3.0
MOST_STEPS = 200
_FAILURE = "the search for the best-fitting prior did not converge; give a prior of your own"


class NoSummit(AccuracyError):
    """The surface levels off, or climbs for ever."""


@quiet
def summit(height: Surface, start: Array, terms: float, least_curvature: float = 0.0) -> Array:
    """The local maximum above `start`, of a sum of `terms` terms whose features are no wider than about 1.

    The search gives up where the surface is flatter than `least_curvature`, as it is on the way to infinity.
    """
    point, scale, level = start, np.ones(len(start)), height(start[None])[0]
    for _ in range(MOST_STEPS):
        slope, bend = _derivatives(height, point, level, STEP * scale)
        if not (np.isfinite(slope).all() and np.isfinite(bend).all()):
            break
        fitting = np.minimum(scale * np.sqrt(terms / np.abs(np.diag(bend))), 1.0)
        if (fitting < scale / 30).any():  # the differences were too wide to trust
            scale = fitting
            continue
        curvatures, axes = np.linalg.eigh(-bend)
        noise = 1e-14 * (abs(level) + 10 * terms)
        if least_curvature and np.abs(curvatures).min() < least_curvature + 1e4 * noise:
            raise NoSummit(_FAILURE)
        move = axes @ (slope @ axes / np.maximum(np.abs(curvatures), noise))
        if slope @ move < noise and curvatures.min() > 0:
            return point + move * scale
        stride = move * scale / max(1.0, np.abs(move * scale).max() / LONGEST_STRIDE)
        for _ in range(30):
            if (reached := height((point + stride)[None])[0]) > level - noise:
                break
            stride = stride / 2
        else:
            break
        point, level, scale = point + stride, reached, fitting
    raise (NoSummit if np.abs(point - start).max() > 30 else AccuracyError)(_FAILURE)


def _derivatives(height: Surface, point: Array, level: float, steps: Array) -> tuple[Array, Array]:
    """The gradient and the Hessian, in units of `steps / STEP`."""
    size, along = len(point), np.diag(steps)
    one, other = np.triu_indices(size, 1)
    across = along[one] + along[other]
    rises = height(point + np.concatenate([along, -along, 2 * along, -2 * along, across, -across])) - level
    up, down, far_up, far_down = rises[: 4 * size].reshape(4, size)
    bend = np.diag(up + down)
    mixed = rises[4 * size :].reshape(2, -1).sum(axis=0) - bend[one, one] - bend[other, other]
    bend[one, other] = bend[other, one] = mixed / 2
    return (8 * (up - down) - (far_up - far_down)) / (12 * STEP), bend / STEP**2
