"""Means near 1e9 ± 1 are too coarse as floats, so a study of them is worked out about its true values."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import Average, Cauchy, Mixture, Normal, StudentT, Uniform
from exactbayes.distributions.mixture import Atom

LOCATIONS = {Normal: ["mu"], Atom: ["value"], StudentT: ["loc"], Cauchy: ["loc"], Uniform: ["lower", "upper"]}


def can_move(dist: Any) -> bool:
    if isinstance(dist, Mixture):
        return all(map(can_move, dist.components))
    return type(dist.members if isinstance(dist, Average) else dist) in LOCATIONS


def less(dist: Any, origin: float) -> Any:
    """The distribution of the value less `origin`."""
    if isinstance(dist, (Mixture, Average)):
        return dist.mapped(lambda part: less(part, origin))
    moved = {name: getattr(dist, name) - origin for name in LOCATIONS[type(dist)]}
    return dist.unchecked(**dist.__getstate__() | moved)
