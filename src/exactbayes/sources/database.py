"""A table in a database, from a URL. No message from here holds the password."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from exactbayes.errors import DataError, UsageError
from exactbayes.statistics.labels import choices

# A password runs to the last @, since people leave it unescaped; or it is a parameter.
SECRET = re.compile(r"^(?:[\w+]+://)?[^:/]*:(?!//)(.*)@|(?:password|pwd|secret|token)\w*=([^&]*)", re.IGNORECASE)
SCHEMES = {"postgresql": "postgres"}


def connect(url: str, table: str) -> Any:
    """The Ibis table `name` or `schema.name` at a URL such as postgres://user:password@host:5432/database."""
    shown = without_password(url)
    scheme, separator, rest = url.partition("://")
    if not separator or not re.fullmatch(r"[\w+]+", scheme):
        raise UsageError("a database's URL looks like postgres://user@host:5432/database")
    backend = scheme.partition("+")[0].lower()
    backend = SCHEMES.get(backend, backend)
    try:
        import ibis

        database = ibis.connect(f"{backend}://{_escaped(rest)}")
        schema, _, name = ("", "", table) if table in database.list_tables() else table.rpartition(".")
        names = database.list_tables(**({"database": schema} if schema else {}))
        if name in names:
            return database.table(name, **({"database": schema} if schema else {}))
    except ImportError:
        advice = f'run pip install "ibis-framework[{backend}]"'
        problem: Exception = UsageError(f"reading {shown} needs Ibis and a driver: {advice}")
    except Exception as error:  # drivers share no base class
        problem = DataError(f"cannot read {shown}: {_scrubbed(str(error), url)}")
    else:
        problem = DataError(f"{shown} has no table {table!r}; {choices(name, names)}")
    raise problem  # outside the handlers, so that no traceback carries the driver's own words


def without_password(url: str) -> str:
    """The URL as it may be shown or stored."""
    for found in reversed(list(SECRET.finditer(url))):
        start, stop = found.span(found.lastindex or 0)
        url = f"{url[:start]}***{url[stop:]}"
    return url


def _escaped(rest: str) -> str:
    """Escape the marks in a password that would end it early, and send part of it off as a host's name."""
    login, at, place = rest.rpartition("@")
    if not re.match(r"[^:/]*:(?!\d+/.*=)", login):
        return rest
    return re.sub(r"[/?#@\[\]]", lambda mark: f"%{ord(mark[0]):02X}", login) + at + place


def _scrubbed(message: str, url: str) -> str:
    for found in SECRET.finditer(url):
        secret = found[found.lastindex or 0]
        for spelling in filter(None, (secret, unquote(secret), _escaped(f":{secret}@")[1:-1])):
            message = message.replace(spelling, "***")
    return message.strip().partition("\n")[0]
