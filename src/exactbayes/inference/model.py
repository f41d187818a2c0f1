"""The contract that a model keeps, and what every model can do on the strength of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from exactbayes.distributions import Distribution, Law
from exactbayes.distributions.base import Seed
from exactbayes.distributions.batch import spelled
from exactbayes.errors import UsageError
from exactbayes.inference import priors, reading, routes, summary, worth
from exactbayes.inference.blank import Blank, are_empty
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.streams import Stream
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Real
from exactbayes.numerics.points import LINE, Points, Range
from exactbayes.statistics import Input, Stats, Terms

P = TypeVar("P", bound=Law)


class Constant(NamedTuple):
    """A fixed, known part of a model: an argument of its constructor and a flag of the command line."""

    name: str
    help: str
    kind: str = "number"  # or "numbers" (a vector or matrix), "labels" or "switch"
    required: bool = False


def single(check: Callable[[str, Any], Real], name: str, value: Any) -> float:
    """A value that is one number, if it passes a check such as `positive`."""
    if np.ndim(number := check(name, value)):
        raise UsageError(f"{name} is {spelled(number)}, but it must be a single number")
    return number


class Model(Generic[P]):
    """A likelihood with a prior. `update` turns data into a posterior.

    P is the conjugate family. A subclass declares the attributes and writes the formulas marked below; mixtures,
    quadrature, groups, sources, streams and the command line then work on it unchanged.
    """

    catalogue: ClassVar[dict[str, type[Model[Any]]]] = {}

    name: ClassVar[str]  # on the command line and in saved state
    inputs: tuple[Input, ...]  # the first is the observation; an instance may narrow their supports
    forms: ClassVar[tuple[tuple[str, ...], ...]] = ()  # the sets of inputs that may be given, if not just all
    constants: ClassVar[tuple[Constant, ...]] = ()
    conditions: ClassVar[tuple[Input, ...]] = ()  # what a prediction must be told, such as the number of trials

    family: type[P]
    parameters: tuple[str, ...] = ("rate",)  # the first is the one that the model is for
    range: Range = LINE  # of that one
    plain_name: ClassVar[str] = ""  # for that one in a sentence, where its own name would mislead
    higher_means: ClassVar[str] = ""  # for the data, where a higher parameter might be taken for the opposite
    is_joint: bool = False  # whether `family` is of several numbers, so that answers come from a marginal
    components: tuple[Any, ...] = ()  # the labels along that marginal's last axis, if it is a vector
    can_fade: ClassVar[bool] = True  # whether a row may count for a fraction of one, as a stream's old rows do
    flat_part: str = ""  # what an improper prior leaves flat, if that cancels in a Bayes factor against its like
    has_closed_evidence: ClassVar[bool] = True  # under a prior of its family
    has_independent_rows: ClassVar[bool] = True  # given the parameter
    default_prior_name: ClassVar[str] = ""
    worth_unit: ClassVar[str] = "observations"

    def __init__(self, prior: Any = None) -> None:
        self._given_prior = None if prior is None else priors.accepted(self, prior)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            Model.catalogue[cls.name] = cls

    @cached_property
    def prior(self) -> Any:
        """The prior that was given, or else the default."""
        return self.default_prior() if self._given_prior is None else self._given_prior

    @cached_property
    def prior_words(self) -> summary.PriorWords:
        """How every table of its answers describes the prior."""
        return summary.prior_words(self)

    def update(
        self, data: Any = None, *, by: Any = None, each_row: bool = False, again: bool = False, **inputs: Any
    ) -> Posterior:
        """The posterior after some data.

        Without a table, the model's inputs are numbers or arrays, and a sequence given first is the observations.
        With a table given first (a path, a glob, a frame, a database table), they are column names.

        `by` gives a posterior for each group, `each_row` one for each row, and `weights` how often each row
        counts. The fields of `Options`, such as `where`, `success` and `sheet`, say how to read a table.
        Files that repeat each other's content are refused, unless `again` is true.
        """
        if self.unlabelled and are_empty((data, by, *inputs.values())):
            return Blank(self)
        return Posterior(*reading.read(self, data, inputs, by, each_row, again))

    def stream(
        self, arms: Iterable[Any] | None = None, half_life: Any = None, rng: Seed = None, best: str = "max"
    ) -> Stream:
        """A posterior to update in place, with `observe`. With `arms`, it can `choose` one by Thompson sampling.

        Data count half after `half_life` more rows or, if they have timestamps, that much time. The prior never
        fades. `rng` is a seed or a NumPy generator, and `best="min"` suits costs.
        """
        return Stream(self, arms, half_life, rng, best)

    def predictive(self, **conditions: Any) -> Any:
        """The distribution of data, before any is seen."""
        return self.predict(self.prior, conditions)

    def prior_worth(self, method: str = "elir") -> Real:
        """The prior as a number of observations: by the expected local information ratio, or by "moment"."""
        return worth.prior_worth(self, method)

    def robust(self, weight: float = 0.2, vague: Any = None) -> Self:
        """The model with a vague component added to its prior, so that data which contradict it overrule it.

        `weight` is the chance that the prior is wrong. The vague part is the default prior where that is proper,
        and otherwise ten times as wide as the prior, with heavy tails.
        """
        if vague is None:
            default = self.default_prior()
            vague = default if np.all(default.proper) else priors.vague_part(self.prior, self.range)
        return self.replace(prior=priors.robust(self.prior, weight, vague))

    def prior_at(self, mean: Real, *, worth: Real | None = None, sd: Real | None = None) -> P:
        """The conjugate prior with this mean, and either this worth in the model's own units or this sd."""
        if (from_mean := getattr(self.family, "from_mean", None)) is None:
            raise UsageError(f"a mean does not settle the {self.name} model's prior; give the distribution itself")
        prior = from_mean(mean, worth=worth, sd=sd)
        return prior if worth is None else from_mean(mean, worth=worth * (worth / self.conjugate_worth(prior)))

    @property
    def settings(self) -> dict[str, Any]:
        """The constants, by name."""
        return {constant.name: getattr(self, constant.name) for constant in self.constants}

    def replace(self, **changes: Any) -> Self:
        """The same model with another prior, or other constants."""
        return Model.catalogue[self.name](**self.settings | {"prior": self._given_prior} | changes)  # type: ignore[return-value]

    @cached_property
    def unlabelled(self) -> str | None:
        """The constant, such as "columns", that the model has yet to learn from data."""
        return next((x.levels for x in self.inputs if x.levels and getattr(self, x.levels) is None), None)

    def labelled(self, constant: str, labels: tuple[Any, ...]) -> Self:
        """The model with the categories or columns that some data has. The next data most often has the same."""
        key, known = vars(self).get("_labelled", (None, None))
        if key != repr(labels):
            key, known = self._labelled = repr(labels), self.replace(**{constant: labels})
        return known

    def __repr__(self) -> str:
        stated = "".join(f"{name}={spelled(value)}, " for name, value in self.settings.items() if value is not None)
        return f"{Model.catalogue[self.name].__name__}({stated}prior={self.prior!r})"

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, Model) and repr(self) == repr(other) and self.prior == other.prior)

    def __hash__(self) -> int:
        return hash(self.name)

    def checked_conditions(self, given: Mapping[str, Any]) -> dict[str, Real]:
        given = {name: value for name, value in given.items() if value is not None}
        known = {wanted.name: wanted for wanted in self.conditions}
        if unknown := given.keys() - known.keys():
            raise UsageError(
                f"the {self.name} model's predictive takes {', '.join(known) or 'nothing'}, not {min(unknown)}"
            )
        given = {name: x.default for name, x in known.items() if x.default is not None} | given
        if missing := [name for name, x in known.items() if name not in given and not x.optional]:
            raise UsageError(f"the {self.name} model's predictive needs {missing[0]}: {known[missing[0]].help}")
        return {name: reading.condition(self, x, given[name]) for name, x in known.items() if name in given}

    # Every model writes these. The log likelihood is `log_constant + log_kernel`.

    terms: Callable[..., Terms]  # (xp: Math, **inputs): what one row contributes
    observation: Callable[..., Any]  # (value, **conditions): the distribution of a row at a known parameter
    conjugate_predictive: Callable[..., Any]  # (dist: P, **conditions): and at an uncertain one

    def default_prior(self) -> Law:
        raise NotImplementedError

    def size(self, stats: Stats) -> Real:
        """The number of observations."""
        return stats.n

    def amount(self, stats: Stats) -> Real:
        """How much was observed, where rows may stand for unequal amounts."""
        return self.size(stats)

    def log_constant(self, stats: Stats) -> Real:
        """The part of the log likelihood that holds no parameter. Only the evidence reads it."""
        raise NotImplementedError

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        """The rest of it. Where the likelihood has a peak, this is 0 there, so that nothing large cancels."""
        raise NotImplementedError

    def conjugate_update(self, prior: P, stats: Stats) -> P:
        raise NotImplementedError

    def conjugate_evidence(self, prior: P, stats: Stats) -> Real:
        """The log mean of `exp(log_kernel)` under the prior."""
        raise NotImplementedError

    def conjugate_worth(self, prior: P) -> Real:
        raise NotImplementedError

    # A model of one parameter writes this too, and then takes any prior.

    def peak(self, stats: Stats) -> tuple[Real, Real]:
        """Roughly where the likelihood peaks, and how wide it is there."""
        raise NotImplementedError

    # And any model may write these.

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        """`log_kernel` at the points less its value at their anchors, without the rounding of a difference."""
        return self.log_kernel(at.x, stats) - self.log_kernel(at.anchor, stats)

    def peaks(self, stats: Stats) -> list[tuple[Real, Real]]:
        """Every peak, where the likelihood has several."""
        return [self.peak(stats)]

    def allowed(self, stats: Stats) -> Range:
        """The part of the parameter's range that the data leave possible."""
        return self.range

    def conjugate_form(self, prior: Law) -> Law:
        """The prior as a member of the conjugate family, if it is one under another name."""
        return prior

    def reference_priors(self) -> dict[str, Law]:
        """The priors other than the default that are often used for want of knowledge, by name."""
        return {}

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Law:
        """A proper prior in the data's own units: as wide as they are, and worth one observation or less.

        `runs` holds the statistics of many short runs of neighbouring rows, which show the noise without any drift.
        """
        return self.default_prior()

    def dispersion(self, stats: Stats) -> tuple[Real, Real] | None:
        """A chi-squared statistic of how much the rows vary, and its degrees of freedom."""
        return None

    def observed(self, stats: Stats) -> tuple[Real, Real] | None:
        """The observations' mean and the root of their squares about it, if kept: a sign of which rows were seen."""
        return None

    def cautions(self, stats: Stats) -> list[str]:
        """What else a reader should know about how well the model suits this data."""
        return []

    def posterior_cautions(self, dist: Any, stats: Stats) -> list[str]:
        """And about how far the posterior's digits can be trusted."""
        return []

    def predict(self, dist: Any, conditions: Mapping[str, Any], stats: Stats | None = None) -> Any:
        """The distribution of new data. A model may add what it needs of the data seen, such as the last value."""
        return routes.predictive(self, dist, conditions)

    def estimate(self, dist: Any) -> Distribution:
        """The part of a prior or posterior that concerns the parameter that the model is for."""
        return dist.marginal(self.parameters[0]) if self.is_joint else dist
