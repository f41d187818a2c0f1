"""One file a likelihood: formulas on the Model contract, and nothing else."""

from exactbayes.models.bernoulli import BernoulliModel
from exactbayes.models.binomial import BinomialModel
from exactbayes.models.categorical import CategoricalModel
from exactbayes.models.exponential import ExponentialModel
from exactbayes.models.measurement import MeasurementModel
from exactbayes.models.normal import NormalModel
from exactbayes.models.poisson import PoissonModel

__all__ = [
    "BernoulliModel",
    "BinomialModel",
    "CategoricalModel",
    "ExponentialModel",
    "MeasurementModel",
    "NormalModel",
    "PoissonModel",
]
