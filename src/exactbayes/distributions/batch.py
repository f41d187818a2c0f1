"""Immutable objects whose parameters may be arrays: one object is then a whole array of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from exactbayes.errors import UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, real
from exactbayes.numerics.repeats import repeats

M = TypeVar("M", bound=Callable[..., Any])
_FLOAT = {float}


class Batch:
    parameters: ClassVar[tuple[str, ...]] = ()
    own_axes: ClassVar[dict[str, int]] = {}  # trailing axes of a parameter that is a vector or a matrix

    @classmethod
    def unchecked(cls, **parameters: Any) -> Self:
        """Built from floats or arrays that are known to be sound, or to be an improper limit."""
        new = object.__new__(cls)
        new.__dict__.update(parameters)
        return new

    def _set(self, **parameters: Any) -> None:
        self.__dict__.update(parameters)
        self.__dict__.pop("batch_shape", None)
        if np.ndarray in map(type, parameters.values()):
            try:
                _ = self.batch_shape
            except ValueError:
                raise UsageError(f"the parameters of {type(self).__name__} have unequal lengths") from None

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and _same(*(tuple(x.__getstate__().values()) for x in (self, other)))

    def __hash__(self) -> int:
        return hash((type(self), self.batch_shape))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={spelled(getattr(self, name))}" for name in self.parameters)
        return f"{type(self).__name__}({arguments})"

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape of the array that this object stands for: () for a single one."""
        if _FLOAT.issuperset(map(type, self.__dict__.values())):
            return ()
        shapes = {array.shape[: array.ndim - own] for array, own in self._arrays()}
        return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes) if shapes else ()

    def __getitem__(self, index: Any) -> Self:
        """Members of the array, as NumPy would index it."""
        if not self.batch_shape:
            raise TypeError(f"{self!r} is a single distribution, not an array of them")
        return self._rearranged(self.batch_shape, lambda array, own: array[_before(index, own)])

    def flattened(self, shape: tuple[int, ...]) -> Self:
        """Broadcast to `shape`, then laid along one axis."""
        return self._rearranged(shape, lambda array, own: array.reshape(-1, *array.shape[array.ndim - own :]))

    @cached_property
    def _repeats(self) -> tuple[Self, Array] | None:
        """Where many members are alike: the different ones, and which of them each member is."""
        if len(shape := self.batch_shape) != 1 or shape[0] < 4_096:
            return None
        arrays = [array for array, own in self._arrays() if array.ndim > own]
        if any(array.shape != shape for array in arrays) or (found := repeats(arrays)) is None:
            return None
        members = self[found[0]]
        members.__dict__["_repeats"] = None
        return members, found[1]

    def _rearranged(self, shape: tuple[int, ...], change: Callable[[Array, int], Array]) -> Self:
        if not self.batch_shape:
            return self

        def changed(array: Array, own: int) -> Real:
            if array.ndim == own:
                return array
            full = shape + array.shape[array.ndim - own :]
            return real(change(array if array.shape == full else np.broadcast_to(array, full), own))

        return self._mapped(changed)

    def _mapped(self, change: Callable[[Array, int], Real], outer: int = 0) -> Self:
        """A copy with `change(array, own_axes)` in place of every array, however deeply it is held."""
        new = object.__new__(type(self))
        for name in self.parameters:
            new.__dict__[name] = _changed(getattr(self, name), outer + self.own_axes.get(name, 0), change)
        return new

    def _arrays(self) -> list[tuple[Array, int]]:
        """Every array, however deeply it is held, with the number of its own axes."""
        arrays: list[tuple[Array, int]] = []
        pending: list[tuple[Any, int]] = [(self, 0)]
        for value, own in pending:
            if type(value) is float:
                continue
            if isinstance(value, np.ndarray):
                arrays.append((value, own))
            elif isinstance(value, Batch):
                pending += [(getattr(value, name), own + value.own_axes.get(name, 0)) for name in value.parameters]
            elif isinstance(value, tuple):
                pending += [(item, own) for item in value]
        return arrays


def _changed(value: Any, own: int, change: Callable[[Array, int], Real]) -> Any:
    if isinstance(value, np.ndarray):
        return change(value, own)
    if isinstance(value, Batch):
        return value._mapped(change, own)
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)([_changed(item, own, change) for item in value])
    return value


def once_for_repeats(method: M) -> M:
    """Run a costly method on the different members of an array only."""

    @wraps(method)
    def shared(self: Batch, *arguments: Any, **keywords: Any) -> Any:
        if not self.batch_shape or self._repeats is None or any(map(np.ndim, (*arguments, *keywords.values()))):
            return method(self, *arguments, **keywords)
        members, index = self._repeats
        answer = method(members, *arguments, **keywords)
        return tuple(part.take(index) for part in answer) if isinstance(answer, tuple) else answer.take(index, axis=-1)

    return cast(M, shared)


def _before(index: Any, own: int) -> tuple[Any, ...]:
    return (index if isinstance(index, tuple) else (index,)) + (slice(None),) * own


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, tuple):
        return isinstance(other, tuple) and len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return bool(one == other)


def spelled(value: Any) -> str:
    """A value as Python would read it back, exactly. Very long arrays are cut short."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, np.ndarray) and value.size > 1_000:
        return f"<array of shape {value.shape}>"
    if isinstance(value, (np.ndarray, tuple, list)):
        return f"[{', '.join(map(spelled, value))}]"
    return repr(value)
