"""The `fit` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes.analysis import sensitivity
from exactbayes.cli.answers import deliver, output_flags, question_flags, questions, sensitivity_flag
from exactbayes.cli.data import Flags, data_arguments, group_flags, table_flags
from exactbayes.cli.model_verb import model_inputs, model_verb
from exactbayes.distributions import Mixture
from exactbayes.inference import Model, Posterior


def data_flags(kind: type[Model[Any]]) -> list[click.Parameter]:
    return [*model_inputs(kind), *group_flags(), *table_flags()]


def fitted(model: Model[Any], flags: Flags) -> Posterior:
    """The posterior that the flags of `data_flags` ask for."""
    table, keywords = data_arguments(model.inputs, flags)
    return model.update(table, **keywords)


def answer(post: Posterior, flags: Flags) -> None:
    """Deliver a posterior as the flags of `question_flags` and `output_flags` ask."""
    extras = {}
    if isinstance(post.prior, Mixture) and 1 < len(post.prior.components) <= 20:
        extras["hypotheses"] = post.hypotheses()
    if flags.get("sensitivity"):
        asked = {name: flags[name] for name in ("level", "above", "below")}
        extras["sensitivity"] = sensitivity(post, **asked).summary()
    deliver(post, post.summary(**questions(flags)), flags, **extras)


@model_verb(lambda kind: [*data_flags(kind), *question_flags(), sensitivity_flag(), *output_flags()])
def fit(model: Model[Any], flags: Flags) -> None:
    """Give the posterior for a prior and data.

    With files, a model's inputs name columns. Without, they hold the values.

    \b
    Examples:
      exactbayes fit binomial --successes 7 --trials 10 --above 0.5 --plot coin.png
      exactbayes fit bernoulli events.csv --y converted --by variant
      exactbayes fit poisson --y 3,0,2 --prior "Gamma(2, rate=1)" --format json
      exactbayes fit normal --sigma 1 --prior "Cauchy(0, 1)" --mean 3 --n 1 --above 0
    """
    answer(fitted(model, flags), flags)
