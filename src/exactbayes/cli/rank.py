"""The `rank` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes import analysis
from exactbayes.cli.answers import deliver, level_flag, output_flags
from exactbayes.cli.data import Flags
from exactbayes.cli.fit import data_flags, unpooled
from exactbayes.cli.model_verb import LEARNED_PRIORS, model_verb
from exactbayes.cli.values import NUMBER
from exactbayes.inference import Model


def _flags(kind: type[Model[Any]]) -> list[click.Parameter]:
    return [
        *data_flags(kind),
        click.Option(["--top"], type=click.IntRange(min=1), metavar="COUNT", help="Show only the first few."),
        click.Option(["--best"], type=click.Choice(["max", "min"]), default="max", help="min puts the lowest first."),
        click.Option(["--per"], type=NUMBER, default=1.0, help="Give rates for each so many, such as 100000."),
        click.Option(["--above"], type=NUMBER, help="Also give the probability of being above this, in --per's units."),
        click.Option(["--below"], type=NUMBER, help="Also give the probability of being below this."),
        level_flag(),
        *output_flags(),
    ]


@model_verb(_flags)
def rank(model: Model[Any], flags: Flags) -> None:
    """Rank many groups fairly, with small samples shrunk towards the rest.

    The prior is learned from the groups: by the full hierarchy for up to 100, and by empirical Bayes for more. Without
    --by, each row is a group.

    \b
    Examples:
      exactbayes rank binomial batting.csv --successes hit --trials at_bat --by name --top 20
      exactbayes rank poisson counties.csv --y deaths --exposure population --by county --per 100000 --above 6
      exactbayes rank normal deliveries.csv --y hours --by carrier --best min
    """
    flags["each_row"] = flags["each_row"] or not flags["by"]
    prior = flags["prior"] if flags["prior"] in (None, *LEARNED_PRIORS) else model.prior
    result = analysis.rank(unpooled(model, flags), prior=prior, best=flags["best"])
    deliver(result, result.summary(**{name: flags[name] for name in ("level", "above", "below", "top", "per")}), flags)
