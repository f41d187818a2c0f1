"""The verbs that work on saved states: `update`, `merge`, `show` and `predict`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from exactbayes import inference
from exactbayes.cli import answers
from exactbayes.cli.data import Flags, data_arguments, flag_name, group_flags, input_flags, label_case_flag, table_flags
from exactbayes.cli.fit import answer, answer_flags
from exactbayes.cli.saving import again_flag, answerable, keep, require_free, save_flags, table_origins, with_origins
from exactbayes.cli.values import matrix
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior, saving
from exactbayes.output.durable import resolved
from exactbayes.statistics import REAL, Input

STATE = click.Argument(["state"], type=click.Path(path_type=Path))


def _of_any_model(declared: str) -> list[Input]:
    """The state says which model it is of, so these verbs know the flags of them all."""
    found: dict[str, list[str]] = {}
    for name, kind in sorted(Model.catalogue.items()):
        for wanted in getattr(kind, declared):
            found.setdefault(wanted.name, []).append(name)
    return [Input(name, REAL, f"For {', '.join(models)}.") for name, models in found.items()]


INPUTS, CONDITIONS = _of_any_model("inputs"), _of_any_model("conditions")


def _require_own(model: Model[Any], own: Iterable[Input], offered: Iterable[Input], flags: Flags) -> None:
    names = [wanted.name for wanted in own]
    if foreign := [x.name for x in offered if flags[x.name] and x.name not in names]:
        takes = ", ".join(map(flag_name, names)) or "no such flag"
        raise UsageError(f"the state is of the {model.name} model, which takes {takes}, not {flag_name(foreign[0])}")


@click.command(params=[STATE, *table_flags(), *input_flags(INPUTS), *group_flags(), again_flag(), *answer_flags()])
def update(state: Path, **flags: Any) -> None:
    """Add data to a saved state.

    Files are read with the columns and options of the last, unless others are given.

    \b
    Examples:
      exactbayes update state.parquet tuesday.csv
      exactbayes update state.parquet --successes 7 --trials 10
    """

    def updated(post: Posterior) -> Posterior:
        _require_own(post.model, post.model.inputs, INPUTS, flags)
        left = dict(flags)
        table, keywords = data_arguments(post.model.inputs, left)
        origins = table_origins(post.model, flags, {**post.reading, **keywords}, post.traced.origins)
        post = with_origins(post.update(table, again=flags["again"], **keywords), origins)
        return answerable(post, flags)

    answer(saving.change(state, updated), flags)


@click.command(
    params=[
        click.Argument(["states"], nargs=-1, required=True, type=click.Path(path_type=Path)),
        *save_flags(),
        again_flag(),
        label_case_flag(),
        *answer_flags(),
    ]
)
def merge(states: tuple[Path, ...], **flags: Any) -> None:
    """Merge saved states of one model and prior, counting the prior once.

    --save may name one of them, which then takes in the others.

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


@click.command(params=[STATE, *answer_flags()])
def show(state: Path, **flags: Any) -> None:
    """Give the posterior in a saved state.

    \b
    Examples:
      exactbayes show state.parquet --above 0.1
    """
    answer(saving.load(state)[0], flags)


@click.command(
    params=[
        STATE,
        *(click.Option([flag_name(x.name)], metavar="VALUES", help=x.help) for x in CONDITIONS),
        *answers.question_flags(),
        *answers.output_flags(),
    ]
)
def predict(state: Path, **flags: Any) -> None:
    """Predict new data from a saved state.

    \b
    Examples:
      exactbayes predict state.parquet --trials 1000 --above 120
    """
    post = saving.load(state)[0]
    _require_own(post.model, post.model.conditions, CONDITIONS, flags)
    conditions = {x.name: _condition(flags[x.name], x) for x in post.model.conditions if flags[x.name]}
    answers.deliver(post, post.forecast(**answers.questions(flags), **conditions), flags)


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
