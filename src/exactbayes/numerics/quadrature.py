"""The one quadrature: adaptive Gauss panels on log densities, for many groups at once.

Smooth bells have a shortcut in `fourier`; whatever fails its checks comes here.

Values have the axes (node, curve, panel, group). Curves share their group's panels.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from exactbayes.errors import AccuracyError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, quiet, some
from exactbayes.numerics.panels import Panels
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.rules import apply, guarded

# A log density in two parts that are added last: its value at each anchor, and its change from there.
LogDensity: TypeAlias = Callable[[Points], tuple[Real, Real]]

NODES = 24
TOLERANCE = 4e-12  # of the finest components, which overstate the error some thirty times
NOISE = 3e-8  # ripples this small that do not die away are rounding, which more panels cannot cure
NEGLIGIBLE = 1e-17
CLIFF = 1e12
MOST_PANELS = 6_000
MOST_ROUNDS = 120
MOST_ZOOMS = 16
_ENDS = np.array([0, -1])
_LOWEST = -1e300  # for the top of a curve that is zero everywhere


class Grid:
    """Curves at the nodes of some panels, each scaled to an area of one."""

    def __init__(self, panels: Panels, log_density: LogDensity) -> None:
        self.rule = guarded(NODES)
        points, self.speed = panels.at(self.rule.nodes[:, None, None, None])
        self.points = points  # and the speed is d(offset) / d(fraction of the panel) at each
        level, change = log_density(points)
        if points.within.has_end:
            level, change = level + np.log(points.within.stretch(points.anchor)), change + points.log_stretch
        self._floor = level
        if np.ndim(level):  # a large level must not swamp the digits of the change
            self._floor = np.fmax.reduce(level, axis=-2, keepdims=True, initial=_LOWEST)
            drop = level - self._floor
            # From an anchor far down a cliff, the change cancels the drop, and their rounding must not pass for mass.
            change = change + np.where(drop < -CLIFF, drop * (1 + 1 / CLIFF), drop)
        self._top = np.fmax.reduce(np.fmax.reduce(change), axis=1, keepdims=True, initial=_LOWEST)
        values = np.exp(change - self._top)
        values *= self.speed
        self.values = np.fmax(values, 0.0, out=values)  # a NaN is a density of zero
        self.masses = apply(self.rule.weights, values)
        self._area = np.add.reduce(self.masses, axis=1, keepdims=True)
        values /= self._area
        self.masses /= self._area
        self.diverges = np.zeros(values.shape[-1], dtype=bool)

    @cached_property
    def log_area(self) -> Array:
        return (self._floor + self._top + np.log(self._area))[:, 0]

    @cached_property
    def before(self) -> Array:
        """Each curve's area left of each panel."""
        return _exclusive_sum(self.masses)

    @cached_property
    def after(self) -> Array:
        return _exclusive_sum(self.masses[:, ::-1])[:, ::-1]

    def cdf(self) -> Array:
        return apply(self.rule.running, self.values) + self.before

    def sf(self) -> Array:
        return apply(self.rule.running[::-1, ::-1], self.values) + self.after

    def integral(self, values: Array) -> Array:
        """The area under values that, like `self.values`, are densities in the panels' own coordinate."""
        return np.add.reduce(apply(self.rule.weights, values), axis=-2)

    def urgency(self, values: Array) -> Array:
        """How many times too large each panel's error is, at the worst of the curves."""
        ripple = np.abs(apply(self.rule.ripple, values))
        finest, middling = np.add.reduce(ripple[:-2]), ripple[-2] + ripple[-1]
        is_noise = (finest < NOISE * apply(self.rule.weights, values)) & (middling < 10 * finest)
        return np.fmax.reduce(np.where(is_noise, 0.0, finest), axis=0, initial=0.0) / TOLERANCE


@quiet
def integrate(
    log_density: LogDensity,
    within: Range,
    centres: Array,
    widths: Array,
    derived: Callable[[Grid], Array] | None = None,
    log_area_only: bool = False,
) -> tuple[Panels, Grid]:
    """Refine panels around the landmarks until they resolve every curve, and any `derived` from the curves.

    A group whose tails never fade is marked in `Grid.diverges`; any other failure raises.
    """
    panels, zooms = Panels.around(within, centres, widths), 0
    diverges = np.zeros(centres.shape[1], dtype=bool)
    for _ in range(MOST_ROUNDS):
        grid = Grid(panels, log_density)
        checked = grid.values if derived is None else np.concatenate([grid.values, derived(grid)], axis=1)
        urgency = np.where(diverges, 0.0, grid.urgency(checked))
        if log_area_only:  # a large log has the same digits with a rougher area, and a noisier integrand
            urgency /= np.fmax(np.abs(grid.log_area[0]), 1.0)
        left, right = np.logical_or.reduce(checked[_ENDS, :, _ENDS] > NEGLIGIBLE, axis=1) & ~diverges
        if some(left | right):
            panels, stuck = panels.widened(left, right)
            diverges |= stuck
            urgency[0], urgency[-1] = np.maximum(urgency[0], 2 * left), np.maximum(urgency[-1], 2 * right)
        elif not urgency.max() > 1:
            grid.diverges = diverges
            return panels, grid
        elif zooms < MOST_ZOOMS and (spike := _hidden_spike(grid)) is not None:
            zooms += 1
            panels = Panels.around(within, np.vstack([centres, spike[0]]), np.vstack([widths, spike[1]]))
            continue
        panels = panels.split(urgency)
        if len(panels.anchor) > MOST_PANELS:
            break
    raise AccuracyError(
        "the quadrature did not converge: the density is too rough or too noisy. "
        "If it has kinks, jumps or spikes, list them in Density(..., breaks=)"
    )


def _hidden_spike(grid: Grid) -> tuple[Array, Array] | None:
    """Where one node holds most of a lone curve's mass, as when prior and data conflict: a new landmark."""
    nodes, curves, _, groups = grid.values.shape
    shares = (grid.values[:, 0] * grid.rule.weights[:, None, None]).reshape(-1, groups)
    if curves > 1 or not (shares > 0.5).any():
        return None
    node, panel = np.divmod(np.nan_to_num(shares).argmax(axis=0), len(shares) // nodes)
    at = node, 0, panel, np.arange(groups)
    x = grid.points.x[at]
    spacing = grid.speed[at] * np.maximum(grid.rule.weights[node], 1e-3) * grid.points.within.stretch(x)
    return x, np.maximum(spacing / 2, np.spacing(np.abs(x)))


def _exclusive_sum(masses: Array) -> Array:
    totals = np.zeros(masses.shape)
    np.add.accumulate(masses[:, :-1], axis=1, out=totals[:, 1:])
    return totals
