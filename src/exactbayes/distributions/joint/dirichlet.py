"""The Dirichlet distribution: a belief about shares that add up to one."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Self

import numpy as np

from exactbayes.distributions.arguments import positive
from exactbayes.distributions.families.beta import Beta
from exactbayes.distributions.joint.base import Joint, shaped
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.on_use import special
from exactbayes.numerics.special import deviance, log_gamma_peak

SUMS_TO_ONE = 1e-9


class Dirichlet(Joint):
    """A belief about the shares of some categories that is worth `alpha` sightings of each.

    As a prior, one number stands for every category.

    >>> Dirichlet([1, 3, 4]).mean()
    array([0.125, 0.375, 0.5  ])
    """

    parameters = ("alpha",)
    own_axes: ClassVar[dict[str, int]] = {"alpha": 1}
    alpha: Real

    def __init__(self, alpha: Any) -> None:
        alpha = positive("alpha", alpha)
        if np.ndim(alpha) and (alpha.ndim < self.axes or alpha.shape[-1] < 2):
            raise UsageError(f"alpha has the shape {alpha.shape}, but it must cover two or more categories")
        self._set(alpha=alpha)

    @classmethod
    def over(cls, size: int, alpha: Real) -> Self:
        """The distribution over `size` categories, to which one number, or one row, is repeated."""
        own = (size,) * cls.axes
        given = np.shape(alpha)[-cls.axes :]
        if given != own[: len(given)]:
            raise UsageError(
                f"the prior's alpha has the shape {given}, but there are {size} categories; see categories="
            )
        return cls.unchecked(alpha=alpha if given == own else np.full(own, alpha))

    @property
    def proper(self) -> Any:
        if not np.ndim(self.alpha):
            return self.alpha > 0
        return (self.alpha > 0).all(axis=self._own)

    def vaguer(self) -> Self:
        return self.unchecked(alpha=np.ones(self._alpha.shape[-self.axes :]))

    def cov(self) -> Array:
        """The covariance matrix of the shares."""
        mean, worth = self.mean(), self._alpha.sum(axis=-1)[..., None, None]
        between = -mean[..., :, None] * mean[..., None, :] / (worth + 1)
        return np.where(np.eye(mean.shape[-1]), self.var()[..., None], between)

    @quiet
    def logpdf(self, value: Any) -> Real:
        alpha = self._alpha
        x, worth = shaped("the shares", value, *alpha.shape[-self.axes :]), alpha.sum(axis=-1, keepdims=True)
        inner = log_gamma_peak(alpha) - deviance(alpha, worth * x) - np.log(x)
        at_zero = special.xlogy(alpha - 1, 0.0) + np.log(worth)
        heights = np.where(x == 0, at_zero, inner).sum(axis=-1, keepdims=True) - log_gamma_peak(worth)
        return self._masked(np.where(are_shares(x)[..., None], heights, -math.inf).sum(axis=self._own))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "dirichlet", self._alpha

    @property
    def _own(self) -> tuple[int, ...]:
        return tuple(range(-self.axes, 0))

    @property
    def _alpha(self) -> Array:
        if not np.ndim(self.alpha):
            raise UsageError(f"{self!r} does not say how many categories there are; give an alpha for each")
        return self.alpha

    def _entries(self) -> Beta:
        alpha = self._masked(self._alpha, self.axes)
        others = np.zeros_like(alpha)  # added up, since the total less a large alpha would cancel
        others[..., 1:] = alpha[..., :-1].cumsum(axis=-1)
        others[..., :-1] += alpha[..., :0:-1].cumsum(axis=-1)[..., ::-1]
        return Beta.unchecked(a=alpha, b=others)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Normalised Gamma draws, made as logs because those of a small alpha underflow."""
        alpha = self._alpha
        shape += alpha.shape[-self.axes :]
        logs = np.log(rng.standard_gamma(alpha + 1, shape)) - rng.standard_exponential(shape) / alpha
        return special.softmax(logs, axis=-1)


class DirichletRows(Dirichlet):
    """A belief about a matrix whose rows are independent, each a Dirichlet with that row of `alpha`."""

    axes = 2
    own_axes: ClassVar[dict[str, int]] = {"alpha": 2}


def are_shares(x: Array) -> Any:
    return (x >= 0).all(axis=-1) & (np.abs(x.sum(axis=-1) - 1) < SUMS_TO_ONE)


def shares(name: str, value: Any, *shape: int) -> Array:
    """An argument whose last axis holds probabilities that add up to one."""
    x = shaped(name, value, *shape)
    if not are_shares(x).all():
        raise UsageError(f"{name} must be 0 or more and add up to 1, and {x.tolist()} do not")
    return x
