"""Models of a chance p, with a Beta prior."""

from __future__ import annotations

from exactbayes.distributions import Beta, Law, Uniform
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Real, sqrt
from exactbayes.numerics.points import UNIT, Points
from exactbayes.numerics.special import deviance, log_dirichlet_evidence
from exactbayes.statistics import Stats


class ChanceModel(Model[Beta]):
    """The likelihood is p**successes * (1 - p)**failures. A subclass's terms include those two."""

    family = Beta
    range = UNIT
    default_prior_name = "uniform"

    def default_prior(self) -> Beta:
        return Beta(1, 1)

    def reference_priors(self) -> dict[str, Law]:
        return {"uniform": Beta(1, 1), "Jeffreys": Beta(0.5, 0.5), "Haldane": Beta.improper(a=0, b=0)}

    def conjugate_form(self, prior: Law) -> Law:
        return Beta(1, 1) if type(prior) is Uniform and prior == Uniform(0, 1) else prior

    def size(self, stats: Stats) -> Real:
        return stats.successes + stats.failures

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        trials = stats.successes + stats.failures
        return -deviance(stats.successes, trials * value) - deviance(stats.failures, trials * (1 - value))

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        return stats.successes * at.log_ratio(0.0) + stats.failures * at.log_ratio(1.0)

    def peak(self, stats: Stats) -> tuple[Real, Real]:
        trials = stats.successes + stats.failures + 1
        centre = (stats.successes + 0.5) / trials
        return centre, sqrt(centre * (stats.failures + 0.5)) / trials

    def conjugate_update(self, prior: Beta, stats: Stats) -> Beta:
        return Beta.unchecked(a=prior.a + stats.successes, b=prior.b + stats.failures)

    def conjugate_evidence(self, prior: Beta, stats: Stats) -> Real:
        return log_dirichlet_evidence((prior.a, prior.b), (stats.successes, stats.failures))

    def conjugate_worth(self, prior: Beta) -> Real:
        return prior.a + prior.b
