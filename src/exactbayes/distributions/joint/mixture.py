"""Weighted averages of distributions of several numbers. `Mixture(...)` makes one when it is given those."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.joint.base import Joint, padded
from exactbayes.distributions.mixture import Mixture
from exactbayes.numerics.elementwise import Real, quiet, real


class JointMixture(Joint, Mixture):
    @property
    def axes(self) -> int:  # type: ignore[override]
        return self.components[0].axes

    @quiet
    def logpdf(self, value: Any) -> Real:
        return real(self._log_average(lambda component: component.logpdf(value)))

    @quiet
    def logpmf(self, value: Any) -> Real:
        return real(self._log_average(lambda component: component.logpmf(value)))

    def _entries(self) -> Mixture:
        return Mixture.unchecked(
            components=tuple(component._entries() for component in self.components),
            shares=tuple(padded(share, self.axes) for share in self.shares),
            log_shares=tuple(padded(share, self.axes) for share in self.log_shares),
        )

    def _chosen(self, taken: Any, draws: Any, others: Any) -> Any:
        if isinstance(draws, tuple):
            return tuple(self._chosen(taken, *parts) for parts in zip(draws, others, strict=True))
        return np.where(padded(taken, np.ndim(draws) - np.ndim(taken)), draws, others)
