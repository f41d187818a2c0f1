"""The quadrature over a population's mean and spread.

The spread runs over Gauss panels, which are halved until they resolve its posterior. At each of their nodes, a row,
the mean takes equal steps, which the row's own spectrum shows to be short enough. Both errors are weighed by the
row's share of the posterior, so that little is spent where little lies.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.pooling.rows import TOLERANCE, Landscape, Rows
from exactbayes.errors import AccuracyError, ImproperError
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.on_use import special
from exactbayes.numerics.rules import gauss, interpolation

PANEL_NODES = 16
PANEL_LENGTH = 1.4  # in asinh(spread / pooled error), along which every answer is smooth at this scale
FAR = 1e30  # times the data's scale, where the posterior has become a power of the spread
MOST_ROUNDS = 120
MOST_IN_A_ROW = 20_000
SHORT_ROW = 30_000  # nodes for a row that wants more, times the root of its share


class Nodes(NamedTuple):
    """Priors with weights that sum to one."""

    priors: Any
    weights: Array
    unresolved: float  # the error in a tail area, from rows that needed more nodes than they may have


class Quadrature:
    @quiet
    def __init__(self, landscape: Landscape) -> None:
        self.landscape, self.scale = landscape, landscape.population.pooled_error
        self.moments = self._finite_moments()
        self.rows, self.log_widths = self._refined()
        self.log_area = float(special.logsumexp(self.rows.log_mass + self.log_widths))

    @quiet
    def nodes(self, *, fine: bool) -> Nodes:
        """Enough nodes to average what varies slowly with the mean, such as a group's moments or its rank.

        `fine` nodes also lie closer than the spread, without which the mixture of their priors would be lumpy.
        """
        rows, land = self.rows, self.landscape
        shares = rows.log_mass + self.log_widths - self.log_area
        depth = np.maximum(shares + self._leverage(rows.spread) - math.log(TOLERANCE), 1.0)
        length, wanted = rows.stop - rows.start, rows.frequency / (2 * math.pi)
        if fine:
            wanted = np.hypot(wanted, land.sharpness(rows, np.maximum(shares - math.log(10 * TOLERANCE), 0.0)))
        counts = np.where(depth > 1, np.maximum(np.ceil(length * wanted), 2), 0)
        is_short = counts > MOST_IN_A_ROW  # its tail areas then err by about the weight of one node
        fewer = np.ceil(np.maximum(SHORT_ROW * np.exp(shares / 2), length * rows.frequency / (2 * math.pi)))
        unresolved = float(np.sum(10 * np.exp(shares) / fewer, where=is_short))
        counts = np.where(is_short, fewer, counts).astype(np.intp)
        # A row with long tails and a sharp shoulder needs more nodes than its spectrum suggests.
        for finer, allowed in ((1, 1e-10), (2, 1e-9)):
            offsets, spreads, logs = self._spaced(finer * counts)
            if abs(np.exp(logs).sum() - 1) < allowed:
                kept = logs + self._leverage(spreads) > math.log(TOLERANCE / 10)
                return Nodes(land.priors(offsets[kept], spreads[kept]), special.softmax(logs[kept]), unresolved)
        raise AccuracyError("the hierarchy's quadrature failed its check; give smoother hyperpriors")

    def _spaced(self, counts: Array) -> tuple[Array, Array, Array]:
        """So many even steps along each row: their offsets, their spreads and the logs of their weights."""
        rows, row = self.rows, np.repeat(np.arange(len(counts)), counts)
        steps, spreads = ((rows.stop - rows.start) / counts)[row], rows.spread[row]
        offsets = rows.start[row] + steps * (np.arange(len(row)) - (counts.cumsum() - counts)[row] + 0.5)
        logs = self.landscape.log_density(offsets, spreads) + np.log(steps) + self.log_widths[row]
        return offsets, spreads, logs - self.log_area

    def _leverage(self, spreads: Array) -> Array:
        """The log of how much more than its weight a row counts in a new group's variance, or else in its mean."""
        population = self.landscape.population
        if population.range.has_upper:
            return 1 / (spreads**-2 - 1 / math.log(population.range.stretch(population.pooled)))  # for a rare event
        return np.log1p(spreads / population.unit) * self.moments

    def _finite_moments(self) -> int:
        """How many of the spread's first two moments exist. Raises if not even its area does."""
        land, (lower, upper) = self.landscape, self.landscape.spread.support
        if not land.fades():
            raise ImproperError(
                "the hierarchy's posterior is improper: nothing in the data bounds the groups' mean. Give it a proper"
                " hyperprior with mean=, or use weak=True; rank does that by itself"
            )
        tiny, huge = self.scale / FAR * np.array([10, 1]), land.widest * FAR * np.array([1, 10])
        at_zero = _decay(land.log_spread(tiny) + np.log(tiny)) if lower == 0 else math.inf
        at_infinity = _decay(land.log_spread(huge) + np.log(huge)) if upper == math.inf else math.inf
        if at_infinity < 3:
            at_infinity += _decay(land.rows(huge).log_mass)
        if at_zero < 0.01:
            raise ImproperError(
                "the hierarchy's posterior is improper, because the spread's hyperprior has infinite mass near zero,"
                " which no data can rule out; give one that has not, such as a flat or a half-Normal one"
            )
        if at_infinity < 0.01:
            raise ImproperError(
                "the hierarchy's posterior is improper: these groups are too few, or too sparse, to bound their own"
                " spread. Give it a proper hyperprior with spread=, or use weak=True; rank does that by itself"
            )
        return int(min(at_infinity - 0.01, 2))

    def _refined(self) -> tuple[Rows, Array]:
        """The rows, and the log of what each one's mass is multiplied by."""
        land, rule = self.landscape, gauss(PANEL_NODES)
        limit = math.asinh(land.spread.support.upper / self.scale)
        edges = self._first_edges(limit)
        panels, reach = np.stack([edges[:-1], edges[1:]], axis=1), edges[-1]
        done: list[tuple[Rows, Array]] = []
        log_done = -math.inf
        for _ in range(MOST_ROUNDS):
            places = panels[:, :1] + np.diff(panels) * rule.nodes
            spreads = self.scale * np.sinh(places).ravel()
            speeds = np.log(self.scale * np.cosh(places) * np.diff(panels)).ravel() + land.log_spread(spreads)
            widths = speeds + np.tile(np.log(rule.weights), len(panels))
            rows = land.rows(spreads, widths, self._leverage(spreads), log_done)
            log_total = np.logaddexp(log_done, special.logsumexp(rows.log_mass + widths))
            logs = (rows.log_mass + speeds - log_total + self._leverage(spreads)).reshape(places.shape)
            rough = _errors(logs) > 200 * TOLERANCE
            settled = np.repeat(~rough, PANEL_NODES)
            done.append((Rows(*(column[settled] for column in rows)), widths[settled]))
            log_done = np.logaddexp.reduce((rows.log_mass + widths)[settled], initial=log_done)
            middles = panels[rough].mean(axis=1)
            is_cut = reach < limit and (logs[panels[:, 1] == reach, -1] > math.log(TOLERANCE / 10)).any()
            more = np.unique(np.minimum(reach + PANEL_LENGTH * np.arange(5 * is_cut), limit))
            panels = np.r_[
                np.c_[panels[rough, 0], middles], np.c_[middles, panels[rough, 1]], np.c_[more[:-1], more[1:]]
            ]
            reach = more.max(initial=reach)
            if not len(panels):
                parts, all_widths = zip(*done, strict=True)
                return Rows(*map(np.concatenate, zip(*parts, strict=True))), np.concatenate(all_widths)
            if len(panels) > 200:
                break
        raise AccuracyError(
            "the hierarchy's quadrature did not converge: the spread's hyperprior is too rough, or too heavy in a tail"
        )

    def _first_edges(self, limit: float) -> Array:
        """Even panels past the data's scale, which also meet at the features of the hyperprior."""
        land = self.landscape
        marks = [centre + (n and n * width) for centre, width in land.spread._landmarks() for n in (-8, -4, 0, 4, 8)]
        first = math.asinh(land.spread.support.lower / self.scale)
        last = min(max(math.asinh(land.widest / self.scale), first) + PANEL_LENGTH, limit)
        marked = np.arcsinh(np.array(marks, dtype=np.float64) / self.scale)
        even = np.linspace(first, last, math.ceil((last - first) / PANEL_LENGTH) + 1)
        return np.union1d(even, marked[(marked > first) & (marked < last)])


def _decay(logs: Array) -> float:
    """The power by which a density falls over a tenfold step."""
    return float(np.nan_to_num((logs[0] - logs[1]) / math.log(10), nan=math.inf))


def _errors(logs: Array) -> Array:
    """Each panel's error, from the log density at its nodes.

    An integral converges twice as fast as the interpolant whose ripple is measured, unless that ripple is slow to die
    away, as at a spike. The log density is also followed to the panel's ends, where a narrow peak's flank could hide.
    """
    rule, values = gauss(PANEL_NODES), np.exp(logs)
    finest, middling = np.abs(values @ rule.ripple.T).reshape(-1, 2, 2).sum(axis=2).T
    decay = np.fmin(np.fmax(finest / (values @ rule.weights), (finest / middling) ** 3), 1.0)
    ends = np.exp(logs @ interpolation(rule, np.array([0.0, 1.0]))).max(axis=1)
    hidden = np.where(np.isfinite(logs).all(axis=1) & (ends > 100 * values.max(axis=1)), ends, 0.0)
    return np.fmax(finest * decay, hidden)
