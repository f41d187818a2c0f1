"""The flags that keep a posterior in a file, and that guard what is there."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import click

from exactbayes.cli.answers import NEW_FILE, questions
from exactbayes.cli.data import Flags
from exactbayes.distributions import Normal
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Model, Posterior, Stream
from exactbayes.inference.summary import distribution_fields
from exactbayes.sources.database import without_password
from exactbayes.sources.origins import Origin, part_read, require_distinct, united


def save_flags() -> list[click.Parameter]:
    return [
        click.Option(["--save"], type=NEW_FILE, help="Keep the posterior in this Parquet file, to update later."),
        click.Option(["--force"], is_flag=True, help="Let --save replace a state that exists."),
    ]


def again_flag() -> click.Parameter:
    return click.Option(["--again"], is_flag=True, help="Count data that has been counted before.")


def require_free(flags: Flags) -> None:
    """Called before the data is read, so that no long read is wasted, and again at the write."""
    if flags["force"] and not flags["save"]:
        raise UsageError("--force lets --save replace a file, but there is no --save")
    if flags["save"] and flags["save"].exists() and not flags["force"]:
        raise DataError(f"{flags['save']} exists. Add to a state with `exactbayes update`, or replace it with --force")


def answerable(post: Posterior, flags: Flags) -> Posterior:
    """Raise now what printing the answer would raise, so that a command that fails has changed no state."""
    distribution_fields(Normal(0, 1), **questions(flags))
    _ = post.dist
    return post


def keep(result: Posterior | Stream, flags: Flags) -> None:
    if flags["save"]:
        from exactbayes.output.durable import locked

        with locked(flags["save"]):
            require_free(flags)
            result.save(flags["save"])


def table_origins(
    model: Model[Any], flags: Flags, keywords: Mapping[str, Any], counted: Sequence[Origin] = ()
) -> tuple[Origin, ...]:
    """The origin of --table, if any. A database's rows never come here, so its table is known by name."""
    if not flags.get("table") or not flags.get("db"):
        return ()
    name = f"the table {flags['table']} of {without_password(flags['db']).replace(':***@', '@')}"
    origins = (Origin(name, hashlib.sha256(name.encode()).hexdigest()[:32], part=part_read(model.inputs, keywords)),)
    if not flags.get("again"):
        require_distinct([counted, origins])
    return origins


def with_origins(post: Posterior, origins: tuple[Origin, ...]) -> Posterior:
    data = post.data._replace(origins=united([post.data.origins, origins]))
    return post._extended(Posterior(post.model, data, post.reading)) if origins else post
