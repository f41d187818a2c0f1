"""Joint distributions that have a symmetric matrix among their parameters."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Self

import numpy as np

from exactbayes.distributions.arguments import finite, number
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.joint.base import Joint
from exactbayes.errors import UsageError
from exactbayes.numerics import triangles
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, quiet, some, sqrt

ROUNDING = 1e-8  # how far from symmetric a computed matrix may be, as a correlation


class Factored(Joint):
    """The matrix is kept with its triangular `root`, which holds digits that the product has lost.

    A vector given for the matrix is its diagonal. One number stands for every entry of a vector or a diagonal.
    """

    matrix: ClassVar[str]  # the name of that parameter
    root: Real

    @classmethod
    def of_root(cls, root: Array, **parameters: Any) -> Self:
        return cls.unchecked(**parameters, **{cls.matrix: triangles.product(root)}, root=root)

    @classmethod
    def improper(cls, **parameters: Any) -> Self:
        if set(parameters) != set(cls.parameters[:-1]):
            raise UsageError(f"{cls.__name__}.improper takes {', '.join(cls.parameters[:-1])}, by name")
        stated = {name: number(name, value) for name, value in parameters.items()}
        return cls.unchecked(**cls._completed(stated, definite=False))

    def widened(self, width: int) -> Self:
        """With vectors of this length, in place of numbers that stand for every entry."""
        if not np.ndim(self.root):
            return self.unchecked(**self._completed(self.__getstate__(), definite=False, width=width))
        if self.width != width:
            raise UsageError(f"the prior is of {self.width} numbers, but the model has {width}")
        return self

    @property
    def width(self) -> int:
        if not np.ndim(self.root):
            raise UsageError(f"{self!r} does not say how many numbers it is of; give a vector or a matrix")
        return self.root.shape[-1]

    def __repr__(self) -> str:
        stated = {name: getattr(self, name) for name in self.parameters[:-1]}
        if np.ndim(matrix := stated[self.matrix]) == 2 and _is_diagonal(matrix):
            stated[self.matrix] = matrix.diagonal()
        elif np.isnan(matrix).any():
            stated[self.matrix] = math.nan
        arguments = ", ".join(f"{name}={spelled(value)}" for name, value in stated.items())
        return f"{type(self).__name__}{'' if some(self.proper) else '.improper'}({arguments})"

    def _state(self, **parameters: Any) -> None:
        parameters[self.matrix] = finite(self.matrix, parameters[self.matrix])
        self._set(**self._completed(parameters, definite=True))

    @classmethod
    def _completed(cls, stated: dict[str, Any], definite: bool, width: int = 0) -> dict[str, Any]:
        """The parameters at full size, and the root."""
        wide = [name for name in cls.own_axes if name != "root"]
        widths = {np.shape(stated[name])[-1] for name in wide if np.ndim(stated[name])}
        if len(widths) > 1:
            raise UsageError(f"{' and '.join(wide)} must be of one size, not {min(widths)} and {max(widths)}")
        width = max(widths, default=width)
        vectors = {name: np.full(width, stated[name]) for name in wide if width and not np.ndim(stated[name])}
        matrix, root = factored(cls.matrix, (stated | vectors)[cls.matrix], definite)
        return stated | vectors | {cls.matrix: matrix, "root": root}

    @cached_property
    def _is_definite(self) -> Any:
        pivots = triangles.diagonal(self.root) if np.ndim(self.root) else np.array([self.root])
        definite = ((pivots > 0) & (pivots < np.inf)).all(axis=-1)
        return definite if definite.ndim else bool(definite)

    @cached_property
    def inverse_root(self) -> Array:
        return triangles.inverse(self.widened(self.width).root)


@quiet
def factored(name: str, matrix: Real, definite: bool = True) -> tuple[Real, Real]:
    """A symmetric matrix, or its diagonal, as a full matrix and its upper root."""
    if np.ndim(matrix) == 1:
        matrix = np.diag(matrix)
    if np.ndim(matrix) and matrix.shape[-1] != matrix.shape[-2]:
        raise UsageError(f"{name} has the shape {matrix.shape}, but it must be square")
    if not np.ndim(matrix) or _is_diagonal(matrix):
        root = sqrt(matrix)
    elif is_symmetric(matrix):
        root = triangles.cholesky((matrix + matrix.mT) / 2)
    else:
        raise UsageError(f"{name} must be symmetric, and {spelled(matrix)} is not")
    pivots = triangles.diagonal(root) if np.ndim(root) else root
    if not np.all(pivots > 0 if definite else pivots >= 0):
        raise UsageError(f"{name} must be positive definite, and {spelled(matrix)} is not")
    return matrix, root


def is_symmetric(matrix: Array) -> bool:
    sizes = np.sqrt(np.abs(triangles.diagonal(matrix)))
    return bool((np.abs(matrix - matrix.mT) <= ROUNDING * sizes[..., None] * sizes[..., None, :]).all())


def _is_diagonal(matrix: Array) -> bool:
    return np.count_nonzero(matrix) == np.count_nonzero(triangles.diagonal(matrix))
