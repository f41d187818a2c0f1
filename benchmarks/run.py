"""Run the benchmarks whose file names hold any of the given words, or all, and print a Markdown table of each."""

import importlib
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from harness import Process, best_times


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    raise AssertionError


def peak_memory(side):
    """A process's resident peak, or what a call allocates through Python and NumPy."""
    if isinstance(side, Process):
        return side.peak_bytes()
    tracemalloc.start()
    side()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def row(race):
    ours, theirs = race.ours(), race.peer()
    if race.rtol is not None:
        np.testing.assert_allclose(ours, theirs, rtol=race.rtol, atol=race.atol, err_msg=race.work)
    our_time, peer_time = best_times(race.ours, race.peer)
    ratio = peer_time / our_time
    target = "" if race.target is None else f"{race.target:.2g}x" if race.target < 10 else f"{race.target:.0f}x"
    target += " **short**" * (ratio < (race.target or 0))
    growth = f"{best_times(race.ten_times, seconds=0)[0] / our_time:.1f}x" if race.ten_times else ""
    cells = [race.work, race.peer_name, duration(our_time), duration(peer_time), f"{float(f'{ratio:.2g}'):g}x", target]
    return "| " + " | ".join([*cells, f"{peak_memory(race.ours) / 1e6:.0f} MB", growth]) + " |"


def main(words):
    warnings.simplefilter("ignore")
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        if not words or any(word in path.stem for word in words):
            module = importlib.import_module(path.stem)
            print(f"\n## {module.__doc__.splitlines()[0].rstrip('.')}\n")
            print("| Work | Peer | Ours | Peer's | Ratio | Target | Our memory | At 10x the size |")
            print("|---|---|--:|--:|--:|--:|--:|--:|")
            for race in module.races():
                print(row(race), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
