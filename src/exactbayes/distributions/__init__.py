"""Immutable distributions, one file a family."""

from exactbayes.distributions.average import Average
from exactbayes.distributions.base import Distribution, Law
from exactbayes.distributions.beta import Beta
from exactbayes.distributions.beta_prime import BetaPrime
from exactbayes.distributions.convert import as_distribution, as_law
from exactbayes.distributions.counts import BetaBinomial, Binomial, NegativeBinomial, Poisson
from exactbayes.distributions.density import Density, Truncated
from exactbayes.distributions.dirichlet import Dirichlet, DirichletRows
from exactbayes.distributions.draws import BetaNegativeBinomial, Hypergeometric
from exactbayes.distributions.gamma import Gamma
from exactbayes.distributions.independent import Independent
from exactbayes.distributions.inverse_gamma import InverseGamma
from exactbayes.distributions.inverse_wishart import InverseWishart
from exactbayes.distributions.joint import Joint
from exactbayes.distributions.log_normal import LogNormal, LogStudentT
from exactbayes.distributions.mixture import Discrete, Mixture
from exactbayes.distributions.multinomial import Categorical, DirichletMultinomial, Multinomial
from exactbayes.distributions.multivariate_normal import MultivariateNormal
from exactbayes.distributions.multivariate_student import MultivariateStudentT
from exactbayes.distributions.normal import Normal, linear_combination
from exactbayes.distributions.normal_inverse_gamma import NormalInverseGamma
from exactbayes.distributions.normal_inverse_wishart import NormalInverseWishart
from exactbayes.distributions.pareto import LogLomax, Pareto
from exactbayes.distributions.regression import GPrior, MultivariateNormalInverseGamma
from exactbayes.distributions.student import Cauchy, StudentT
from exactbayes.distributions.transformed import Shifted
from exactbayes.distributions.uniform import Uniform
from exactbayes.distributions.von_mises import VonMises, VonMisesSum
from exactbayes.distributions.weibull import Burr, Weibull

__all__ = [
    "Average",
    "Beta",
    "BetaBinomial",
    "BetaNegativeBinomial",
    "BetaPrime",
    "Binomial",
    "Burr",
    "Categorical",
    "Cauchy",
    "Density",
    "Dirichlet",
    "DirichletMultinomial",
    "DirichletRows",
    "Discrete",
    "Distribution",
    "GPrior",
    "Gamma",
    "Hypergeometric",
    "Independent",
    "InverseGamma",
    "InverseWishart",
    "Joint",
    "Law",
    "LogLomax",
    "LogNormal",
    "LogStudentT",
    "Mixture",
    "Multinomial",
    "MultivariateNormal",
    "MultivariateNormalInverseGamma",
    "MultivariateStudentT",
    "NegativeBinomial",
    "Normal",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "Pareto",
    "Poisson",
    "Shifted",
    "StudentT",
    "Truncated",
    "Uniform",
    "VonMises",
    "VonMisesSum",
    "Weibull",
    "as_distribution",
    "as_law",
    "linear_combination",
]
