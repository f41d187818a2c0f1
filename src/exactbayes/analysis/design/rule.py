"""The posterior probability that the treatment is better, and the data at which it crosses a level."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from exactbayes.analysis.comparison.contrasts import Difference
from exactbayes.analysis.design.arms import Arm
from exactbayes.analysis.design.interpolation import interpolated
from exactbayes.distributions import Distribution, Mixture
from exactbayes.distributions.mixture import Atom
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.on_use import special
from exactbayes.numerics.roots import first_whole, solve

TIE = 2e-12  # a probability this close to a level equals it, and so does not pass it
FARTHEST = 1e6  # standard errors from the expected place, beyond which a boundary is taken not to exist
ROUGH = 1e-3  # of a count: how well a boundary is known before it is rounded up
FINE = 1e-10  # of a standard error: how well a boundary of continuous data is known
LEAST_PULL = 0.02  # of the data on the posterior mean, in a guess: a spike in the prior must not mislead it


@dataclass(frozen=True)
class Rule:
    """Asks whether treatment - control is above `margin` or, if `sign` is -1, below it."""

    control: Arm
    treatment: Arm
    margin: float
    sign: float

    @property
    def arms(self) -> tuple[Arm, Arm]:
        return self.control, self.treatment

    def stops_above(self, futile: bool) -> bool:
        """Whether high data for the treatment stop the study, for success or for futility."""
        return (self.sign > 0) != futile

    def prob(self, x: Real, y: Real, sizes: Array) -> Real:
        """Its posterior probability, after the control's data x and the treatment's y. `sizes` has both arms'."""
        return self._between(self.control.posterior(x, sizes[0]), self.treatment.posterior(y, sizes[1]))

    def _between(self, control: Distribution, treatment: Distribution) -> Real:
        """Against a single value it is a tail area, so mixtures, which may hold some, are taken a part at a time."""
        if isinstance(control, Atom):
            return self._beyond(treatment, control.value + self.margin)
        if isinstance(treatment, (Atom, Mixture)) and not isinstance(control, Mixture):
            return self.swapped()._between(treatment, control)
        if isinstance(control, Mixture):
            return control._average(lambda part: self._between(part, treatment))
        return self._beyond(Difference(treatment, control), self.margin)

    def _beyond(self, dist: Distribution, value: Real) -> Real:
        return dist.prob(above=value) if self.sign > 0 else dist.prob(below=value)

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
        if not self.rule.treatment.is_whole:
            return self._root(near)
        lower, upper = self._bracket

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
            return np.minimum(20 / length, 0.1) if is_whole else FINE * self[run]._guess[1]

        cuts, errors = interpolated(root, self.x, starts, allowed, shortest=48 if is_whole else 24)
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
        """The crossing, with counts taken as continuous: infinite if it lies beyond the data that can be."""
        (lower, upper), (guess, scale) = self._bracket, self._guess
        start, goal = guess if near is None else near, special.ndtri(self.level)

        def miss(u: Array) -> Array:
            y = start + scale * u
            possible = np.clip(y, lower, upper)
            score = np.clip(special.ndtri(self.rule.prob(self.x, possible, self.sizes)), -7.0, 7.0)
            return self.rule.sign * (score - goal) + (y - possible) / scale  # it carries on past the ends

        tolerance = ROUGH / 20 if self.rule.treatment.is_whole else FINE * scale + np.spacing(np.abs(start))
        root = start + scale * solve(miss, np.zeros_like(start), tolerance=tolerance / scale, slope=1.0)
        return np.select([root < lower - tolerance, root > upper + tolerance], [-math.inf, math.inf], root)

    @cached_property
    def _guess(self) -> tuple[Array, Array]:
        """The crossing if the posteriors were Normal, and how far the data must move to shift it by one sd."""
        rule, arm, size = self.rule, self.rule.treatment, self.sizes[1]
        unit = size if arm.is_whole else 1.0
        before = rule.control.posterior(self.x, self.sizes[0])
        even = before.mean() + rule.margin + np.zeros_like(size)
        data = np.clip(even, *arm.model.range) * unit
        after, error = arm.posterior(data, size), arm.error(data, size)
        pull = np.clip(np.square(after.std() / error), LEAST_PULL, 1.0)
        spread = np.hypot(error * np.sqrt(pull), before.std())
        goal = even + rule.sign * special.ndtri(self.level) * spread
        return np.clip(data + (goal - after.mean()) / pull * unit, *self._support), spread / pull * unit

    @cached_property
    def _bracket(self) -> tuple[Array, Array]:
        guess, scale = self._guess
        lower, upper = np.clip([guess - FARTHEST * scale, guess + FARTHEST * scale], *self._support)
        return (np.floor(lower), np.ceil(upper)) if self.rule.treatment.is_whole else (lower, upper)

    @property
    def _support(self) -> tuple[Real, Real]:
        return self.rule.treatment.possible(self.sizes[1])
