"""A prior laid open before any data: what it believes, what it is worth, and what data it predicts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from exactbayes.distributions import Distribution
from exactbayes.distributions.batch import spelled
from exactbayes.errors import UsageError
from exactbayes.inference import Model
from exactbayes.inference.summary import (
    crossed,
    distribution_fields,
    model_text,
    prior_text,
    single_worth,
    subject,
    worth_text,
)
from exactbayes.numerics.elementwise import every
from exactbayes.output import Result, Table
from exactbayes.output.fields import level_text, rounded

USUAL_TRIALS = 100  # one trial would say little more than the mean


class PriorCheck(Result):
    """`conditions` are those of `Model.predictive`, such as `trials`."""

    def __init__(self, model: Model[Any], **conditions: Any) -> None:
        if model.prior.batch_shape:
            raise UsageError(f"{model.prior!r} is an array of priors; look at one at a time")
        usual = {x.name: USUAL_TRIALS if x.name == "trials" else x.default for x in model.conditions}
        self.model = model
        self.conditions: dict[str, Any] = usual | {k: v for k, v in conditions.items() if v is not None}

    def summary(
        self, level: float = 0.95, *, above: float | None = None, below: float | None = None, hdi: bool = False
    ) -> Table:
        """The prior's own mean and interval, with what it predicts in a sentence."""
        model = self.model
        worth, by_moments = single_worth(model, "elir"), single_worth(model, "moment")
        heading = [("Model", f"{model_text(model)}: the {subject(model)}"), ("Prior", prior_text(model, worth))]
        if by_moments is not None and by_moments != worth:
            heading.append(("Worth", f"{worth_text(model, by_moments)} by its moments"))
        about = {"model": model.name, "prior": repr(model.prior), "level": level}
        about |= {"prior_worth": worth, "prior_worth_by_moments": by_moments}
        groups = crossed(None, model.parameters[0], model.components) if model.components else None
        fields = distribution_fields(model.estimate(model.prior), level, above, below, hdi)
        table = Table(fields, groups, heading, about)
        if not every(model.prior.proper):
            return replace(table, conclusion="The prior is improper, so it predicts nothing until there is data.")
        if (data := self.predictive()) is None:
            return table
        lower, upper = ends = data.interval(level)
        about["predicts"] = {**self.conditions, "mean": data.mean(), "lower": lower, "upper": upper}
        return replace(table, about=about, conclusion=self._prediction(data, ends, level))

    def predictive(self) -> Distribution | None:
        """The distribution of new data, if that is one number and all that it depends on is known."""
        if None in self.conditions.values() or not every(self.model.prior.proper):
            return None
        if self.model.is_joint and not self.model.has_closed_evidence:  # minutes of nested quadrature
            return None
        data = self.model.predictive(**self.conditions)
        return data if isinstance(data, Distribution) and not data.batch_shape else None

    def _prediction(self, data: Distribution, ends: tuple[float, float], level: float) -> str:
        lower, middle, upper = (rounded(x, ends, data.is_whole) for x in (ends[0], data.median(), ends[1]))
        given = " and ".join(f"{name} = {spelled(float(value))}" for name, value in self.conditions.items())
        opening, noun = f"With {given}, the" if given else "The", "count" if data.is_whole else "value"
        interval = f"{level_text(level)} interval"
        return f"{opening} prior predicts a {noun} from {lower} to {upper} ({interval}), typically {middle}."
