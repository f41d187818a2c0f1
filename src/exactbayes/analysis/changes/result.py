"""The changes that were found, and the words that explain them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from exactbayes.analysis.changes.series import Series, gathered
from exactbayes.distributions.arguments import fraction
from exactbayes.inference import Model, Posterior
from exactbayes.inference.summary import explained
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, exp
from exactbayes.output import Field, Result, Table
from exactbayes.output.fields import count
from exactbayes.sources import Reduction
from exactbayes.statistics import Groups

NAMED = 5  # changes, in the conclusion
MUCH_PRUNED = 0.1
CLEAR = 20.0  # a Bayes factor that Kass and Raftery (1995) call strong


class Changepoints(Result):
    """Indices count from 0 along the series, in the order of its times. A missing value keeps its place.

    Attributes:
        locations: the index of the first value of each new segment, in the most probable segmentation.
        prob: P(a new segment starts here) at each index, given the whole series.
            With `max_changes=1` it is also given that there is a change, and sums to 1.
        times: the time at each index, or else its row in the source.
        model: with the prior that was used.
        pruned: the share of the posterior that was dropped to bound the work.
        log_bayes_factor: of one change against none, with `max_changes=1`.
    """

    def __init__(
        self,
        series: Series,
        model: Model[Any],
        changes: Array,
        prob: Array,
        expected_length: float | None,
        pruned: float = 0.0,
        log_bayes_factor: float | None = None,
    ) -> None:
        """`changes` and `prob` count the usable rows alone."""
        self._series, self._changes, self.model = series, changes, model
        self.expected_length, self.pruned, self.log_bayes_factor = expected_length, pruned, log_bayes_factor
        self.times, self.locations = series.rows.timeline, series.rows.places[changes]
        self.prob = self._at_each_index(prob, 0.0)

    @property
    def bayes_factor(self) -> float | None:
        """Of one change against none, with `max_changes=1`."""
        return None if self.log_bayes_factor is None else exp(self.log_bayes_factor)

    @cached_property
    def values(self) -> dict[str, Array]:
        """The series, by the name of the model's input, with NaN in the rows that were skipped."""
        columns = self._series.rows.columns.items()
        return {name: self._at_each_index(np.transpose(column), math.nan) for name, column in columns}

    @cached_property
    def segments(self) -> Posterior:
        """The posterior of each segment, given the locations: `segments[0]` is the first's."""
        series = self._series
        stats = gathered(series.stats, np.searchsorted(self._changes, np.arange(series.length), side="right"))
        groups = Groups(("segment",), (np.arange(len(self._changes) + 1),))
        data = Reduction(stats, groups, series.length, series.rows.skipped, series.rows.notes)
        return Posterior(self.model, data, series.reading)

    def windows(self, level: float = 0.95) -> tuple[Array, Array]:
        """The earliest and the latest index of each change: the shortest run that holds `level` of its `prob`.

        A change has the probability from half way to the one before to half way to the next, and 1 at most.
        """
        level, at = fraction("level", level), self.locations
        edges = np.r_[0, (at[:-1] + at[1:] + 1) // 2, len(self.prob)]
        ends = [
            low + _shortest_run(self.prob[low:high], place - low, level)
            for low, place, high in zip(edges, at, edges[1:], strict=False)
        ]
        earliest, latest = np.array(ends, dtype=np.intp).reshape(-1, 2).T
        return earliest, latest

    def summary(self, level: float = 0.95) -> Table:
        """A row for each segment: where it starts, how sure that is, and its parameter."""
        estimates = self.segments.summary(level)
        earliest, latest = self.windows(level)
        starts = [
            Field("start", self._labels(np.append(self._series.rows.places[0], self.locations)), "text"),
            Field("prob", np.append(math.nan, self.prob[self.locations]), "probability", "P(change)"),
            Field("earliest", np.append(np.array(None), self._labels(earliest)), "text"),
            Field("latest", np.append(np.array(None), self._labels(latest)), "text"),
        ]
        rows_each = len(estimates) // len(self.segments)  # a parameter may be a vector
        fields = [field._replace(values=np.repeat(field.values, rows_each)) for field in starts]
        return self._explained([*fields, *estimates.fields], estimates.groups, level=level)

    def probabilities(self) -> Table:
        """A row for each index, with its time and the probability that a segment starts there."""
        indices = np.arange(len(self.prob))
        fields = [Field("time", self._labels(indices), "text"), Field("prob", self.prob, "probability", "P(change)")]
        return self._explained(fields, Groups(("index",), (indices,), each_row=True))

    def _at_each_index(self, values: Any, blank: float) -> Array:
        filled = np.full((len(self.times), *np.shape(values)[1:]), blank)
        filled[self._series.rows.places] = values
        return filled

    def _labels(self, indices: Array) -> Array:
        """Times as people write them: 1892, not 1892.0."""
        times = self.times[indices]
        if times.dtype.kind == "f" and np.all((self.times % 1 == 0) & (np.abs(self.times) < 2**53)):
            return times.astype(np.int64)
        return times.astype(object) if times.dtype.kind in "mM" else times

    def _explained(self, fields: list[Field], groups: Groups | None, **about: Any) -> Table:
        about |= {"locations": self.locations.tolist(), "expected_length": self.expected_length, "pruned": self.pruned}
        rate = self.expected_length and f"with a prior chance of 1 in {count(self.expected_length)} at each row"
        if self.log_bayes_factor is None:
            line, conclusion = f"any number, {rate}; {self._pruning}", self._of_any_number()
        else:
            about |= {"bayes_factor": self.bayes_factor, "log_bayes_factor": self.log_bayes_factor}
            line, conclusion = f"at most one, {rate or 'as likely as none'}", self._of_one(self.log_bayes_factor)
        table = explained(self.segments, fields, groups, conclusion, self._notes(), **about)
        return replace(table, heading=[*table.heading, ("Changes", line)])

    @property
    def _pruning(self) -> str:
        return f"pruning dropped {self.pruned:.1g} of the posterior" if self.pruned else "nothing pruned"

    def _of_any_number(self) -> str:
        found, average = len(self.locations), f"The posterior mean number of changes is {self.prob.sum():,.1f}."
        if not found and self.prob.sum() < 0.5:
            return f"The series is best explained by no change. {average}"
        if not found:
            likeliest = self._labels(self.prob.argmax(axis=0, keepdims=True))[0]
            return (
                f"No one place stands out, but there may be a change that is hard to date. {average} The likeliest"
                f" place is {likeliest}; max_changes=1 (--max-changes 1) weighs one change against none."
            )
        places = [str(label) for label in self._labels(self.locations[:NAMED])]
        *others, last = places + [f"{found - NAMED:,} more places"] * (found > NAMED)
        if not others:
            return f"The series is best explained by one change, with the new segment starting at {last}. {average}"
        listed = f"{', '.join(others)} and {last}"
        return f"The series is best explained by {found:,} changes, with new segments starting at {listed}. {average}"

    def _of_one(self, log_factor: float) -> str:
        likeliest = self.prob.argmax(axis=0, keepdims=True)
        strength = "strongly" if abs(log_factor) > math.log(CLEAR) else "weakly"
        sides = "one change over none" if log_factor > 0 else "no change over one"
        return (
            f"The data {strength} favour {sides}, by a Bayes factor of {_factor_text(abs(log_factor))}. Given a change,"
            f" the new segment most probably starts at {self._labels(likeliest)[0]} ({self.prob.max():.1%})."
        )

    def _notes(self) -> list[str]:
        notes = []
        if self.model is not self._series.model:
            notes.append("The model's prior is improper, so a weak one was scaled from the series.")
        if self.pruned > MUCH_PRUNED:
            notes.append(
                "Some segments are longer than the number of starts followed, so small probabilities inside them are"
                " too low. Raise max_starts (--max-starts) to prune less."
            )
        return notes


def _shortest_run(prob: Array, place: int, level: float) -> Array:
    """The first and the last index of the shortest run around `place` that holds `level` of one change."""
    below = np.append(0.0, np.cumsum(prob))
    lasts = np.maximum(np.searchsorted(below, below[: place + 1] + level * min(below[-1], 1.0)) - 1, place)
    lengths = np.where(lasts < len(prob), lasts - np.arange(place + 1), len(prob))
    first = lengths.argmin()
    return np.array([first, lasts[first]])


def _factor_text(log_factor: float) -> str:
    """A factor of 1 or more, even one too large for a float."""
    power, rest = divmod(log_factor / math.log(10), 1)
    return f"{float(f'{math.exp(log_factor):.3g}'):,g}" if power < 5 else f"{10**rest:.1f}e{power:.0f}"
