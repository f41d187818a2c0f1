"""The small mutable object that a service keeps."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.arguments import direction
from exactbayes.distributions.base import Seed
from exactbayes.errors import DataError, UsageError
from exactbayes.inference.posterior import Posterior
from exactbayes.inference.reading import NO_COLUMNS
from exactbayes.inference.streams import batch as batches
from exactbayes.inference.streams.arm import Arm
from exactbayes.inference.streams.batch import Batch
from exactbayes.inference.streams.clock import Clock
from exactbayes.sources import Origin, Reduction
from exactbayes.sources.origins import require_distinct, united
from exactbayes.statistics import Groups, Stats
from exactbayes.statistics.labels import MISSING, UnknownGroupError, choices, factorize, label_text
from exactbayes.statistics.stats import map_leaves

if TYPE_CHECKING:
    from exactbayes.inference.model import Model
    from exactbayes.output.durable import PathLike

MOST_REMEMBERED = 1_024  # distinct single observations whose statistics are kept for the next time
MOST_NOTES = 20
UNBEATABLE = 1e300  # by any draw from a proper posterior
NO_ARMS = "this stream has no arms; make it with stream(arms=[...]), or with stream(arms=[]) to add them on the way"


class Stream:
    """A posterior that takes data in place, from any number of threads. `Model.stream` makes one.

    >>> from exactbayes import BernoulliModel
    >>> live = BernoulliModel().stream(arms=["A", "B"], rng=0)
    >>> live.observe(1, arm=live.choose())
    >>> live.observe([0, 0, 1], arm=["A", "A", "B"])
    >>> int(live.posterior().n.sum())
    4
    """

    def __init__(
        self,
        model: Model[Any],
        arms: Iterable[Any] | None = None,
        half_life: Any = None,
        rng: Seed = None,
        best: str = "max",
    ) -> None:
        _require_suitable(model, arms, fades=half_life is not None)
        self.model, self.best, self._has_arms = model, best, arms is not None
        self._unbeatable, self._pick = direction(best) * UNBEATABLE, max if best == "max" else min
        self._clock = None if half_life is None else Clock.of(half_life)
        self._rng, self._lock = np.random.default_rng(rng), RLock()
        self._arms: list[Arm] = []
        self._by_label: dict[Any, Arm] = {}  # and by its text
        self._remembered: dict[Any, Stats] = {}
        self._used = self._skipped = 0
        self._can_choose = False
        self._notes: tuple[str, ...] = ()
        self._origins: tuple[Origin, ...] = ()
        self._names: tuple[str, ...] = ()  # of the columns of labels, once a table has named them
        self._reading: Mapping[str, Any] = NO_COLUMNS
        labels = [None] if arms is None else list(arms)
        if (shape := model.prior.batch_shape if self._has_arms else ()) not in ((), (len(labels),)):
            raise UsageError(f"the prior is an array of shape {shape}, but there are {len(labels)} arms")
        for at, label in enumerate(labels):
            self._open(label, model.replace(prior=model.prior[at]) if shape else model)

    @property
    def arms(self) -> list[Any] | None:
        """The labels, in the order in which they were added."""
        return [arm.label for arm in self._arms] if self._has_arms else None

    def observe(self, data: Any = None, arm: Any = None, *, time: Any = None, **inputs: Any) -> None:
        """Take one observation or a batch, given as to `Model.update`. One that is refused changes nothing.

        `arm` is a label, or one for each row; a table names its column of arms with `by`. `time` is a timestamp, one
        for each row, or a table's column. Observations may come late and in any order.
        """
        key = (data, *inputs.items()) if inputs else data
        try:
            stats, target = self._remembered[key], self._by_label[arm]
        except (KeyError, TypeError):
            return self._observe_anew(key, data, arm, time, inputs)
        with self._lock:
            if self._clock is not None:
                if time is not None and not isinstance(time, (int, float)):
                    return self._observe_anew(key, data, arm, time, inputs)
                stats = stats.scaled(self._clock.tick(self._clock.read(time), 1))
                self._fade([target])
            target.add(stats)
            self._used += 1
        return None

    def choose(self) -> Any:
        """An arm by Thompson sampling: each is chosen with the probability that it is the best.

        While any arm's posterior is improper, those arms are chosen, equally often.
        """
        with self._lock:
            if not self._can_choose:
                raise UsageError(self._why_no_choice())
            if self._clock is not None:
                self._fade(self._arms)
            draws = [arm.draws.pop() if arm.draws else arm.draw(self._rng, self._unbeatable) for arm in self._arms]
            top = self._pick(draws)
            if draws.count(top) > 1:
                return self._arms[self._rng.choice(np.flatnonzero(np.equal(draws, top)))].label
            return self._arms[draws.index(top)].label

    def add_arm(self, label: Any) -> None:
        """Add an arm, which starts from the prior."""
        if not self._has_arms:
            raise UsageError(NO_ARMS)
        if self.model.prior.batch_shape:
            raise UsageError("the prior is an array with one member for each arm, so there is none for a new arm")
        with self._lock:
            self._open(label, self.model)

    def advance(self, time: Any) -> None:
        """Let the data fade up to `time`, though none has arrived."""
        if self._clock is None or time is None:
            raise UsageError("advance takes a time, and is for a stream that has a half_life")
        with self._lock:
            self._clock.tick(self._clock.read(time), 0)

    def posterior(self) -> Posterior:
        """What is believed now, with a group for each arm. Later observations leave it as it is."""
        with self._lock:
            if unknown := self.model.unlabelled:
                raise UsageError(f"the stream has seen no data, and so no {unknown}; give {unknown}=")
            self._fade(self._arms)
            model, groups, stats = self._by_arm() if self._has_arms else (self.model, None, self._arms[0].stats())
            data = Reduction(stats, groups, self._used, self._skipped, self._notes, self._origins).traced()
            self._origins = data.origins
            return Posterior(model, data, self._reading)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the stream as `Posterior.save` would, with its generator: once loaded, it chooses as this would."""
        from exactbayes.inference.streams import stored

        stored.save(self, path, force)

    def __reduce__(self) -> tuple[Any, ...]:
        from exactbayes.inference.streams import stored

        return stored.resumed, stored.frozen(self)

    def __repr__(self) -> str:
        arms = f", {len(self._arms):,} arms" * self._has_arms
        return f"<Stream of {self.model!r}{arms}, {self._used:,} rows>"

    def _observe_anew(self, key: Any, data: Any, arm: Any, time: Any, inputs: dict[str, Any]) -> None:
        by, again = inputs.pop("by", None), inputs.pop("again", False)
        if "each_row" in inputs or (by is not None and arm is not None):
            raise UsageError("observe takes either arm= or by=, and no each_row=")
        if not isinstance(arm, (str, tuple)) and hasattr(arm, "__len__"):
            by, arm = arm, None
        if by is not None and not self._has_arms:
            raise UsageError(NO_ARMS)
        batch = batches.read(self.model, data, inputs, by, time, self._clock, again)
        with self._lock:
            labels = [arm] if batch.arms is None else batch.arms.labels
            self._take(batch, [self._arm(label) for label in labels], again)
            is_plain = by is None and batch.data.groups is None and not batch.reading and batch.data.used == 1
            if is_plain and len(self._remembered) < MOST_REMEMBERED and batches.is_one_row(data, inputs):
                self._remembered[key] = batch.data.stats

    def _take(self, batch: Batch, targets: Sequence[Arm], again: bool) -> None:
        """All that can fail comes before the first change."""
        if not batch.rows:
            return
        if not again:
            require_distinct([self._origins, batch.data.origins])
        is_new_layout = batch.model != self.model
        if is_new_layout and self._used:
            raise DataError(f"this data is for {batch.model!r}, but the stream is of {self.model!r}")
        clock = self._clock and replace(self._clock)
        parts = batch.weighted(1.0 if clock is None else clock.tick(batch.times, batch.rows))
        if is_new_layout:
            self.model = batch.model
            for arm in self._arms:
                arm.model = arm.model.replace(**batch.model.settings)
                arm.start()
        self._clock = clock
        self._fade(targets)
        for arm, stats in zip(targets, parts, strict=True):
            arm.add(stats)
        self._used, self._skipped = self._used + (batch.data.used or 0), self._skipped + batch.data.skipped
        if batch.reading or batch.data.origins:
            self._notes = tuple(dict.fromkeys(self._notes + batch.data.notes))[:MOST_NOTES]
            self._origins, self._reading = united([self._origins, batch.data.origins]), batch.reading
            self._names = self._names if batch.arms is None else batch.arms.names

    def _fade(self, arms: Iterable[Arm]) -> None:
        """Each arm fades when it is next looked at, so that an observation costs the same however many there are."""
        if (clock := self._clock) is not None:
            for arm in arms:
                arm.fade(clock.weight(arm.time), clock.now)

    def _arm(self, label: Any) -> Arm:
        """A number and its text find each other, as they do in a posterior."""
        if (found := self._by_label.get(label) or self._by_label.get(label_text(label))) is not None:
            return found
        if not self._has_arms:
            raise UsageError(NO_ARMS)
        known = choices(label_text(label), [label_text(arm.label) for arm in self._arms])
        if label is None:
            raise UsageError(f"say which arm was observed, with arm=; {known}")
        raise UnknownGroupError(f"there is no arm {label!r} (add_arm adds one); {known}")

    def _open(self, label: Any, model: Model[Any]) -> None:
        if self._has_arms:
            _require_label(label, self._arms[0].label if self._arms else label)
            if label in self._by_label or label_text(label) in self._by_label:
                raise UsageError(f"there is already an arm {label!r}")
        arm = Arm(label, model)
        if not model.unlabelled:
            arm.start()
        self._can_choose = self._has_arms and not (model.components or model.unlabelled)
        self._arms.append(arm)
        self._by_label |= {label: arm, label_text(label): arm} if self._has_arms else {None: arm}

    def _by_arm(self) -> tuple[Model[Any], Groups, Stats]:
        """The model, the labels and the statistics, with the arms in sorted order."""
        columns = list(zip(*(_parts(arm.label) for arm in self._arms), strict=True)) or [()]
        numbered = ("arm",) if len(columns) == 1 else tuple(f"arm{at + 1}" for at in range(len(columns)))
        groups, places = Groups.of(self._names if len(self._names) == len(columns) else numbered, columns)
        model, order = self.model, np.argsort(places)
        blank = model.update().stats  # which gives the layout even where there is no arm yet
        stats = map_leaves(lambda *leaves: np.array(leaves), *(arm.stats() for arm in self._arms), blank)
        return model.replace(prior=model.prior[order]) if model.prior.batch_shape else model, groups, stats[order]

    def _why_no_choice(self) -> str:
        if self._has_arms and self._arms:
            return f"choosing needs one number for each arm, and the {self.model.name} model estimates several"
        return "there is no arm to choose: make the stream with stream(arms=[...]), or add_arm"


def _require_suitable(model: Model[Any], arms: Any, fades: bool) -> None:
    if arms is not None and (isinstance(arms, (str, set, frozenset)) or not isinstance(arms, Iterable)):
        raise UsageError(f"arms is {arms!r}, but it must be a list of labels, such as ['A', 'B']")
    if (unknown := model.unlabelled) and model.inputs[0].categorical:
        raise UsageError(f"a stream cannot learn its {unknown} from its first row; give {unknown}=")
    if fades and not model.can_fade:
        raise UsageError(f"the {model.name} model counts whole rows, which cannot fade")
    if fades and not unknown:
        model.update().stats.scaled(0.5)  # raises if the statistics themselves cannot


def _parts(label: Any) -> tuple[Any, ...]:
    return label if isinstance(label, tuple) else (label,)


def _require_label(label: Any, first: Any) -> None:
    parts = _parts(label)
    is_sound = len(parts) == len(_parts(first)) and all(part.__hash__ is not None for part in parts)
    if not is_sound or not parts or any(factorize([part])[1][0] == MISSING for part in parts):
        raise UsageError(f"{label!r} cannot name an arm: give text or a number that is not blank, like the others")
