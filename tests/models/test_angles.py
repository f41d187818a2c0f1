"""A direction is the same on every turn."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import exactbayes as xb

NEAR_ZERO = np.array([0.1, -0.3, 0.2, 0.4])


@pytest.mark.parametrize("kappa", [4, None])
@pytest.mark.parametrize("arc", [(5.5, 6.28), (-0.2, 0.3), (2.0, 7.0), (-12.5, -12.0)])
def test_an_arc_has_one_probability_on_any_turn(kappa, arc):
    post = xb.VonMisesModel(kappa=kappa).update([6.0, 6.1, 5.9, 0.4, 5.5])
    lower, upper = post.estimate.support
    pieces = [(max(arc[0] + k * math.tau, lower), min(arc[1] + k * math.tau, upper)) for k in range(-3, 4)]
    expected = sum(post.estimate.cdf(high) - post.estimate.cdf(low) for low, high in pieces if low < high)
    assert post.prob(*arc) == pytest.approx(expected, rel=1e-9) != 0


def test_scipys_von_mises_is_ours():
    post = xb.VonMisesModel(kappa=4, prior=stats.vonmises(2, loc=3)).update(NEAR_ZERO + 3)
    assert post.dist == xb.VonMisesModel(kappa=4, prior=xb.VonMises(3, 2)).update(NEAR_ZERO + 3).dist


@pytest.mark.parametrize("prior", [stats.uniform(0, math.tau), stats.norm(0, 3)])
def test_a_prior_that_goes_round_is_gathered_onto_one_turn(prior):
    def density(mu):
        turns = mu + math.tau * np.arange(-2, 3)
        return prior.pdf(turns[abs(turns) < 3 * math.pi]).sum() * stats.vonmises.pdf(NEAR_ZERO, 4, mu).prod()

    def area(lower, upper):
        return integrate.quad(density, lower, upper, points=[0], epsabs=0, epsrel=1e-11)[0]

    post = xb.VonMisesModel(kappa=4, prior=prior).update(NEAR_ZERO)
    assert post.prob(-0.1, 0.3) == pytest.approx(area(-0.1, 0.3) / area(-math.pi, math.pi), rel=1e-9)
    assert post.std() < 0.3


def test_arms_either_side_of_pi_are_compared_on_one_turn():
    y, by = np.array([3.1, 3.12, 3.16, 3.18]), list("aabb")
    with pytest.raises(xb.UsageError, match=r"VonMises\(3.14, 0\)"):
        xb.compare(xb.VonMisesModel(kappa=40).update(y, by=by))
    centred = xb.compare(xb.VonMisesModel(kappa=40, prior=xb.VonMises(3.14, 0)).update(y, by=by))
    moved = xb.compare(xb.VonMisesModel(kappa=40).update(y - 3, by=by))
    assert centred.prob_best["b"] == pytest.approx(moved.prob_best["b"], rel=1e-9)
