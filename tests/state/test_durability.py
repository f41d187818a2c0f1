"""Real crashes, real limits on the size of a file, and real writers at the same time."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import exactbayes as xb

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX limits")
COIN = xb.BernoulliModel()
START = "import os, sys, numpy as np, exactbayes as xb, exactbayes.inference.saving; path = sys.argv[1]\n"

# One interpreter forks every victim, so that each is killed at work and not while it imports.
KILLER = """
import signal, time
for delay in np.linspace(0.02, 0.2, 12):
    if (child := os.fork()) == 0:
        while True:
            xb.update_saved(path, np.ones(30_000), by=np.arange(30_000))
    time.sleep(delay)
    while delay > 0.1 and not os.path.exists(sys.argv[2]):
        time.sleep(0.001)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    print(os.path.exists(sys.argv[2]), flush=True)
    input()
"""


def python(code, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", START + code, *map(str, arguments)], text=True, **options)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.parquet"


def test_kill_9_leaves_a_whole_state_and_no_lock(path):
    COIN.update(np.ones(30_000), by=np.arange(30_000)).save(path)
    partial, sizes, caught_writing = path.with_name(".state.parquet.partial"), [1], 0
    with python(KILLER, path, partial, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as killer:
        for line in killer.stdout:
            (size,) = set(xb.load(path).n)
            sizes.append(size)
            caught_writing += line == "True\n"
            partial.unlink(missing_ok=True) if len(sizes) < 12 else None
            print(file=killer.stdin, flush=True)
    assert (len(sizes), sizes, caught_writing > 0) == (13, sorted(sizes), True)
    assert xb.update_saved(path, [1], by=[0]).n[0] == sizes[-1] + 1
    assert not partial.exists()


def test_a_full_disk_leaves_the_old_state(path):
    COIN.update([1], by=[0]).save(path)
    before = path.read_bytes()
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
from exactbayes.cli import main
main(["update", path, "--y", ",".join("1" * 9_000), "--by", ",".join(map(str, range(9_000)))])
"""
    with python(code, path, stderr=subprocess.PIPE) as child:
        message = child.stderr.read()
    assert (child.returncode, path.read_bytes()) == (1, before)
    assert message.startswith(f"Error: cannot save {path}, which is left as it was: File too large")
    assert sorted(file.name for file in path.parent.iterdir()) == [".state.parquet.lock", "state.parquet"]


def test_processes_and_threads_at_once_all_count_and_readers_see_whole_states(path):
    COIN.update([1]).save(path)
    children = [
        python("print(flush=True)\nfor _ in range(4): xb.update_saved(path, [1])", path, stdout=-1) for _ in "ab"
    ]
    for child in children:
        child.stdout.readline()
    with ThreadPoolExecutor(3) as pool:
        updates = [pool.submit(xb.update_saved, path, [0]) for _ in range(6)]
        while any(child.poll() is None for child in children):
            assert xb.load(path).n >= 1
            time.sleep(0.1)
    assert all(update.result() for update in updates)
    assert [child.communicate()[0] for child in children] == ["", ""]
    assert xb.load(path).dist == xb.Beta(1 + 1 + 8, 1 + 6)


def test_saving_over_another_writers_update_is_refused(path):
    COIN.update([1]).save(path)
    mine = xb.load(path).update([1])
    mine.save(path)
    assert python("xb.update_saved(path, [0])", path).wait() == 0
    with pytest.raises(xb.DataError, match="updated since it was loaded"):
        mine.update([1]).save(path)
    assert xb.load(path).dist == xb.Beta(3, 2)
