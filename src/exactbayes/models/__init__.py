"""One file a likelihood: formulas on the Model contract, and nothing else."""

from exactbayes.models.bernoulli import BernoulliModel
from exactbayes.models.beta import BetaModel
from exactbayes.models.binomial import BinomialModel
from exactbayes.models.categorical import CategoricalModel
from exactbayes.models.exponential import ExponentialModel
from exactbayes.models.gamma import GammaModel
from exactbayes.models.geometric import GeometricModel
from exactbayes.models.hypergeometric import HypergeometricModel
from exactbayes.models.inverse_gamma import InverseGammaModel
from exactbayes.models.linear import LinearModel
from exactbayes.models.log_normal import LogNormalModel
from exactbayes.models.markov_chain import MarkovChainModel
from exactbayes.models.measurement import MeasurementModel
from exactbayes.models.multinomial import MultinomialModel
from exactbayes.models.multivariate_normal import MultivariateNormalModel
from exactbayes.models.negative_binomial import NegativeBinomialModel
from exactbayes.models.normal import NormalModel
from exactbayes.models.pareto import ParetoModel
from exactbayes.models.poisson import PoissonModel
from exactbayes.models.uniform import UniformModel
from exactbayes.models.von_mises import VonMisesModel
from exactbayes.models.weibull import WeibullModel

__all__ = [
    "BernoulliModel",
    "BetaModel",
    "BinomialModel",
    "CategoricalModel",
    "ExponentialModel",
    "GammaModel",
    "GeometricModel",
    "HypergeometricModel",
    "InverseGammaModel",
    "LinearModel",
    "LogNormalModel",
    "MarkovChainModel",
    "MeasurementModel",
    "MultinomialModel",
    "MultivariateNormalModel",
    "NegativeBinomialModel",
    "NormalModel",
    "ParetoModel",
    "PoissonModel",
    "UniformModel",
    "VonMisesModel",
    "WeibullModel",
]
