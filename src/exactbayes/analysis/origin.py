"""A float holds a mean of 1e9 ± 1 too coarsely, so such means are worked on as distances from an origin."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import Average, Cauchy, Mixture, Normal, NormalInverseGamma, StudentT, Uniform
from exactbayes.distributions.mixture import Atom

LOCATIONS = {
    Normal: ["mu"],
    NormalInverseGamma: ["mu"],
    StudentT: ["loc"],
    Cauchy: ["loc"],
    Uniform: ["lower", "upper"],
    Atom: ["value"],
}


def can_move(dist: Any) -> bool:
    if isinstance(dist, Mixture):
        return all(map(can_move, dist.components))
    return type(dist.members if isinstance(dist, Average) else dist) in LOCATIONS


def moved(dist: Any, by: float) -> Any:
    """The distribution of the value plus `by`."""
    if isinstance(dist, (Mixture, Average)):
        return dist.mapped(lambda part: moved(part, by))
    locations = {name: getattr(dist, name) + by for name in LOCATIONS[type(dist)]}
    return dist.unchecked(**dist.__getstate__() | locations)
