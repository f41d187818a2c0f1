"""The contrast of two groups of a hierarchy, which are independent only under each one of its priors."""

from __future__ import annotations

import numpy as np

from exactbayes.analysis.comparison.contrasts import Contrast
from exactbayes.distributions import Average, searches
from exactbayes.distributions.average import beside
from exactbayes.distributions.tabled import SHALLOW
from exactbayes.errors import AccuracyError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, quiet

MOST_UNTABLED = 100  # members that each take an integral at every step of a search


def no_interval(*kinds: type[Contrast]) -> str:
    names = " or ".join(kind.__name__.lower() for kind in kinds)
    return (
        f"there is no interval for the {names} of a hierarchy's groups that have so few events, or lie so near zero,"
        " since it would take minutes; draw from it with sample(), or use empirical_bayes (--prior empirical)"
    )


class _FromTables(Average):
    """Tail areas to 1e-13. Nearly half the members lie far in their own tails, and add nothing that needs digits."""

    members: Contrast

    def _tails(self, x: Array) -> tuple[Real, Real]:
        members, at = self.members, beside(np.asarray(x))
        each = members._tabled_tails(at)[0]
        each = members._patch(each, np.isnan(each) & (at == at), lambda part, x: part._bounded_tails(x)[0], at)
        below = np.clip(self._weighed([each]), 1e-16, 1 - 1e-16)
        return below, 1 - below


class DependentContrast(_FromTables):
    @cached_property
    @quiet
    def has_quantiles(self) -> bool:
        """Whether nearly all the members have tables."""
        untabled = np.isnan(self.members._tabled_tails(np.zeros(1))[0]) & self.members.proper
        return every(untabled.sum(axis=-1) <= MOST_UNTABLED)

    def _log_tail(self, x: Array, upper: bool) -> Real:
        area = self._bounded_tails(x)[upper]
        return self._patch(np.log(area), area < SHALLOW, lambda part, x: part._log_far_tail(x, upper), x)

    def _quantile(self, p: Real, upper: bool) -> Real:
        if not self.has_quantiles:
            raise AccuracyError(no_interval(type(self.members)))
        return searches.quantile(_FromTables.unchecked(**self.__getstate__()) if every(p > SHALLOW) else self, p, upper)
