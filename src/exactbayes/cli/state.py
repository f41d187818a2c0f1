"""The verbs that work on saved states: `update`, `merge`, `show` and `predict`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from exactbayes import inference
from exactbayes.cli.answers import ANSWER_FLAGS, OUTPUT_FLAGS, QUESTION_FLAGS, answer, deliver, questions
from exactbayes.cli.data import AGAIN, DATA_FLAGS, LABEL_CASE, Flags, flag_name, input_flags, updated
from exactbayes.cli.saving import SAVE_FLAGS, answerable, keep, require_free
from exactbayes.cli.values import matrix
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior, saving
from exactbayes.output.durable import resolved
from exactbayes.statistics import REAL, Input

STATE = click.Argument(["state"], type=click.Path(path_type=Path))
STATES = click.Argument(["states"], nargs=-1, required=True, type=click.Path(path_type=Path))


def _of_any_model(declared: str) -> list[Input]:
    """The state says which model it is of, so these verbs know the flags of them all."""
    found: dict[str, list[str]] = {}
    for name, kind in sorted(Model.catalogue.items()):
        for wanted in getattr(kind, declared):
            found.setdefault(wanted.name, []).append(name)
    return [Input(name, REAL, f"For {', '.join(models)}.") for name, models in found.items()]


INPUTS, CONDITIONS = _of_any_model("inputs"), _of_any_model("conditions")
CONDITION_FLAGS = [click.Option([flag_name(x.name)], metavar="VALUES", help=x.help) for x in CONDITIONS]


def _require_own(model: Model[Any], own: Iterable[Input], offered: Iterable[Input], flags: Flags) -> None:
    names = [wanted.name for wanted in own]
    if foreign := [x.name for x in offered if flags[x.name] and x.name not in names]:
        takes = ", ".join(map(flag_name, names)) or "no such flag"
        raise UsageError(f"the state is of the {model.name} model, which takes {takes}, not {flag_name(foreign[0])}")


@click.command(params=[STATE, *input_flags(INPUTS), *DATA_FLAGS, *ANSWER_FLAGS])
def update(state: Path, **flags: Any) -> None:
    """Add data to a saved state.

    Files are read with the columns and options of the last, unless others are given.

    \b
    Examples:
      exactbayes update state.parquet tuesday.csv
      exactbayes update state.parquet --successes 7 --trials 10
    """

    def extended(post: Posterior) -> Posterior:
        _require_own(post.model, post.model.inputs, INPUTS, flags)
        return answerable(updated(post.model, flags, post), flags)

    answer(saving.change(state, extended), flags)


@click.command(params=[STATES, *SAVE_FLAGS, AGAIN, LABEL_CASE, *ANSWER_FLAGS])
def merge(states: tuple[Path, ...], **flags: Any) -> None:
    """Merge saved states of one model and prior.

    The prior counts once. --save may name one of them, which then takes in the others.

    \b
    Examples:
      exactbayes merge eu.parquet us.parquet --save all.parquet
    """

    def merged() -> Posterior:
        post = inference.merge(map(_posterior, states), again=flags["again"], label_case=flags["label_case"])
        return answerable(post, flags)

    if flags["save"] and resolved(flags["save"]) in map(resolved, states):
        post = saving.change(flags["save"], lambda _: merged())
    else:
        require_free(flags)
        keep(post := merged(), flags)
    answer(post, flags)


@click.command(params=[STATE, *ANSWER_FLAGS])
def show(state: Path, **flags: Any) -> None:
    """Give the posterior in a saved state.

    \b
    Examples:
      exactbayes show state.parquet --above 0.1
    """
    answer(saving.load(state)[0], flags)


@click.command(params=[STATE, *CONDITION_FLAGS, *QUESTION_FLAGS, *OUTPUT_FLAGS])
def predict(state: Path, **flags: Any) -> None:
    """Predict new data from a saved state.

    \b
    Examples:
      exactbayes predict state.parquet --trials 1000 --above 120
    """
    post = saving.load(state)[0]
    _require_own(post.model, post.model.conditions, CONDITIONS, flags)
    conditions = {x.name: _condition(flags[x.name], x) for x in post.model.conditions if flags[x.name]}
    deliver(post, post.forecast(**questions(flags), **conditions), flags)


def _posterior(state: Path) -> Posterior:
    post, document = saving.load(state)
    if document.get("stream", {}).get("clock"):
        raise UsageError(f"{state} holds a stream that forgets, whose data cannot be merged with data of another age")
    return post


def _condition(text: str, wanted: Input) -> Any:
    if wanted.categorical:
        return text
    numbers = matrix(text)
    if wanted.many:
        return numbers
    if len(numbers) != 1 or isinstance(numbers[0], list):
        raise UsageError(f"{flag_name(wanted.name)} takes one number, without commas, not {text!r}")
    return numbers[0]
