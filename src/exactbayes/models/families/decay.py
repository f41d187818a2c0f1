"""Models whose density is rate**events * exp(-rate * exposure), times a base that holds no parameter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from exactbayes.distributions import Gamma, InverseGamma, Law, Mixture, as_law
from exactbayes.inference import Constant, Model
from exactbayes.models.families.rate import RateModel, weak_gamma
from exactbayes.numerics.elementwise import Real, divide, log, patch, sqrt, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import HALF_LINE, Points
from exactbayes.numerics.special import deviance, log_gamma_evidence, log_gamma_moment
from exactbayes.statistics import Stats

ON_SCALE = Constant("on_scale", "Estimate the scale, 1 / rate. An InverseGamma prior implies it.", kind="switch")


class DecayModel(RateModel):
    """Of the rate, with a Gamma prior. A subclass's terms include `n`, `events` and `exposure`."""

    default_prior_name = "1 / rate"
    events_each: float = 1.0  # what one observation adds to `events`
    log_base: Callable[[Stats], Real]

    def default_prior(self) -> Gamma:
        return Gamma.improper(shape=0, rate=0)

    def reference_priors(self) -> dict[str, Law]:
        return super().reference_priors() | {"Jeffreys": self.default_prior()}

    def log_constant(self, stats: Stats) -> Real:
        return self.log_base(stats) + _log_peak(stats)

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        return _log_kernel(value, stats)

    def conjugate_evidence(self, prior: Gamma, stats: Stats) -> Real:
        return _log_evidence(prior, stats)

    def conjugate_worth(self, prior: Gamma) -> Real:
        return prior.shape / self.events_each


class ScaleModel(Model[InverseGamma]):
    """Of the scale, 1 / rate, with an inverse gamma prior. The terms are a DecayModel's."""

    family = InverseGamma
    parameters = ("scale",)
    range = HALF_LINE
    default_prior_name = "1 / scale"
    events_each: float = 1.0
    log_base: Callable[[Stats], Real]

    def default_prior(self) -> InverseGamma:
        return InverseGamma.improper(shape=0, scale=0)

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> InverseGamma:
        of_rate = weak_gamma(stats, runs)
        return InverseGamma.unchecked(shape=of_rate.shape, scale=of_rate.rate)

    def log_constant(self, stats: Stats) -> Real:
        return self.log_base(stats) + _log_peak(stats)

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        return _log_kernel(divide(1.0, value), stats)

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        log_ratio = at.log_ratio(0.0)
        decay = stats.exposure / at.anchor * special.expm1(-log_ratio)
        return -stats.events * log_ratio - where(stats.exposure > 0, decay, 0.0)

    def peak(self, stats: Stats) -> tuple[Real, Real]:
        centre = stats.exposure / (stats.events + 0.5)
        return centre, centre / sqrt(stats.events + 0.5)

    def conjugate_update(self, prior: InverseGamma, stats: Stats) -> InverseGamma:
        return InverseGamma.unchecked(shape=prior.shape + stats.events, scale=prior.scale + stats.exposure)

    def conjugate_evidence(self, prior: InverseGamma, stats: Stats) -> Real:
        return _log_evidence(prior.reciprocal, stats)

    def conjugate_worth(self, prior: InverseGamma) -> Real:
        return prior.shape / self.events_each


def is_on_scale(on_scale: bool | None, prior: Any) -> bool:
    """Whether a model is for its scale: as stated, or else as an inverse gamma prior implies."""
    if on_scale is not None or prior is None:
        return bool(on_scale)
    law = as_law(prior)
    if isinstance(law, Mixture):
        return all(is_on_scale(None, part) for part in law.components)
    return isinstance(law, InverseGamma)


# With no exposure the likelihood has no peak, and the kernel is rate**events itself.


def _log_peak(stats: Stats) -> Real:
    has_peak = (stats.events > 0) & (stats.exposure > 0)
    return stats.events * where(has_peak, log(divide(stats.events, stats.exposure)) - 1, 0.0)


def _log_kernel(rate: Real, stats: Stats) -> Real:
    kernel = -deviance(stats.events, stats.exposure * rate)
    return patch(kernel, stats.exposure == 0, special.xlogy, stats.events, rate)


def _log_evidence(prior: Gamma, stats: Stats) -> Real:
    arguments = prior.shape, prior.rate, stats.events, stats.exposure
    return patch(log_gamma_evidence(*arguments), stats.exposure == 0, log_gamma_moment, *arguments)
