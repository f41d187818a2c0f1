"""The arms of one experiment or of many, in long form: a row for each arm of each experiment."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactbayes.distributions import Distribution, as_distribution
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Posterior
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every
from exactbayes.statistics import Groups
from exactbayes.statistics.labels import choices

MOST_ARMS = 5_000


@dataclass(frozen=True, eq=False)
class Arms:
    """`dists` is one distribution with a member for each row, or else one for each arm, over the experiments."""

    names: Groups  # of the arms
    dists: Sequence[Distribution]
    arm: Array  # each row's place among the names
    experiment: Array  # and among the experiments
    shape: tuple[int, ...]  # of the experiments: () for one
    experiments: Groups | None = None
    post: Posterior | None = None  # where all the arms are its groups
    parts: Sequence[Any] = ()  # or else what each arm was given as

    @staticmethod
    def of_groups(post: Posterior, column: str | None) -> Arms:
        groups = post.data.groups
        if groups is None:
            raise UsageError("there is only one arm: update the model with by= to give it groups to compare")
        dists = [_one_number(post)]
        if column is not None and column not in groups.names:
            if not (alike := [name for name in groups.names if name.strip().lower() == str(column).strip().lower()]):
                raise UsageError(f"the arms are one of the grouping columns; {choices(str(column), groups.names)}")
            column = alike[0]
        if column is None or len(groups.names) == 1:
            return Arms(groups, dists, np.arange(len(groups)), np.zeros(len(groups), dtype=np.intp), (), post=post)
        columns = dict(zip(groups.names, groups.columns, strict=True))
        names, arm = Groups.of([column], [columns.pop(column)])
        experiments, experiment = Groups.of(list(columns), list(columns.values()))
        if groups.each_row and len(np.unique(experiment * len(names) + arm)) < len(groups):
            raise DataError("some rows repeat an experiment's arm; group them with by= alone, without each_row")
        return Arms(names, dists, arm, experiment, (len(experiments),), experiments, post)

    @staticmethod
    def of_mapping(given: Mapping[Any, Any]) -> Arms:
        dists = [_one_number(value) for value in given.values()]
        shapes = {dist.batch_shape for dist in dists}
        try:
            shape = dists[0].batch_shape if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        except ValueError:
            raise UsageError(f"the arms are arrays of unequal shapes: {sorted(shapes)}") from None
        labelled = [x.data.groups for x in given.values() if isinstance(x, Posterior) and x.data.groups is not None]
        if any(groups.labels != labelled[0].labels for groups in labelled[1:]):
            raise DataError("the arms' posteriors have different groups, so they cannot be compared group by group")
        names = Groups(("arm",), (np.fromiter(given, dtype=object, count=len(given)),))
        arm, experiment = np.divmod(np.arange(len(dists) * math.prod(shape)), math.prod(shape))
        experiments = labelled[0] if labelled else None
        return Arms(names, _stacked(dists, shape), arm, experiment, shape, experiments, parts=list(given.values()))

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    def rows_of(self, label: Any) -> Array:
        """The row of this arm in each experiment: -1 where it has none."""
        rows = np.full(self.width, -1)
        own = np.flatnonzero(self.arm == self.names.index(label))
        rows[self.experiment[own]] = own
        return rows

    def take(self, rows: Array) -> Any:
        """The distributions of some rows, which must be of one arm where each arm has a distribution of its own."""
        dist = self.dists[0]
        if len(self.dists) > 1:
            dist, rows = self.dists[self.arm[rows.flat[0]]].flattened(self.shape), self.experiment[rows]
        return dist[rows] if dist.batch_shape else dist

    def column(self, value: Callable[[Any], Real]) -> Array:
        """A value of every row's distribution. A tuple of values gives a column for each, along a first axis."""
        shape = self.shape if len(self.dists) > 1 else (len(self.arm),)

        def flat(values: Real) -> Array:
            if isinstance(values, tuple):
                return np.array([flat(one) for one in values])
            return np.full(shape, values).ravel()

        return np.concatenate([flat(value(dist)) for dist in self.dists], axis=-1)

    @cached_property
    def sizes(self) -> Array | None:
        """The observations in each row, if all the arms are posteriors."""
        if self.post is not None:
            return self.post.n
        if not all(isinstance(part, Posterior) for part in self.parts):
            return None
        return np.ravel([np.broadcast_to(part.n, self.shape) for part in self.parts])

    @cached_property
    def amounts(self) -> Array:
        """As `sizes`, but the exposure where there is one. The arms must be posteriors."""
        posts, shape = (self.parts, self.shape) if self.post is None else ([self.post], len(self.arm))
        return np.ravel([np.broadcast_to(post.model.amount(post.stats), shape) for post in posts])

    @cached_property
    def usable(self) -> Array:
        """For each experiment, whether it has two or more arms and all are proper."""
        if all(every(dist.proper) for dist in self.dists):
            return self.counts > 1
        improper = np.bincount(self.experiment, ~self.column(lambda dist: dist.proper), self.width)
        return (improper == 0) & (self.counts > 1)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.experiment, minlength=self.width)

    def first_rows(self) -> Array:
        """The row of each experiment's first arm."""
        return self._order[self._starts]

    def tables(self) -> Iterator[Array]:
        """The usable experiments' rows, as a table of arms by experiments for each number of arms."""
        for count in np.unique(self.counts[self.usable]):
            yield self._order[self._starts[self.usable & (self.counts == count)] + np.arange(count)[:, None]]

    @cached_property
    def _order(self) -> Array:
        return np.lexsort((self.arm, self.experiment))

    @cached_property
    def _starts(self) -> Array:
        return self.counts.cumsum() - self.counts

    def stacks(self, table: Array) -> Sequence[Distribution]:
        """The distributions of a table's rows: one of them all, or else one for each arm."""
        if not self.shape:
            return self.dists
        return [self.take(table)] if len(self.dists) == 1 else [self.take(rows) for rows in table]


def _one_number(value: Any) -> Distribution:
    if not isinstance(value, Posterior):
        return as_distribution(value)
    if value.model.components:
        raise UsageError(f"the {value.model.name} model's parameter is a vector: compare one of its marginals")
    return value.estimate


def _stacked(dists: list[Distribution], shape: tuple[int, ...]) -> list[Distribution]:
    """Members of one plain family as one array, arm after arm."""
    kind = type(dists[0]) if dists else Distribution
    if not kind.has_one_peak or any(type(dist) is not kind for dist in dists):
        return dists
    values = {name: [getattr(dist, name) for dist in dists] for name in kind.parameters}
    if not all(isinstance(value, (float, np.ndarray)) for column in values.values() for value in column):
        return dists
    if shape:
        values = {name: [np.broadcast_to(value, shape) for value in column] for name, column in values.items()}
    return [kind.unchecked(**{name: np.array(column).ravel() for name, column in values.items()})]
