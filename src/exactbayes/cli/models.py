"""The `models` verb."""

from __future__ import annotations

from typing import Any

import click
import numpy as np

from exactbayes.cli.answers import FORMAT, show
from exactbayes.cli.data import flag_name
from exactbayes.cli.model_verb import first_line
from exactbayes.inference import Model
from exactbayes.output import Field, Table


def catalogue() -> Table:
    kinds = dict(sorted(Model.catalogue.items()))
    columns = {
        "model": list(kinds),
        "flags": list(map(_flags, kinds.values())),
        "for": list(map(first_line, kinds.values())),
    }
    return Table([Field(name, np.array(texts, dtype=object), "text") for name, texts in columns.items()])


def _flags(kind: type[Model[Any]]) -> str:
    return " ".join(map(flag_name, [*(x.name for x in kind.inputs), *(x.name for x in kind.constants)]))


@click.command(params=[FORMAT])
def models(format: str) -> None:
    """List the models, with their flags.

    \b
    Examples:
      exactbayes models
      exactbayes fit poisson --help
    """
    table = catalogue()
    if format != "table":
        show(table, format)
        return
    for name, flags, purpose in zip(*table.to_dict().values(), strict=True):
        click.echo(f"{name}  {flags}\n    {purpose}")
