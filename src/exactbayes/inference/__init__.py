"""The model contract, the posterior, and the routes from one to the other."""

from exactbayes.inference.model import Constant, Model
from exactbayes.inference.posterior import Posterior, log_bayes_factor, merge

__all__ = ["Constant", "Model", "Posterior", "log_bayes_factor", "merge"]
