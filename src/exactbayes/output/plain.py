"""Labels, constants and priors as strict JSON values that read back exactly. Reading runs no code.

What JSON has no form for is an object with one key, which names the type: {"date": "2024-02-29"}.
"""

from __future__ import annotations

import math
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from exactbayes import distributions
from exactbayes.distributions import Law
from exactbayes.distributions.mixture import Atom
from exactbayes.distributions.spelling import parse
from exactbayes.errors import UsageError


def to_plain(value: Any) -> Any:
    """Raises a UsageError for a value that has no stored form."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else {"int": str(value)}
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, list):
        return list(map(to_plain, value))
    if type(value) is tuple:
        return {"tuple": list(map(to_plain, value))}
    if isinstance(value, np.ndarray) and value.dtype == np.float64:
        return {"array": [value.shape, b64encode(value.astype("<f8").tobytes()).decode()]}
    if isinstance(value, Law):
        return _plain_law(value)
    for name, (kind, write, _) in _TYPES.items():
        if isinstance(value, kind):
            return {name: write(value)}
    raise UsageError(f"a {type(value).__name__} cannot be stored")


def from_plain(plain: Any) -> Any:
    if isinstance(plain, list):
        return list(map(from_plain, plain))
    if not isinstance(plain, dict):
        return plain
    ((name, content),) = plain.items()
    return (_TYPES[name][2] if name in _TYPES else _READERS[name])(content)


def _plain_law(law: Law) -> Any:
    """By its spelling or, where that would lose something (a long array, a weight of 1e-400), by its parts."""
    try:
        if parse(spelling := repr(law)) == law:
            return {"distribution": spelling}
    except UsageError:
        pass
    if type(law) is distributions.Truncated:
        return {"truncated": to_plain([law.dist, law.lower, law.upper])}
    if type(law) is not _family(type(law).__name__):
        raise UsageError(f"a {type(law).__name__} cannot be stored")
    return {"family": [type(law).__name__, {name: to_plain(getattr(law, name)) for name in law.parameters}]}


def _family(name: str) -> type[Law] | None:
    found = Atom if name == "Atom" else getattr(distributions, name, None)
    is_family = isinstance(found, type) and issubclass(found, Law) and found is not distributions.Density
    return found if is_family else None


def _read_family(content: list[Any]) -> Law:
    name, parameters = content
    if (family := _family(name)) is None:
        raise KeyError(name)
    return family.unchecked(**{key: from_plain(parameters[key]) for key in family.parameters})


_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),  # before date, which it is too
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, lambda x: [x.days, x.seconds, x.microseconds], lambda x: timedelta(*x)),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}
_READERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "tuple": lambda items: tuple(map(from_plain, items)),
    "array": lambda content: np.frombuffer(b64decode(content[1]), "<f8").reshape(content[0]),
    "distribution": parse,
    "truncated": lambda arguments: distributions.Truncated(*from_plain(arguments)),
    "family": _read_family,
}
