"""One arm of a stream: its running statistics, and draws from its posterior that wait to be used."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.inference import routes
from exactbayes.numerics.elementwise import quiet
from exactbayes.statistics import APART, Stats, Whole
from exactbayes.statistics.stats import map_leaves

if TYPE_CHECKING:
    from exactbayes.inference.model import Model

MOST_WAITING = 256
FEW_DRAWS, MOST_DRAWS = 20, 540


class Arm:
    """Draws from a posterior stay valid until it changes, and one call makes twenty for the price of two.

    So an arm that is seldom chosen draws far ahead, and one that changes every round draws one at a time.
    """

    __slots__ = ("ahead", "costly", "drawn", "draws", "is_plain", "label", "model", "quick", "time", "waiting")

    def __init__(self, label: Any, model: Model[Any]) -> None:
        """It holds no statistics until `start`."""
        self.label, self.model, self.draws = label, model, list[float]()
        self.ahead, self.drawn = 1, 0  # how many to draw next, and how many have been since the last change
        self.time: float | None = None  # that the statistics have faded to

    def start(self, stats: Stats | None = None) -> None:
        """Hold these statistics, or none. Costly terms play no part in choosing, so their rows wait in a list."""
        blank = self.model.update().stats
        quick = tuple(vars(blank))
        states = (blank if stats is None else stats).states()
        self.waiting: list[Stats] = []
        self.is_plain = isinstance(self.model.prior, self.model.family) and not self.model.is_joint
        self.quick = Stats({name: states[name] for name in quick})
        self.costly = Stats({name: state for name, state in states.items() if name not in quick})

    def add(self, stats: Stats) -> None:
        states, more = self.quick.__dict__, stats.__dict__
        for name, state in states.items():
            states[name] = state + more[name] if type(state) is float else _merged(state, more[name])
        if self.costly.__dict__:
            self.waiting.append(stats)
            if len(self.waiting) >= MOST_WAITING:
                self._settle()
        used = self.drawn - len(self.draws)  # since the last change: the best guess at how many the next will allow
        self.ahead, self.drawn = FEW_DRAWS if used > 1 else 1, 0
        self.draws.clear()

    def fade(self, weight: float, time: float | None) -> None:
        if weight != 1.0:
            self.quick = self.quick.scaled(weight)
            if self.costly.__dict__:
                self._settle()
                self.costly = self.costly.scaled(weight)
            self.ahead, self.drawn = 1, 0
            self.draws.clear()
        self.time = time

    def stats(self) -> Stats:
        self._settle()
        return Stats(vars(self.quick) | vars(self.costly))

    def draw(self, rng: np.random.Generator, unbeatable: float) -> float:
        """A draw, with any more left in `draws`. Those of an improper posterior lie beyond `unbeatable`."""
        model, size = self.model, self.ahead
        self.ahead = FEW_DRAWS if size == 1 else min(3 * size, MOST_DRAWS)
        self.drawn += size
        if size == 1 and self.is_plain and (dist := model.conjugate_update(model.prior, self.quick)).proper:
            return float(dist._sample((), rng))  # plain floats, which are quick and never warn
        self.draws = _draws(model, self.quick, size, rng, unbeatable)
        return self.draws.pop()

    def _settle(self) -> None:
        if self.waiting:
            stacked = map_leaves(lambda *leaves: np.array(leaves), self.costly, *self.waiting)
            self.costly, self.waiting = Stats.combine([stacked], Whole(1 + len(self.waiting))), []


@quiet
def _merged(state: Any, more: Any) -> Any:
    return type(state).combine((state, more), APART) if isinstance(state, tuple) else state + more  # type: ignore[attr-defined]


@quiet
def _draws(model: Model[Any], stats: Stats, size: int, rng: np.random.Generator, unbeatable: float) -> list[float]:
    dist = model.estimate(routes.posterior(model, model.prior, stats))
    return (dist._sample((size,), rng) if dist.proper else unbeatable * (1 + rng.random(size))).tolist()
