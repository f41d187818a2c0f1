"""`fit --follow`: the running answer for lines that keep coming on standard input."""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import click
from xxhash import xxh3_128

from exactbayes.cli.answers import as_text, questions, show_notes
from exactbayes.cli.data import Flags, data_arguments, flag_name
from exactbayes.cli.lines import blocks
from exactbayes.cli.model_verb import LEARNED_PRIORS
from exactbayes.cli.saving import keep
from exactbayes.cli.values import number
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Model, Posterior, Stream, load
from exactbayes.inference.streams.arm import Arm
from exactbayes.inference.streams.batch import Batch
from exactbayes.output import Table
from exactbayes.output.durable import locked
from exactbayes.output.formats import csv_pieces, json_pieces
from exactbayes.sources.engines.table import loose
from exactbayes.sources.files.formats import JSON
from exactbayes.sources.files.paths import STANDARD_INPUT
from exactbayes.sources.files.rims import BOM
from exactbayes.sources.files.source import NoRowsError
from exactbayes.sources.origins import Origin, part_read
from exactbayes.statistics.labels import case_clash, label_text

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
NEEDS_ALL_ROWS = ("each_row", "unit", "plot", "report", "sensitivity", "table")


def follow(model: Model[Any], flags: Flags) -> None:
    """Print an answer after each block of lines."""
    _require_followable(flags)
    _, keywords = data_arguments(model.inputs, flags | {"files": ("-",)})
    table = None
    with tempfile.TemporaryDirectory(prefix="exactbayes-") as folder:
        live = Follower(model, keywords, _half_life(flags["half_life"]), Path(folder) / "block")
        try:
            for block in blocks(sys.stdin.buffer):
                if not live.take(block):
                    continue
                post, is_first = live.posterior(), table is None
                table = post.summary(**questions(flags))
                if flags["save"]:
                    _save(post if flags["half_life"] is None else live, flags, is_first)
                _print(table, flags["format"], is_first)
        finally:  # Ctrl-C is the usual way to stop
            if table is not None and flags["format"] == "csv":
                show_notes(table)
    if table is None:
        raise DataError(f"{STANDARD_INPUT} has no usable row")


def _require_followable(flags: Flags) -> None:
    if unfit := [name for name in NEEDS_ALL_ROWS if flags[name]]:
        raise UsageError(f"--follow cannot be used with {flag_name(unfit[0])}")
    if flags["prior"] in LEARNED_PRIORS:
        raise UsageError(f"--follow cannot be used with --prior {flags['prior']}; state a prior")
    if flags["files"] not in ((), ("-",)):
        raise UsageError("--follow reads standard input and no files; try: tail -n +1 -f FILE | exactbayes fit ...")


class Follower(Stream):
    """Reads each block as a file under the first one's header, so that lines mean just what they would in a file."""

    def __init__(self, model: Model[Any], keywords: Flags, half_life: Any, scratch: Path) -> None:
        super().__init__(model, [] if "by" in keywords else None, half_life)
        self.keywords, self.scratch, self.digest = keywords, scratch, xxh3_128()
        self.header: bytes | None = None
        self.lines = self.size = 0
        self.spellings: dict[str, str] = {}

    def take(self, block: bytes) -> bool:
        """Count a block of whole lines, and say whether there is a new answer."""
        self.digest.update(block)
        self.size += len(block)
        if self.header is None:
            self.header = self._header_of(block)
            block = block[len(self.header) :]
        if has_rows := bool(block.strip()):
            self.scratch.write_bytes(self.header + block)
            self._observe_scratch()
        self.lines += block.count(b"\n")
        part = part_read(self.model.inputs, self.keywords)
        self._origins = (Origin(STANDARD_INPUT, self.digest.hexdigest(), self.size, part),)
        return has_rows and self._used > 0

    def _observe_scratch(self) -> None:
        try:
            self.observe(self.scratch, again=True, **self.keywords)
        except NoRowsError as error:
            self._skipped += error.skipped
        except DataError as error:
            raise DataError(self._in_users_terms(str(error))) from None

    def _header_of(self, block: bytes) -> bytes:
        """The lines down to the one that names the observed column. Bare values hold the inputs in order."""
        if self.keywords.get("header") is False or JSON.match(block.removeprefix(BOM)):
            return b""
        lines = block.splitlines(keepends=True)[:1_000]
        named = [self.keywords[x.name] for x in self.model.inputs if x.name in self.keywords]
        observed = named[0] if named else self.model.inputs[0].name
        wanted = loose(observed[0] if isinstance(observed, list) else observed)
        for at, line in enumerate(lines):
            text = line.removeprefix(BOM).decode(self.keywords.get("encoding", "utf-8"), "replace")
            if wanted in map(loose, re.split(r'[",;|\t]', text)):
                return b"".join(lines[: at + 1])
        if named:
            return lines[0]
        required = [x.name for x in self.model.inputs if x.default is None]
        form = self.model.forms[0] if self.model.forms else required
        self.keywords |= {"header": False, **{name: at for at, name in enumerate(form, 1)}}
        return b""

    def _in_users_terms(self, message: str) -> str:
        def renumbered(found: re.Match[str]) -> str:
            return f"{found[1]} {int(found[2].replace(',', '')) + self.lines:,}"

        message = message.replace(str(self.scratch), STANDARD_INPUT)
        return re.sub(r"\b(line|record) (\d+(?:,\d{3})*)", renumbered, message)

    def _take(self, batch: Batch, targets: Sequence[Arm], again: bool) -> None:
        notes = tuple(map(self._in_users_terms, batch.data.notes))
        super()._take(batch._replace(data=batch.data._replace(notes=notes)), targets, again)

    def _arm(self, label: Any) -> Arm:
        """Each new label is a new arm, unless it differs from an earlier one only in case."""
        if not self._has_arms:
            return super()._arm(label)
        text, label_case = label_text(label), self.keywords.get("label_case")
        first = text if label_case == "keep" else self.spellings.setdefault(text.casefold(), text)
        if first != text and label_case is None:
            raise case_clash(STANDARD_INPUT, first, text)
        if first not in self._by_label:
            self.add_arm(label)
        return super()._arm(first)


def _save(result: Posterior | Stream, flags: Flags, is_first: bool) -> None:
    """Loading the state lets the next save notice another writer's update, and refuse to lose it."""
    with locked(flags["save"]):
        if is_first:
            keep(result, flags)
            load(flags["save"])
        else:
            result.save(flags["save"], force=False)


def _half_life(text: str | None) -> float | timedelta | None:
    if text is None:
        return None
    if unit := UNITS.get(text[-1:]):
        return timedelta(**{unit: number(text[:-1])})
    return number(text)


def _print(table: Table, format: str, is_first: bool) -> None:
    """JSON Lines, one long CSV, or tables with the model and the prior above the first alone."""
    if format == "json":
        click.echo(b"".join(json_pieces(table, {})).replace(b"\n", b""))
    elif format == "csv":
        header, *rows = csv_pieces(table)
        click.echo(b"".join([header, *rows] if is_first else rows), nl=False)
    elif is_first:
        click.echo(as_text(table))
    else:
        click.echo("\n" + as_text(replace(table, heading=table.heading[-1:])))
