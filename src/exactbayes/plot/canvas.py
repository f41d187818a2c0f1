"""The one style, and the axes that every picture starts from. Matplotlib's own settings are never changed."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation

from exactbayes.errors import UsageError
from exactbayes.output.fields import printable
from exactbayes.statistics.labels import label_text

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED = COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
INK, GREY, FAINT = "#222222", "#6b6b6b", "#e4e4e4"
WIDTH, HEIGHT = 7.2, 3.8  # inches
SMALL = 9  # points
LONGEST_LABEL = 36


def canvas(ax: Axes | None, height: float = HEIGHT) -> Axes:
    """The axes in the house style: new ones, from pyplot, unless some are given."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(WIDTH, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["bottom", "left"]].set_color(GREY)
    ax.tick_params(color=GREY, labelcolor=INK, labelsize=SMALL)
    ax.set_axisbelow(True)
    return ax


def require(given: Any, kinds: type | tuple[type, ...], what: str) -> None:
    if not isinstance(given, kinds):
        raise UsageError(f"this draws {what}, not a {type(given).__name__}; plot.save draws any result or distribution")


def text(label: Any, most: int = LONGEST_LABEL) -> str:
    """A user's label, cut to a length that fits, with nothing left that Matplotlib would read as mathematics."""
    plain = printable(label_text(label))
    return (plain if len(plain) <= most else plain[: most - 1] + "\N{HORIZONTAL ELLIPSIS}").replace("$", r"\$")


def legend(ax: Axes, entries: Sequence[tuple[Any, str]]) -> Axes:
    """The last step of a picture. It goes under the axes, where it hides nothing."""
    labels, room = [text(label, 76) for _, label in entries], _room(ax)
    lengths = [len(label) + 8 for label in labels]
    columns = len(labels) if sum(lengths) <= room else max(1, room // max(lengths))
    below = ax.transAxes + ScaledTranslation(0, -34 / 72, ax.figure.dpi_scale_trans)
    ax.legend(
        [handle for handle, _ in entries],
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
        labelcolor=INK,
    )
    return ax


def dot(colour: str) -> Line2D:
    """A legend's mark for dots that may themselves be tiny."""
    return Line2D([], [], color=colour, marker="o", markersize=5, linestyle="none")


def mark(line: Any, at: float) -> Any:
    """A thin dashed line at a value that matters, drawn by `ax.axvline` or `ax.axhline`."""
    return line(at, color=INK, linewidth=0.9, linestyle=(0, (4, 3)))


def annotate(ax: Axes, words: str, point: tuple[float, float], offset: tuple[float, float]) -> None:
    """Words that stand clear of a point, on the side that `offset` leads to."""
    across = {-1: "right", 0: "center", 1: "left"}[np.sign(offset[0])]
    upright = {-1: "top", 0: "center", 1: "bottom"}[np.sign(offset[1])]
    ax.annotate(words, point, offset, textcoords="offset points", ha=across, va=upright, fontsize=SMALL, color=INK)


def scale(axis: Axis, label: str, percent: bool = False, signed: bool = False, whole: bool = False) -> None:
    """Name an axis, whose limits are set, and give it ticks that are written in full and do not collide."""
    low, high = sorted(axis.get_view_interval())
    ticks = PlainTicks(percent, signed)
    longest = max(map(len, ticks.format_ticks([low, low + (high - low) / 6, high])))
    is_upright, room = axis is axis.axes.yaxis, int(0.65 * _room(axis.axes))
    bins = 7 if is_upright else min(8, max(2, room // (longest + 2)))
    axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(ticks)
    name = textwrap.fill(text(label, 90), 36 if is_upright else max(room, 20))
    axis.set_label_text(name, color=INK, fontsize=SMALL + 1)


def _room(ax: Axes) -> int:
    """About how many characters fit across."""
    return int(18 * ax.bbox.width / ax.figure.dpi)


class PlainTicks(Formatter):
    """As many decimals as tell neighbours apart, and no offset in a corner."""

    def __init__(self, percent: bool, signed: bool) -> None:
        self.factor, self.suffix = (100, "%") if percent else (1, "")
        self.sign, self.step, self.comma = "+" if signed else "", 1.0, ""

    def set_locs(self, locs: Sequence[float]) -> None:
        if len(locs) > 1 and locs[1] != locs[0]:
            self.step = abs(locs[1] - locs[0]) * self.factor
            self.comma = "," if np.abs(locs).max() >= 1e4 else ""  # a year takes none

    def __call__(self, x: float, pos: int | None = None) -> str:
        value = x * self.factor
        if abs(value) < self.step * 1e-6:
            return "0" + self.suffix
        last, first = math.floor(math.log10(self.step * 1.001)), math.floor(math.log10(abs(value)))
        spec = f"{self.comma}.{max(-last, 0)}f" if -7 < first < 13 else f".{max(first - last, 0)}e"
        return format(value, self.sign + spec).replace("-", "\N{MINUS SIGN}") + self.suffix


def padded(values: Any, share: float = 0.04) -> tuple[float, float]:
    """Limits a little beyond the finite values."""
    values = np.ravel(values)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    margin = share * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin
