"""Notice a change as the data arrive."""

from __future__ import annotations

import threading
from typing import Any

from exactbayes.analysis.changes.forward import BEGINNING, MAX_STARTS, Rules
from exactbayes.analysis.changes.many import forward, stretches
from exactbayes.analysis.changes.segments import stacked, taken
from exactbayes.analysis.changes.series import Series, read_series, require_suitable, with_proper_prior
from exactbayes.distributions.arguments import whole
from exactbayes.errors import ImproperError
from exactbayes.inference import Model, Posterior
from exactbayes.numerics.elementwise import every
from exactbayes.sources import Reduction
from exactbayes.statistics import Stats

WARM_UP = 32  # rows from which a weak prior is scaled, where the model's is improper


class ChangeMonitor:
    """The online form of `changepoints`: how likely a recent change is, given the data so far.

    Its memory and its time a row are bounded. It may be shared between threads, and pickled.

    >>> import exactbayes as xb
    >>> monitor = xb.ChangeMonitor(xb.PoissonModel(prior=xb.Gamma(1, rate=0.2)), expected_length=100)
    >>> monitor.observe([2, 1, 3, 2, 2, 1, 2, 3])
    >>> monitor.prob_changed(within=3) < 0.02
    True
    >>> monitor.observe([11, 9])
    >>> monitor.prob_changed(within=3) > 0.9
    True
    """

    def __init__(self, model: Model[Any], *, expected_length: float, max_starts: int = MAX_STARTS) -> None:
        require_suitable(model)
        self._given, self._rules, self._starts = model, Rules.of(model, expected_length, max_starts), BEGINNING
        self._early: Stats | None = None  # the rows so far, until the weak prior is settled
        self._lock = threading.Lock()
        self.n = 0  # the rows used

    def observe(self, data: Any = None, **inputs: Any) -> None:
        """Take one row or a batch, given as to `model.update`. Blanks are skipped; a bad value changes nothing."""
        with self._lock:
            series = read_series(self._given, data, inputs)
            if series.length:
                self._take(series)

    def _take(self, series: Series) -> None:
        """All that can fail comes before the first change."""
        rules, starts, rows, length = self._rules, self._starts, series.stats, series.length
        n = self.n + length
        warm_up = 0 if every(series.model.prior.proper) else WARM_UP + len(series.model.components)
        if self._early is not None:  # the prior may still move, so begin again
            starts, rows, length = BEGINNING, stacked([self._early, rows], [self.n, length]), n
        try:
            if starts.stats is None:
                model = with_proper_prior(series.model, taken(rows, slice(warm_up)), min(length, warm_up))
                rules = rules._replace(model=model)
            for stretch in stretches(length, rules.max_starts):
                starts, _ = forward(rules, starts, rows, stretch)
        except ImproperError:  # a regression's first few rows give no scale yet
            if n >= warm_up:
                raise
        self._given, self._rules, self._starts, self.n = series.model, rules, starts, n
        self._early = rows if n < warm_up else None

    @property
    def model(self) -> Model[Any]:
        """With the prior in use."""
        return self._rules.model

    @property
    def pruned(self) -> float:
        """The share of the posterior that has been dropped to bound the work."""
        return self._starts.pruned

    @property
    def start(self) -> int:
        """The most probable first row of the current segment, counting the rows used from 0."""
        starts = self._starts
        return 0 if starts.stats is None else int(starts.rows[starts.shares.argmax()])

    def prob_changed(self, within: int) -> float:
        """The probability that a new segment started at one of the last `within` rows."""
        starts = self._starts
        is_recent = starts.rows[:-1] >= max(starts.rows[-1] - whole("within", within), 1)
        return min(float(starts.shares[is_recent].sum()), 1.0)

    def posterior(self) -> Posterior:
        """The posterior of the current segment, if it began at `start`."""
        with self._lock:
            starts, model = self._starts, self.model
        if starts.stats is None:
            return model.update()
        at = starts.shares.argmax()
        return Posterior(model, Reduction(starts.stats[at], None, int(starts.rows[-1] - starts.rows[at]), 0))

    def __repr__(self) -> str:
        return f"<ChangeMonitor of {self.model!r}: {self.n:,} rows, most probably unchanged since row {self.start:,}>"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
