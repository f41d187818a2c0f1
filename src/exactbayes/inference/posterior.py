"""A posterior is a model, with its prior, and statistics. Everything else is derived."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from exactbayes.distributions import Distribution, Joint
from exactbayes.distributions.arguments import checked
from exactbayes.distributions.base import Seed, Size
from exactbayes.distributions.batch import spelled
from exactbayes.errors import UsageError
from exactbayes.inference import cautions, reading, routes, summary
from exactbayes.inference.forecast import forecast
from exactbayes.inference.merging import merged, require_alike, respelled
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, quiet, real
from exactbayes.output import Result, Table
from exactbayes.sources import Reduction
from exactbayes.sources.origins import require_distinct
from exactbayes.sources.request import Remembered
from exactbayes.statistics import Stats
from exactbayes.statistics.labels import label_text

if TYPE_CHECKING:
    from exactbayes.inference.model import Model
    from exactbayes.output.durable import PathLike

SPLIT_UNITS = (
    "Units were told apart within each batch only, so one with rows in two batches counts as two. If units return,"
    " fit all the files together."
)


class Posterior(Result):
    """What is believed after the data. It never changes: `update` returns a new one.

    Its answers are about the parameter that the model is for, and are arrays when there are groups.
    """

    def __init__(self, model: Model[Any], data: Reduction, reading: Mapping[str, Any] = reading.NO_COLUMNS) -> None:
        """`reading` holds the keywords that a table was read with, which serve again for the next."""
        self.model, self.data, self.reading = model, data, reading

    def update(
        self, data: Any = None, *, by: Any = None, each_row: bool = False, again: bool = False, **inputs: Any
    ) -> Posterior:
        """The posterior after more data, given as to `Model.update`. A table's columns default to the last's.

        A file that is already counted is refused, under any name, unless `again` is true.
        """
        if self.reading and reading.table_source(self.model, data, inputs) is not None:
            keywords = dict(self.reading)
            if any(wanted.name in inputs and wanted.name not in keywords for wanted in self.model.inputs[:1]):
                keywords = {name: value for name, value in keywords.items() if name in ("by", "each_row")}
            by, each_row = keywords.pop("by", None) if by is None else by, keywords.pop("each_row", each_row)
            keywords |= {name: Remembered(keywords[name]) for name in keywords.keys() & {"sheet", "decimal"}}
            inputs = {name: value for name, value in keywords.items() if name != "by"} | inputs
        fresh = self.model.update(data, by=by, each_row=each_row, again=again, **inputs)
        batches = [self.traced, fresh.data]
        if fresh.data.origins:
            batches = list(respelled(batches, inputs.get("label_case")))
        return _joined([self, fresh], batches, again)

    def _extended(self, post: Posterior) -> Posterior:
        """This kind of posterior, of the data in `post`, which include its own."""
        return post

    def with_prior(self, prior: Any) -> Posterior:
        """The posterior that the same data give under another prior. No data is read again."""
        return Posterior(self.model.replace(prior=prior), self.traced, self.reading)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one Parquet file, which `load` reads. A crash leaves the old file or the new one.

        Without `force`, it does not replace its own data, or a state that was updated since it was loaded.
        """
        from exactbayes.inference import saving

        saving.save(self, path, force)

    @cached_property
    def traced(self) -> Reduction:
        """The data with at least one origin, as it must be when another posterior or a file takes it over."""
        return self.data.traced()

    @property
    def prior(self) -> Any:
        """What was believed before the data."""
        return self.model.prior

    @property
    def stats(self) -> Stats:
        """The sufficient statistics: all that is kept of the rows."""
        return self.data.stats

    @cached_property
    def dist(self) -> Any:
        """The posterior distribution: joint, where the model has several parameters."""
        if self.data.groups is not None and self.prior.batch_shape not in ((), (1,), (len(self.data.groups),)):
            raise UsageError(
                f"the prior is an array of shape {self.prior.batch_shape}, but there are {len(self)} groups"
            )
        updated = routes.posterior(self.model, self.prior, self.data.stats)
        routes.require_foreseen(self.prior, updated)
        return updated

    @cached_property
    def estimate(self) -> Distribution:
        """The distribution of the parameter that the model is for."""
        return self.model.estimate(self.dist)

    def conditional(self, *, sharp: bool = False) -> tuple[Array | None, Distribution]:
        """The groups as independent distributions. Dependent groups give them at each of some weighted nodes.

        The tail of a difference is `sharp` where the groups are nearly alike, and needs more nodes.
        """
        return None, self.estimate

    def marginal(self, name: str) -> Any:
        """The distribution of one named parameter, or of one category's share or one column's coefficient."""
        if name in self.model.components and name not in self.model.parameters:
            entries = cast(Joint, self.estimate).entries
            own = entries.batch_shape[len(self.dist.batch_shape) :]
            return entries[(..., *np.unravel_index(self.model.components.index(name), own))]
        if self.model.is_joint:
            return self.estimate if name == self.model.parameters[0] else self.dist.marginal(name)
        if name not in self.model.parameters:
            raise UsageError(f"there is no parameter {name!r}; this model's is {self.model.parameters[0]!r}")
        return self.dist

    @property
    def method(self) -> str:
        """How the answers are found: "closed form" or "quadrature"."""
        return routes.method(self.dist)

    @property
    def n(self) -> Real:
        """The observations used."""
        size = self.model.size(self.stats)
        if not isinstance(size, np.ndarray):
            return int(size) if size % 1 == 0 and size < 2**63 else size
        return size.astype(np.int64) if every((size == np.floor(size)) & (size < 2**63)) else size

    @property
    def skipped(self) -> int:
        """The rows left out because a value or a label was missing."""
        return self.data.skipped

    @cached_property
    def notes(self) -> list[str]:
        """Cautions, in plain words."""
        return [*self.data.notes, *cautions.notes(self)]

    @property
    def groups(self) -> list[Any] | None:
        """The labels in sorted order, or in row order with `each_row`; tuples for several columns."""
        return None if self.data.groups is None else list(self.data.groups.labels)

    def __len__(self) -> int:
        return 1 if self.data.groups is None else len(self.data.groups)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.groups or ())

    def __getitem__(self, label: Any) -> Posterior:
        """One group's posterior."""
        if self.data.groups is None:
            raise UsageError("this posterior has no groups; update it with by= or each_row=True")
        at = self.data.groups.index(label)
        model = self.model.replace(prior=self.prior[at]) if self.prior.batch_shape == (len(self),) else self.model
        group = {f"group of {', '.join(self.data.groups.names)}": label_text(self.data.groups.labels[at])}
        origins = tuple(origin.within(group) for origin in self.traced.origins)
        return Posterior(model, self.data._replace(stats=self.stats[at], groups=None, used=None, origins=origins))

    def mean(self) -> Real:
        """The posterior mean: `inf` or `nan` where there is none."""
        return self.estimate.mean()

    def std(self) -> Real:
        """The posterior standard deviation."""
        return self.estimate.std()

    def var(self) -> Real:
        """The posterior variance."""
        return self.estimate.var()

    def median(self) -> Real:
        """The value that the parameter is as likely to be above as below."""
        return self.estimate.median()

    def mode(self) -> Real:
        """The most probable value."""
        return self.estimate.mode()

    def interval(self, level: float = 0.95) -> tuple[Real, Real]:
        """The credible interval with equal tails."""
        return self.estimate.interval(level)

    def hdi(self, level: float = 0.95) -> tuple[Real, Real]:
        """The shortest credible interval."""
        return self.estimate.hdi(level)

    def prob(self, above: Real | None = None, below: Real | None = None) -> Real:
        """The probability that the parameter is above a value, below one, or between two."""
        return self.estimate.prob(above, below)

    def sample(self, size: Size = None, rng: Seed = None) -> Real:
        """Random draws of the parameter. `rng` is a seed or a NumPy generator."""
        return self.estimate.sample(size, rng)

    def predictive(self, **conditions: Any) -> Any:
        """The distribution of new data, given its `trials`, `exposure` or `x` where the model has them."""
        return self.model.predict(self.dist, conditions, self.stats)

    @quiet
    def log_evidence(self) -> Real:
        """The log probability of the data exactly as given, before it was seen. The prior must be proper."""
        area = routes.log_kernel_evidence(self.model, self.prior, self.stats, self.dist)
        return real(self.model.log_constant(self.stats) + area)

    @quiet
    def log_likelihood(self, value: Any) -> Real:
        """The log probability of the data if the parameter were `value`: a tuple, where there are several."""
        if not self.model.is_joint:
            lower, upper = self.model.range
            rule = f"a finite number from {spelled(lower)} to {spelled(upper)}"
            value = checked("value", value, rule, lambda x: (x >= lower) & (x <= upper) & np.isfinite(x))
        return real(self.model.log_constant(self.stats) + self.model.log_kernel(value, self.stats))

    def summary(
        self, level: float = 0.95, *, above: float | None = None, below: float | None = None, hdi: bool = False
    ) -> Table:
        """A row for each group, with its mean, sd and interval, and the words that explain them."""
        return summary.estimates(self, level, above, below, hdi)

    def forecast(
        self,
        level: float = 0.95,
        *,
        above: float | None = None,
        below: float | None = None,
        hdi: bool = False,
        **conditions: Any,
    ) -> Table:
        """As `summary`, but of new data: the `predictive` under these conditions."""
        return forecast(self, conditions, level, above, below, hdi)

    def hypotheses(self) -> Table:
        """Under a Mixture or Discrete prior: each part's probability, and its Bayes factor against the rest."""
        return summary.hypotheses(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.traced, dict(self.reading))


def merge(posteriors: Iterable[Posterior], *, again: bool = False, label_case: str | None = None) -> Posterior:
    """The posterior that all their data give together, with the prior counted once.

    Posteriors that share a file, or an earlier posterior, are refused unless `again` is true. Labels from files
    that differ only in letter case need `label_case`, "merge" or "keep", unless the files were read with it.
    """
    parts = list(posteriors)
    if not parts or not all(isinstance(part, Posterior) for part in parts):
        raise UsageError("merge takes a list of one or more posteriors")
    label_case = label_case or next(filter(None, (part.reading.get("label_case") for part in parts)), None)
    return _joined(parts, list(respelled([part.traced for part in parts], label_case)), again)


def _joined(parts: Sequence[Posterior], data: Sequence[Reduction], again: bool) -> Posterior:
    model = next((part for part in parts if part.data.used != 0), parts[0]).model
    for part in parts:
        require_alike(model, part.model)
    if not again:
        require_distinct([part.origins for part in data])
    last_read = next((part.reading for part in reversed(parts) if part.reading), reading.NO_COLUMNS)
    lead = next((part for part in parts if part.prior is not part.model.prior), parts[0])  # one that learns its prior
    whole = merged(data)
    if sum("unit" in part.reading and part.data.used != 0 for part in parts) > 1 and SPLIT_UNITS not in whole.notes:
        whole = whole._replace(notes=(*whole.notes, SPLIT_UNITS))
    return lead._extended(Posterior(model, whole, last_read))
