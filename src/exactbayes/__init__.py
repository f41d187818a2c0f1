"""Exact Bayesian inference: a model turns data into a posterior, and a posterior takes more data the same way.

>>> import exactbayes as xb
>>> post = xb.BernoulliModel(prior=xb.Beta(1, 1)).update([1, 1, 0, 1, 1, 1, 0, 1, 0, 1])
>>> post.dist, post.prob(above=0.5)
(Beta(a=8, b=4), 0.88671875)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from exactbayes.distributions import (
    Average,
    Beta,
    BetaBinomial,
    BetaNegativeBinomial,
    BetaPrime,
    Binomial,
    Burr,
    Categorical,
    Cauchy,
    Density,
    Dirichlet,
    DirichletMultinomial,
    DirichletRows,
    Discrete,
    Distribution,
    Gamma,
    GPrior,
    Hypergeometric,
    Independent,
    InverseGamma,
    InverseWishart,
    Joint,
    Law,
    LogLomax,
    LogNormal,
    LogStudentT,
    Mixture,
    Multinomial,
    MultivariateNormal,
    MultivariateNormalInverseGamma,
    MultivariateStudentT,
    NegativeBinomial,
    Normal,
    NormalInverseGamma,
    NormalInverseWishart,
    Pareto,
    Poisson,
    Shifted,
    StudentT,
    Truncated,
    Uniform,
    VonMises,
    VonMisesSum,
    Weibull,
    linear_combination,
)
from exactbayes.errors import AccuracyError, DataError, ExactBayesError, ImproperError, UsageError
from exactbayes.inference import Constant, Model, Posterior, Stream, load, log_bayes_factor, merge, robust, update_saved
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

if TYPE_CHECKING:
    from exactbayes import plot as plot
    from exactbayes.analysis import (
        ChangeMonitor,
        Changepoints,
        Comparison,
        Design,
        EmpiricalBayes,
        Hierarchy,
        Plan,
        Ranking,
        changepoints,
        compare,
        empirical_bayes,
        hierarchical,
        plan,
        rank,
        traffic_shares,
    )
    from exactbayes.analysis.sensitivity import Sensitivity, sensitivity

__all__ = [
    "AccuracyError",
    "Average",
    "BernoulliModel",
    "Beta",
    "BetaBinomial",
    "BetaModel",
    "BetaNegativeBinomial",
    "BetaPrime",
    "Binomial",
    "BinomialModel",
    "Burr",
    "Categorical",
    "CategoricalModel",
    "Cauchy",
    "ChangeMonitor",
    "Changepoints",
    "Comparison",
    "Constant",
    "DataError",
    "Density",
    "Design",
    "Dirichlet",
    "DirichletMultinomial",
    "DirichletRows",
    "Discrete",
    "Distribution",
    "EmpiricalBayes",
    "ExactBayesError",
    "ExponentialModel",
    "GPrior",
    "Gamma",
    "GammaModel",
    "GeometricModel",
    "Hierarchy",
    "Hypergeometric",
    "HypergeometricModel",
    "ImproperError",
    "Independent",
    "InverseGamma",
    "InverseGammaModel",
    "InverseWishart",
    "Joint",
    "Law",
    "LinearModel",
    "LogLomax",
    "LogNormal",
    "LogNormalModel",
    "LogStudentT",
    "MarkovChainModel",
    "MeasurementModel",
    "Mixture",
    "Model",
    "Multinomial",
    "MultinomialModel",
    "MultivariateNormal",
    "MultivariateNormalInverseGamma",
    "MultivariateNormalModel",
    "MultivariateStudentT",
    "NegativeBinomial",
    "NegativeBinomialModel",
    "Normal",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "NormalModel",
    "Pareto",
    "ParetoModel",
    "Plan",
    "Poisson",
    "PoissonModel",
    "Posterior",
    "Ranking",
    "Sensitivity",
    "Shifted",
    "Stream",
    "StudentT",
    "Truncated",
    "Uniform",
    "UniformModel",
    "UsageError",
    "VonMises",
    "VonMisesModel",
    "VonMisesSum",
    "Weibull",
    "WeibullModel",
    "changepoints",
    "compare",
    "empirical_bayes",
    "hierarchical",
    "linear_combination",
    "load",
    "log_bayes_factor",
    "merge",
    "plan",
    "rank",
    "robust",
    "sensitivity",
    "traffic_shares",
    "update_saved",
]


def __getattr__(name: str) -> Any:
    if name == "plot":  # Matplotlib is slow to import
        return import_module("exactbayes.plot")
    if name in __all__:  # the analyses, which most runs do without
        globals()[name] = found = getattr(import_module("exactbayes.analysis"), name)
        return found
    if name == "__version__":
        return import_module("importlib.metadata").version("exactbayes")
    raise AttributeError(f"module 'exactbayes' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
