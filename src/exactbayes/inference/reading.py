"""Turn the arguments of `update` into a request, and put it to the right source."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any

from exactbayes.distributions.arguments import checked
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Real
from exactbayes.sources import ARRAYS, Options, Reduction, Request, Source, open_table
from exactbayes.sources.columns import in_order, listed, matrix, own_names, picked
from exactbayes.sources.origins import part_read, require_distinct
from exactbayes.sources.request import DEFAULT_OPTIONS, Remembered
from exactbayes.sources.values import as_array, numbers
from exactbayes.statistics import Input
from exactbayes.statistics.inputs import WEIGHTS
from exactbayes.statistics.labels import choices

if TYPE_CHECKING:
    from exactbayes.inference.model import Model

OPTIONS = frozenset(field.name for field in fields(Options))
NO_COLUMNS: Mapping[str, Any] = {}


def read(
    model: Model[Any], data: Any, keywords: dict[str, Any], by: Any, each_row: bool, again: bool = False
) -> tuple[Model[Any], Reduction, Mapping[str, Any]]:
    """The model with whatever it learns from the data's layout, the statistics, and how a table was read."""
    model, source, request = prepare(model, data, keywords, by, each_row)
    if source is ARRAYS:
        return model, source.reduce(request), NO_COLUMNS
    stated = keywords | {"by": by, "each_row": each_row or None}
    stated = {name: str(x) if isinstance(x, Remembered) else x for name, x in stated.items() if x is not None}
    reduction, part = source.reduce(request), part_read(model.inputs, stated)
    origins = tuple(origin.within(part) for origin in reduction.origins)
    if not again:
        require_distinct([[origin] for origin in origins])
    return model, reduction._replace(origins=origins), stated


def prepare(
    model: Model[Any], data: Any, keywords: Mapping[str, Any], by: Any = None, each_row: bool = False
) -> tuple[Model[Any], Source, Request]:
    given = {name: value for name, value in keywords.items() if value is not None}
    options = DEFAULT_OPTIONS
    if not OPTIONS.isdisjoint(given):
        options = Options(**{name: given.pop(name) for name in OPTIONS.intersection(given)})
    source = table_source(model, data, given)
    if source is None:
        source = ARRAYS
        _add_values(model, data, given, options)
    elif model.inputs[0].many and given.keys() <= {"weights"} and (names := own_names(data)):
        others = [*listed(by), given.get("weights"), options.time, options.unit]
        given[model.inputs[0].name] = [name for name in names if name not in others]
    elif given.keys() <= {"weights"}:  # columns named after the inputs need not be named again
        given |= {name: name for name in _forms(type(model))[0]}
    inputs, defaults, labelled = _layout(type(model), tuple(given))  # type: ignore[arg-type]
    if model.inputs is not type(model).inputs:
        inputs = tuple(next((own for own in model.inputs if own.name == x.name), x) for x in inputs)
    request = Request(inputs, given | defaults if defaults else given, model.terms, by, each_row, {}, options)
    for name, wanted in labelled:
        if getattr(model, name) is None:
            model = model.labelled(name, source.levels(request, wanted))
        elif wanted.many and source is not ARRAYS:
            given[wanted.name] = in_order(listed(given[wanted.name]), getattr(model, name), wanted)
        levels = {**request.levels, wanted.name: getattr(model, name)}
        request = request._replace(given=given | defaults, terms=model.terms, levels=levels)
    return model, source, request


def condition(model: Model[Any], wanted: Input, value: Any) -> Real:
    """What a prediction is told, as numbers."""
    if wanted.levels:
        levels = {wanted.name: getattr(model, wanted.levels) or ()}
        value = picked(value, levels[wanted.name]) if wanted.many else value
        request = Request((wanted,), {wanted.name: value}, model.terms, levels=levels)
        value = matrix(wanted, request) if wanted.many else numbers(as_array(value), wanted, request)
    return checked(wanted.name, value, wanted.support.rule, wanted.support.allows)


def table_source(model: Model[Any], data: Any, given: Mapping[str, Any]) -> Source | None:
    """Text given first is a path, or a list of paths, unless it can be the observations themselves."""
    if data is None:
        return None
    observation = model.inputs[0]
    if observation.name not in given:
        text = data[0] if isinstance(data, (list, tuple)) and data else data
        may_be_value = isinstance(text, str) and (text is not data or observation.categorical)
        if may_be_value and not os.path.isfile(text):  # noqa: PTH113  # Path raises on text that is too long
            return None
    return open_table(data)


def _add_values(model: Model[Any], data: Any, given: dict[str, Any], options: Options) -> None:
    observation = model.inputs[0].name
    if options is not DEFAULT_OPTIONS and any(
        getattr(options, name) is not getattr(DEFAULT_OPTIONS, name) for name in OPTIONS - {"success"}
    ):
        raise UsageError("options other than success= say how to read a table, but no table was given first")
    if data is not None:
        if observation in given:
            raise UsageError(f"the first argument is no table, so it stands for {observation}, which is given again")
        given[observation] = data
    elif not given:
        given.update(dict.fromkeys(_forms(type(model))[0], ()))


def _forms(kind: type[Model[Any]]) -> tuple[tuple[str, ...], ...]:
    return kind.forms or (tuple(wanted.name for wanted in kind.inputs if wanted.default is None),)


@cache
def _layout(
    kind: type[Model[Any]], names: tuple[str, ...]
) -> tuple[tuple[Input, ...], dict[str, float], list[tuple[str, Input]]]:
    """The inputs in use, the defaults of those not named, and the constants that hold their levels."""
    known = {wanted.name: wanted for wanted in (*kind.inputs, WEIGHTS)}
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"the {kind.name} model has no input {unknown[0]!r}; {choices(unknown[0], known)}")
    defaults = {name: x.default for name, x in known.items() if x.default is not None and name not in names}
    required = {name for name in names if known[name].default is None} - {WEIGHTS.name}
    if not any(required == set(form) for form in _forms(kind)):
        needs = "; or ".join(" and ".join(form) for form in _forms(kind))
        raise UsageError(f"the {kind.name} model needs {needs}, but was given {' and '.join(names)}")
    inputs = tuple(wanted for name, wanted in known.items() if name in names or name in defaults)
    return inputs, defaults, [(wanted.levels, wanted) for wanted in inputs if wanted.levels]
