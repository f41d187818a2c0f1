"""From a prior and statistics to the posterior, the evidence and the predictive, by the route the prior allows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions import Average, Law, Mixture, TrimmedAverage
from exactbayes.distributions.average import beside
from exactbayes.distributions.mixture import Atom
from exactbayes.distributions.product import Product
from exactbayes.errors import AccuracyError, DataError, ImproperError
from exactbayes.inference.compound import Compound
from exactbayes.inference.likelihood import Likelihood
from exactbayes.numerics.elementwise import Real, every, quiet, some, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import Range
from exactbayes.statistics import Stats
from exactbayes.statistics.stats import map_leaves

if TYPE_CHECKING:
    from exactbayes.inference.model import Model

MOST_MEMBERS = 50_000_000  # of an Average, over all groups


def posterior(model: Model[Any], prior: Any, stats: Stats) -> Any:
    if isinstance(prior, model.family):
        return model.conjugate_update(prior, stats)
    if isinstance(prior, Mixture):
        return _mixture_posterior(model, prior, stats)
    if _is_conjugate_average(model, prior):
        log_weights, members = _reweighed(model, prior, stats)
        return Average.weighed(members, log_weights, where(model.size(stats) > 0, 2.0, prior.moments))
    if isinstance(prior, Atom) or (not np.ndim(size := model.size(stats)) and size == 0):
        return prior
    updated = Product([prior, Likelihood.of(model, stats)])
    return _one_of_many(updated, prior) if updated.batch_shape else updated


@quiet
def log_kernel_evidence(model: Model[Any], prior: Any, stats: Stats, updated: Any = None) -> Real:
    """The log evidence less the model's `log_constant`, which cancels wherever priors are weighed.

    `updated` is the posterior, if it is at hand: one found by quadrature knows its own area.
    """
    if not every(prior.proper):
        raise ImproperError(f"the evidence needs a proper prior, and {prior!r} is not one; give one with prior=")
    if isinstance(prior, model.family) and not (updated is not None and updated.by_quadrature):
        return model.conjugate_evidence(prior, stats)
    if isinstance(prior, Atom):
        return model.log_kernel(prior.value, stats)
    if _is_conjugate_average(model, prior):
        return special.logsumexp(_reweighed(model, prior, stats)[0], axis=-1)
    if isinstance(prior, Mixture):
        parts = [None] * len(prior.components) if updated is None else updated.components
        return np.logaddexp.reduce(np.broadcast_arrays(*_log_weights(model, prior, stats, parts)))
    updated = _one_of_many(posterior(model, prior, stats), prior) if updated is None else updated
    return 0.0 if updated is prior else updated.log_area - prior.log_area


def predictive(model: Model[Any], dist: Any, conditions: Mapping[str, Any], **context: Any) -> Any:
    known = model.checked_conditions(conditions) | context

    def of(law: Any) -> Law:
        if isinstance(law, model.family):
            return model.conjugate_predictive(law, **known)
        if isinstance(law, Mixture):
            return law.mapped(of)
        if _is_conjugate_average(model, law):
            given = {name: beside(value) for name, value in known.items()}
            return law.mapped(lambda members: model.conjugate_predictive(members, **given))
        return model.observation(law.value, **known) if isinstance(law, Atom) else Compound(model, law, known)

    dist._require_proper()
    return of(dist)


def require_foreseen(prior: Any, updated: Any) -> None:
    if some(_doubt(prior, updated) > 1e-11):
        raise AccuracyError(
            "the data contradict the history behind this prior too sharply for an accurate answer. Add them to the"
            " hierarchy with update, or allow for a break with the past with model.robust()"
        )


def _doubt(prior: Any, updated: Any) -> Real:
    if isinstance(prior, Mixture):
        parts = zip(updated.shares, prior.components, updated.components, strict=True)
        return sum(share * _doubt(before, after) for share, before, after in parts)
    return prior.doubt(updated) if isinstance(prior, TrimmedAverage) and isinstance(updated, Average) else 0.0


def method(dist: Law) -> str:
    """How a posterior was found."""
    if isinstance(dist, Mixture):
        return max(map(method, dist.components))
    return "quadrature" if dist.by_quadrature else "closed form"


def _one_of_many(updated: Any, prior: Any) -> Any:
    """A group or a mixture's part that the data rule out has no area. Unlike a lone one, it must not raise."""
    if not isinstance(updated, Product) or every(is_possible := updated.limits.lower < updated.limits.upper):
        return updated
    ends = (where(is_possible, *ends) for ends in zip(updated.limits, prior.support, strict=True))
    return Product.unchecked(factors=updated.factors, limits=Range(*ends))


def _is_conjugate_average(model: Model[Any], law: Law) -> bool:
    return isinstance(law, Average) and isinstance(law.members, model.family)


@quiet
def _reweighed(model: Model[Any], prior: Average, stats: Stats) -> tuple[Real, Any]:
    """Each member's log weight times its evidence, and its posterior."""
    if (groups := np.size(model.size(stats))) > (most := MOST_MEMBERS // prior.weights.shape[-1]):
        raise DataError(
            f"there are {groups:,} groups, and this prior serves up to {most:,} at once; use one"
            f" {model.family.__name__}, such as the one that empirical_bayes fits to the history"
        )
    each = map_leaves(beside, Stats(vars(stats)))  # deferred states serve only the constant
    log_weights = np.log(prior.weights) + model.conjugate_evidence(prior.members, each)
    return log_weights, model.conjugate_update(prior.members, each)


def _mixture_posterior(model: Model[Any], prior: Mixture, stats: Stats) -> Mixture:
    components = [_one_of_many(posterior(model, part, stats), part) for part in prior.components]
    updated = prior.reweighted(components, _log_weights(model, prior, stats, components))
    if not some(updated.proper):
        raise DataError(f"the data are impossible under every part of the prior {prior!r}")
    return updated


def _log_weights(model: Model[Any], prior: Mixture, stats: Stats, updated: Any) -> list[Real]:
    parts = zip(prior.log_shares, prior.components, updated, strict=True)
    return [share + log_kernel_evidence(model, part, stats, after) for share, part, after in parts]
