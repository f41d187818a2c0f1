"""The flags that say what to ask of a result and where to send it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from exactbayes.cli.data import Flags
from exactbayes.cli.values import NUMBER
from exactbayes.output import Table
from exactbayes.output.fields import printable
from exactbayes.output.result import PAGES, PICTURES, new_file

MOST_ROWS = 2_000  # printed as a table; CSV and JSON have no limit
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def level_flag() -> click.Parameter:
    return click.Option(["--level"], type=NUMBER, default=0.95, show_default=True, help="The mass inside an interval.")


def question_flags() -> list[click.Parameter]:
    """The keywords of `Posterior.summary`."""
    return [
        level_flag(),
        click.Option(["--hdi"], is_flag=True, help="Give the shortest interval, not the one with equal tails."),
        click.Option(["--above"], type=NUMBER, help="Also give the probability of being above this."),
        click.Option(["--below"], type=NUMBER, help="Also give the probability of being below this."),
    ]


def sensitivity_flag() -> click.Parameter:
    return click.Option(
        ["--sensitivity"], is_flag=True, help="Also give the answer under other priors, and what would overturn it."
    )


def questions(flags: Flags) -> Flags:
    return {name: flags[name] for name in ("level", "hdi", "above", "below")}


def format_flag() -> click.Parameter:
    return click.Option(["--format"], type=click.Choice(["table", "json", "csv"]), default="table", show_default=True)


def output_flags() -> list[click.Parameter]:
    return [
        format_flag(),
        _file_flag("--plot", PICTURES, "Draw the answer in a PNG, SVG or PDF file."),
        _file_flag("--report", PAGES, "Write the answer as one HTML page."),
    ]


def _file_flag(name: str, endings: tuple[str, ...], help: str) -> click.Parameter:
    """The name is checked at once, before any data is read or any state is changed."""
    return click.Option([name], type=NEW_FILE, help=help, callback=lambda _, __, path: path and new_file(path, endings))


def deliver(result: Any, table: Table, flags: Flags, **extras: Table) -> None:
    """Print a result's table, with any further named tables, and write the picture and the page if asked."""
    if flags.get("plot"):
        from exactbayes import plot

        plot.save(result, flags["plot"], table)
    if flags.get("report"):
        from exactbayes import report

        report.write(result, flags["report"], table)
    show(table, flags["format"], **extras)


def show(table: Table, format: str, **extras: Table) -> None:
    if format == "table":
        click.echo(
            "\n\n".join([table.to_text(MOST_ROWS), *(extra.bare().to_text(MOST_ROWS) for extra in extras.values())])
        )
        return
    from exactbayes.output.formats import csv_pieces, json_pieces

    sys.stdout.buffer.writelines(json_pieces(table, extras) if format == "json" else csv_pieces(table))
    if format == "csv":  # it has no room for words, and they must not be lost
        rows = table.about.get("rows", {})
        skipped = [f"{rows['skipped']:,} of the rows were skipped."] if rows.get("skipped") else []
        for note in (*skipped, *table.notes):
            click.echo(f"Note: {printable(note)}", err=True)
        for extra in extras.values():
            click.echo(extra.bare().to_text(MOST_ROWS), err=True)
