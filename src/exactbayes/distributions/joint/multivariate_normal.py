"""The Normal distribution of a vector."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import finite
from exactbayes.distributions.families.normal import Normal
from exactbayes.distributions.joint.base import shaped
from exactbayes.distributions.joint.factored import Factored, factored
from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, Real, divide, quiet
from exactbayes.numerics.special import LOG_TWO_PI


class MultivariateNormal(Factored):
    """Normal numbers that vary together, around the means `mu`.

    >>> MultivariateNormal([0, 1], [[4, 1], [1, 9]]).std()
    array([2., 3.])
    """

    parameters = ("mu", "covariance", "root")
    own_axes: ClassVar[dict[str, int]] = {"mu": 1, "covariance": 2, "root": 2}
    matrix = "covariance"
    mu: Real
    covariance: Real

    def __init__(self, mu: Any, covariance: Any) -> None:
        self._state(mu=finite("mu", mu), covariance=covariance)

    @classmethod
    def from_precision(cls, mu: Any, precision: Any) -> MultivariateNormal:
        """From the inverse of the covariance."""
        return cls(mu, inverted("precision", precision))

    @property
    def proper(self) -> Any:
        return self._is_definite

    def vaguer(self) -> MultivariateNormal:
        return MultivariateNormal(self.mu, 100 * self.covariance)

    def cov(self) -> Array:
        return self._masked(self.covariance + np.zeros((*self.batch_shape, self.width, 1)), 2)

    @quiet
    def logpdf(self, value: Any) -> Real:
        scores = np.vecmat(shaped("the value", value, self.width) - self.mu, self.inverse_root)
        misfit = np.vecdot(scores, scores) + self.width * LOG_TWO_PI
        return self._masked(-misfit / 2 - triangles.log_determinant(self.root))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "multivariate_normal", self.mean(), self.covariance

    def _entries(self) -> Normal:
        return Normal.unchecked(mu=self.mu, sigma=triangles.lengths(self.widened(self.width).root))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.mu + np.vecmat(rng.standard_normal((*shape, self.width)), self.root)


def inverted(name: str, matrix: Any) -> Real:
    """The inverse of an argument that is a positive definite matrix, its diagonal, or one number."""
    matrix = finite(name, matrix)
    root = factored(name, matrix)[1]
    if np.ndim(matrix) < 2:
        return divide(1.0, matrix)
    return (half := triangles.inverse(root)) @ half.mT
