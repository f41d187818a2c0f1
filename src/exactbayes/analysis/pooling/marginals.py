"""Each group's own posterior in a hierarchy, with tail areas and quantiles that cost little.

A group's density is its likelihood times a weighted sum of the nodes' priors. Those priors are the same for every
group, so on shared panels all the densities are one matrix product, and no incomplete beta or gamma is called.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any, ClassVar

import numpy as np

from exactbayes.analysis.pooling.pool import distinct
from exactbayes.distributions import Average, Distribution
from exactbayes.distributions.average import beside
from exactbayes.distributions.tabled import Tabled
from exactbayes.inference.likelihood import Likelihood
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.parallel import small_products
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.quadrature import LogDensity, integrate
from exactbayes.numerics.tabulation import Tabulation
from exactbayes.statistics.stats import map_leaves, one_per_member


class Marginals(Tabled, Average):
    """The posteriors under each of the `priors`, averaged with weights that are the same for every group."""

    parameters: ClassVar[Any] = ("priors", "weights", "moments", "likelihood")
    own_axes: ClassVar[dict[str, int]] = {"priors": 1, "weights": 1}
    priors: Distribution
    likelihood: Likelihood

    def __init__(self, priors: Distribution, weights: Array, moments: Real, likelihood: Likelihood) -> None:
        self._set(priors=priors, weights=weights, moments=moments, likelihood=likelihood)

    @cached_property
    @quiet
    def members(self) -> Distribution:  # type: ignore[override]
        return self.likelihood.model.conjugate_update(self.priors, map_leaves(beside, self.likelihood.stats))

    @property
    def support(self) -> Range:
        return self.likelihood.model.range

    def _tabulate(self, groups: int) -> Tabulation:
        """Groups that have the same data share one curve."""
        model, stats = self.likelihood.model, one_per_member(self.likelihood.stats, groups)
        first, places = distinct(list(stats.leaves().values()))
        different = Marginals(self.priors, self.weights, 2.0, Likelihood.of(model, stats[first]))
        with small_products():
            panels, grid = integrate(different._on_shared_panels(), self.support, *_shared_landmarks(different))
        is_lost = ~(np.abs(grid.log_area[:, 0]) < 1e-10)  # a tail may outrun the panels
        grid.values[:, is_lost] = grid.masses[is_lost] = math.nan
        return Tabulation.of_curves(panels, grid, places)

    def _on_shared_panels(self) -> LogDensity:
        model, stats, priors = self.likelihood.model, self.likelihood.stats, self.priors
        logs = np.log(self.weights) - model.conjugate_evidence(priors, map_leaves(beside, stats))
        tops = logs.max(axis=1)
        shares = np.exp(logs.T - tops)

        @cache
        def at_anchor(anchor: float) -> tuple[Array, Array]:
            return priors._logpdf(np.asarray(anchor)), model.log_kernel(anchor, stats) + tops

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

        return log_density


def _shared_landmarks(groups: Distribution) -> tuple[Array, Array]:
    """Enough of the groups' own that each lies within a few of its widths of one no wider than itself."""
    centres, widths = groups._landmarks()[0]
    kept: list[int] = []
    for at in np.argsort(widths).tolist():
        if not np.any(np.abs(centres[kept] - centres[at]) < 4 * widths[at]):
            kept.append(at)
    return centres[kept, None], widths[kept, None]
