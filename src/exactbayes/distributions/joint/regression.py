"""Beliefs about a regression's coefficients and the variance of its noise."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.base import Law
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.families.inverse_gamma import InverseGamma
from exactbayes.distributions.joint.base import Joint, padded, pair
from exactbayes.distributions.joint.factored import Factored
from exactbayes.distributions.joint.multivariate_normal import MultivariateNormal
from exactbayes.distributions.joint.multivariate_student import MultivariateStudentT
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, divide, quiet, share, sqrt


class RegressionPrior(Joint):
    """A prior that is Normal-inverse-gamma once the design is known."""

    mu: Real

    def given(self, design: Array, n: Real, intercept: bool) -> MultivariateNormalInverseGamma:
        """The prior for `n` rows whose columns have the triangular factor `design`."""
        raise NotImplementedError


class MultivariateNormalInverseGamma(Factored, RegressionPrior):
    """variance ~ InverseGamma(shape, scale), and given it, coef ~ Normal(mu, variance * inverse(count)).

    `count` is X'X of the rows that the belief is worth. `NormalInverseGamma` spells the same prior.
    """

    parameters = ("mu", "count", "shape", "scale", "root")
    own_axes: ClassVar[dict[str, int]] = {"mu": 1, "count": 2, "root": 2}
    matrix = "count"
    mu: Real
    count: Real
    shape: Real
    scale: Real

    def __init__(self, mu: Any, count: Any, shape: Real, scale: Real) -> None:
        shape, scale = positive("shape", shape), positive("scale", scale)
        self._state(mu=finite("mu", mu), count=count, shape=shape, scale=scale)

    @property
    def proper(self) -> Any:
        return (self.shape > 0) & (self.scale > 0) & self._is_definite

    def vaguer(self) -> MultivariateNormalInverseGamma:
        shape = np.minimum(self.shape, 1.5)
        return MultivariateNormalInverseGamma(self.mu, self.count / 100, shape, self.scale * shape / self.shape)

    def given(self, design: Array, n: Real, intercept: bool) -> MultivariateNormalInverseGamma:
        return self

    @quiet
    def marginal(self, name: str) -> Law:
        """The distribution of the vector "coef", or of the noise's "variance" or "precision"."""
        if name == "coef":
            root = self.inverse_root.mT * padded(sqrt(divide(self.scale, self.shape)), 2)
            return MultivariateStudentT.of_root(root, df=2 * self.shape, loc=self.mu)
        variance = InverseGamma.unchecked(shape=self.shape, scale=self.scale)
        if name in ("variance", "precision"):
            return variance if name == "variance" else variance.reciprocal
        raise UsageError(f"there is no parameter {name!r}; the choices are 'coef', 'variance' and 'precision'")

    @quiet
    def logpdf(self, value: tuple[Any, Real]) -> Real:
        """The joint log density at a pair (coefficients, variance)."""
        coef, variance = pair(value, "coefficients", "variance")
        height = InverseGamma.unchecked(shape=self.shape, scale=self.scale).logpdf(variance)
        return self._masked(height + self._coefficients(positive("the variance", variance)).logpdf(coef))

    def _coefficients(self, variance: Real) -> MultivariateNormal:
        return MultivariateNormal.of_root(self.inverse_root.mT * padded(sqrt(variance), 2), mu=self.mu)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Array, Real]:
        variance = self.marginal("variance")._sample(shape, rng)
        return self._coefficients(variance)._sample(shape, rng), variance


class GPrior(RegressionPrior):
    """Zellner's prior: coef ~ Normal(mu, g * variance * inverse(X'X)), worth 1 / g of the data, in any units.

    `g` defaults to the number of rows, so that the prior is worth one. Without `shape` and `scale`, the intercept
    is flat and the variance has the prior 1 / variance: there is then no evidence, but there is a Bayes factor
    against any other such regression. With them, variance ~ InverseGamma(shape, scale) and the prior is proper.
    """

    parameters = ("g", "mu", "shape", "scale")
    own_axes: ClassVar[dict[str, int]] = {"mu": 1}
    g: Real
    mu: Real
    shape: Real
    scale: Real

    def __init__(self, g: Real = None, mu: Any = 0.0, shape: Real = None, scale: Real = None) -> None:
        if (shape is None) != (scale is None):
            raise UsageError("give both shape= and scale=, for a proper prior, or neither")
        sizes = {"g": g, "shape": shape, "scale": scale}
        self._set(mu=finite("mu", mu), **{k: v if v is None else positive(k, v) for k, v in sizes.items()})

    def __repr__(self) -> str:
        stated = (f"{name}={spelled(x)}" for name, x in self.__getstate__().items() if x is not None)
        return f"GPrior({', '.join(stated)})"

    @property
    def proper(self) -> Any:
        return self.shape is not None

    def given(self, design: Array, n: Real, intercept: bool) -> MultivariateNormalInverseGamma:
        root = design * padded(sqrt(share(1.0, n if self.g is None else self.g)), 2)
        if np.ndim(self.mu) and self.mu.shape[-1] != design.shape[-1]:
            raise UsageError(f"the prior is of {self.mu.shape[-1]} numbers, but the model has {design.shape[-1]}")
        if intercept and not self.proper:
            root[..., 0, :] = 0.0  # what is left is the factor of the centred columns
        shape, scale = (self.shape, self.scale) if self.proper else (-intercept / 2, 0.0)
        mu = self.mu + np.zeros(design.shape[-1])
        return MultivariateNormalInverseGamma.of_root(root, mu=mu, shape=shape, scale=scale)

    def marginal(self, name: str) -> Law:
        raise UsageError(DEPENDS_ON_DESIGN)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        raise UsageError(DEPENDS_ON_DESIGN)


DEPENDS_ON_DESIGN = "a g-prior depends on the rows of x, so it says nothing before there are any"
