"""`compare`, and the answers that it gives."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from exactbayes.analysis.comparison import checks, summary
from exactbayes.analysis.comparison.arms import MOST_ARMS, Arms
from exactbayes.analysis.comparison.contest import contest
from exactbayes.analysis.comparison.contrasts import Contrast, Difference, Lift
from exactbayes.analysis.comparison.dependent import DependentContrast
from exactbayes.distributions import Distribution
from exactbayes.distributions.arguments import checked, direction, finite
from exactbayes.errors import DataError, ImproperError, UsageError
from exactbayes.inference import Posterior
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, real, some
from exactbayes.output import Result, Table
from exactbayes.statistics.labels import label_text

MOST_NON_POSITIVE = 0.001  # the chance of a baseline at or below zero past which a lift means nothing


def compare(
    given: Posterior | Mapping[Any, Any],
    baseline: Any = None,
    *,
    best: str = "max",
    arms: str | None = None,
    split: Sequence[float] | Mapping[Any, float] | None = None,
) -> Comparison:
    """Compare the groups of a posterior, or a mapping from labels to posteriors or distributions.

    `baseline` defaults to the first label. `best="min"` suits costs and failures. With several grouping columns,
    `arms` names the one that holds the arms, and the others tell experiments apart. `split` is the planned share
    of each arm, equal by default, against which the sample sizes are checked.

    >>> from exactbayes import Beta
    >>> result = compare({"A": Beta(40, 60), "B": Beta(70, 90)})
    >>> round(result.prob_best["B"], 9), round(result.expected_loss["B"], 9)
    (0.726271746, 0.010611984)
    """
    if isinstance(given, Posterior):
        return Comparison(Arms.of_groups(given, arms), baseline, best, split)
    if not isinstance(given, Mapping) or arms is not None:
        raise UsageError("compare takes a grouped posterior or, without arms=, a mapping like {'A': one, 'B': other}")
    return Comparison(Arms.of_mapping(given), baseline, best, split)


class Comparison(Result):
    """The answers are floats for one experiment, and arrays over `experiments` for many.

    Among many, one that cannot be compared gives NaN and a note, and does not stop the others.
    """

    def __init__(self, arms: Arms, baseline: Any, best: str, split: Any) -> None:
        self.arms, self.best, self.split, self._stated_baseline = arms, best, split, baseline
        self._sign = direction(best)
        if (most := arms.counts.max(initial=0) if arms.shape else len(arms.arm)) < 2:
            found = ", ".join(map(repr, arms.names.labels[:3]))
            raise DataError(f"a comparison needs two or more arms, but there is {f'only {found}' if most else 'none'}")
        if most > MOST_ARMS:
            raise DataError(f"there are {most:,} arms, and the limit is {MOST_ARMS:,}; for many groups use rank")
        if not some(arms.usable):
            bad = arms.names.labels[arms.arm[arms.column(lambda dist: dist.proper).argmin()]]
            raise ImproperError(f"the posterior of the arm {bad!r} is improper; add data, or use a proper prior")
        checks.require_one_turn(arms)
        self.baseline = arms.names.labels[0 if baseline is None else arms.names.index(baseline)]
        if split is not None:
            checks.planned_shares(arms, split)

    @property
    def post(self) -> Posterior | None:
        """The grouped posterior whose groups are the arms, if there is one."""
        return self.arms.post

    @property
    def labels(self) -> list[Any]:
        return list(self.arms.names.labels)

    @property
    def experiments(self) -> list[Any] | None:
        """The labels along the answers' arrays, where there are many experiments."""
        return None if self.arms.experiments is None else list(self.arms.experiments.labels)

    @cached_property
    def prob_best(self) -> dict[Any, Real]:
        """For each arm, the probability that it is the best."""
        return self._by_arm(self.scores[0])

    @cached_property
    def expected_loss(self) -> dict[Any, Real]:
        """For each arm, how far it falls short of the best on average: the cost of choosing it."""
        return self._by_arm(self.scores[1])

    def dist(self, arm: Any) -> Distribution:
        """One arm's own distribution."""
        return self._shaped(self.arms.take(rows := self.arms.rows_of(arm)), rows >= 0)

    def difference(self, arm: Any) -> Distribution:
        """The distribution of this arm less the baseline."""
        return self._against_baseline(Difference, arm, self.baseline_rows >= 0)

    def lift(self, arm: Any) -> Distribution:
        """The distribution of this arm over the baseline, less one."""
        if not self.has_lift.any():
            raise DataError(self.lift_refusal)
        return self._against_baseline(Lift, arm, self.has_lift)

    def prob_beats(self, arm: Any, margin: Real = 0.0, *, relative: bool = False) -> Real:
        """The probability that this arm is better than the baseline by more than a margin, or a relative one."""
        contrast, margin = self.lift(arm) if relative else self.difference(arm), finite("margin", margin)
        return contrast.prob(above=margin) if self.best == "max" else contrast.prob(below=-margin)

    def prob_equal(self, arm: Any, margin: Real, *, relative: bool = False) -> Real:
        """The probability that this arm and the baseline are practically equal: within a margin of each other."""
        margin = checked("margin", margin, "a number of 0 or more", lambda x: x >= 0)
        contrast = self.lift(arm) if relative else self.difference(arm)
        return contrast.prob(above=-margin, below=margin)

    def under(self, prior: Any) -> Comparison:
        """The same comparison under another prior."""
        if self.post is not None:
            arms = Arms.of_groups(self.post.with_prior(prior), self.arms.names.names[0] if self.arms.shape else None)
        elif self.arms.sizes is not None:
            arms = Arms.of_mapping(
                {x: part.with_prior(prior) for x, part in zip(self.labels, self.arms.parts, strict=True)}
            )
        else:
            raise UsageError("only a comparison of posteriors has a prior to change")
        return Comparison(arms, self._stated_baseline, self.best, self.split)

    @cached_property
    def notes(self) -> list[str]:
        """Cautions, in plain words."""
        return checks.notes(self)

    def summary(self, level: float = 0.95, *, margin: float | None = None, relative: bool = False) -> Table:
        """A row for each arm, and a sentence to act on. A margin adds P(beats it) and P(practically equal)."""
        return summary.table(self, level, margin, relative)

    @cached_property
    def scores(self) -> Array:
        """P(best) and the expected loss, for every row."""
        if not self.arms.shape:
            return self._contest(self.arms.arm)
        scores = np.full((2, len(self.arms.arm)), math.nan)
        for table in self.arms.tables():
            scores[:, table] = self._contest(table)
        return scores

    @cached_property
    def baseline_rows(self) -> Array:
        """The baseline's row in each experiment: -1 where there is none to compare with."""
        rows = self.arms.first_rows() if self._stated_baseline is None else self.arms.rows_of(self.baseline)
        return np.where(self.arms.usable, rows, -1)

    @cached_property
    def has_lift(self) -> Array:
        """For each experiment, whether its baseline is surely enough above zero."""
        return (self.baseline_rows >= 0) & (self._non_positive <= MOST_NON_POSITIVE)

    @property
    def lift_refusal(self) -> str:
        return (
            f"there is no relative lift against {label_text(self.baseline)}, which is zero or negative with a"
            f" probability of {np.nanmax(self._non_positive):.2g}, so a ratio to it means nothing;"
            " use the difference"
        )

    def contrast(self, kind: type[Contrast], rows: Array) -> Distribution:
        """Some rows against their baselines. Dependent groups are contrasted at each node and then averaged."""
        bases = self.baseline_rows[self.arms.experiment[rows]]
        weights, given = self._conditional
        if weights is None:
            return kind(self.arms.take(rows), self.arms.take(bases))
        return DependentContrast(kind(given[:, rows], given[:, bases]), weights)

    @cached_property
    def has_interval(self) -> dict[type[Contrast], bool]:
        """For each contrast that exists, whether it has quantiles, as all do but some under a hierarchy."""
        kinds: list[type[Contrast]] = [Difference, Lift] if self.has_lift.any() else [Difference]
        if self._conditional[0] is None:
            return dict.fromkeys(kinds, True)
        return {x: cast(DependentContrast, self.contrast(x, self.challengers(x))).has_quantiles for x in kinds}

    def challengers(self, kind: type[Contrast]) -> Array:
        """The rows that have this contrast with a baseline."""
        allowed, bases = self.has_lift if kind is Lift else self.baseline_rows >= 0, self.baseline_rows
        experiment = self.arms.experiment
        return np.flatnonzero(allowed[experiment] & (bases[experiment] != np.arange(len(experiment))))

    def _contest(self, table: Array) -> Array:
        """Dependent groups compete at each node, as if each were an experiment, and the scores are averaged."""
        weights, given = (None, None) if self.post is None else self.post.conditional()
        if weights is None or given is None:
            return contest(self.arms.stacks(table), table.shape, self._sign)
        rows = np.repeat(table, len(weights)).reshape(len(table), -1)
        nodes = np.arange(rows.shape[1]) % len(weights)
        return contest([given[nodes, rows]], rows.shape, self._sign).reshape(2, *table.shape, -1) @ weights

    @cached_property
    def _conditional(self) -> tuple[Array | None, Any]:
        return (None, None) if self.post is None else self.post.conditional(sharp=True)

    @cached_property
    def _non_positive(self) -> Array:
        """Each baseline's probability of being zero or less."""
        known, chances = self.baseline_rows >= 0, np.zeros(self.arms.width)
        if some(known) and not all(x.has_one_peak and every(x.support.lower >= 0) for x in self.arms.dists):
            chances[known] = self.arms.take(self.baseline_rows[known]).cdf(0.0)
        return chances

    def _against_baseline(self, kind: type[Contrast], arm: Any, allowed: Array) -> Distribution:
        rows = self.arms.rows_of(arm)
        if not (present := allowed & (rows >= 0) & (rows != self.baseline_rows)).any():
            raise UsageError(f"{arm!r} is the baseline; ask for another arm against it")
        return self._shaped(self.contrast(kind, np.where(present, rows, rows[present][0])), present)

    def _shaped(self, dist: Distribution, present: Array) -> Distribution:
        """A distribution over the experiments in their own shape, with NaN for those that lack it."""

        def shaped(array: Array, own: int) -> Array:
            if not present.all():
                array = np.where(present.reshape(-1, *(1,) * own), array, math.nan)
            return array.reshape(self.arms.shape + array.shape[1:])

        return dist._rearranged((self.arms.width,), shaped)

    def _by_arm(self, values: Array) -> dict[Any, Real]:
        if not self.arms.shape:
            return dict(zip(self.arms.names.labels, values.tolist(), strict=True))
        table = np.full((len(self.arms.names), self.arms.width), math.nan)
        table[self.arms.arm, self.arms.experiment] = values
        return {label: real(row.reshape(self.arms.shape)) for label, row in zip(self.labels, table, strict=True)}
