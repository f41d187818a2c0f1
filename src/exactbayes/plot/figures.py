"""The pictures that go with each kind of result, and the file that holds them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from functools import partial, singledispatch
from io import BytesIO
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams, style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from exactbayes.analysis import Changepoints, Comparison, Ranking, Sensitivity
from exactbayes.analysis.design import Design, Outcomes, Plan, WidthPlan
from exactbayes.analysis.elicitation import PriorCheck
from exactbayes.distributions import Law
from exactbayes.errors import UsageError
from exactbayes.inference import Posterior
from exactbayes.output import Result, Table
from exactbayes.output.fields import level_text
from exactbayes.output.result import PICTURES, new_file
from exactbayes.plot import beliefs, changes, comparisons, designs, rows
from exactbayes.plot.canvas import HEIGHT, WIDTH
from exactbayes.plot.quantities import entries, parameter

CURVES = "The higher a curve, the more likely that value. The shading holds {} of the probability."
ROWS = "Each dot is an estimate, and its line holds the true value with a probability of {}."
SHORT = 3.1  # inches, for a picture that shares its file


class Panel(NamedTuple):
    draw: Callable[..., Any]  # takes ax=
    caption: str  # how to read it
    height: float = HEIGHT


def save(result: Any, path: str | PathLike[str], table: Table | None = None) -> None:
    """Draw any result or distribution in a PNG, SVG or PDF file. `table` is its summary, if that asked for more."""
    target = new_file(path, PICTURES)
    if not (found := panels(result, table or (result.summary() if isinstance(result, Result) else None))):
        raise UsageError(f"there is no picture of this {type(result).__name__}: it is improper, or lacks a true value")
    target.write_bytes(rendered(found, target.suffix[1:].lower())[0])


def rendered(found: Sequence[Panel], format: str, widths: Sequence[float] = (WIDTH,)) -> list[bytes]:
    """The panels one above another, at each width from the narrowest. Of the user's settings, only fonts count."""
    heights, files = [panel.height for panel in found], []
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    fonts = {"font.family": rcParams["font.family"], "font.sans-serif": rcParams["font.sans-serif"]}
    settings = fonts | {"svg.hashsalt": "exactbayes", "svg.fonttype": "none"}
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a viewer draws an SVG's text with its own fonts
        figure = Figure((widths[0], sum(heights)), layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.1))
        parts = figure.subfigures(len(found), squeeze=False, height_ratios=heights)
        for panel, part in zip(found, parts.flat, strict=True):
            panel.draw(ax=part.subplots())
        for width in widths:
            figure.set_figwidth(width)
            figure.savefig(file := BytesIO(), format=format, dpi=150, metadata=undated)
            files.append(file.getvalue())
    return files


@singledispatch
def panels(result: Any, table: Any) -> list[Panel]:
    """The pictures of a result, as its table asks for them."""
    raise UsageError(f"there is no picture of a {type(result).__name__}; give a distribution or a result")


@panels.register
def _of_a_distribution(law: Law, table: Any) -> list[Panel]:
    return [Panel(partial(beliefs.distributions, law), "")]


@panels.register
def _of_a_posterior(post: Posterior, table: Table) -> list[Panel]:
    level = table.about["level"]
    if not np.any(post.dist.proper):
        return []
    if "conditions" in table.about:  # the table is a forecast
        draw = partial(beliefs.predictive, post, None, level, **table.about["conditions"])
        return [_panel(draw, table, len(table) > 1)]
    asked = {name: table.about.get(name) for name in ("above", "below")}
    is_shortest = any(field.header.startswith("shortest") for field in table.fields)
    panel = _panel(partial(beliefs.posterior, post, level, hdi=is_shortest, **asked), table, beliefs.is_crowded(post))
    if len(table) > 1:
        return [panel]
    words = " The posterior is the answer. It joins the prior, believed beforehand, with the likelihood, from the data."
    return [panel._replace(caption=panel.caption + words)]


@panels.register
def _of_a_comparison(result: Comparison, table: Table) -> list[Panel]:
    level, has_curves = table.about["level"], comparisons.has_lift_curves(result)
    arms = _panel(partial(comparisons.arms, result, level), table, comparisons.is_crowded(result), SHORT)
    if not any(result.has_interval.values()):
        return [arms]
    against = partial(comparisons.lift, result, level) if has_curves else partial(comparisons.lift_rows, result, table)
    lift = _panel(against, table, not has_curves, SHORT)
    lift = lift._replace(caption="The change against the baseline. The dashed line is no change. " + lift.caption)
    return [lift] if result.arms.shape and len(table) > rows.MOST_NAMED else [arms, lift]


@panels.register
def _of_a_ranking(result: Ranking, table: Table) -> list[Panel]:
    panel = _panel(partial(rows.ranked, result, table), table, True)
    words = " Raw estimates from small samples are drawn towards the dashed line, the typical group."
    return [panel._replace(caption=panel.caption + words)]


@panels.register
def _of_changepoints(found: Changepoints, table: Table) -> list[Panel]:
    words = "Each step is a segment. The strip below shows how probable it is that a new one starts at each point."
    return [Panel(partial(changes.changepoints, found, table.about.get("level", 0.95)), words, 4.4)]


@panels.register
def _of_a_study(study: Design | Outcomes | Plan, table: Table) -> list[Panel]:
    design = study if isinstance(study, Design) else study.design
    if study is design and design.arms == 2:
        return []
    power = Panel(partial(designs.power, study), "How often the study succeeds, for each true value.", SHORT)
    stops = Panel(partial(designs.boundaries, study), "The study stops if its data lie in a bar at a look.", 3.3)
    return [power, stops] if len(design.looks) > 1 else [power._replace(height=HEIGHT)]


@panels.register
def _of_a_width(plan: WidthPlan, table: Table) -> list[Panel]:
    return [Panel(partial(designs.widths, plan), "The interval narrows as the study grows.")]


@panels.register
def _of_a_sensitivity(found: Sensitivity, table: Table) -> list[Panel]:
    return [_panel(partial(rows.of_table, table, parameter(found.posts[0])), table, True)]


@panels.register
def _of_a_prior(check: PriorCheck, table: Table) -> list[Panel]:
    model, level = check.model, table.about["level"]
    if not np.all(model.prior.proper):
        return []
    if model.components:
        return [_panel(partial(rows.of_table, table, parameter(model)), table, True)]
    named = [(f"prior, with its {level_text(level)} interval", entries(model.estimate(model.prior)))]
    belief = _panel(lambda ax: beliefs.side_by_side(ax, named, parameter(model), level), table, False, SHORT)
    if check.predictive() is None:
        return [belief]
    data = partial(beliefs.predictive, model, None, level, **check.conditions)
    return [belief, Panel(data, "The data that this prior expects.", SHORT)]


def _panel(draw: Callable[..., Any], table: Table, in_rows: bool, height: float = HEIGHT) -> Panel:
    caption = (ROWS if in_rows else CURVES).format(level_text(table.about["level"]))
    return Panel(draw, caption, rows.height(table) if in_rows else height)
