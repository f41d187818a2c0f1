"""The `prior` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes.analysis.elicitation import PriorCheck
from exactbayes.cli.answers import OUTPUT_FLAGS, QUESTION_FLAGS, deliver, questions
from exactbayes.cli.data import Flags, flag_name
from exactbayes.cli.model_verb import model_verb
from exactbayes.cli.values import NUMBER
from exactbayes.distributions import Law
from exactbayes.errors import UsageError
from exactbayes.inference import Model


def _flags(kind: type[Model[Any]]) -> list[click.Parameter]:
    return [
        click.Option(
            ["--between"], type=NUMBER, nargs=2, metavar="LOW HIGH", help="It lies between these, with --level."
        ),
        click.Option(["--mean"], type=NUMBER, help="Its mean, with --worth or --sd."),
        click.Option(["--worth"], type=NUMBER, help=f"How sure that is, in {kind.worth_unit}."),
        click.Option(["--sd"], type=NUMBER, help="Or as a standard deviation."),
        *(click.Option([flag_name(x.name), f"new_{x.name}"], type=NUMBER, help=x.help) for x in kind.conditions),
        *QUESTION_FLAGS,
        *OUTPUT_FLAGS,
    ]


@model_verb(_flags)
def prior(model: Model[Any], flags: Flags) -> None:
    """Turn a belief into a prior.

    It shows what the prior is worth, and what data it predicts.

    \b
    Examples:
      exactbayes prior binomial --between 2% 8% --level 90%
      exactbayes prior binomial --mean 5% --worth 200 --trials 1000 --robust
      exactbayes prior poisson --mean 3 --sd 1 --plot prior.png
      exactbayes prior normal --sigma 2 --prior "StudentT(3, 0, 1)"
    """
    if (stated := _stated(model, flags)) is not None:
        model = model.replace(prior=stated)
        model = model.robust() if flags["robust"] else model
    check = PriorCheck(model, **{x.name: flags[f"new_{x.name}"] for x in model.conditions})
    deliver(check, check.summary(**questions(flags)), flags)


def _stated(model: Model[Any], flags: Flags) -> Law | None:
    given = [name for name in ("between", "mean", "worth", "sd", "prior") if flags[name] is not None]
    if given in ([], ["prior"]):
        return None
    if given in (["mean", "worth"], ["mean", "sd"]):
        return model.prior_at(flags["mean"], worth=flags["worth"], sd=flags["sd"])
    if given != ["between"]:
        raise UsageError(
            "state the prior one way: --between LOW HIGH, --mean with --worth or --sd, or --prior;"
            f" you gave {' with '.join(map(flag_name, given))}"
        )
    if not hasattr(model.family, "from_interval"):
        unknown = "".join(f"give {flag_name(name)}, or " for name, x in model.settings.items() if x is None)
        raise UsageError(f"an interval does not settle a {model.family.__name__}: {unknown}spell it with --prior")
    return model.family.from_interval(*flags["between"], level=flags["level"])
