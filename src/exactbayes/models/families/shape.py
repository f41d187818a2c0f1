"""Models of a shape or a concentration, whose conjugate priors have no closed normaliser."""

from __future__ import annotations

from exactbayes.distributions import Law, LogNormal
from exactbayes.inference import Model
from exactbayes.numerics.points import HALF_LINE

VAGUE = LogNormal(0, 4)  # a shape has no units, so its default prior can be proper


class NoFamily(Law):
    """No prior is one of these, so every prior goes by quadrature."""


class ShapeModel(Model[NoFamily]):
    """A subclass writes the likelihood and its `peak`, and nothing conjugate."""

    family = NoFamily
    has_closed_evidence = False
    range = HALF_LINE
    default_prior_name = "vague"

    def default_prior(self) -> Law:
        return VAGUE
