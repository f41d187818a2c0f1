"""How much an answer owes to its prior."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from exactbayes.analysis.comparison import Comparison
from exactbayes.analysis.comparison.summary import standings
from exactbayes.analysis.pooling import Hierarchy, rank
from exactbayes.analysis.scepticism import Claim, leader_claim, overturning_worth, side_claim
from exactbayes.distributions import Mixture, as_law
from exactbayes.distributions.arguments import fraction
from exactbayes.errors import ImproperError, UsageError
from exactbayes.inference import Model, Posterior
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Real, every, quiet, real, share
from exactbayes.output import Field, Result, Table
from exactbayes.output.fields import count, level_text
from exactbayes.sources.columns import listed
from exactbayes.statistics import Groups

LONGEST_SPELLING = 45  # that is shown beside a prior's name


def sensitivity(
    answer: Posterior | Comparison,
    *,
    above: float | None = None,
    below: float | None = None,
    level: float = 0.95,
    priors: Mapping[str, Any] | Sequence[Any] = (),
) -> Sensitivity:
    """The answer under other priors, the prior's share of it, and the sceptical prior that would overturn it.

    A conclusion is a probability of at least `level`: of lying on one side of `above` or `below` or, in a comparison,
    that the leader is best. The sceptic expects that very threshold, or no difference between the arms. `priors`
    adds priors, named or in a list, to the usual reference ones. No data is read again.

    >>> from exactbayes import BinomialModel
    >>> found = sensitivity(BinomialModel().update(successes=70, trials=100), above=0.5)
    >>> round(found.prior_share, 4), round(found.overturning_worth)
    (0.0196, 493)
    """
    level = fraction("level", level)
    if not isinstance(priors, Mapping):
        priors = {repr(as_law(prior)): prior for prior in listed(priors)}
    if isinstance(answer, Posterior):
        is_one_sided = (above is None) != (below is None) and not answer.model.components
        claim = side_claim(answer, above if below is None else below) if is_one_sided else None
        return Sensitivity(answer, [answer], claim, priors, {"level": level, "above": above, "below": below})
    if not isinstance(answer, Comparison):
        raise UsageError(f"sensitivity takes a posterior or a comparison, not a {type(answer).__name__}")
    if above is not None or below is not None:
        raise UsageError("a comparison's question is which arm is best, so it takes no above= or below=")
    if answer.arms.sizes is None:
        raise UsageError("only a comparison of posteriors has a prior to change")
    posts = list(answer.arms.parts) if answer.post is None else [answer.post]
    return Sensitivity(answer, posts, leader_claim(answer, posts), priors, {"level": level})


class Sensitivity(Result):
    """Its numbers are floats, or arrays over the groups or the experiments."""

    def __init__(
        self,
        answer: Posterior | Comparison,
        posts: list[Posterior],
        claim: Claim | None,
        priors: Mapping[str, Any],
        questions: Mapping[str, Any],
    ) -> None:
        self.answer, self.posts, self.claim, self.questions = answer, posts, claim, questions
        self.model = posts[0].model
        self.prior = posts[0].prior if all(post.model == self.model for post in posts) else None  # or each has its own
        for prior in dict(priors).values():
            if (other := self.model.replace(prior=prior).parameters[0]) != (own := self.model.parameters[0]):
                raise UsageError(f"{prior!r} is taken for a prior of the {other}, but the answer is about the {own}")
        self.priors = _alternatives(self.model, self.prior) | dict(priors)

    @cached_property
    def answers(self) -> dict[str, Posterior | Comparison]:
        """The posterior, or the comparison, under each prior that gives one. The one in use comes first."""
        change = self.answer.with_prior if isinstance(self.answer, Posterior) else self.answer.under
        found = {}
        for name, prior in self.priors.items():
            with suppress(ImproperError):
                found[name] = self.answer if prior is None else change(prior)
        return found

    @cached_property
    def prior_share(self) -> Real:
        """The weight of the prior in each estimate, from 0 to 1."""
        shares = [prior_share(post) for post in self.posts]
        return shares[0] if len(shares) == 1 else np.ravel(np.broadcast_arrays(*shares))

    @cached_property
    def overturning_worth(self) -> Real:
        """The worth of the weakest sceptical prior that leaves no conclusion: NaN where there is none to overturn."""
        return math.nan if self.claim is None else overturning_worth(self.claim, self.questions["level"])

    @property
    def conclusion(self) -> str:
        """Those two, in words."""
        return " ".join(filter(None, [self._share_text(), self._overturn_text()]))

    def summary(self) -> Table:
        """A row for each prior, and what they show in words."""
        tables = {name: self._table(answer) for name, answer in self.answers.items()}
        own = next(iter(tables.values()))
        fields = [
            field._replace(values=np.concatenate([table.values()[field.name] for table in tables.values()]))
            for field in own.fields
            if field.name != "n"
        ]
        spellings = [str(self.priors[name] or self.prior or "each arm's own") for name in tables]
        is_brief = max(map(len, spellings)) <= LONGEST_SPELLING and len(own) == 1
        fields.insert(0, Field("spelling", _each(spellings, len(own)), "text", "which is", is_brief))
        labels = {name: np.tile(column, len(tables)) for name, column in own.labels().items()}
        title = "prior_" if "prior" in labels else "prior"
        groups = Groups((title, *labels), (_each(list(tables), len(own)), *labels.values()))
        about = {**own.about, "prior_share": self.prior_share, "overturning_worth": self.overturning_worth}
        return replace(own, fields=fields, groups=groups, about=about, conclusion=self.conclusion)

    def _table(self, answer: Posterior | Comparison) -> Table:
        if isinstance(answer, Posterior):
            return answer.summary(**self.questions)
        return standings(answer, **self.questions)

    def _share_text(self) -> str:
        shares = np.ravel(self.prior_share)
        if not len(shares := shares[np.isfinite(shares)]):
            return ""
        subject = "the estimate" if np.size(self.prior_share) == 1 else "each estimate"
        if not shares.any():
            return f"The prior in use has next to no weight in {subject}."
        low, high = (f"{100 * x:.2g}%" if x < 0.1 else f"{x:.0%}" for x in (shares.min(), shares.max()))
        return f"The prior in use makes up {low if low == high else f'from {low} to {high}'} of {subject}."

    def _overturn_text(self) -> str:
        if self.claim is None:
            return ""
        level, worth, unit = self.questions["level"], self.overturning_worth, self.model.worth_unit
        held = np.sum(self.claim.doubt <= 1 - level)
        if not held:
            return f"There is no conclusion for a sceptic to overturn: {self.claim.lack} {level_text(level)}."
        if not len(found := np.ravel(worth)[~np.isnan(np.ravel(worth))]):
            return ""
        if np.size(worth) > 1:
            low, high = (_roughly(x) for x in (found.min(), found.max()))
            return (
                f"{held:,} of the {np.size(worth):,} conclusions reach {level_text(level)}. To overturn one, a"
                f" sceptical prior that expects {self.claim.expectation} must be worth from {low} to {high} {unit}."
            )
        undone = f"the chance that {self.claim.statement} down to {level_text(level)}"
        if found[0] == 0:
            return f"The conclusion rests on the prior: even the weakest sceptical one brings {undone} or less."
        return (
            f"To bring {undone}, a sceptical prior that expects {self.claim.expectation} must be worth"
            f" {_roughly(found[0])} {unit}."
        )


def _roughly(worth: float) -> str:
    return count(float(f"{worth:.3g}"))


def _each(texts: list[str], times: int) -> Any:
    return np.repeat(np.array(texts, dtype=object), times)


def _alternatives(model: Model[Any], in_use: Any) -> dict[str, Any]:
    """The priors to try, by name. None stands for whatever is in use."""
    default = model.default_prior()
    usual = {model.default_prior_name or "default": default}
    usual |= {name: prior for name, prior in model.reference_priors().items() if prior != default}
    own = next((name for name, prior in usual.items() if prior == in_use), None)
    if own is not None:
        return {f"{own} (in use)": None} | {name: prior for name, prior in usual.items() if name != own}
    if in_use is model.prior and not isinstance(in_use, Mixture):
        with suppress(UsageError):
            usual = {"yours, made robust": model.robust().prior} | usual
    return {"yours (in use)": None} | usual


@quiet
def prior_share(post: Posterior) -> Real:
    """For a conjugate prior, its worth over the posterior's. For another, how far it draws the estimate to itself."""
    model = post.model
    if isinstance(post, Hierarchy):
        return rank(post).prior_weight
    with suppress(UsageError):
        if isinstance(post.prior, model.family) and type(post.dist) is type(post.prior):
            return real(share(model.conjugate_worth(post.prior), model.conjugate_worth(post.dist)))
    if model.components or not every(post.prior.proper):
        return math.nan
    if model.estimate(post.prior)._atoms():  # it decides which values there are, and no share measures that
        return math.nan
    weakest = post.with_prior(model.default_prior())
    estimate, width = weakest.mean(), weakest.std()
    gap = estimate - model.estimate(post.prior).median()
    # Where the two agree there is no distance to measure, and the prior shows by narrowing the answer.
    pull = np.where(np.abs(gap) > width, (estimate - post.mean()) / gap, 1 - post.var() / width**2)
    return real(np.clip(pull, 0.0, 1.0))
