"""The page: a conclusion, its pictures, its table, and how it was reached."""

from __future__ import annotations

from base64 import b64encode
from importlib.metadata import version
from os import PathLike
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from exactbayes.output import Table, layout
from exactbayes.output.fields import printable
from exactbayes.output.result import PAGES, new_file
from exactbayes.plot.canvas import WIDTH
from exactbayes.plot.figures import Panel, panels, rendered
from exactbayes.report import words

MOST_ROWS = 500
PHONE = 4.6  # inches: a picture is laid out at this width too, so that its words stay legible


def write(result: Any, path: str | PathLike[str], table: Table | None = None) -> None:
    """Write a result's page. `table` is its summary, if that asked for more than the default."""
    target, table = new_file(path, PAGES), table or result.summary()
    prior_words, prior_table = words.prior_effect(result, table)
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    page = environment.get_template("page.html").render(
        title=words.title(result, table),
        conclusion=words.conclusion(result, table),
        pictures=[(panel.caption, *_images(panel)) for panel in panels(result, table)],
        table=table,
        most_rows=MOST_ROWS,
        html_rows=layout.html_rows,
        glossary=words.glossary(table),
        prior_words=prior_words,
        prior_table=prior_table,
        provenance=[*table.heading, *words.provenance(result)],
        version=version("exactbayes"),
    )
    target.write_text(page, encoding="utf-8")


def _images(panel: Panel) -> list[str]:
    """As an image, an SVG can neither run a script nor fetch anything."""
    return [f"data:image/svg+xml;base64,{b64encode(svg).decode()}" for svg in rendered([panel], "svg", (PHONE, WIDTH))]
