"""The `rank` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes import analysis
from exactbayes.cli.answers import LEVEL, OUTPUT_FLAGS, deliver
from exactbayes.cli.data import DATA_FLAGS, Flags, input_flags, updated
from exactbayes.cli.model_verb import LEARNED_PRIORS, model_verb
from exactbayes.cli.values import NUMBER
from exactbayes.inference import Model, Posterior

FLAGS = (
    click.Option(["--top"], type=click.IntRange(min=1), metavar="COUNT", help="Show only the first few."),
    click.Option(["--best"], type=click.Choice(["max", "min"]), default="max", help="min puts the lowest first."),
    click.Option(["--per"], type=NUMBER, default=1.0, help="Give rates for each so many, such as 100000."),
    click.Option(["--above"], type=NUMBER, help="Also give the probability of being above this, in --per's units."),
    click.Option(["--below"], type=NUMBER, help="Also give the probability of being below this."),
    LEVEL,
    *OUTPUT_FLAGS,
)


@model_verb(lambda kind: [*input_flags(kind.inputs), *DATA_FLAGS, *FLAGS], learns_prior=True)
def rank(model: Model[Any], flags: Flags) -> None:
    """Rank many groups fairly.

    Small samples are shrunk towards the rest, under a prior that is learned from the groups: by the full hierarchy for
    up to 100, and by empirical Bayes for more. Without --by, each row is a group. A saved state may stand in for the
    model and the data.

    \b
    Examples:
      exactbayes rank binomial batting.csv --successes hit --trials at_bat --by name --top 20
      exactbayes rank poisson counties.csv --y deaths --exposure population --by county --per 100000 --above 6
      exactbayes rank normal deliveries.csv --y hours --by carrier --best min
      exactbayes rank state.parquet --top 20
    """
    post = updated(model, flags if flags["by"] else flags | {"each_row": True})
    _rank(post, flags["prior"] if flags["prior"] in (None, *LEARNED_PRIORS) else model.prior, flags)


def _rank_saved(post: Posterior, flags: Flags) -> None:
    """A prior that was stated when the state was made is kept, as it would be with --prior."""
    is_stated = type(post) is Posterior and post.prior != post.model.default_prior()
    _rank(post, post.prior if is_stated else None, flags)


def _rank(post: Posterior, prior: Any, flags: Flags) -> None:
    result = analysis.rank(post, prior=prior, best=flags["best"])
    deliver(result, result.summary(**{name: flags[name] for name in ("level", "above", "below", "top", "per")}), flags)


rank.takes_state(_rank_saved, FLAGS)
