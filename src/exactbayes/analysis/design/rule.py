"""The posterior probability that the treatment is better, and the data at which it crosses a level."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from exactbayes.analysis.comparison.contrasts import Difference
from exactbayes.analysis.design.arms import Arm
from exactbayes.analysis.design.interpolation import interpolated
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import ImproperError
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.roots import first_whole, solve

TIE = 2e-12  # a probability this close to a level equals it, and so does not pass it
FARTHEST = 1e6  # standard errors from the expected place, beyond which a boundary is taken not to exist
ROUGH = 1e-3  # of a count: how well a boundary is known before it is rounded up
FINE = 1e-10  # of a standard error: how well a boundary of continuous data is known


@dataclass(frozen=True)
class Rule:
    """Asks whether treatment - control is above `margin` or, if `sign` is -1, below it."""

    control: Arm
    treatment: Arm
    margin: float
    sign: float

    def prob(self, x: Real, y: Real, sizes: Array) -> Real:
        """Its posterior probability, after the control's data x and the treatment's y. `sizes` has both arms'."""
        before, effect = self.control.posterior(x, sizes[0]), self.treatment.posterior(y, sizes[1])
        if not isinstance(before, Atom):
            effect = Difference(effect, before)
        chance = effect.prob(above=self.margin) if self.sign > 0 else effect.prob(below=self.margin)
        if np.isnan(chance).any():
            raise ImproperError("some data that the study may see leave the posterior improper; use a proper prior")
        return chance

    def swapped(self) -> Rule:
        """The same question, with each arm in the other's place."""
        return Rule(self.treatment, self.control, -self.margin, -self.sign)


@dataclass(frozen=True)
class Crossing:
    """Where the rule's probability crosses `level` as the treatment's data rise, for each control's data in `x`.

    Under any prior there is at most one such place, since these likelihoods have monotone ratios.
    """

    rule: Rule
    x: Array
    sizes: Array  # the control's and the treatment's, for each x
    level: Array

    def __getitem__(self, index: Array) -> Crossing:
        return Crossing(self.rule, self.x[index], self.sizes[:, index], self.level[index])

    def cuts(self, near: Real = None) -> Array:
        """The least data past the crossing: infinite if none are. `near` is a guess."""
        lower, upper = self._bracket
        if not self.rule.treatment.is_whole:
            root = self._root(near)
            return np.where(root >= upper, math.inf, np.where(root <= lower, -math.inf, root))

        def is_past(y: Array) -> Array:
            gap = self.rule.prob(self.x, np.minimum(y, upper), self.sizes) - self.level
            return (self.rule.sign * gap > 0) | (y > upper)

        first = first_whole(is_past, np.ceil(self._guess[0] if near is None else near), 1.0, lower, upper + 1)
        return np.where(first > upper, math.inf, first)

    def cuts_along(self, starts: Array) -> Array:
        """The same from far fewer posteriors, where x rises evenly from each of `starts` to the next.

        The crossing is smooth in x, even between counts. Only where interpolation leaves a doubt is it searched for.
        """
        is_whole = self.rule.treatment.is_whole

        def root(run: Array, x: Array) -> Array:
            return Crossing(self.rule, x, self.sizes[:, run], self.level[run])._root()

        def allowed(run: Array, length: Array) -> Array:
            return np.minimum(20 / length, 0.25) if is_whole else FINE * self[run]._guess[1]

        cuts, errors = interpolated(root, self.x, starts, allowed)
        doubtful = np.isinf(errors)
        if doubtful.any():
            cuts[doubtful] = self[doubtful]._guess[0]
        if is_whole:
            doubtful |= np.abs(cuts - np.round(cuts)) < errors + ROUGH
            cuts = np.ceil(cuts)
        if doubtful.any():
            cuts[doubtful] = self[doubtful].cuts(cuts[doubtful])
        return cuts

    def _root(self, near: Real = None) -> Array:
        """The crossing, with counts taken as continuous."""
        (lower, upper), (guess, scale) = self._bracket, self._guess
        start, goal = guess if near is None else near, special.ndtri(self.level)

        def miss(u: Array) -> Array:
            chance = self.rule.prob(self.x, np.clip(start + scale * u, lower, upper), self.sizes)
            return self.rule.sign * (np.clip(special.ndtri(chance), -7.0, 7.0) - goal)

        tolerance = ROUGH / scale if self.rule.treatment.is_whole else FINE + np.spacing(abs(start)) / scale
        ends = (lower - start) / scale, (upper - start) / scale
        u = solve(miss, np.zeros_like(start), *ends, tolerance, slope=1.0)
        return np.select([u < ends[0] + 4 * tolerance, u > ends[1] - 4 * tolerance], [lower, upper], start + scale * u)

    @cached_property
    def _guess(self) -> tuple[Array, Array]:
        """The crossing if the priors were flat and the data Normal, and the standard error in units of data."""
        rule, (control_size, size) = self.rule, self.sizes
        treatment, unit = rule.treatment, size if rule.treatment.is_whole else 1.0
        centre, control_error = rule.control.estimate(self.x, control_size)
        level_with = np.clip(centre + rule.margin, *treatment.model.range) * unit + np.zeros_like(size)
        scale = np.hypot(treatment.estimate(level_with, size)[1], control_error) * unit
        return np.clip(level_with + rule.sign * special.ndtri(self.level) * scale, *self._support), scale

    @cached_property
    def _bracket(self) -> tuple[Array, Array]:
        guess, scale = self._guess
        lower, upper = np.clip([guess - FARTHEST * scale, guess + FARTHEST * scale], *self._support)
        return (np.floor(lower), np.ceil(upper)) if self.rule.treatment.is_whole else (lower, upper)

    @property
    def _support(self) -> tuple[Real, Real]:
        return self.rule.treatment.data(0.5, self.sizes[1]).support
