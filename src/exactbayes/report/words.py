"""What a report says, for a reader who is no statistician."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from exactbayes.analysis import Changepoints, Comparison, Ranking, sensitivity
from exactbayes.errors import ExactBayesError
from exactbayes.inference import Posterior
from exactbayes.output import Table, layout
from exactbayes.output.fields import chance, level_text, stated
from exactbayes.plot.quantities import Quantity, observation, parameter
from exactbayes.statistics.labels import label_text

MOST_COMPARED = 8  # rows of a table that is shown again under other priors
MOST_FILES = 20
MEANINGS = {  # by column
    "n": "the number of observations",
    "raw": "the estimate from the group's own data alone",
    "mean": "the estimate",
    "sd": "the estimate's typical error",
    "lower": "holds the true value with that probability",
    "prob_best": "the probability that this arm is truly the best",
    "expected_loss": "what choosing this arm gives up against the best one, on average",
    "lift": "the relative change against the baseline",
    "difference": "this arm less the baseline",
    "prior_weight": "how much of the estimate is borrowed from the other groups",
    "expected_rank": "the group's true place, on average",
    "power": "how often the study finds an effect that is real",
    "false_wins": "how often it finds one that is not",
}


def title(result: Any, table: Table) -> str:
    if (post := _posterior(result)) is None:
        return "Comparison" if isinstance(result, Comparison) else type(result).__name__.replace("Check", " check")
    kinds = {Comparison: "Comparison", Ranking: "Ranking", Changepoints: "Changes"}
    kind = "Forecast" if "conditions" in table.about else kinds.get(type(result), "Estimate")
    return f"{kind}: {parameter(post).name}"


def conclusion(result: Any, table: Table) -> str:
    """The result's own where it has one, and otherwise its estimates in a sentence."""
    if table.conclusion:
        return table.conclusion
    post = _posterior(result)
    is_forecast = "conditions" in table.about
    if post is None or is_forecast:
        quantity = Quantity("value") if post is None else observation(post, table.about["conditions"])
    else:
        quantity = parameter(post, table.about.get("per", 1.0))
    known = np.flatnonzero(np.isfinite(table["lower"]))
    if not len(known):
        return "There is too little data for an answer yet."
    if table.groups is None:
        verb = "will be" if is_forecast else "is"
        return f"The {quantity.name} {verb} {_estimate(table, 0, quantity)}.{_event(table, quantity)}"
    if isinstance(result, Ranking) and not result.post.model.components:
        first = f"{_name(table, 0)} ranks first of {len(result.post):,}"
        return f"{first}: its {quantity.name} is {_estimate(table, 0, quantity)}."
    order = known[np.argsort(_middles(table)[known])]
    if len(order) == 1:
        return f"For {_name(table, order[0])}, the {quantity.name} is {_estimate(table, order[0], quantity)}."
    high, low = (f"{_name(table, row)}, at {_estimate(table, row, quantity)}" for row in order[[-1, 0]])
    return f"The estimate of the {quantity.name} is highest for {high}, and lowest for {low}."


def glossary(table: Table) -> list[tuple[str, str]]:
    """What the table's columns mean."""
    is_of_estimates = "lower" in table.values() and "conditions" not in table.about
    explained = MEANINGS.keys() if is_of_estimates else MEANINGS.keys() - {"mean", "sd", "lower"}
    return [(x.header, MEANINGS[x.name]) for x in layout.columns(table.take([0]), 1) if x.name in explained]


def prior_effect(result: Any, table: Table) -> tuple[str, Table | None]:
    """How much the prior mattered, and the answer under others if that is short enough to read."""
    if (answer := result if isinstance(result, Comparison) else _posterior(result)) is None:
        return "", None
    is_own = answer is result and "conditions" not in table.about and len(table) <= MOST_COMPARED
    asked = {name: table.about[name] for name in ("level", "above", "below") if is_own and name in table.about}
    try:
        found = sensitivity(answer, **asked)
        return found.conclusion, _unspelled(found.summary()) if is_own else None
    except ExactBayesError as reason:
        return f"This could not be worked out: {reason}.", None


def provenance(result: Any) -> list[tuple[str, str]]:
    """The files, by name alone since the page is to be sent, and how they were read."""
    if (post := _posterior(result)) is None:
        return []
    files = list(dict.fromkeys(PurePath(origin.name).name for origin in post.data.origins if origin.size))
    named = ", ".join(files[:MOST_FILES])
    if len(files) > MOST_FILES:
        named += f" and {len(files) - MOST_FILES:,} more"
    read = "; ".join(f"{name.replace('_', ' ')}: {_listed(value)}" for name, value in post.reading.items())
    return [(key, text) for key, text in (("Files", named), ("Read with", read)) if text]


def _unspelled(table: Table) -> Table:
    return replace(table, fields=[field for field in table.fields if field.name != "spelling"])


def _posterior(result: Any) -> Posterior | None:
    post = result.segments if isinstance(result, Changepoints) else getattr(result, "post", result)
    return post if isinstance(post, Posterior) else None


def _estimate(table: Table, row: int, quantity: Quantity) -> str:
    ends = table["lower"][row], table["upper"][row]
    middle, low, high = (stated(x, ends, quantity.percent) for x in (table["mean"][row], *ends))
    between = f"between {low} and {high}, with {level_text(table.about['level'])} probability"
    return f"about {middle} ({between})" if np.isfinite(table["mean"][row]) else between


def _event(table: Table, quantity: Quantity) -> str:
    sides = [
        f"{side} {level_text(x) if quantity.percent else f'{x:,.12g}'}"
        for side in ("above", "below")
        if (x := table.about.get(side)) is not None
    ]
    return f" The chance that it is {' and '.join(sides)} is {chance(table['prob'][0])}." if sides else ""


def _middles(table: Table) -> Any:
    return np.where(np.isfinite(table["mean"]), table["mean"], (table["lower"] + table["upper"]) / 2)


def _name(table: Table, row: int) -> str:
    groups = table.take([row]).groups
    assert groups is not None
    label = groups.labels[0]
    return label_text(label) if isinstance(label, (str, tuple)) else f"{groups.names[0]} {label}"


def _listed(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, (list, tuple)) else "yes" if value is True else str(value)
