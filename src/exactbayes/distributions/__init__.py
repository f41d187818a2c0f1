"""Immutable distributions, one file a family."""

from exactbayes.distributions.average import Average
from exactbayes.distributions.base import Distribution, Law
from exactbayes.distributions.beta import Beta
from exactbayes.distributions.beta_prime import BetaPrime
from exactbayes.distributions.convert import as_distribution, as_law
from exactbayes.distributions.counts import BetaBinomial, Binomial, NegativeBinomial, Poisson
from exactbayes.distributions.density import Density, Truncated
from exactbayes.distributions.dirichlet import Dirichlet, DirichletRows
from exactbayes.distributions.gamma import Gamma
from exactbayes.distributions.inverse_gamma import InverseGamma
from exactbayes.distributions.joint import Joint
from exactbayes.distributions.mixture import Discrete, Mixture
from exactbayes.distributions.multinomial import Categorical, DirichletMultinomial, Multinomial
from exactbayes.distributions.normal import Normal, linear_combination
from exactbayes.distributions.normal_inverse_gamma import NormalInverseGamma
from exactbayes.distributions.student import Cauchy, StudentT
from exactbayes.distributions.uniform import Uniform

__all__ = [
    "Average",
    "Beta",
    "BetaBinomial",
    "BetaPrime",
    "Binomial",
    "Categorical",
    "Cauchy",
    "Density",
    "Dirichlet",
    "DirichletMultinomial",
    "DirichletRows",
    "Discrete",
    "Distribution",
    "Gamma",
    "InverseGamma",
    "Joint",
    "Law",
    "Mixture",
    "Multinomial",
    "NegativeBinomial",
    "Normal",
    "NormalInverseGamma",
    "Poisson",
    "StudentT",
    "Truncated",
    "Uniform",
    "as_distribution",
    "as_law",
    "linear_combination",
]
