"""Pictures of distributions and results. Each takes `ax=` and returns the Matplotlib axes; `save` writes a file."""

from exactbayes.plot.beliefs import batches, convergence, distributions, posterior, predictive
from exactbayes.plot.changes import changepoints
from exactbayes.plot.comparisons import arms, lift
from exactbayes.plot.designs import boundaries, power, widths
from exactbayes.plot.figures import save
from exactbayes.plot.rows import forest

__all__ = [
    "arms",
    "batches",
    "boundaries",
    "changepoints",
    "convergence",
    "distributions",
    "forest",
    "lift",
    "posterior",
    "power",
    "predictive",
    "save",
    "widths",
]
