"""The `fit` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes.cli.answers import deliver, output_flags, question_flags, questions, sensitivity_flag
from exactbayes.cli.data import Flags, data_arguments, group_flags, table_flags
from exactbayes.cli.model_verb import model_inputs, model_verb
from exactbayes.cli.saving import again_flag, answerable, keep, require_free, save_flags, table_origins, with_origins
from exactbayes.distributions import Mixture
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior


def data_flags(kind: type[Model[Any]]) -> list[click.Parameter]:
    return [*model_inputs(kind), *group_flags(), *table_flags(), again_flag()]


def fitted(model: Model[Any], flags: Flags) -> Posterior:
    """The posterior that the flags of `data_flags` ask for, with its prior learned if --prior says so."""
    post = unpooled(model, flags)
    if flags["prior"] not in ("empirical", "hierarchical"):
        return post
    from exactbayes.analysis import empirical_bayes, hierarchical

    return empirical_bayes(post) if flags["prior"] == "empirical" else hierarchical(post)


def unpooled(model: Model[Any], flags: Flags) -> Posterior:
    place = {name: flags.get(name) for name in ("db", "table")}
    table, keywords = data_arguments(model.inputs, flags)
    post = model.update(table, again=flags.get("again", False), **keywords)
    return with_origins(post, table_origins(model, place, keywords))


def answer_flags() -> list[click.Parameter]:
    return [*question_flags(), sensitivity_flag(), *output_flags()]


def follow_flags() -> list[click.Parameter]:
    return [
        click.Option(["--follow"], is_flag=True, help="Read standard input as it comes, and keep answering."),
        click.Option(
            ["--half-life"],
            metavar="ROWS|LENGTH",
            help="With --follow: data count half after this many rows or, with --time, a length such as 7d or 90m.",
        ),
    ]


def answer(post: Posterior, flags: Flags) -> None:
    """Deliver a posterior as the flags of `answer_flags` ask."""
    extras = {}
    if isinstance(post.prior, Mixture) and 1 < len(post.prior.components) <= 20:
        extras["hypotheses"] = post.hypotheses()
    if flags.get("sensitivity"):
        from exactbayes.analysis import sensitivity

        asked = {name: flags[name] for name in ("level", "above", "below")}
        extras["sensitivity"] = sensitivity(post, **asked).summary()
    deliver(post, post.summary(**questions(flags)), flags, **extras)


@model_verb(lambda kind: [*data_flags(kind), *answer_flags(), *save_flags(), *follow_flags()])
def fit(model: Model[Any], flags: Flags) -> None:
    """Give the posterior for a prior and data.

    With files, a model's inputs name columns. Without, they hold the values.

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
