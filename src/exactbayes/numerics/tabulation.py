"""One density for each group, tabulated on panels: its tail areas and quantiles by interpolation."""

from __future__ import annotations

import numpy as np

from exactbayes.numerics.elementwise import Array, some
from exactbayes.numerics.panels import Panels
from exactbayes.numerics.quadrature import Grid
from exactbayes.numerics.roots import solve
from exactbayes.numerics.rules import apply, interpolation


class Tabulation:
    """Queries have a row for each value asked and a column for each group."""

    def __init__(self, panels: Panels, grid: Grid) -> None:
        self.panels, self.grid = panels, grid
        self.columns = np.arange(grid.masses.shape[-1])

    @staticmethod
    def of_curves(panels: Panels, grid: Grid, curves: Array) -> Tabulation:
        """Some curves of one group, each as a group of its own."""
        apart = Grid.__new__(Grid)
        apart.rule = grid.rule
        apart.values, apart.masses = (np.swapaxes(x[..., curves, :, :], -3, -1) for x in (grid.values, grid.masses))
        columns = (np.broadcast_to(x, (len(x), len(curves))) for x in panels[1:])
        return Tabulation(Panels(panels.within, *columns), apart)

    def tails(self, x: Array) -> tuple[Array, Array]:
        """The areas below and above x."""
        grid = self.grid
        fractions = self.panels.fractions(x[:, None])
        panel = np.minimum((fractions >= 1).sum(axis=1), fractions.shape[1] - 1)
        fraction = np.maximum(fractions[np.arange(len(x))[:, None], panel, self.columns], 0.0)
        at = 0, panel, self.columns
        running = apply(grid.rule.running, grid.values[:, 0, panel, self.columns])
        part = np.where(fraction > 0, (interpolation(grid.rule, fraction) * running).sum(axis=0), 0.0)
        below, above = np.minimum(np.maximum((grid.before[at] + part, grid.after[at] + (grid.masses[at] - part)), 0), 1)
        return below, above

    def quantile(self, p: Array) -> Array:
        grid, rule = self.grid, self.grid.rule
        panel = (grid.before[0, 1:] < p[:, None]).sum(axis=1)
        values = grid.values[:, 0, panel, self.columns]
        excess = apply(rule.running, values) - (p - grid.before[0, panel, self.columns])
        both = np.array([excess, values])

        def miss(fraction: Array) -> tuple[Array, Array]:
            return tuple(np.einsum("nqg,bnqg->bqg", interpolation(rule, fraction), both))

        nearest = np.abs(excess).argmin(axis=0)
        over, slope = both[:, nearest, np.arange(len(p))[:, None], self.columns]
        start = np.fmin(np.fmax(rule.nodes[nearest] - over / slope, 0.0), 1.0)
        fraction = solve(miss, start, 0.0, 1.0, tolerance=1e-12)
        return self.panels.chosen(panel).at(fraction)[0].x

    def mean_and_variance(self) -> tuple[Array, Array, Array]:
        """Also whether the panels are wide and fine enough for these two, which lean on the tails."""
        grid = self.grid
        pivot = self.panels.anchor[grid.masses[0].argmax(axis=0), self.columns]
        gap = grid.points.minus(pivot)
        shift = grid.integral(grid.values * gap)
        gap = gap - shift
        squares = grid.values * gap * gap
        variance = grid.integral(squares)[0]
        mean = pivot + shift[0]
        if some(cancelled := np.abs(mean) < 1e-3 * np.abs(pivot)):
            mean = np.where(cancelled, grid.integral(grid.values * grid.points.x)[0], mean)
        squares /= variance
        # A whole panel's integral converges twice as fast as the interpolant that urgency judges.
        resolved = (squares[0, 0, 0] + squares[-1, 0, -1] <= 1e-13) & (grid.urgency(squares).max(axis=0) < 1e4)
        return mean, variance, resolved
