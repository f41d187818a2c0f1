"""The `plan` verb."""

from __future__ import annotations

from typing import Any

import click

from exactbayes import analysis
from exactbayes.cli.answers import OUTPUT_FLAGS, deliver
from exactbayes.cli.data import Flags, flag_name
from exactbayes.cli.model_verb import model_verb
from exactbayes.cli.values import NUMBER, items, may_be_one_number, number
from exactbayes.errors import UsageError
from exactbayes.inference import Model

NUMBERS = {
    "baseline": "For two arms: the control's true value. With --width: the true value expected.",
    "threshold": "For one arm: the value that it must beat.",
    "lift": "The effect to be found, relative to that, such as 5%.",
    "difference": "Or as an absolute difference.",
    "prob": "Succeed when the posterior probability passes this.  [default: 0.95]",
    "false_wins": "Or at the least level that holds false wins to this rate.",
    "power": "How often the study must succeed if the effect is real.  [default: 0.8]",
    "n": "Or the size of each arm, to learn its power.",
    "margin": "What treatment - control must pass.  [default: 0]",
    "futility": "Give up when the posterior probability is below this.",
    "width": "Plan for this expected width of one arm's interval, not for power.",
    "level": "With --width: the mass inside that interval.  [default: 0.95]",
}

FLAGS = (
    *(click.Option([flag_name(name)], type=NUMBER, help=text) for name, text in NUMBERS.items()),
    click.Option(
        ["--looks"], default="1", metavar="COUNT|SIZES", help="A number of equal looks, or sizes like 20,40,60."
    ),
    click.Option(
        ["--best"],
        type=click.Choice(["max", "min"]),
        help="Whether higher or lower is better.  [default: as the effect]",
    ),
    *OUTPUT_FLAGS,
)


@model_verb(lambda kind: FLAGS)
def plan(model: Model[Any], flags: Flags) -> None:
    """Find how much data a study needs.

    It also says how often the study would win by chance. It is for the bernoulli, binomial and poisson models, and
    the normal model with --sigma.

    \b
    Examples:
      exactbayes plan binomial --baseline 19% --lift 5%
      exactbayes plan binomial --baseline 19% --lift 5% --looks 20 --false-wins 5%
      exactbayes plan binomial --threshold 30% --difference 15% --looks 20,40,60
      exactbayes plan normal --sigma 12 --width 2
    """
    if flags["looks"].count(",") == 1 and may_be_one_number([flags["looks"]]):
        raise UsageError(f"--looks {flags['looks']} could be one size or two; use --n, or a space after the comma")
    looks = [number(item) for item in items([flags["looks"]])]
    given = {name: flags[name] for name in (*NUMBERS, "best") if flags[name] is not None}
    found = analysis.plan(model, looks=looks[0] if len(looks) == 1 else looks, **given)
    extras = {}
    if isinstance(found, analysis.Plan) and (found.design.arms == 1 or len(found.design.looks) > 1):
        extras["by_look"] = found.effect.summary()
    deliver(found, found.summary(), flags, **extras)
