"""The quadrature over a population's spread.

Gauss panels are halved until they resolve its posterior. Each of their nodes is a row, which is integrated over the
mean. Both errors are weighed by the row's share of the posterior, so that little is spent where little lies.
"""

from __future__ import annotations

import math

import numpy as np

from exactbayes.analysis.pooling.landscape import Landscape
from exactbayes.analysis.pooling.rows import TOLERANCE, Rows, rows_at
from exactbayes.errors import AccuracyError, ImproperError
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.rules import gauss, interpolation

PANEL_NODES = 16
PANEL_LENGTH = 1.4  # in places, along which every answer is smooth at this scale
FURTHER = 8  # panels that are added at a time, until the posterior has faded
FAR = 1e30  # times the data's scale, where the posterior has become a power of the spread
MOST_ROUNDS = 120
MOST_PANELS = 200
TOWARDS_ZERO = PANEL_LENGTH / 6.0 ** np.arange(1, 10)


class Quadrature:
    """`rows` have shares that sum to one, and leave out no more than `tolerance` each.

    Light rows are kept while they count in a new group's first few `moments`. `graded` panels shrink towards a spread
    of zero, for answers that are sharp there at every scale.
    """

    @quiet
    def __init__(self, landscape: Landscape, moments: int, tolerance: float = TOLERANCE, graded: bool = False) -> None:
        self.landscape, self.moments, self.tolerance = landscape, moments, tolerance
        self._limit = float(landscape.place(landscape.spread.support.upper))
        rows = self._refined(self._first_edges(graded))
        self.log_area = float(np.logaddexp.reduce(rows.log_share))
        self.rows = rows._replace(log_width=rows.log_width - self.log_area)

    def leverage(self, spreads: Array) -> Array:
        """The log of how much more than its share each row counts."""
        return self.landscape.population.log_leverage(spreads, self.moments) if self.moments else np.zeros(len(spreads))

    def _first_edges(self, graded: bool) -> Array:
        """Even panels past the data's scale, which also meet at the features of the hyperprior."""
        land = self.landscape
        first = land.place(land.spread.support.lower)
        last = min(max(land.place(land.widest), first) + FURTHER * PANEL_LENGTH, self._limit)
        even = np.linspace(first, last, math.ceil((last - first) / PANEL_LENGTH) + 1)
        features = [centre + (n and n * width) for centre, width in land.spread._landmarks() for n in (-8, -4, 0, 4, 8)]
        marks = np.append(land.place(np.array(features, dtype=np.float64)), TOWARDS_ZERO if graded else [])
        return np.union1d(even, marks[(marks > first) & (marks < last)])

    def _refined(self, edges: Array) -> Rows:
        starts, stops, reach = edges[:-1], edges[1:], edges[-1]
        settled: list[Rows] = []
        log_settled = -math.inf
        for _ in range(MOST_ROUNDS):
            rows, logs = self._on_panels(starts, stops, log_settled)
            masses = np.exp(logs) @ gauss(PANEL_NODES).weights
            is_rough = _errors(logs) > 200 * np.maximum(self.tolerance, TOLERANCE * masses)
            settled.append(rows.chosen(np.repeat(~is_rough, PANEL_NODES)))
            log_settled = np.logaddexp.reduce(settled[-1].log_share, initial=log_settled)
            further = np.array([reach])
            if (logs[stops == reach, -1] > math.log(self.tolerance / 10)).any():
                further = np.unique(np.minimum(reach + PANEL_LENGTH * np.arange(FURTHER + 1), self._limit))
            middles, reach = (starts + stops)[is_rough] / 2, further[-1]
            starts = np.concatenate([starts[is_rough], middles, further[:-1]])
            stops = np.concatenate([middles, stops[is_rough], further[1:]])
            if not len(starts):
                return Rows.joined(settled)
            if len(starts) > MOST_PANELS:
                break
        raise AccuracyError(
            "the hierarchy's quadrature did not converge: the spread's hyperprior is too rough, or too heavy in a tail"
        )

    def _on_panels(self, starts: Array, stops: Array, log_rest: float) -> tuple[Rows, Array]:
        """The rows of some panels, and the log density that each panel must resolve, relative to the whole area.

        `log_rest` is the part of that area that other panels hold.
        """
        land, rule, lengths = self.landscape, gauss(PANEL_NODES), (stops - starts)[:, None]
        places = starts[:, None] + lengths * rule.nodes
        spreads = land.spread_at(places).ravel()
        log_weights = np.tile(np.log(rule.weights), len(starts))
        log_widths = np.log(land.scale * np.cosh(places) * lengths).ravel() + log_weights + land.log_spread(spreads)

        def importance(log_masses: Array) -> Array:
            logs = log_masses + log_widths
            return logs - np.logaddexp.reduce(logs, initial=log_rest) + self.leverage(spreads)

        rows = rows_at(land, spreads, importance, self.tolerance)._replace(log_width=log_widths)
        return rows, (importance(rows.log_mass) - log_weights).reshape(places.shape)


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


@quiet
def finite_moments(land: Landscape) -> int:
    """How many of the spread's first two moments exist. Raises if not even its area does."""
    far = min(100 * land.bend, 1e20 * land.widest) * np.array([-1.0, 1.0, -2.0, 2.0])
    logs = land.log_density(far, np.full(4, land.population.unit))
    if np.any(logs[2:] > logs[:2] - 0.1):
        raise ImproperError(
            "the hierarchy's posterior is improper: nothing in the data bounds the groups' mean. Give it a proper"
            " hyperprior with mean=, or use weak=True; rank does that by itself"
        )
    lower, upper = land.spread.support
    tiny, huge = land.scale / FAR * np.array([10, 1]), land.widest * FAR * np.array([1, 10])
    at_zero = _decay(land.log_spread(tiny) + np.log(tiny)) if lower == 0 else math.inf
    at_infinity = _decay(land.log_spread(huge) + np.log(huge)) if upper == math.inf else math.inf
    if at_infinity < 3:
        at_infinity += _decay(rows_at(land, huge, tolerance=1e-4).log_mass)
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


def _decay(logs: Array) -> float:
    """The power by which a density falls over a tenfold step."""
    return float(np.nan_to_num((logs[0] - logs[1]) / math.log(10), nan=math.inf))
