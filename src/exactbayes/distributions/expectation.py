"""The mean of a positive function over any distribution."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from exactbayes.distributions.base import Distribution, Factor, Landmarks
from exactbayes.distributions.mixture import Atom, Mixture
from exactbayes.distributions.product import Product
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.points import LINE, Range


@quiet
def log_expectation(
    dist: Distribution,
    log_function: Callable[..., Real],
    *arguments: Any,
    near: Landmarks | None = None,
    within: Range = LINE,
) -> Real:
    """log E[exp(log_function(X, *arguments))], counting only the X `within` a range that the support meets.

    Arguments are floats, arrays or distributions, which broadcast with `dist`. `near` lists where the function
    changes quickly.
    """
    if isinstance(dist, Mixture):
        return dist._log_average(
            lambda part: log_expectation(part, log_function, *arguments, near=near, within=within)
        )
    if isinstance(dist, Atom):
        inside = (within.lower <= dist.value) & (dist.value <= within.upper)
        return log_function(dist.value, *arguments) + (0.0 if inside else -math.inf)
    curve = Curve.unchecked(function=log_function, arguments=arguments, near=tuple(near or ()))
    return Product([dist, curve], within).log_area - dist.log_area


class Curve(Factor):
    """A function as a factor. Its arrays are arguments, not captured, so that groups can be taken apart."""

    parameters = ("function", "arguments", "near")
    function: Callable[..., Real]
    arguments: tuple[Any, ...]
    near: tuple[tuple[Real, Real], ...]

    def _logpdf(self, x: Array) -> Real:
        return self.function(x, *self.arguments)

    def _landmarks(self) -> Landmarks:
        return list(self.near)
