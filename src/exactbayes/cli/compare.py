"""The `compare` verb."""

from __future__ import annotations

import re
from string import ascii_uppercase
from typing import Any

import click

from exactbayes import analysis
from exactbayes.cli.answers import LEVEL, OUTPUT_FLAGS, SENSITIVITY, deliver
from exactbayes.cli.data import DATA_FLAGS, Flags, input_flags
from exactbayes.cli.fit import fitted
from exactbayes.cli.model_verb import model_verb
from exactbayes.cli.values import NUMBER, items, number
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior

FLAGS = (
    click.Option(["--baseline"], metavar="LABEL", help="The arm to measure against.  [default: the first]"),
    click.Option(["--best"], type=click.Choice(["max", "min"]), default="max", help="min for costs and failures."),
    click.Option(["--arms"], metavar="COLUMN", help="The column of arms; --by then tells experiments apart."),
    click.Option(["--split"], metavar="SHARES", help="The planned split, as 90,10 or A=90,B=10.  [default: equal]"),
    click.Option(["--margin"], type=NUMBER, help="Also give P(better by this difference) and P(within it)."),
    click.Option(["--lift-margin"], type=NUMBER, help="The same for a relative margin, such as 2%."),
    LEVEL,
    SENSITIVITY,
    *OUTPUT_FLAGS,
)


@model_verb(lambda kind: [*input_flags(kind.inputs), *DATA_FLAGS, *FLAGS], learns_prior=True)
def compare(model: Model[Any], flags: Flags) -> None:
    """Find the best of two or more arms.

    It also gives the lift against a baseline, and what a wrong choice would cost. A saved state may stand in for the
    model and the data.

    \b
    Examples:
      exactbayes compare bernoulli events.csv --y converted --by variant --baseline control
      exactbayes compare binomial --successes 100,123 --trials 1000,1000 --lift-margin 5%
      exactbayes compare normal orders.csv --y revenue --by variant --unit user --report ab.html
      exactbayes compare bernoulli events.csv --y converted --by experiment --arms variant --format csv
      exactbayes compare state.parquet --baseline control
    """
    _compare(fitted(model, flags | {"by": _grouping(model, flags)}), flags)


def _compare(post: Posterior, flags: Flags) -> None:
    if flags["margin"] is not None and flags["lift_margin"] is not None:
        raise UsageError("give --margin or --lift-margin, not both")
    result = analysis.compare(
        post, flags["baseline"], best=flags["best"], arms=flags["arms"], split=_split(flags["split"])
    )
    relative = flags["lift_margin"] is not None
    table = result.summary(flags["level"], margin=flags["lift_margin" if relative else "margin"], relative=relative)
    extras = {}
    if flags["sensitivity"]:
        extras["sensitivity"] = analysis.sensitivity(result, level=flags["level"]).summary()
    deliver(result, table, flags, **extras)


compare.takes_state(_compare, FLAGS)


def _grouping(model: Model[Any], flags: Flags) -> tuple[str, ...]:
    """The --by flags, with the arms among them. Values typed with no labels are the arms A, B, and so on."""
    by, arms = flags["by"], flags["arms"]
    if arms is not None and arms not in items(by):
        return *by, '"' + arms.replace('"', '""') + '"'
    if by or flags["each_row"]:
        return by
    if flags["files"] or flags["table"]:
        raise UsageError("name the column that holds the arms with --by")
    count = max(len(items(flags[wanted.name])) for wanted in model.inputs)
    if count <= len(ascii_uppercase):
        return tuple(ascii_uppercase[:count])
    return tuple(f"{number:04}" for number in range(1, count + 1))


def _split(text: str | None) -> list[float] | dict[str, float] | None:
    if text is None:
        return None
    if "=" not in text:
        return [number(share) for share in re.split("[,/:]", text)]
    pairs = (item.rpartition("=") for item in items([text]))
    return {label: number(share) for label, _, share in pairs}
