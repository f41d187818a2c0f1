"""Exact Bayesian inference: a model turns data into a posterior, and a posterior takes more data the same way.

>>> import exactbayes as xb
>>> post = xb.BernoulliModel(prior=xb.Beta(1, 1)).update([1, 1, 0, 1, 1, 1, 0, 1, 0, 1])
>>> post.dist, post.prob(above=0.5)
(Beta(a=8, b=4), 0.88671875)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from exactbayes.analysis import *  # noqa: F403
from exactbayes.distributions import *  # noqa: F403
from exactbayes.errors import *  # noqa: F403
from exactbayes.inference import *  # noqa: F403
from exactbayes.models import *  # noqa: F403

if TYPE_CHECKING:
    from exactbayes import plot as plot


def __getattr__(name: str) -> Any:
    if name == "plot":  # Matplotlib is slow to import
        return import_module("exactbayes.plot")
    if name == "__version__":
        return import_module("importlib.metadata").version("exactbayes")
    raise AttributeError(f"module 'exactbayes' has no attribute {name!r}")
