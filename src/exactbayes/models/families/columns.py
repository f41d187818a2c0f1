"""Models of several named columns of numbers, which must not be combinations of each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from exactbayes.distributions import Mixture
from exactbayes.errors import AccuracyError, DataError
from exactbayes.inference import Constant, Model
from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, Real, every, quiet, some
from exactbayes.statistics import Stats
from exactbayes.statistics.labels import distinct_labels

COLUMNS = Constant("columns", "Names for the columns.  [default: those in the data]", "labels")
MOST_COLUMNS = 2_000
WORST_CONDITION = 3e9  # leaves about seven digits
DOUBTFUL_CONDITION = 1e7  # and about nine


class CollinearError(AccuracyError, DataError):
    """Some columns are combinations of each other, exactly or to within rounding."""


class ColumnsModel(Model[Any]):
    """A subclass's terms include `scatter`, and its posterior is Factored."""

    is_joint = True

    def name_columns(self, columns: Iterable[Any] | None) -> None:
        self.columns: Any = None if columns is None else distinct_labels("columns", columns)
        if self.columns is not None and len(self.columns) > MOST_COLUMNS:
            raise DataError(f"there are {len(self.columns):,} columns, but at most {MOST_COLUMNS:,} can be fitted")

    def size(self, stats: Stats) -> Real:
        return stats.scatter.weight

    def factor(self, dist: Any) -> tuple[Array, Array, Array]:
        """The posterior's root for the named columns, its inverse, and the size that each is judged against."""
        return dist.root, dist.inverse_root, triangles.lengths(dist.root)

    def is_resolved(self, dist: Any, has_rows_enough: Any) -> Any:
        """Which groups have columns that can be told apart. Raises if more rows would not help any."""
        _, inverted, sizes = self.factor(dist)
        resolved = triangles.condition_number(sizes, inverted) < WORST_CONDITION
        if not some(resolved) and every(has_rows_enough) and resolved.size:
            raise CollinearError(f"{self._collinear(dist, ~resolved)}. {_REMEDY}")
        return resolved

    def posterior_cautions(self, dist: Any, stats: Stats) -> list[str]:
        if isinstance(dist, Mixture):
            return [note for part in dist.components for note in self.posterior_cautions(part, stats)][:1]
        root, inverted, sizes = self.factor(dist)
        condition = triangles.condition_number(sizes, inverted)
        if some(lost := (condition >= WORST_CONDITION) & (self.size(stats) > root.shape[-1])):
            return [f"In {np.sum(lost):,} of the groups there is no answer: {self._collinear(dist, lost)}. {_REMEDY}"]
        if some(doubtful := (condition > DOUBTFUL_CONDITION) & dist.proper):
            return [f"Only about seven digits are sure: {self._collinear(dist, doubtful)}."]
        return []

    @quiet
    def _collinear(self, dist: Any, marked: Any) -> str:
        """What is wrong in the first marked group."""
        at = np.unravel_index(np.argmax(marked), np.shape(marked))
        root, inverted, sizes = (part[at] for part in self.factor(dist))
        _, strengths, directions = np.linalg.svd(np.nan_to_num(root / sizes, posinf=0.0, neginf=0.0))
        weak = directions[strengths <= max(strengths[-1], 1 / WORST_CONDITION)]
        names = [name for name, part in zip(self.columns, triangles.lengths(weak), strict=True) if part > 1e-4]
        fault = "are collinear, or nearly so" if len(names) > 1 else "is constant, and so collinear"
        return f"{_listed(names)} {fault} (condition number {triangles.condition_number(sizes, inverted):.1g})"


_REMEDY = "Drop or combine columns, centre a variable before taking its powers, or use a firmer prior"


def _listed(names: Sequence[Any]) -> str:
    *others, last = map(repr, names)
    return f"the columns {', '.join(others)} and {last}" if others else f"the column {last}"
