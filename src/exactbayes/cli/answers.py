"""The flags that say what to ask of a result and where to send it."""

from __future__ import annotations

import math
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from exactbayes.cli.data import Flags
from exactbayes.cli.values import NUMBER
from exactbayes.distributions import Mixture
from exactbayes.inference import Posterior
from exactbayes.output import Table
from exactbayes.output.fields import printable
from exactbayes.output.result import PAGES, PICTURES, new_file

MOST_ROWS = 2_000  # printed as a table; CSV and JSON have no limit
MOST_HYPOTHESES = 20  # parts of a mixture that are listed with an answer
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def _file_flag(name: str, endings: tuple[str, ...], help: str) -> click.Parameter:
    """The name is checked at once, before any data is read or any state is changed."""
    return click.Option([name], type=NEW_FILE, help=help, callback=lambda _, __, path: path and new_file(path, endings))


LEVEL = click.Option(["--level"], type=NUMBER, default=0.95, show_default=True, help="The mass inside an interval.")
QUESTION_FLAGS = (
    LEVEL,
    click.Option(["--hdi"], is_flag=True, help="Give the shortest interval, not the one with equal tails."),
    click.Option(["--above"], type=NUMBER, help="Also give the probability of being above this."),
    click.Option(["--below"], type=NUMBER, help="Also give the probability of being below this."),
)
SENSITIVITY = click.Option(
    ["--sensitivity"], is_flag=True, help="Also give the answer under other priors, and what would overturn it."
)
FORMAT = click.Option(["--format"], type=click.Choice(["table", "json", "csv"]), default="table", show_default=True)
OUTPUT_FLAGS = (
    FORMAT,
    _file_flag("--plot", PICTURES, "Draw the answer in a PNG, SVG or PDF file."),
    _file_flag("--report", PAGES, "Write the answer as one HTML page."),
)
ANSWER_FLAGS = (*QUESTION_FLAGS, SENSITIVITY, *OUTPUT_FLAGS)


def questions(flags: Flags) -> Flags:
    """The keywords of `Posterior.summary`."""
    return {name: flags[name] for name in ("level", "hdi", "above", "below")}


def answer(post: Posterior, flags: Flags) -> None:
    """Deliver a posterior as the `ANSWER_FLAGS` ask."""
    extras = {}
    if isinstance(post.prior, Mixture) and 1 < len(post.prior.components) <= MOST_HYPOTHESES:
        extras["hypotheses"] = post.hypotheses()
    if flags["sensitivity"]:
        from exactbayes.analysis import sensitivity

        found = sensitivity(post, level=flags["level"], above=flags["above"], below=flags["below"])
        extras["sensitivity"] = found.summary()
    deliver(post, post.summary(**questions(flags)), flags, **extras)


def deliver(result: Any, table: Table, flags: Flags, **extras: Table) -> None:
    """Print a result's table, with any further named tables, and write the picture and the page if asked."""
    if flags["plot"]:
        from exactbayes import plot

        plot.save(result, flags["plot"], table)
    if flags["report"]:
        from exactbayes import report

        report.write(result, flags["report"], table)
    show(table, flags["format"], **extras)


def show(table: Table, format: str, **extras: Table) -> None:
    if format == "table":
        click.echo("\n\n".join(map(as_text, [table, *map(Table.bare, extras.values())])))
        return
    from exactbayes.output.formats import csv_pieces, json_pieces

    for piece in json_pieces(table, extras) if format == "json" else csv_pieces(table):
        click.echo(piece, nl=False)
    if format == "csv":
        show_notes(table)
        for extra in extras.values():
            click.echo(as_text(extra.bare()), err=True)


def show_notes(table: Table) -> None:
    """CSV has no room for words, so they go to standard error."""
    if skipped := table.about.get("rows", {}).get("skipped"):
        click.echo(f"Note: {skipped:,} of the rows were skipped.", err=True)
    for note in table.notes:
        click.echo(f"Note: {printable(note)}", err=True)


def as_text(table: Table) -> str:
    """Folded to fit a terminal. In a file or a pipe, each row stays on one line."""
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    return table.to_text(MOST_ROWS, shutil.get_terminal_size().columns if is_terminal else math.inf)
