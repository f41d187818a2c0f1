"""`scipy.special`, imported when a function of it is first called for: it is half of a short run's time."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Thread
from typing import Any

SPECIAL = "scipy.special"


class _OnUse:
    def __getattr__(self, name: str) -> Any:
        function = getattr(import_module(SPECIAL), name)
        setattr(self, name, function)
        return function


special: Any = _OnUse()


@contextmanager
def importing_meanwhile() -> Iterator[None]:
    """Import it while Python would only wait for an engine."""
    if SPECIAL in sys.modules:
        yield
        return
    (importer := Thread(target=import_module, args=[SPECIAL])).start()
    try:
        yield
    finally:
        importer.join()  # a process forked half way through the import would wait for it for ever
