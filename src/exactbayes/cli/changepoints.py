"""The `changepoints` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes import analysis
from exactbayes.cli.answers import LEVEL, OUTPUT_FLAGS, deliver
from exactbayes.cli.data import TABLE_FLAGS, Flags, data_arguments, input_flags
from exactbayes.cli.model_verb import model_verb
from exactbayes.cli.values import NUMBER
from exactbayes.inference import Model
from exactbayes.statistics.inputs import WEIGHTS

FLAGS = (
    *input_flags([WEIGHTS]),
    click.Option(
        ["--expected-length"], type=NUMBER, help="The rows in a typical segment.  [default: all, and at least 250]"
    ),
    click.Option(["--max-changes"], type=int, metavar="1", help="Weigh exactly one change against none."),
    click.Option(["--max-starts"], type=int, help="The most starts of a segment to follow. More prune less."),
    click.Option(["--probabilities"], is_flag=True, help="List P(change) at every row, not the segments."),
    *TABLE_FLAGS,
    LEVEL,
    *OUTPUT_FLAGS,
)


@model_verb(lambda kind: [*input_flags(kind.inputs), *FLAGS])
def changepoints(model: Model[Any], flags: Flags) -> None:
    """Find where a series changes.

    The rows are taken in the order of --time, or else as they come.

    \b
    Examples:
      exactbayes changepoints poisson accidents.csv --y count --time year
      exactbayes changepoints poisson accidents.csv --y count --time year --max-changes 1
      exactbayes changepoints normal readings.txt --no-header --y 1 --expected-length 250 --plot changes.png
    """
    table, keywords = data_arguments(model.inputs, flags)
    settings = {name: flags[name] for name in ("expected_length", "max_changes", "max_starts")}
    found = analysis.changepoints(model, table, **settings, **keywords)
    deliver(found, found.probabilities() if flags["probabilities"] else found.summary(flags["level"]), flags)
