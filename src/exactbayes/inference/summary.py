"""A posterior as a table that explains itself."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactbayes.distributions import Average, Distribution, Mixture
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import ExactBayesError, UsageError
from exactbayes.inference.reading import NO_COLUMNS
from exactbayes.numerics.elementwise import Array, Real, quiet, some
from exactbayes.output import Field, Table
from exactbayes.output.fields import Style, count, level_text
from exactbayes.statistics import OUTCOME, Groups

if TYPE_CHECKING:
    from exactbayes.inference.model import Model
    from exactbayes.inference.posterior import Posterior

_WORDS = {"mu": "mean", "coef": "coefficients"}


def estimates(post: Posterior, level: float, above: float | None, below: float | None, hdi: bool) -> Table:
    components = post.model.components
    sizes = np.repeat(post.n, len(components)) if components else post.n
    fields = [Field("n", sizes, "count"), *distribution_fields(post.estimate, level, above, below, hdi)]
    groups = post.data.groups
    if groups is None and post.prior.batch_shape:
        groups = Groups(("prior",), (np.arange(math.prod(post.prior.batch_shape)),))
    if components:
        groups = crossed(groups, post.model.parameters[0], components)
    asked: dict[str, Any] = {name: x for name, x in (("above", above), ("below", below)) if x is not None}
    notes = [note for value in asked.values() if (note := _out_of_range(post.model, float(value)))]
    return explained(post, fields, groups, notes=notes, level=level, **asked)


def _out_of_range(model: Model[Any], value: float) -> str | None:
    lower, upper = model.range
    if lower <= value <= upper:
        return None
    advice = " Write a percentage as a fraction." if upper == 1 and value > 1 else ""
    extent = f"from {spelled(lower)} to {spelled(upper)}"
    return f"The {subject(model)} lies {extent}, so it cannot be {spelled(value)}.{advice}"


def distribution_fields(
    dist: Distribution, level: float, above: float | None = None, below: float | None = None, hdi: bool = False
) -> list[Field]:
    """The mean, sd and interval, and the probability if one is asked for. All are blank where it is improper."""
    if np.ndim(level):
        raise UsageError(f"level is {level!r}, but a table has just one, such as 0.95")
    proper = some(dist.proper)
    lower, upper = (dist.hdi if hdi else dist.interval)(level) if proper else (math.nan, math.nan)
    ends: Style = "count" if getattr(dist, "is_whole", False) else "estimate"
    fields = [
        Field("mean", dist.mean() if proper else math.nan),
        Field("sd", dist.std() if proper else math.nan),
        Field("lower", lower, ends, f"shortest {level_text(level)} interval" if hdi else ""),
        Field("upper", upper, ends),
    ]
    if above is None and below is None:
        return fields
    chance = dist.prob(above, below) if proper else math.nan
    return [*fields, Field("prob", chance, "probability", event_text(above, below))]


def event_text(above: float | None, below: float | None) -> str:
    sides = [f"{sign} {spelled(float(x))}" for sign, x in ((">", above), ("<", below)) if x is not None]
    return f"P({' and '.join(sides)})"


@quiet
def hypotheses(post: Posterior) -> Table:
    prior, dist = post.prior, post.dist
    if not isinstance(prior, Mixture) or len(prior.components) < 2:
        raise UsageError(f"hypotheses are the parts of a Mixture or Discrete prior, and {prior!r} has none")
    before, after = (np.array(np.broadcast_arrays(*x.log_shares, np.zeros(len(post))))[:-1] for x in (prior, dist))
    log_factor = _log_odds(after) - _log_odds(before)
    name = post.model.parameters[0]
    labels = [f"{name} = {spelled(x.value)}" if isinstance(x, Atom) else repr(x) for x in map(_sole, prior.components)]
    fields = [
        Field("prior", np.exp(before).T, "probability"),
        Field("posterior", np.exp(after).T, "probability"),
        Field("bayes_factor", np.exp(log_factor).T, "number", "Bayes factor against the rest"),
        Field("log_bayes_factor", log_factor.T, "number", "its log"),
    ]
    return explained(post, fields, crossed(post.data.groups, "hypothesis", labels))


def _sole(law: Any) -> Any:
    return law.components[0] if isinstance(law, Mixture) and len(law.components) == 1 else law


def _log_odds(log_shares: Array) -> Array:
    rests = [np.logaddexp.reduce(np.delete(log_shares, part, axis=0)) for part in range(len(log_shares))]
    return log_shares - np.array(rests)


def crossed(groups: Groups | None, name: str, labels: Sequence[Any]) -> Groups:
    """Every group with every one of these labels, the labels changing fastest."""
    inner = np.fromiter(labels, dtype=object, count=len(labels))
    if groups is None:
        return Groups((name,), (inner,))
    outer = (np.repeat(column, len(inner)) for column in groups.columns)
    return Groups((*groups.names, name + "_" * (name in groups.names)), (*outer, np.tile(inner, len(groups))))


def explained(
    post: Posterior,
    fields: Sequence[Field],
    groups: Groups | None,
    conclusion: str = "",
    notes: Sequence[str] = (),
    **about: Any,
) -> Table:
    """A table of any answer drawn from a posterior, headed by its model, prior and rows."""
    model, used = post.model, post.data.used
    prior = model.prior_words if post.prior is model.prior else PriorWords(repr(post.prior), repr(post.prior), None)
    heading = [("Model", f"{model_text(model)}: the {subject(model, post.reading)}, by {post.method}")]
    heading.append(("Prior", prior.text))
    if used is not None:
        heading.append(("Rows", f"{used:,} used, {post.skipped:,} skipped"))
    facts: dict[str, Any] = {
        "model": model.name,
        "prior": prior.spelling,
        "prior_worth": prior.worth,
        "method": post.method,
    }
    facts |= about | {"rows": {"used": used, "skipped": post.skipped}}
    return Table(fields, groups, heading, facts, conclusion, lambda: [*notes, *post.notes])


def subject(model: Model[Any], reading: Mapping[str, Any] = NO_COLUMNS) -> str:
    """The parameter in plain words, with the column that it is of."""
    name, column = model.parameters[0], observed_column(model, reading)
    words = model.plain_name or _WORDS.get(name, name)
    if column and "success" in reading and model.inputs[0].support is OUTCOME:
        column += f" = {reading['success']}"
    return f"{words} of {column}" if column else words


def observed_column(model: Model[Any], reading: Mapping[str, Any]) -> str | None:
    return next((column_name(reading[x.name]) for x in model.inputs if isinstance(reading.get(x.name), str)), None)


def column_name(name: str) -> str:
    """Without a header, columns go by number."""
    return f"column {name}" if name.isdigit() else name


def model_text(model: Model[Any]) -> str:
    constants = (f"{name} {spelled(value)}" for name, value in model.settings.items() if type(value) is float)
    return ", ".join([model.name, *constants])


class PriorWords(NamedTuple):
    spelling: str
    text: str
    worth: float | None


def prior_words(model: Model[Any]) -> PriorWords:
    method = "moment" if isinstance(model.prior, Average) else "elir"  # its widest members leave that undefined
    worth = single_worth(model, method)
    return PriorWords(repr(model.prior), prior_text(model, worth), worth)


def prior_text(model: Model[Any], worth: float | None) -> str:
    spelling = repr(model.prior)
    if model.default_prior_name and model.prior == model.default_prior():
        name = model.default_prior_name
        spelling = f"{spelling} ({name})" if some(model.prior.proper) else f"{name} (improper)"
    return spelling if worth is None else f"{spelling}, worth {worth_text(model, worth)}"


def worth_text(model: Model[Any], worth: float) -> str:
    amount, (unit, *rest) = count(float(f"{worth:.5g}")), model.worth_unit.split()
    return " ".join([amount, unit.removesuffix("s") if amount == "1" else unit, *rest])


def single_worth(model: Model[Any], method: str) -> float | None:
    """None where the prior has no one worth."""
    try:
        worth: Real = math.nan if model.prior.batch_shape else model.prior_worth(method)
    except ExactBayesError:
        return None
    return float(worth) if not np.ndim(worth) and math.isfinite(worth) else None
