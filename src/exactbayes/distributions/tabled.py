"""Distributions that are tabulated once, and then answer most questions from the table."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from exactbayes.distributions import searches
from exactbayes.distributions.distribution import Distribution
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, quiet, where
from exactbayes.numerics.parallel import in_blocks

BLOCK = 256  # groups tabulated together
MOST_QUERIES = 4_096  # put to a table at once
MOST_KEPT = 12_000  # groups whose tables are kept between questions, at about 15 kB each
SHALLOW = 1e-5  # a table's tail areas are good to 1e-14, so smaller ones are integrated afresh


class Table(Protocol):
    """Queries have a row for each value asked and a column for each group. An answer is NaN where it is unknown."""

    def tails(self, x: Array) -> tuple[Array, Array]: ...

    def quantile(self, p: Array) -> Array: ...


class Tabled(Distribution):
    """A subclass writes `_tabulate`. What the table cannot answer comes from `_log_far_tail`, at any depth."""

    def _tabulate(self, groups: int) -> Table:
        """The table of a single distribution, or of a flat array of them."""
        raise NotImplementedError

    def _tabled_tails(self, x: Array) -> tuple[Real, Real]:
        below, above = self._ask(lambda table, x: table.tails(x), x)
        return below, above

    def _tails(self, x: Array) -> tuple[Real, Real]:
        below, above = self._tabled_tails(x)
        if every(np.minimum(below, above) > SHALLOW):
            return below, above
        lower, upper = self.support
        inside = where(np.isnan(below), x == x, (x > lower) & (x < upper)) & self.proper

        def integrated(upper: bool) -> Callable[[Tabled, Array], Real]:
            return lambda part, x: np.minimum(np.exp(part._log_far_tail(x, upper)), 1.0)

        is_low = ~(below > SHALLOW)
        below = self._patch(np.maximum(below, 0.0), inside & is_low, integrated(False), x)
        above = where(is_low, 1 - below, np.maximum(above, 0.0))
        above = self._patch(above, inside & (above < SHALLOW), integrated(True), x)
        return where(above < SHALLOW, 1 - above, below), above

    def _quantile(self, p: Real, upper: bool) -> Real:
        found = self._ask(lambda table, p: [table.quantile(p)], 1 - p if upper else p)[0]
        unknown = ((p < SHALLOW) | np.isnan(found)) & self.proper
        return self._patch(found, unknown, lambda part, p: searches.quantile(part, p, upper), p)

    def _interval(self, tail: Real) -> Any:
        if isinstance(tail, np.ndarray) or tail < SHALLOW:
            return super()._interval(tail)
        return self._quantile(np.array([tail, 1 - tail]).reshape((2,) + (1,) * len(self.batch_shape)), False)

    @quiet
    def _ask(self, question: Callable[[Any, Array], Any], values: Real) -> Array:
        """Put a question to the table of each block of groups. Its answers stack along a new first axis."""
        values, own = np.asarray(values), self.batch_shape
        if own:
            values = np.broadcast_to(values, np.broadcast_shapes(values.shape, own))
            if values.shape[-len(own) :] != own:
                return self.flattened(values.shape)._ask(question, values.ravel()).reshape(-1, *values.shape)
        rows = values.reshape(-1, math.prod(own))

        def answer(groups: slice) -> Array:
            table, step = self._table(groups), MOST_QUERIES // (groups.stop - groups.start)
            parts = [question(table, rows[at : at + step, groups]) for at in range(0, len(rows) or 1, step)]
            return np.concatenate(parts, axis=1) if len(parts) > 1 else np.asarray(parts[0])

        answers = np.concatenate(in_blocks(answer, rows.shape[1], BLOCK), axis=-1) if own else answer(slice(0, 1))
        return answers.reshape(len(answers), *values.shape)

    def _table(self, groups: slice) -> Table:
        if (table := self._tables.get(groups.start)) is None:
            count = groups.stop - groups.start
            table = (self if self.batch_shape in ((), (count,)) else self._flat[groups])._tabulate(count)
            if math.prod(self.batch_shape) <= MOST_KEPT:
                self._tables[groups.start] = table
        return table

    @cached_property
    def _tables(self) -> dict[int, Table]:
        return {}

    @cached_property
    def _flat(self) -> Self:
        return self.flattened(self.batch_shape)
