"""Time exactbayes beside a peer in one run, after checking that they give the same answer.

A benchmark file has a function `races()` that yields `Race`s. `python benchmarks/run.py [WORD ...]` runs them.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

CACHE = Path(tempfile.gettempdir()) / "exactbayes-benchmarks"
EXACTBAYES = str(Path(sys.executable).with_name("exactbayes"))


@dataclass
class Race:
    """`ours` and `peer` return the numbers to compare, which must agree to `rtol` plus `atol`."""

    work: str
    peer_name: str
    ours: Callable
    peer: Callable
    target: float | None = None  # the least ratio of the peer's time to ours that we aim for
    rtol: float | None = 1e-9  # None where the baseline computes something else
    atol: float = 0.0
    ten_times: Callable | None = None  # ours on ten times the input


class Process:
    """A whole process as one side of a race. `parse` turns its output into the numbers to compare."""

    def __init__(self, *command, parse=lambda output: 0.0):
        self.command, self.parse, self.peak_bytes = [str(part) for part in command], parse, 0

    def __call__(self):
        with subprocess.Popen(self.command, stdout=subprocess.PIPE) as child:
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise RuntimeError(f"{self.command} failed")
        self.peak_bytes = usage.ru_maxrss * 1024
        return self.parse(output)


def cached_file(name, write):
    """A large input, made once by `write(path)` and kept between runs."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        partial = path.with_name(f"partial-{name}")
        write(partial)
        partial.rename(path)
    return path


def best_times(*sides, seconds=0.5):
    """The best time of each side, over rounds in which they take turns."""
    repeats = [max(1, int(0.02 / _time(side, 1))) for side in sides]
    best, deadline, rounds = [np.inf] * len(sides), time.perf_counter() + seconds, 0
    while rounds < 3 or time.perf_counter() < deadline:
        best = [min(old, _time(side, count)) for old, side, count in zip(best, sides, repeats, strict=True)]
        rounds += 1
    return best


def _time(work, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats
