"""A verb that takes a model's name, and then that model's inputs and constants as flags."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from exactbayes.cli.data import Flags, flag_name
from exactbayes.cli.values import NUMBER, items, matrix
from exactbayes.distributions import Law
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Constant, Model, Posterior
from exactbayes.statistics.labels import choices

Action = Callable[[Model[Any], Flags], None]
StateAction = Callable[[Posterior, Flags], None]
FlagsFor = Callable[[type[Model[Any]]], Sequence[click.Parameter]]

LEARNED_PRIORS = ("empirical", "hierarchical")
PRIOR_FLAGS = (
    click.Option(
        ["--prior"],
        metavar="SPELLING",
        help="The prior as Python prints it, such as 'Beta(2, 8)', or a usual one by name, such as jeffreys. With"
        " groups, empirical or hierarchical learns it from them.",
    ),
    click.Option(["--robust"], is_flag=True, help="Give a fifth of your prior's weight to a vague one."),
)


def model_verb(flags: FlagsFor, learns_prior: bool = False) -> Callable[[Action], ModelVerb]:
    """Make a verb of a function, which receives the model and the values of these flags."""
    return lambda action: ModelVerb(action, flags, learns_prior)


class ModelVerb(click.Group):
    def __init__(self, action: Action, flags: FlagsFor, learns_prior: bool) -> None:
        super().__init__(action.__name__, help=action.__doc__, subcommand_metavar="MODEL [FILES]...")
        self.action, self.flags, self.learns_prior = action, flags, learns_prior
        self.on_state: tuple[StateAction, Sequence[click.Parameter]] | None = None

    def takes_state(self, action: StateAction, flags: Sequence[click.Parameter]) -> None:
        """Let a saved state stand in for the model and its data."""
        self.on_state, self.subcommand_metavar = (action, flags), "MODEL [FILES]... | STATE"

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(Model.catalogue)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if (kind := Model.catalogue.get(cmd_name.lower().replace("_", "-"))) is None:
            if self.on_state and _is_parquet(cmd_name):
                return _state_command(cmd_name, *self.on_state)
            ctx.fail(f"a model comes first, and {cmd_name!r} is not one; {choices(cmd_name, sorted(Model.catalogue))}")
        _, mark, examples = (inspect.getdoc(self.action) or "").partition("\b")
        return click.Command(
            kind.name,
            callback=lambda **flags: self.action(self._model(kind, flags), flags),
            params=[*map(_constant_flag, kind.constants), *PRIOR_FLAGS, *self.flags(kind)],
            help=first_line(kind),
            epilog=mark + examples,
        )

    def _model(self, kind: type[Model[Any]], flags: Flags) -> Model[Any]:
        """A prior that is to be learned is left at the default, for the verb to replace."""
        given = {x.name: _constant(x, flags[f"constant_{x.name}"]) for x in kind.constants}
        constants, prior = {name: value for name, value in given.items() if value is not None}, flags["prior"]
        if prior in LEARNED_PRIORS and not self.learns_prior:
            raise UsageError(f"--prior {prior} is learned from groups of data, and {self.name} has none; leave it out")
        if prior in LEARNED_PRIORS and flags["robust"]:
            raise UsageError("--robust is for a prior that you state, not for one learned from the data")
        if prior is None or prior in LEARNED_PRIORS:
            return kind(**constants)
        is_spelled = re.match(r"[\w.\s]+\(", prior)
        model = kind(**constants, prior=prior if is_spelled else _usual_prior(kind(**constants), prior))
        return model.robust() if flags["robust"] else model


def _is_parquet(name: str) -> bool:
    if not os.path.isfile(name):  # noqa: PTH113  # Path raises on text that is too long
        return False
    with Path(name).open("rb") as file:
        return file.read(4) == b"PAR1"


def _state_command(path: str, action: StateAction, flags: Sequence[click.Parameter]) -> click.Command:
    from exactbayes.inference import saving

    try:
        post = saving.load(path)[0]
    except DataError as error:  # perhaps it holds the data, and the model was forgotten
        raise DataError(f"a model or a saved state comes first, but {error}") from None
    return click.Command(path, callback=lambda **given: action(post, given), params=list(flags))


def _usual_prior(model: Model[Any], name: str) -> Law:
    """One of those that --sensitivity lists."""
    usual = {model.default_prior_name or "default": model.default_prior(), **model.reference_priors()}
    for known, prior in usual.items():
        if known.lower() == name.lower():
            return prior
    raise UsageError(
        f"--prior {name!r} is no spelling, such as 'Beta(2, 8)', and no usual prior's name; {choices(name, usual)}"
    )


def first_line(kind: type[Model[Any]]) -> str:
    return (inspect.getdoc(kind) or "").partition("\n\n")[0].replace("\n", " ")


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
