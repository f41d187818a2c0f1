"""The posterior of no data, under a model that has yet to learn its columns or categories from some."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from exactbayes.errors import UsageError
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.summary import explained
from exactbayes.numerics.elementwise import Real
from exactbayes.output import Field, Table
from exactbayes.sources import Reduction
from exactbayes.statistics import Stats

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


class Blank(Posterior):
    """It is the prior. Its statistics have no shape, so the first data may be of any."""

    n = 0

    def __init__(self, model: Model[Any], *_: Any) -> None:
        super().__init__(model, Reduction(Stats({}), None, 0, 0))
        self.dist, self.notes = model.prior, []

    def _extended(self, post: Posterior) -> Posterior:
        return self if post.model.unlabelled else post

    def with_prior(self, prior: Any) -> Posterior:
        return Blank(self.model.replace(prior=prior))

    def predictive(self, **conditions: Any) -> Any:
        return self.model.predictive(**conditions)

    def log_evidence(self) -> Real:
        self.prior._require_proper()
        return 0.0

    def log_likelihood(self, value: Any) -> Real:
        return 0.0

    def summary(self, *_: Any, **__: Any) -> Table:
        return explained(self, [Field("n", 0, "count")], None, f"There are no {self._lack}.")

    def save(self, *_: Any, **__: Any) -> None:
        raise UsageError(f"there is nothing to save: no {self._lack}")

    @property
    def _lack(self) -> str:
        return f"data, and so no {self.model.unlabelled}; add data, or give the model {self.model.unlabelled}="


def are_empty(arguments: Iterable[Any]) -> bool:
    """Whether no argument holds a row, or says how wide one is."""
    return all(
        x is None or getattr(x, "shape", None) == (0,) or (isinstance(x, (list, tuple)) and not x) for x in arguments
    )
