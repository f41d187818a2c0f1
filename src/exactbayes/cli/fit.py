"""The `fit` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes.cli.answers import ANSWER_FLAGS, answer
from exactbayes.cli.data import DATA_FLAGS, Flags, input_flags, updated
from exactbayes.cli.model_verb import LEARNED_PRIORS, model_verb
from exactbayes.cli.saving import SAVE_FLAGS, answerable, keep, require_free
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior

FLAGS = (
    *DATA_FLAGS,
    *ANSWER_FLAGS,
    *SAVE_FLAGS,
    click.Option(["--follow"], is_flag=True, help="Read standard input as it comes, and keep answering."),
    click.Option(
        ["--half-life"],
        metavar="ROWS|LENGTH",
        help="With --follow: data count half after this many rows or, with --time, a length such as 7d or 90m.",
    ),
)


@model_verb(lambda kind: [*input_flags(kind.inputs), *FLAGS], learns_prior=True)
def fit(model: Model[Any], flags: Flags) -> None:
    """Give the posterior for a prior and data.

    With files, a model's inputs name columns; - is standard input. Without files, they hold the values.

    \b
    Examples:
      exactbayes fit binomial --successes 7 --trials 10 --above 0.5 --plot coin.png
      exactbayes fit bernoulli events.csv --y converted --by variant --save state.parquet
      exactbayes fit poisson --y 3,0,2 --prior "Gamma(2, rate=1)" --format json
      exactbayes fit normal --sigma 1 --prior "Cauchy(0, 1)" --mean 3 --n 1 --above 0
    """
    require_free(flags)
    if flags["follow"]:
        from exactbayes.cli.follow import follow

        return follow(model, flags)
    if flags["half_life"] is not None:
        raise UsageError("--half-life needs --follow")
    post = fitted(model, flags)
    keep(answerable(post, flags), flags)
    return answer(post, flags)


def fitted(model: Model[Any], flags: Flags) -> Posterior:
    """The posterior, with its prior learned from the groups if --prior says so."""
    post = updated(model, flags)
    if flags["prior"] not in LEARNED_PRIORS:
        return post
    from exactbayes.analysis import empirical_bayes, hierarchical

    return empirical_bayes(post) if flags["prior"] == "empirical" else hierarchical(post)
