"""Student's t distribution of a vector."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.families.student import StudentT
from exactbayes.distributions.joint.base import padded, shaped
from exactbayes.distributions.joint.factored import Factored
from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, Real, divide, quiet, where
from exactbayes.numerics.special import LOG_TWO_PI, log_gamma_moment


class MultivariateStudentT(Factored):
    """A multivariate Normal whose covariance is `scale` times one unknown factor: heavy tails, shared."""

    parameters = ("df", "loc", "scale", "root")
    own_axes: ClassVar[dict[str, int]] = {"loc": 1, "scale": 2, "root": 2}
    matrix = "scale"
    df: Real
    loc: Real
    scale: Real

    def __init__(self, df: Real, loc: Any, scale: Any) -> None:
        self._state(df=positive("df", df), loc=finite("loc", loc), scale=scale)

    @property
    def proper(self) -> Any:
        return (self.df > 0) & self._is_definite

    @quiet
    def cov(self) -> Array:
        growth = where(self.df > 2, divide(self.df, self.df - 2), np.nan)
        return self._masked(self.scale * padded(growth, 2) + np.zeros((*self.batch_shape, self.width, 1)), 2)

    @quiet
    def logpdf(self, value: Any) -> Real:
        scores = np.vecmat(shaped("the value", value, self.width) - self.loc, self.inverse_root)
        height = log_gamma_moment(self.df / 2, self.df / 2, self.width / 2, np.vecdot(scores, scores) / 2)
        return self._masked(height - self.width * LOG_TWO_PI / 2 - triangles.log_determinant(self.root))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "multivariate_t", self.median(), self.scale, self.df

    def _entries(self) -> StudentT:
        spread = self._masked(triangles.lengths(self.widened(self.width).root), 1)
        return StudentT.unchecked(df=padded(self.df), loc=self.loc, scale=spread)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        df = where(self.proper, self.df, 1.0)
        scores = rng.standard_normal((*shape, self.width)) * np.sqrt(df / rng.chisquare(df, shape))[..., None]
        return self.loc + np.vecmat(scores, self.root)
