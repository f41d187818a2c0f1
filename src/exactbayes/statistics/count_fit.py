"""How well rows of counts fit one shared rate: the likelihood's peak, and Pearson's statistic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from exactbayes.numerics.elementwise import Real, share
from exactbayes.numerics.lookup import looked_up
from exactbayes.numerics.special import deviance, log_multinomial_peak, log_poisson_peak
from exactbayes.statistics.formula import computed
from exactbayes.statistics.grouping import APART, Grouping
from exactbayes.statistics.terms import Column, Term


class Fit(NamedTuple):
    """Summed log factorials would cancel against the rest of the evidence; the peak is what is left."""

    counts: tuple[Real, ...]  # the total of each cell
    size: Real  # the total of the trials or the exposure
    rows: Real  # how many rows had any size
    log_peak: Real  # the log likelihood of all rows at the rates counts / size
    squares: tuple[Real, ...]  # of each cell: the sum of (count - expected)² / size; or none, if not kept

    @property
    def pearson(self) -> Real:
        return sum(share(s * self.size, count) for s, count in zip(self.squares, self.counts, strict=True))

    @staticmethod
    def combine(parts: Sequence[Fit], by: Grouping) -> Fit:
        size = sum(by.sum(part.size) for part in parts)
        counts = tuple(sum(map(by.sum, cell)) for cell in zip(*(part.counts for part in parts), strict=True))
        rates = [by.spread(share(count, size)) for count in counts]
        log_peak, squares = 0.0, [0.0] * len(parts[0].squares)
        for part in parts:
            own_peak = part.log_peak
            for cell, (seen, rate) in enumerate(zip(part.counts, rates, strict=True)):
                expected = part.size * rate
                own_peak = own_peak - deviance(seen, expected)
                if squares:
                    gap = seen - expected
                    squares[cell] = squares[cell] + by.sum(share(gap * gap, part.size)) + by.sum(part.squares[cell])
            log_peak = log_peak + by.sum(own_peak)
        return Fit(counts, size, sum(by.sum(part.rows) for part in parts), log_peak, tuple(squares))

    def scaled(self, factor: Real) -> Fit:
        counts, squares = (tuple(cell * factor for cell in cells) for cells in (self.counts, self.squares))
        return Fit(counts, self.size * factor, self.rows * factor, self.log_peak * factor, squares)


@dataclass(slots=True)
class CountFit(Term):
    """The Fit of Poisson counts over `exposure` or, with none, of multinomial counts over their total."""

    counts: tuple[Column, ...]
    exposure: Column | None = None
    costly: ClassVar[bool] = True

    def reduce(self, weights: Real, by: Grouping) -> Fit:
        counts = tuple(map(computed, self.counts))
        if self.exposure is None:
            size, log_peak = sum(counts), log_multinomial_peak(counts)
        else:
            size, log_peak = computed(self.exposure), sum(looked_up(log_poisson_peak, count) for count in counts)
        rows = Fit(counts, size, (size > 0) * 1.0, log_peak, (0.0,) * len(counts))
        rows = rows if isinstance(weights, float) and weights == 1 else rows.scaled(computed(weights))
        return rows if by is APART else Fit.combine([rows], by)
