"""Any number of changes: a pass forward over the series, and one back over the starts that it kept."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from exactbayes.analysis.changes.forward import BEGINNING, MAX_STARTS, Rules, Starts, Step, advance, solved
from exactbayes.analysis.changes.segments import blocks, streamlined
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.statistics import Stats

BLOCK = 96  # rows between prunings
HELD = 10_000_000  # weights that a stretch of blocks may hold in memory
SETTLED = 1e-13  # a change in a probability that is not worth passing back


class Stretch(NamedTuple):
    first: int
    blocks: int
    size: int  # of each block


class Sweep(NamedTuple):
    """A pass back over a stretch. Each array holds probabilities that a segment starts at some row."""

    after: Array  # given to it, for the starts that outlived the stretch
    inside: Array  # for the row after each of its rows
    before: Array  # for the starts that it began with, counting the segments that end in the stretch or later


def stretches(length: int, max_starts: int) -> Iterator[Stretch]:
    """The odd rows come first and the rest is shared evenly, so that every stretch has a long one after it."""
    whole, odd = divmod(length, BLOCK)
    if odd:
        yield Stretch(0, 1, odd)
    most = max(HELD // (BLOCK * max(min(max_starts, length), MAX_STARTS)), 1)
    edges = np.linspace(0, whole, math.ceil(whole / most) + 1, dtype=int).tolist()
    for first, last in pairwise(edges):
        yield Stretch(odd + first * BLOCK, last - first, BLOCK)


@quiet
def forward(rules: Rules, starts: Starts, rows: Stats, stretch: Stretch) -> tuple[Starts, list[Step]]:
    steps: list[Step] = []
    room: Array = np.empty(0)
    for block in blocks(rules.model, rows, *stretch):
        needed = stretch.size * (len(starts.rows) + stretch.size)
        if len(room) < needed:  # the system gives one large piece of memory far sooner than many small ones
            room = np.empty(needed * min(stretch.blocks - len(steps), 32))
        starts, step = advance(rules, starts, block, room[:needed])
        steps.append(step)
        room = room[needed:]
    return starts, steps


@quiet
def any_changes(rules: Rules, rows: Stats, length: int) -> tuple[Array, Array, float]:
    """The changes of the most probable segmentation, P(change) at each row, and the probability pruned.

    Steps are too large to keep, so each stretch is swept as soon as the next has been seen. Later data seldom
    alter that sweep; where they do, the stretch is run again.
    """
    rows = streamlined(rows)
    plan, checkpoints, origins = list(stretches(length, rules.max_starts)), [BEGINNING], []
    sweeps: list[Sweep] = []
    previous: list[Step] = []
    for stretch in plan:
        starts, steps = forward(rules, checkpoints[-1], rows, stretch)
        checkpoints.append(starts)
        origins += [step.origins for step in steps]
        latest = _sweep(steps, (starts.rows == starts.rows[-1]) * 1.0)  # as if the series ended here
        if previous:
            sweeps[-1] = _sweep(previous, latest.before)
        sweeps.append(latest)
        previous = steps
    for at in reversed(range(len(plan) - 1)):
        if np.abs((after := sweeps[at + 1].before) - sweeps[at].after).max() > SETTLED:
            sweeps[at] = _sweep(forward(rules, checkpoints[at], rows, plan[at])[1], after)
    prob = np.concatenate([[0.0], *(sweep.inside for sweep in sweeps)])[:-1]
    return _traced(np.concatenate(origins)), np.minimum(prob, 1.0), starts.pruned


def _sweep(steps: Sequence[Step], after: Array) -> Sweep:
    """Where a segment starts, another has ended: hand that probability on to the starts of the one that ended."""
    inside, carried = [], after
    for weights, factor, kept, _ in reversed(steps):
        size = len(weights)
        chances = np.zeros(len(factor))
        chances[kept] = carried
        chances += solved(weights, chances[-size:] / factor[-size:], backwards=True) @ weights * factor
        inside.append(chances[-size:])
        carried = chances[:-size]
    return Sweep(after, np.concatenate(inside[::-1]), carried)


def _traced(origins: Array) -> Array:
    """The best segmentation, followed back from the last row."""
    changes = [len(origins)]
    while start := origins[changes[-1] - 1]:
        changes.append(start)
    return np.array(changes[:0:-1], dtype=np.intp)
