"""Time exactbayes beside a peer in one run, after checking that they give the same answer.

A benchmark file has a function `races()` that yields `Race`s. `python benchmarks/run.py [WORD ...]` runs them.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(tempfile.gettempdir()) / "exactbayes-benchmarks"
EXACTBAYES = str(Path(sys.executable).with_name("exactbayes"))
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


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
        self.command, self.parse = [str(part) for part in command], parse

    def __call__(self):
        return self.parse(subprocess.check_output(self.command))

    def peak_bytes(self):
        """Measured from a small parent, since a child starts with its parent's peak."""
        return 1024 * int(subprocess.check_output([sys.executable, "-S", "-c", PEAK, *self.command]))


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
    """The best time of each side, over rounds in which they take turns: three or more, unless they are slow.

    Whole processes vary the most, and always get five.
    """
    start, best = time.perf_counter(), [_time(side, 1) for side in sides]
    repeats, rounds = [max(1, int(0.02 / first)) for first in best], 1
    least = 5 if isinstance(sides[0], Process) else 1
    while (spent := time.perf_counter() - start) < seconds or (rounds < 3 and spent < 4) or rounds < least:
        best = [min(old, _time(side, count)) for old, side, count in zip(best, sides, repeats, strict=True)]
        rounds += 1
    return best


def _time(work, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats
