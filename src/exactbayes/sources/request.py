"""What a source is asked, and what it answers. Sources see terms and never a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from exactbayes.numerics.elementwise import Array, Real
from exactbayes.sources.origins import Origin
from exactbayes.statistics import Groups, Input, Stats, Terms


@dataclass(frozen=True)
class Options:
    """How to read a table. Each is a keyword of `update` and a flag of the command line."""

    where: str | None = None  # keep only the rows that meet this condition
    success: Any = None  # the value of an outcome that counts as 1
    unit: str | None = None  # first reduce the rows to one for each value of this column
    time: str | None = None  # put the rows in the order of this column
    day_first: bool | None = None  # how to read 01/02/2024, where the column leaves it open
    header: bool = True  # without one, columns go by number, from 1
    decimal: str | None = None  # "." or ",", where a column can be read either way
    encoding: str = "utf-8"
    sheet: str | None = None
    label_case: str | None = None  # "merge" or "keep" a file's labels that differ only in letter case


DEFAULT_OPTIONS = Options()


class Passing(list[Any]):
    """Files whose posterior will never be saved or added to, so that a lone one needs no fingerprint."""


class Remembered(str):
    """An option that was given for an earlier file, and need not suit this one."""


class Request(NamedTuple):
    """With a table, `given` and `by` hold column names, or numbers that stand for every row."""

    inputs: tuple[Input, ...]  # those in use, WEIGHTS among them if given
    given: Mapping[str, Any]  # by input's name
    terms: Callable[..., Terms]  # of a Math, and of the inputs but the weights as keywords
    by: Any = None
    each_row: bool = False
    levels: Mapping[str, tuple[Any, ...]] = {}  # by input's name: its categories, or its columns' names
    options: Options = DEFAULT_OPTIONS


class Rows(NamedTuple):
    """Checked rows in memory and in order, for work that needs more than statistics."""

    columns: dict[str, Real]  # by input's name, the weights too; a tuple of columns for an input of many
    timeline: Array  # of every row, blank or not: its time, or else its position in the source from 0
    places: Array  # of the usable rows in the timeline
    skipped: int = 0
    notes: tuple[str, ...] = ()

    @property
    def times(self) -> Array:
        return self.timeline[self.places]


class Reduction(NamedTuple):
    """All that is kept of the data."""

    stats: Stats
    groups: Groups | None
    used: int | None  # rows; not known for one group taken from several
    skipped: int
    notes: tuple[str, ...] = ()
    origins: tuple[Origin, ...] = ()

    def traced(self) -> Reduction:
        """With a new origin, if there are rows and none says where they are from."""
        return self if self.origins or self.used == 0 else self._replace(origins=(Origin.unique(),))


class Source(Protocol):
    def reduce(self, request: Request) -> Reduction:
        """The statistics of each group. A group whose rows were all skipped stays, with no data."""

    def rows(self, request: Request) -> Rows:
        """The usable rows, ungrouped. A source with no order of its own needs `options.time`."""

    def levels(self, request: Request, wanted: Input) -> tuple[Any, ...]:
        """The sorted categories of an input, or the names of its many columns."""
