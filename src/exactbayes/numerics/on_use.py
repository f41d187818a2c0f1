"""`scipy.special`, imported when a function of it is first called for: it is half of a short run's time."""

from __future__ import annotations

import sys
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


def import_meanwhile() -> None:
    """Start the import now, while Python would only wait for an engine."""
    if SPECIAL not in sys.modules:
        Thread(target=import_module, args=[SPECIAL]).start()
