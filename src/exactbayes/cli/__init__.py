"""The `exactbayes` command."""

from __future__ import annotations

import os
import sys
from importlib import import_module

import click

from exactbayes.errors import ExactBayesError, UsageError
from exactbayes.output.fields import printable
from exactbayes.statistics.labels import choices

VERBS = {  # each verb's module
    "fit": "fit",
    "update": "state",
    "merge": "state",
    "show": "state",
    "predict": "state",
    "compare": "compare",
    "rank": "rank",
    "changepoints": "changepoints",
    "prior": "prior",
    "plan": "plan",
    "models": "models",
}


class Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in VERBS:
            ctx.fail(f"there is no command {cmd_name!r}; {choices(cmd_name, VERBS)}")
        return getattr(import_module(f"{__name__}.{VERBS[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush again at exit
            ctx.exit(141)
        except KeyboardInterrupt:
            ctx.exit(130)
        except (ExactBayesError, OSError, ImportError) as error:
            click.echo(f"Error: {printable(error)}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="exactbayes", prog_name="exactbayes")
def main() -> None:
    """Exact Bayesian inference: a prior and data in, the posterior out.

    \b
    Examples:
      exactbayes fit binomial --successes 7 --trials 10 --above 0.5
      exactbayes fit bernoulli events.csv --y converted --by variant
      exactbayes compare bernoulli events.csv --y converted --by variant --baseline control
      exactbayes models

    The exit status is 0 on success, 1 for bad data and 2 for bad usage.
    """
