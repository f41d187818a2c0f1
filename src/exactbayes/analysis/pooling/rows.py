"""Rows: the integral over a population's mean at given spreads.

Equal steps integrate a smooth bell all but exactly, and the spectrum of their values shows how short they must be.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from exactbayes.analysis.pooling.landscape import Landscape
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, quiet

TOLERANCE = 5e-13  # of each row, as a share of the whole posterior
FIRST_STEPS, MOST_STEPS = 32, 16_384


class Rows(NamedTuple):
    """At each spread: where the mean lies, as offsets along its unfolded range, and the area that it gives."""

    spread: Array
    start: Array
    stop: Array
    pace: Array  # the steps for each unit of offset that integrate the row
    log_mass: Array
    log_width: Array  # what the mass is multiplied by, as a node of a quadrature over the spread

    @property
    def log_share(self) -> Array:
        return self.log_mass + self.log_width

    def chosen(self, index: Array) -> Rows:
        return Rows(*(column[index] for column in self))

    @staticmethod
    def joined(parts: Sequence[Rows]) -> Rows:
        return Rows(*map(np.concatenate, zip(*parts, strict=True)))


@quiet
def rows_at(
    land: Landscape, spreads: Array, importance: Callable[[Array], Array] = np.zeros_like, tolerance: float = TOLERANCE
) -> Rows:
    """Each is only as accurate as it need be: `importance` gives the logs of their shares from rough log masses."""
    centres, widths, tops = _peaks(land, spreads)
    rough = tops + np.log(2.5 * widths)
    depths = importance(rough) - math.log(tolerance)  # how far below its top each row's log density still matters
    pending, steps = np.flatnonzero((depths > -3) & (tops > -1e13)), FIRST_STEPS
    depths = np.clip(depths, 5.0, 20 - math.log(tolerance))
    reach = widths * np.sqrt(2 * depths + 12)
    rows = Rows(spreads, centres - reach, centres + reach, 1 / widths, rough, np.zeros(len(spreads)))
    while len(pending):
        if steps > MOST_STEPS:
            raise AccuracyError(
                "the hierarchy's quadrature did not converge: the mean's hyperprior must be smooth, and must fade"
                " wherever the data do not"
            )
        pending, steps = pending[~_integrate(land, rows, pending, depths[pending], steps)], 2 * steps
    return rows


def _integrate(land: Landscape, rows: Rows, chosen: Array, depths: Array, steps: int) -> Array:
    """Fill in the chosen rows, each with the window that it turns out to need. Gives those that are resolved."""
    start, step = rows.start[chosen], (rows.stop - rows.start)[chosen] / (steps - 1)
    logs = land.log_density(start[:, None] + step[:, None] * np.arange(steps), rows.spread[chosen, None])
    top = logs.max(axis=1, keepdims=True)
    spectrum = np.abs(np.fft.rfft(np.exp(logs - top), axis=1))
    rows.log_mass[chosen] = top[:, 0] + np.log(spectrum[:, 0] * step)

    # Where the spectrum has fallen by a quarter and by a half of the depth tells where it has fallen by all of it.
    floors = np.exp(-np.multiply.outer([0.25, 0.5], np.minimum(depths, 40.0)))[..., None] + 1e-14 * np.abs(top)
    quarter, half = steps // 2 + 1 - (spectrum > floors * spectrum[:, :1])[..., ::-1].argmax(axis=-1)
    needed = np.clip(3 * half - 2 * quarter, 1.45 * half, 2.2 * half)
    rows.pace[chosen] = needed / (steps * step)

    # A window sheds the steps at each end that do not matter. Where there are none, it grows.
    matters = logs > top - depths[:, None]
    before, after = matters.argmax(axis=1), matters[:, ::-1].argmax(axis=1)
    rows.start[chosen] += step * np.where(before > 0, before - 1, -0.6 * steps)
    rows.stop[chosen] -= step * np.where(after > 0, after - 1, -0.6 * steps)
    return (before > 0) & (after > 0) & (half <= steps // 2) & (needed <= steps)


def _peaks(land: Landscape, spreads: Array) -> tuple[Array, Array, Array]:
    """Roughly where each row peaks, how wide it is there, and how high: from parabolas through three points."""
    (centres, widths), most = land.likely_offsets(spreads), 2 * land.bend
    widths, tops, moving = np.minimum(widths, most), np.full(len(spreads), -math.inf), np.arange(len(spreads))
    for _ in range(40):
        offsets = centres[moving, None] + widths[moving, None] * np.array([-1.0, 0.0, 1.0])
        left, middle, right = land.log_density(offsets, spreads[moving, None]).T
        bend = np.maximum(np.nan_to_num(2 * middle - left - right, nan=1.0), 0.1)
        move = np.nan_to_num((right - left) / 2 / bend)
        tops[moving] = middle + np.minimum(bend * move**2 / 2, 1.0)
        centres[moving] += widths[moving] * np.clip(move, -4, 4)
        growth = np.where(np.abs(move) > 4, 2.0, np.maximum(bend**-0.5, 0.01))
        widths[moving] = np.minimum(widths[moving] * growth, most)
        is_misjudged = (np.abs(move) > 1) | (bend > 4) | ((bend < 0.25) & (widths[moving] < most))
        if not len(moving := moving[is_misjudged]):
            break
    return centres, widths, tops
