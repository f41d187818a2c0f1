"""Immutable distributions.

`families` and `joint` hold the named ones, a file each. `mixture`, `average`, `product` and `density` make new
distributions out of others. The rest is the machinery that they all share.
"""

from exactbayes.distributions.average import Average, TrimmedAverage
from exactbayes.distributions.base import Law
from exactbayes.distributions.convert import as_distribution, as_law
from exactbayes.distributions.density import Density, Truncated
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.families.beta import Beta
from exactbayes.distributions.families.beta_prime import BetaPrime
from exactbayes.distributions.families.counts import BetaBinomial, Binomial, NegativeBinomial, Poisson
from exactbayes.distributions.families.draws import BetaNegativeBinomial, Hypergeometric
from exactbayes.distributions.families.gamma import Gamma
from exactbayes.distributions.families.inverse_gamma import InverseGamma
from exactbayes.distributions.families.log_normal import LogNormal, LogStudentT
from exactbayes.distributions.families.normal import Normal, linear_combination
from exactbayes.distributions.families.pareto import LogLomax, Pareto
from exactbayes.distributions.families.student import Cauchy, StudentT
from exactbayes.distributions.families.transformed import Shifted
from exactbayes.distributions.families.uniform import Uniform
from exactbayes.distributions.families.von_mises import VonMises, VonMisesSum
from exactbayes.distributions.families.weibull import Burr, Weibull
from exactbayes.distributions.joint.base import Joint
from exactbayes.distributions.joint.dirichlet import Dirichlet, DirichletRows
from exactbayes.distributions.joint.independent import Independent
from exactbayes.distributions.joint.inverse_wishart import InverseWishart
from exactbayes.distributions.joint.multinomial import Categorical, DirichletMultinomial, Multinomial
from exactbayes.distributions.joint.multivariate_normal import MultivariateNormal
from exactbayes.distributions.joint.multivariate_student import MultivariateStudentT
from exactbayes.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from exactbayes.distributions.joint.normal_inverse_wishart import NormalInverseWishart
from exactbayes.distributions.joint.regression import GPrior, MultivariateNormalInverseGamma
from exactbayes.distributions.mixture import Discrete, Mixture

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
    "TrimmedAverage",
    "Truncated",
    "Uniform",
    "VonMises",
    "VonMisesSum",
    "Weibull",
    "as_distribution",
    "as_law",
    "linear_combination",
]
