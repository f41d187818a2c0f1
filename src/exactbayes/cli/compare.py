"""The `compare` verb."""

from __future__ import annotations

from string import ascii_uppercase
from typing import Any

import click

from exactbayes import analysis
from exactbayes.cli.answers import deliver, level_flag, output_flags, sensitivity_flag
from exactbayes.cli.data import Flags
from exactbayes.cli.fit import data_flags, fitted
from exactbayes.cli.model_verb import model_verb
from exactbayes.cli.values import NUMBER, items
from exactbayes.errors import UsageError
from exactbayes.inference import Model


def _flags(kind: type[Model[Any]]) -> list[click.Parameter]:
    return [
        *data_flags(kind),
        click.Option(["--baseline"], metavar="LABEL", help="The arm to measure against.  [default: the first]"),
        click.Option(["--best"], type=click.Choice(["max", "min"]), default="max", help="min for costs and failures."),
        click.Option(["--arms"], metavar="COLUMN", help="The column of arms; --by then tells experiments apart."),
        click.Option(["--split"], metavar="SHARES", help="The planned split, as 90,10 or A=90,B=10.  [default: equal]"),
        click.Option(["--margin"], type=NUMBER, help="Also give P(better by this difference) and P(within it)."),
        click.Option(["--lift-margin"], type=NUMBER, help="The same for a relative margin, such as 2%."),
        level_flag(),
        sensitivity_flag(),
        *output_flags(),
    ]


@model_verb(_flags)
def compare(model: Model[Any], flags: Flags) -> None:
    """Find the best of two or more arms, and what a wrong choice would cost.

    \b
    Examples:
      exactbayes compare bernoulli events.csv --y converted --by variant --baseline control
      exactbayes compare binomial --successes 100,123 --trials 1000,1000 --lift-margin 5%
      exactbayes compare normal orders.csv --y revenue --by variant --unit user --report ab.html
      exactbayes compare bernoulli events.csv --y converted --by experiment --arms variant --format csv
    """
    if flags["margin"] is not None and flags["lift_margin"] is not None:
        raise UsageError("give --margin or --lift-margin, not both")
    flags["by"] = _grouping(model, flags)
    post = fitted(model, flags)
    result = analysis.compare(
        post, flags["baseline"], best=flags["best"], arms=flags["arms"], split=_split(flags["split"])
    )
    relative = flags["lift_margin"] is not None
    table = result.summary(flags["level"], margin=flags["lift_margin" if relative else "margin"], relative=relative)
    extras = {}
    if flags["sensitivity"]:
        extras["sensitivity"] = analysis.sensitivity(result, level=flags["level"]).summary()
    deliver(result, table, flags, **extras)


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
    return tuple(ascii_uppercase[:count] if count <= len(ascii_uppercase) else (f"{at + 1:04}" for at in range(count)))


def _split(text: str | None) -> list[float] | dict[str, float] | None:
    if text is None:
        return None
    parts = [
        part.rpartition("=") for part in items([text if "=" in text else text.replace("/", ",").replace(":", ",")])
    ]
    shares = [NUMBER.convert(share, None, None) for _, _, share in parts]
    return dict(zip((label for label, _, _ in parts), shares, strict=True)) if "=" in text else shares
