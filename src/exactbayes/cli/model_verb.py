"""A verb that takes a model's name, and then that model's inputs and constants as flags."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import click

from exactbayes.cli.data import Flags, flag_name, input_flags
from exactbayes.cli.values import NUMBER, items, matrix
from exactbayes.errors import UsageError
from exactbayes.inference import Constant, Model
from exactbayes.statistics.labels import choices

Action = Callable[[Model[Any], Flags], None]
FlagsFor = Callable[[type[Model[Any]]], Sequence[click.Parameter]]


class ModelVerb(click.Group):
    def __init__(self, action: Action, flags: FlagsFor) -> None:
        super().__init__(action.__name__, help=action.__doc__, subcommand_metavar="MODEL [FILES]... [OPTIONS]")
        self.action, self.flags = action, flags

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(Model.catalogue)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if (kind := Model.catalogue.get(cmd_name.lower().replace("_", "-"))) is None:
            ctx.fail(f"there is no model {cmd_name!r}; {choices(cmd_name, sorted(Model.catalogue))}")

        def run(**flags: Any) -> None:
            constants = {x.name: _constant(x, flags.pop(f"constant_{x.name}")) for x in kind.constants}
            prior = flags["prior"] if flags["prior"] not in LEARNED_PRIORS else None
            if flags["robust"] and flags["prior"] in LEARNED_PRIORS:
                raise UsageError("--robust is for a prior that you state, not for one learned from the data")
            model = kind(**{name: x for name, x in constants.items() if x is not None}, prior=prior)
            self.action(model.robust() if flags["robust"] and prior is not None else model, flags)

        flags = [*map(_constant_flag, kind.constants), *_prior_flags(), *self.flags(kind)]
        return click.Command(
            kind.name, callback=run, params=flags, help=first_line(kind), epilog=_examples(self.action)
        )


LEARNED_PRIORS = ("empirical", "hierarchical")


def model_verb(flags: FlagsFor) -> Callable[[Action], ModelVerb]:
    """Make a verb of a function, which receives the model and the values of these flags."""
    return lambda action: ModelVerb(action, flags)


def model_inputs(kind: type[Model[Any]]) -> list[click.Parameter]:
    return input_flags(kind.inputs)


def first_line(kind: type[Model[Any]]) -> str:
    return (inspect.getdoc(kind) or "").partition("\n\n")[0].replace("\n", " ")


def _examples(action: Action) -> str:
    _, mark, examples = (inspect.getdoc(action) or "").partition("\b")
    return mark + examples


def _prior_flags() -> list[click.Parameter]:
    return [
        click.Option(
            ["--prior"],
            metavar="SPELLING",
            help="The prior as Python prints it, such as 'Beta(2, 8)'; or empirical or hierarchical, to learn it from"
            " the groups.",
        ),
        click.Option(["--robust"], is_flag=True, help="Give a fifth of your prior's weight to a vague one."),
    ]


def _constant_flag(constant: Constant) -> click.Parameter:
    flag, name = flag_name(constant.name), f"constant_{constant.name}"
    if constant.kind == "switch":
        return click.Option([f"{flag}/--no-{flag[2:]}", name], default=None, help=constant.help)
    kind = NUMBER if constant.kind == "number" else click.STRING
    return click.Option(
        [flag, name], type=kind, metavar=constant.kind.upper(), required=constant.required, help=constant.help
    )


def _constant(constant: Constant, value: Any) -> Any:
    if value is None or constant.kind in ("number", "switch"):
        return value
    return matrix(value) if constant.kind == "numbers" else items([value])
