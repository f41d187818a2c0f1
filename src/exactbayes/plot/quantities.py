"""What an axis measures: its name in the user's own words, its range, and whether it reads as a percentage."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import Distribution, Law
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior
from exactbayes.inference.summary import observed_column, subject
from exactbayes.numerics.points import LINE, UNIT, Range


class Quantity(NamedTuple):
    name: str
    percent: bool = False
    within: Range = LINE
    signed: bool = False  # a change, which is read against zero
    is_vector: bool = False  # whose entries may each have units of their own


def parameter(source: Posterior | Model[Any], per: float = 1.0) -> Quantity:
    """The parameter that a model is for, as a rate for each `per` if that is not 1."""
    model, reading = _parts(source)
    within = model.range
    if model.is_joint and isinstance(source, Posterior) and np.all(source.dist.proper):
        within = reach(entries(source.estimate))
    units = [] if per == 1 else [f"{per:,.12g}"]
    if isinstance(reading.get("exposure"), str):
        units.append(reading["exposure"])
    name = " ".join([subject(model, reading), "per", *units]) if units else subject(model, reading)
    return Quantity(name, within == UNIT and per == 1, within, is_vector=bool(model.components))


def observation(source: Posterior | Model[Any], conditions: Mapping[str, Any]) -> Quantity:
    """New data, given its conditions."""
    model, reading = _parts(source)
    stated = [f"{name} {value:,.6g}" for name, value in conditions.items() if isinstance(value, (int, float))]
    name = observed_column(model, reading) or model.inputs[0].name
    name = "new value" if name == "y" else f"new {name}"
    return Quantity(f"{name} ({', '.join(stated)})" if stated else name)


def entries(law: Law) -> Distribution:
    """Each number of a distribution on its own."""
    if not isinstance(dist := getattr(law, "entries", law), Distribution):
        raise UsageError(f"{law!r} is a joint distribution; choose one parameter with marginal(name)")
    return dist


def reach(*dists: Distribution) -> Range:
    """The least range that holds them all."""
    lowers, uppers = zip(*(dist.support for dist in dists), strict=True)
    return Range(float(min(map(np.min, lowers))), float(max(map(np.max, uppers))))


def _parts(source: Posterior | Model[Any]) -> tuple[Model[Any], Mapping[str, Any]]:
    return (source.model, source.reading) if isinstance(source, Posterior) else (source, {})
