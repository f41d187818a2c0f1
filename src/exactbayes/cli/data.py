"""The flags that say where the data is, and how they become a posterior."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from exactbayes.cli.values import items, may_be_one_number
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior
from exactbayes.inference.reading import OPTIONS
from exactbayes.sources.database import without_password
from exactbayes.sources.origins import Origin, part_read, require_distinct, united
from exactbayes.sources.request import Passing
from exactbayes.statistics import Input
from exactbayes.statistics.inputs import WEIGHTS

Flags = dict[str, Any]


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def input_flags(inputs: Iterable[Input]) -> list[click.Parameter]:
    return [click.Option([flag_name(x.name)], multiple=True, metavar="COLUMN|VALUES", help=x.help) for x in inputs]


LABEL_CASE = click.Option(
    ["--label-case"], type=click.Choice(["merge", "keep"]), help="For labels that differ only in case."
)
AGAIN = click.Option(["--again"], is_flag=True, help="Count data that has been counted before.")
TABLE_FLAGS = (
    click.Argument(["files"], nargs=-1),
    click.Option(["--where"], metavar="CONDITION", help="Keep only some rows, as in \"country = 'US' and age > 30\"."),
    click.Option(["--success"], metavar="VALUE", help="The value of an outcome that counts as 1."),
    click.Option(["--time"], metavar="COLUMN", help="Put the rows in the order of this column."),
    click.Option(["--day-first/--month-first"], default=None, help="How to read a date like 01/02/2024."),
    click.Option(["--header/--no-header"], default=None, help="With no header, columns go by number, from 1."),
    click.Option(["--decimal"], type=click.Choice([".", ","]), help="The decimal mark, where it is unclear."),
    click.Option(["--encoding"], metavar="NAME", help="The file's encoding, such as cp1252.  [default: utf-8]"),
    click.Option(["--sheet"], metavar="NAME", help="The sheet of a workbook."),
    LABEL_CASE,
    click.Option(["--db"], metavar="URL", envvar="EXACTBAYES_DB", help="Read from a database, not from files."),
    click.Option(["--table"], metavar="NAME", help="The database's table."),
)
DATA_FLAGS = (
    click.Option(["--by"], multiple=True, metavar="COLUMNS|LABELS", help="Give an answer for each group."),
    click.Option(["--each-row"], is_flag=True, help="Give an answer for each row."),
    *input_flags([WEIGHTS]),
    click.Option(["--unit"], metavar="COLUMN", help="First reduce the rows to one for each unit, such as a user."),
    *TABLE_FLAGS,
    AGAIN,
)


def updated(model: Model[Any], flags: Flags, earlier: Posterior | None = None) -> Posterior:
    """The posterior after the data that the `DATA_FLAGS` name, added to an earlier one if that is given."""
    table, keywords = data_arguments(model.inputs, flags)
    start = model if earlier is None else earlier
    if flags["files"] and earlier is None and not flags.get("save"):
        table = Passing(table)
    if flags["table"] is None:
        return start.update(table, again=flags["again"], **keywords)
    reading = keywords if earlier is None else {**earlier.reading, **keywords}
    origins = (_table_origin(model, flags, reading),)
    if earlier is not None and not flags["again"]:
        require_distinct([earlier.traced.origins, origins])
    post = start.update(table, again=flags["again"], **keywords)
    data = post.data._replace(origins=united([post.data.origins, origins]))
    return post._extended(Posterior(post.model, data, post.reading))


def _table_origin(model: Model[Any], flags: Flags, reading: Flags) -> Origin:
    """A database's rows never come here, so its table is known by name."""
    name = f"the table {flags['table']} of {without_password(flags['db']).replace(':***@', '@')}"
    return Origin(name, hashlib.sha256(name.encode()).hexdigest()[:32], part=part_read(model.inputs, reading))


def data_arguments(inputs: Sequence[Input], flags: Flags) -> tuple[Any, Flags]:
    """The table, if there is one, and the keywords for `update`."""
    table = _table(flags["files"], flags["db"], flags["table"])
    keywords = {name: flags[name] for name in OPTIONS if flags.get(name) is not None}
    if flags.get("each_row"):
        keywords["each_row"] = True
    if by := items(flags.get("by", ())):
        keywords["by"] = by
    typed = {wanted: flags[wanted.name] for wanted in (*inputs, WEIGHTS) if flags[wanted.name]}
    if table is None and not typed:
        first = flag_name(inputs[0].name)
        raise UsageError(f"there is no data: give a file and {first} COLUMN, or the values, as in {first} 1,0,1")
    if table is None:
        return None, keywords | _values(typed, known_to_be_several=len(by) > 1 or "each_row" in keywords)
    for wanted, texts in typed.items():
        if len(texts) > 1 and not wanted.many:
            raise UsageError(f"{flag_name(wanted.name)} names one column, but it is given {len(texts)} times")
        keywords[wanted.name] = items(texts) if wanted.many else texts[0]
    return table, keywords


def _table(files: tuple[str, ...], url: str | None, name: str | None) -> Any:
    if name is None:
        if url and not files:
            raise UsageError("--db needs --table NAME")
        return list(map(Path, files)) or None  # as text, a name that matches no file would pass for a value
    if url is None or files:
        raise UsageError("--table names a table of --db URL, and takes the place of files")
    from exactbayes.sources.database import connect

    return connect(url, name)


def _values(typed: dict[Input, tuple[str, ...]], known_to_be_several: bool) -> Flags:
    """With no file, a flag holds a value or a list of them; for an input of many, each use of it is a row."""
    lists = {wanted: texts for wanted, texts in typed.items() if len(items(texts)) > 1 and not wanted.many}
    if lists and not known_to_be_several and all(map(may_be_one_number, lists.values())):
        wanted, (text,) = next(iter(lists.items()))
        raise UsageError(
            f"{flag_name(wanted.name)} {text} may be one number or several:"
            f" write {text.replace(',', '')} for one, or '{text.replace(',', ', ')}' for several"
        )
    values: Flags = {}
    for wanted, texts in typed.items():
        if wanted.many:
            values[wanted.name] = [items([text]) for text in texts]
        else:
            values[wanted.name] = _one(cells[0]) if len(cells := items(texts)) == 1 else cells
    return values


def _one(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text
