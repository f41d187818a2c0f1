"""The joint belief about a multivariate Normal's means and covariance."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.joint.base import Joint, padded, pair
from exactbayes.distributions.joint.factored import Factored, factored
from exactbayes.distributions.joint.inverse_wishart import InverseWishart
from exactbayes.distributions.joint.multivariate_normal import MultivariateNormal
from exactbayes.distributions.joint.multivariate_student import MultivariateStudentT
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, divide, quiet, sqrt


class NormalInverseWishart(Factored):
    """covariance ~ InverseWishart(df, scale), and given it, means ~ Normal(mu, covariance / count)."""

    parameters = ("mu", "count", "df", "scale", "root")
    own_axes: ClassVar[dict[str, int]] = {"mu": 1, "scale": 2, "root": 2}
    matrix = "scale"
    mu: Real
    count: Real
    df: Real
    scale: Real

    def __init__(self, mu: Any, count: Real, df: Real, scale: Any) -> None:
        self._state(mu=finite("mu", mu), count=positive("count", count), df=positive("df", df), scale=scale)
        InverseWishart(df, self.scale)  # which checks df against the size

    @property
    def proper(self) -> Any:
        return (self.count > 0) & self.covariance.proper

    @property
    def covariance(self) -> InverseWishart:
        return InverseWishart.unchecked(df=self.df, scale=self.scale, root=self.root)

    def vaguer(self) -> NormalInverseWishart:
        return NormalInverseWishart(self.mu, np.minimum(self.count, 1.0) / 100, self.df, self.scale)

    def marginal(self, name: str) -> Joint:
        """The distribution of "mu", of the "covariance" or of each "variance" alone."""
        if name == "mu":
            return around(self.mu, self.covariance, divide(1.0, self.count))
        if name in ("covariance", "variance"):
            return self.covariance.marginal(name)
        raise UsageError(f"there is no parameter {name!r}; the choices are 'mu', 'covariance' and 'variance'")

    @quiet
    def logpdf(self, value: tuple[Any, Any]) -> Real:
        """The joint log density at a pair (means, covariance)."""
        means, covariance = pair(value, "means", "covariance")
        height = self.covariance.logpdf(covariance)
        root = factored("the covariance", np.asarray(covariance, dtype=float))[1] / padded(sqrt(self.count), 2)
        return self._masked(height + MultivariateNormal.of_root(root, mu=self.mu).logpdf(means))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Array, Array]:
        roots = self.covariance._sample_roots(shape, rng)
        scores = rng.standard_normal((*shape, self.width)) / padded(sqrt(self.count))
        return self.mu + np.vecmat(scores, roots), roots.mT @ roots


@quiet
def around(centre: Array, covariance: InverseWishart, factor: Real) -> MultivariateStudentT:
    """The distribution of Normal(centre, factor * covariance), where the covariance is uncertain."""
    df = covariance.df - covariance.width + 1
    root = covariance.root * padded(sqrt(divide(factor, df)), 2)
    return MultivariateStudentT.of_root(root, df=df, loc=centre)
