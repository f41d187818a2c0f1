"""The inverse Wishart distribution: a belief about a covariance matrix."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import checked, positive
from exactbayes.distributions.families.inverse_gamma import InverseGamma
from exactbayes.distributions.joint.base import Joint, padded, shaped
from exactbayes.distributions.joint.factored import Factored, factored
from exactbayes.distributions.joint.multivariate_normal import inverted
from exactbayes.errors import UsageError
from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, Real, quiet, where
from exactbayes.numerics.special import deviance, log_gamma_peak


class InverseWishart(Factored):
    """A belief about a covariance that is worth `df` rows whose squares and products add up to `scale`.

    Only the variances have intervals in closed form: ask `marginal("variance")`.

    >>> InverseWishart(5, [[4, 1], [1, 2]]).mean()
    array([[2. , 0.5],
           [0.5, 1. ]])
    """

    parameters = ("df", "scale", "root")
    own_axes: ClassVar[dict[str, int]] = {"scale": 2, "root": 2}
    matrix = "scale"
    axes = 2
    df: Real
    scale: Real

    def __init__(self, df: Real, scale: Any) -> None:
        self._state(df=positive("df", df), scale=scale)
        least = self._least_df
        checked("df", df, f"above {least}, one less than the size of the matrix", lambda x: x > least)

    @classmethod
    def from_precision(cls, df: Real, scale: Any) -> InverseWishart:
        """From the Wishart(df, scale) distribution of the covariance's inverse."""
        return cls(df, inverted("scale", scale))

    @property
    def proper(self) -> Any:
        return (self.df > self._least_df) & self._is_definite

    @property
    def shapes(self) -> Array:
        """Those of the independent Gammas into which the distribution factors (Bartlett's decomposition)."""
        return (padded(self.df) - np.arange(self.width)) / 2

    def marginal(self, name: str) -> Joint:
        """The distribution of the "covariance", or of each "variance"."""
        if name not in ("covariance", "variance"):
            raise UsageError(f"there is no parameter {name!r}; the choices are 'covariance' and 'variance'")
        return self if name == "covariance" else Variances.unchecked(covariance=self)

    @quiet
    def mean(self) -> Real:
        spare = padded(self.df, 2) - self.width - 1
        return self._masked(np.where(spare > 0, np.divide(self.scale, spare), self._no_moment), 2)

    @quiet
    def var(self) -> Real:
        spare, sizes = padded(self.df, 2) - self.width, triangles.diagonal(self.scale)
        top = (spare + 1) * self.scale**2 + (spare - 1) * sizes[..., None] * sizes[..., None, :]
        return self._masked(np.where(spare > 3, top / (spare * (spare - 1) ** 2 * (spare - 3)), math.inf), 2)

    def std(self) -> Real:
        return np.sqrt(self.var())

    def mode(self) -> Real:
        return self._masked(self.scale / (padded(self.df, 2) + self.width + 1), 2)

    @quiet
    def logpdf(self, value: Any) -> Real:
        width = self.width
        root = factored("the covariance", shaped("the covariance", value, width, width))[1]
        ratio = self.root @ triangles.inverse(root)
        gammas, shapes = triangles.diagonal(ratio) ** 2 / 2, self.shapes
        along = log_gamma_peak(shapes) - deviance(shapes, gammas) + np.arange(width) / 2 * np.log(gammas)
        across = np.square(np.triu(ratio, 1)).sum(axis=(-2, -1)) + width * (width - 1) / 2 * math.log(math.pi)
        return self._masked(along.sum(axis=-1) - across / 2 - (width + 1) * triangles.log_determinant(root))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "invwishart", self.df, self.scale

    @property
    def _least_df(self) -> int:
        return self.width - 1 if np.ndim(self.root) else 0

    @property
    def _no_moment(self) -> Array:
        return np.where(np.eye(self.width), math.inf, math.nan)

    def _entries(self) -> InverseGamma:
        raise UsageError("a covariance has no intervals in closed form; use marginal('variance'), or sample()")

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        roots = self._sample_roots(shape, rng)
        return roots.mT @ roots

    def _sample_roots(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        width = self.width
        bartlett = np.triu(rng.standard_normal((*shape, width, width)), 1)
        gammas = rng.standard_gamma(where(self.shapes > 0, self.shapes, 1.0), (*shape, width))
        bartlett[..., range(width), range(width)] = np.sqrt(2 * gammas)
        return triangles.inverse(bartlett).mT @ self.root


class Variances(Joint):
    """The diagonal of a covariance matrix that is inverse Wishart."""

    parameters = ("covariance",)
    covariance: InverseWishart

    @property
    def proper(self) -> Any:
        return self.covariance.proper

    def logpdf(self, value: Any) -> Real:
        raise UsageError("the variances have no joint density in closed form; use that of their entries")

    def _entries(self) -> InverseGamma:
        whole = self.covariance
        shape = whole.shapes[..., -1:]
        return InverseGamma.unchecked(shape=shape, scale=self._masked(triangles.diagonal(whole.scale) / 2, 1))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return triangles.diagonal(self.covariance._sample(shape, rng)).copy()
