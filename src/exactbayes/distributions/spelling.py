"""Read a distribution from the spelling that Python prints. The text is parsed, and never evaluated."""

from __future__ import annotations

import ast
import inspect
import math
import re
import warnings
from typing import Any

from exactbayes import distributions
from exactbayes.distributions.base import Law
from exactbayes.distributions.distribution import Distribution
from exactbayes.errors import UsageError

LONGEST = 1_000_000
DEEPEST = 40
_EXAMPLE = "write it as Python prints it, such as 'Beta(2, 8)' or 'Gamma(3, rate=10)'"


def parse(text: str) -> Law:
    """The distribution that `text` spells.

    >>> parse("Mixture([Beta(1, 1), Beta.from_mean(20%, worth=50)], [0.2, 0.8])")
    Mixture([Beta(a=1, b=1), Beta(a=10, b=40)], weights=[0.2, 0.8])
    """
    if len(text) > LONGEST:
        raise UsageError(f"the prior's spelling is longer than {LONGEST:,} characters")
    plain = re.sub(r"(?<=[\d.])\s?%", "e-2", text.strip().replace("\N{MINUS SIGN}", "-"))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(plain, mode="eval")
        law = _value(tree.body, 0)
    except (SyntaxError, RecursionError, MemoryError, TypeError, OverflowError, ValueError) as error:
        reason = error if isinstance(error, (UsageError, TypeError)) else _EXAMPLE
        raise UsageError(f"cannot read the prior {text[:200]!r}: {reason}") from None
    if not isinstance(law, Law):
        raise UsageError(f"{text[:200]!r} is not a distribution: {_EXAMPLE}")
    return law


def _value(node: ast.expr | None, depth: int) -> Any:
    if depth > DEEPEST:
        raise UsageError(f"it is nested more than {DEEPEST} deep")
    match node:
        case ast.Constant(value=int() | float() | None as value):
            return value
        case ast.Name(id="inf"):
            return math.inf
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return (-1 if isinstance(sign, ast.USub) else 1) * float(_value(operand, depth + 1))
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item, depth + 1) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {_value(k, depth + 1): _value(v, depth + 1) for k, v in zip(keys, values, strict=True)}
        case ast.Call(func=function, args=arguments, keywords=keywords):
            named = {str(keyword.arg): _value(keyword.value, depth + 1) for keyword in keywords}
            return _called(function, [_value(argument, depth + 1) for argument in arguments], named)
    raise UsageError(_EXAMPLE)


def _called(function: ast.expr, values: list[Any], named: dict[str, Any]) -> Any:
    constructor = _constructor(function)
    signature = inspect.signature(constructor)
    try:
        signature.bind(*values, **named)
    except TypeError:
        shown = (f"{x.name}=..." if x.kind is x.KEYWORD_ONLY else x.name for x in signature.parameters.values())
        raise UsageError(f"write it as {ast.unparse(function)}({', '.join(shown)})") from None
    return constructor(*values, **named)


def _constructor(node: ast.expr) -> Any:
    exported = (getattr(distributions, name) for name in distributions.__all__)
    unspellable = Law, Distribution, distributions.Joint, distributions.Density
    families = [x for x in exported if isinstance(x, type) and issubclass(x, Law) and x not in unspellable]
    match node:
        case ast.Name(id=name):
            for family in families:
                if family.__name__.lower() == name.lower():
                    return family
            raise UsageError(f"{name} is not one of {', '.join(family.__name__ for family in families)}")
        case ast.Attribute(value=ast.Name() as owner, attr=name) if re.fullmatch(r"improper|from_[a-z_]+", name):
            if constructor := getattr(_constructor(owner), name, None):
                return constructor
    raise UsageError(_EXAMPLE)
