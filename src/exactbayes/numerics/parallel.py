"""Long arrays in cache-sized blocks, on every core: NumPy and SciPy release the GIL."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np

from exactbayes.numerics.elementwise import Real, quiet

T = TypeVar("T")
HELPERS = min(os.cpu_count() or 1, 8) - 1  # threads, beside the caller's own
_LOCK = threading.Lock()
_LIMITS: list[Any] = []


def in_blocks(work: Callable[[slice], T], length: int, block: int) -> list[T]:
    """The results of `work` on consecutive slices of `range(length)`, in order."""
    if length <= block:
        with np.errstate(all="ignore"):
            return [work(slice(0, length))]
    waiting, outcomes = deque(range(0, length, block)), dict[int, Any]()

    @quiet
    def take_turns() -> None:
        while (start := _first(waiting)) is not None:
            try:
                outcomes[start] = work(slice(start, min(start + block, length)))
            except Exception as error:
                outcomes[start] = error
                waiting.clear()

    with small_products():
        helpers = _started(take_turns)
        try:
            take_turns()
        finally:
            waiting.clear()
            for helper in helpers:
                if not helper.cancel():  # one that has not begun may be waiting behind this very call
                    helper.result()
    results = [outcomes[start] for start in sorted(outcomes)]
    if error := next((result for result in results if isinstance(result, Exception)), None):
        raise error  # the earliest, whichever thread came first
    return results


def _started(work: Callable[[], None]) -> list[Any]:
    """The future of each helper. Python allows none once its main thread has ended."""
    is_allowed = threading.main_thread().is_alive()
    return [_pool(os.getpid()).submit(work) for _ in range(HELPERS)] if is_allowed else []


def _first(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _pool(process: int) -> Any:
    """One for each process. A new thread shares its parent's core for longer than most of our work takes."""
    from concurrent.futures import ThreadPoolExecutor

    # glibc keeps freed memory up to the largest piece it has freed. Else each block's arrays are paged in afresh.
    np.empty(30 << 20, np.uint8)
    return ThreadPoolExecutor(HELPERS, "exactbayes")


def blockwise(function: Callable[..., Real], *arguments: Real, block: int = 16_384) -> Real:
    """An elementwise function of broadcast arguments. Its result may have leading axes of its own."""
    if np.ndarray not in map(type, arguments):
        return function(*arguments)
    together = np.broadcast(*arguments)
    if together.size <= block:
        return function(*arguments)
    flat = [np.broadcast_to(x, together.shape).ravel() if np.ndim(x) else x for x in arguments]
    parts = in_blocks(lambda part: function(*(x[part] if np.ndim(x) else x for x in flat)), together.size, block)
    joined = np.concatenate(parts, axis=-1)
    return joined.reshape(joined.shape[:-1] + together.shape)


@contextmanager
def small_products() -> Iterator[None]:
    """Keep BLAS to one thread. Beside ours, or on a busy machine, its threads wait far longer than they work."""
    with _LOCK:  # the setting is the whole process's: the first in sets it, and the last out restores it
        _LIMITS.append(_LIMITS[0] if _LIMITS else _thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _LOCK:
            limit = _LIMITS.pop()
            if not _LIMITS:
                limit.restore_original_limits()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
