"""The flags that keep a posterior in a file, and that guard what is there."""

from __future__ import annotations

import click

from exactbayes.cli.answers import NEW_FILE, questions
from exactbayes.cli.data import Flags
from exactbayes.distributions import Normal
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Posterior, Stream
from exactbayes.inference.summary import distribution_fields

SAVE_FLAGS = (
    click.Option(["--save"], type=NEW_FILE, help="Keep the posterior in this Parquet file, to update later."),
    click.Option(["--force"], is_flag=True, help="Let --save replace a state that exists."),
)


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
