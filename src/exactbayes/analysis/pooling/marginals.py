"""Each group's own posterior in a hierarchy, with quantiles that cost little.

A group's density is its likelihood times a weighted sum of the nodes' priors. Those priors are the same for every
group, so on shared panels all the densities are one matrix product, and no incomplete beta or gamma is called.
"""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar

import numpy as np

from exactbayes.analysis.pooling.nodes import Nodes
from exactbayes.distributions import Average, Distribution, searches
from exactbayes.distributions.average import beside
from exactbayes.distributions.tabled import SHALLOW
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.panels import Panels
from exactbayes.numerics.parallel import small_products
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.quadrature import Grid, integrate
from exactbayes.numerics.tabulation import Tabulation
from exactbayes.statistics import Stats
from exactbayes.statistics.stats import map_leaves

BLOCK = 128  # groups that share their panels


class Marginals(Average):
    """Groups that have the same data share one entry of the tables, and are worked out once."""

    parameters: ClassVar[Any] = ("tables", "entries")
    tables: Tables
    entries: Real

    @property
    def members(self) -> Distribution:  # type: ignore[override]
        return self.tables.dist.members[self._places]

    @property
    def weights(self) -> Array:  # type: ignore[override]
        return self.tables.dist.weights

    @property
    def moments(self) -> Real:
        return self.tables.dist.moments[self._places]

    @property
    def support(self) -> Range:
        return self.tables.model.range

    @property
    def _places(self) -> Array:
        return np.asarray(self.entries, dtype=np.intp)

    def _mean(self) -> Real:
        return self.tables.dist._mean()[self._places]

    def _var(self) -> Real:
        return self.tables.dist._var()[self._places]

    def _tails(self, x: Array) -> tuple[Real, Real]:
        if np.ndim(x):
            return super()._tails(x)
        asked, places = np.unique(self._places, return_inverse=True)
        below, above = self.tables.dist[asked]._tails(x)
        return below[places], above[places]

    def _quantile(self, p: Real, upper: bool) -> Real:
        entries, below = np.broadcast_arrays(self._places, 1 - p if upper else p)
        found = self.tables.quantiles(entries.ravel(), below.ravel()).reshape(entries.shape)
        return self._patch(found, (p < SHALLOW) | np.isnan(found), lambda part, p: searches.quantile(part, p, upper), p)


class Tables:
    def __init__(self, model: Model[Any], stats: Stats, nodes: Nodes, moments: Array) -> None:
        self.model, self.stats, self.nodes = model, stats, nodes
        members = model.conjugate_update(nodes.priors, map_leaves(beside, stats))
        self.dist = Average.unchecked(members=members, weights=nodes.weights, moments=moments)
        self._made: dict[int, tuple[Panels, Grid] | None] = {}

    def quantiles(self, entries: Array, p: Array) -> Array:
        """NaN for groups that have no table."""
        found, (blocks, curves) = np.full(len(p), np.nan), np.divmod(entries, BLOCK)
        for block in np.unique(blocks).tolist():
            if block not in self._made:
                self._made[block] = self._tabulated(slice(block * BLOCK, (block + 1) * BLOCK))
            if table := self._made[block]:
                asked = blocks == block
                found[asked] = Tabulation.of_curves(*table, curves[asked]).quantile(p[asked][None])[0]
        return found

    @quiet
    def _tabulated(self, block: slice) -> tuple[Panels, Grid] | None:
        model, stats, (priors, weights, _) = self.model, self.stats[block], self.nodes
        logs = np.log(weights) - model.conjugate_evidence(priors, map_leaves(beside, stats))
        tops = logs.max(axis=1, keepdims=True)
        shares = np.exp(logs - tops).T

        @cache
        def at_anchor(anchor: float) -> tuple[Array, Array]:
            return priors._logpdf(anchor), model.log_kernel(anchor, stats) + tops[:, 0]

        @cache  # the quadrature asks again for the panels that it has not split
        def on_panel(anchor: float, *offsets: float) -> Array:
            at = Points(model.range, anchor, np.array(offsets)[:, None])
            prior_level, own_level = at_anchor(anchor)
            heights = priors._log_change(at) + prior_level
            heights -= (highest := heights.max(axis=1, keepdims=True))
            np.exp(np.maximum(heights, -300.0, out=heights), out=heights)  # underflow is slow
            return np.log(heights @ shares) + highest + own_level + model.log_kernel_change(at, stats)

        def log_density(at: Points) -> tuple[Real, Real]:
            panels = zip(at.anchor[:, 0].tolist(), *at.offset[:, 0, :, 0].tolist(), strict=True)
            return 0.0, np.stack([on_panel(*panel) for panel in panels], axis=-1)[..., None]

        with small_products():
            panels, grid = integrate(log_density, model.range, *_landmarks(self.dist[block]))
        return (panels, grid) if np.all(np.abs(grid.log_area) < 1e-10) else None  # a tail may outrun the panels


def _landmarks(groups: Distribution) -> tuple[Array, Array]:
    """Enough of the groups' own that each lies within a few of its widths of one no wider than itself."""
    centres, widths = groups._landmarks()[0]
    kept: list[int] = []
    for at in np.argsort(widths).tolist():
        if not np.any(np.abs(centres[kept] - centres[at]) < 4 * widths[at]):
            kept.append(at)
    return centres[kept, None], widths[kept, None]
