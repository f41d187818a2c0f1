"""The model contract, the posterior, and the routes from one to the other."""

from exactbayes.inference.bayes_factor import log_bayes_factor
from exactbayes.inference.model import Constant, Model
from exactbayes.inference.posterior import Posterior, merge
from exactbayes.inference.priors import robust
from exactbayes.inference.states import load, update_saved
from exactbayes.inference.streams import Stream

__all__ = ["Constant", "Model", "Posterior", "Stream", "load", "log_bayes_factor", "merge", "robust", "update_saved"]
