"""What users may give where a distribution is wanted."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.base import Law
from exactbayes.distributions.density import Density
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.families.beta import Beta
from exactbayes.distributions.families.gamma import Gamma
from exactbayes.distributions.families.inverse_gamma import InverseGamma
from exactbayes.distributions.families.normal import Normal
from exactbayes.distributions.families.pareto import Pareto
from exactbayes.distributions.families.student import Cauchy, StudentT
from exactbayes.distributions.families.uniform import Uniform
from exactbayes.distributions.families.von_mises import VonMises
from exactbayes.distributions.joint.dirichlet import Dirichlet
from exactbayes.distributions.joint.inverse_wishart import InverseWishart
from exactbayes.distributions.joint.multivariate_normal import MultivariateNormal
from exactbayes.distributions.spelling import parse
from exactbayes.errors import UsageError


def as_law(value: Any) -> Law:
    """A distribution of ours, from one, its spelling, a posterior, or a frozen SciPy distribution."""
    if isinstance(value, Law):
        return value
    if isinstance(value, str):
        return parse(value)
    if isinstance(inner := getattr(value, "dist", None), Law):
        return inner
    if hasattr(value, "logpdf") and hasattr(value, "support") and not hasattr(value, "freeze"):
        lower, upper = value.support()
        return _known_family(value) or Density(value.logpdf, lower, upper, _quartiles(value))
    match type(value).__name__:
        case "dirichlet_frozen":
            return Dirichlet(value.alpha)
        case "multivariate_normal_frozen":
            return MultivariateNormal(value.mean, value.cov)
        case "invwishart_frozen":
            return InverseWishart(value.df, value.scale)
    raise UsageError(f"{value!r} is not a distribution; give one such as Beta(1, 1), or a frozen continuous SciPy one")


def as_distribution(value: Any) -> Distribution:
    law = as_law(value)
    if not isinstance(law, Distribution):
        raise UsageError(f"{law!r} is a joint distribution; choose one parameter with marginal(name)")
    return law


def _quartiles(frozen: Any) -> list[float]:
    inverse = getattr(frozen, "ppf", None) or frozen.icdf
    if np.ndim(inverse(0.5)):
        raise UsageError("this SciPy distribution has arrays for parameters; give one with single numbers")
    return [float(inverse(p)) for p in (0.25, 0.5, 0.75)]


def _known_family(frozen: Any) -> Distribution | None:
    """Our own class for the family, which may be conjugate and is accurate at any size."""
    if not hasattr(frozen, "kwds"):
        return None
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    match frozen.dist.name, *(given[name] for name in names):
        case "norm", loc, scale:
            return Normal(loc, scale)
        case "t", df, loc, scale:
            return StudentT(df, loc, scale)
        case "cauchy", loc, scale:
            return Cauchy(loc, scale)
        case "uniform", loc, scale:
            return Uniform(loc, loc + scale)
        case "beta", a, b, 0, 1:
            return Beta(a, b)
        case "gamma", shape, 0, scale:
            return Gamma(shape, rate=1 / scale)
        case "expon", 0, scale:
            return Gamma(1, rate=1 / scale)
        case "chi2", df, 0, scale:
            return Gamma(df / 2, rate=0.5 / scale)
        case "pareto", shape, 0, scale:
            return Pareto(shape, scale)
        case "vonmises", kappa, loc, 1:
            return VonMises(loc, kappa)
        case "invgamma", shape, 0, scale:
            return InverseGamma(shape, scale=scale)
    return None
