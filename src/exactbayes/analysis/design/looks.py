"""A study with several looks.

Given the data at a look, the chance that the study is still running does not depend on the true values. It is
carried from look to look once, and then weighed by the distribution of the data under each truth.
"""

from __future__ import annotations

import numpy as np

from exactbayes.analysis.design.arms import Arm
from exactbayes.analysis.design.axes import CELLS, Axis
from exactbayes.analysis.design.rule import Rule
from exactbayes.analysis.design.truths import Truths
from exactbayes.numerics.elementwise import Array, Real

MOST_NODES = 30_000  # of one arm at one look
MOST_PAIRS = 8e6  # of both arms' nodes at one look, at 8 bytes each
MOST_PRODUCTS = 6e11  # multiplications in all: some twenty seconds
BLOCK = 256  # nodes carried together, so that only a band of the bridge is formed


def can_carry(x_axis: Axis, y_axis: Axis) -> bool:
    rows, columns = x_axis.node_count, y_axis.node_count
    products = rows * columns * (x_axis.point_count + rows + columns) + 3e5 * (rows + columns)
    return max(*rows, *columns) <= MOST_NODES and max(rows * columns) <= MOST_PAIRS and products.sum() <= MOST_PRODUCTS


def carry(rule: Rule, sizes: Array, truths: Truths, x_axis: Axis, y_axis: Axis, cuts: Array) -> Array:
    """The probabilities by (success or futility, case, look). `cuts` has the boundaries at each point of `x_axis`."""
    found, typical = np.zeros((2, truths.cases, sizes.shape[1])), truths.ends().mean(axis=1)
    running = np.ones((1, 1))  # at each pair of the control's node and the treatment's
    for look, look_cuts in enumerate(np.split(cuts, x_axis.starts[1:-1], axis=1)):
        masses = []
        for arm, axis, size, truth, value in zip(rule.arms, (x_axis, y_axis), sizes, truths, typical, strict=True):
            now = axis[look]
            masses.append(arm.masses(truth, size[look], now.nodes, now.step))
            if look:
                running = _moved_on(running, arm, axis[look - 1], now, size[look - 1 : look + 1], value)
        going: Real = 1.0
        for is_futile, boundary in enumerate(look_cuts):
            above = _share_above(x_axis[look], y_axis[look], boundary)
            stops = above if rule.stops_above(bool(is_futile)) else 1 - above
            found[is_futile, :, look] = ((masses[0] @ (running * stops)) * masses[1]).sum(axis=-1)
            going = going - stops
        running = running * going
    return found


def _moved_on(running: Array, arm: Arm, before: Axis, after: Axis, sizes: Array, value: float) -> Array:
    """Move the arm whose nodes are the rows on to the next look, where they become the columns."""
    moved = np.zeros((running.shape[1], len(after.nodes)))
    for start in range(0, len(after.nodes), BLOCK):
        nodes = after.nodes[start : start + BLOCK]
        low, high = arm.origin(nodes, sizes)
        band = slice(before.nodes.searchsorted(low), before.nodes.searchsorted(high, "right"))
        if band.start < band.stop:
            bridge = arm.bridge(before.nodes[band], nodes, sizes, before.step, value)
            moved[:, start : start + BLOCK] = running[band].T @ bridge
    return moved


def _share_above(x_axis: Axis, y_axis: Axis, cuts: Array) -> Real:
    """The share of the mass of each pair of nodes that lies at or above the cuts."""
    shares, block = x_axis.shares(), CELLS // max(len(x_axis.nodes), len(y_axis.nodes))
    parts = (slice(start, start + block) for start in range(0, len(cuts), block))
    return sum(np.ascontiguousarray(shares[part]).T @ y_axis.beyond(cuts[part]) for part in parts)
