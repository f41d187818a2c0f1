"""The whole lines of a stream, in blocks as they arrive."""

from __future__ import annotations

import re
from collections.abc import Iterator
from queue import Queue
from threading import Thread
from typing import Any

from exactbayes.errors import DataError
from exactbayes.sources.files.formats import JSON
from exactbayes.sources.files.paths import STANDARD_INPUT

PIECE = 1 << 16  # bytes in one read
PIECES = 64  # reads that may wait while the last block is at work
LONGEST_LINE = 1 << 24


def blocks(stream: Any) -> Iterator[bytes]:
    """All the whole lines that have arrived: one at a time while they trickle, megabytes when they pour."""
    arrived: Queue[bytes] = Queue(PIECES)
    Thread(target=_pump, args=(stream, arrived), daemon=True).start()
    rest, is_open = b"", True
    while is_open:
        pieces = [arrived.get() for _ in range(max(arrived.qsize(), 1))]
        text, is_open = b"".join([rest, *pieces]), bool(pieces[-1])
        end = _last_break(text) if is_open else len(text)
        if len(rest := text[end:]) > LONGEST_LINE:
            raise DataError(f"{STANDARD_INPUT} has a line of over {LONGEST_LINE:,} bytes; is a quote left open?")
        if end:
            yield text[:end]


def _pump(stream: Any, arrived: Queue[bytes]) -> None:
    """Reads beneath Python's buffer, whose lock a waiting thread would still hold when the program ends."""
    try:
        while piece := getattr(stream, "raw", stream).read(PIECE):
            arrived.put(piece)
    finally:
        arrived.put(b"")


def _last_break(text: bytes) -> int:
    """Where the last whole row ends. A cell that opens with a quote may hold line breaks."""
    end = text.rfind(b"\n") + 1
    if text.count(b'"', 0, end) % 2 == 0 or JSON.match(text):
        return end
    opened = re.search(rb'(^|[,;|\t\n])"([^"]|"")*+\Z', text[max(end - PIECE, 0) : end])
    return text.rfind(b"\n", 0, end - len(opened[0]) + 1) + 1 if opened else end
