"""Distributions of vectors and matrices, against SciPy and against their own draws."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as xb
from exactbayes.distributions.spelling import parse

MATRIX = np.array([[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 3]])
MU, ALPHA, SHARES = [1.0, -2.0, 0.5], [2.0, 0.5, 7.0], [0.2, 0.3, 0.5]
WISHART = xb.InverseWishart(20, MATRIX)
MEANS = xb.NormalInverseWishart(MU, 2, 20, MATRIX)
REGRESSION = xb.NormalInverseGamma(MU, MATRIX, 9, 4)
MIXTURE = xb.Mixture([xb.Dirichlet(ALPHA), xb.Dirichlet([9, 9, 1])], [0.3, 0.7])
PAIRS = [
    (xb.Dirichlet(ALPHA), stats.dirichlet(ALPHA), SHARES),
    (xb.Dirichlet([1, 2, 3]), stats.dirichlet([1, 2, 3]), [0, 0.4, 0.6]),
    (xb.MultivariateNormal(MU, MATRIX), stats.multivariate_normal(MU, MATRIX), SHARES),
    (xb.MultivariateStudentT(12, MU, MATRIX), stats.multivariate_t(MU, MATRIX, 12), SHARES),
    (WISHART, stats.invwishart(20, MATRIX), np.eye(3) / 9 + 0.01),
]
COUNTS = [
    (xb.Multinomial(9, SHARES), stats.multinomial(9, SHARES)),
    (xb.DirichletMultinomial(9, ALPHA), stats.dirichlet_multinomial(ALPHA, 9)),
]


@pytest.mark.parametrize(("ours", "theirs", "value"), PAIRS)
def test_the_density_is_scipys(ours, theirs, value):
    assert_allclose([ours.logpdf(value), ours.to_scipy().logpdf(value)], theirs.logpdf(value), rtol=1e-12)


@pytest.mark.parametrize(("ours", "theirs"), COUNTS)
def test_the_mass_is_scipys(ours, theirs):
    assert_allclose(ours.pmf([[1, 0, 8], [3, 3, 3]]), theirs.pmf([[1, 0, 8], [3, 3, 3]]))
    assert ours.pmf([1, 1, 1]) == 0


def test_the_moments_are_scipys():
    assert_allclose(xb.Dirichlet(ALPHA).cov(), stats.dirichlet(ALPHA).cov())
    theirs = stats.invwishart(20, MATRIX)
    assert_allclose([WISHART.mean(), WISHART.var(), WISHART.mode()], [theirs.mean(), theirs.var(), theirs.mode()])


def test_joint_densities_are_products_of_scipys():
    covariance = np.eye(3) / 9 + 0.01
    expected = stats.invwishart.logpdf(covariance, 20, MATRIX) + stats.multivariate_normal.logpdf(
        SHARES, MU, covariance / 2
    )
    assert MEANS.logpdf((SHARES, covariance)) == pytest.approx(expected)
    expected = stats.invgamma.logpdf(2, 9, scale=4) + stats.multivariate_normal.logpdf(
        SHARES, MU, 2 * np.linalg.inv(MATRIX)
    )
    assert REGRESSION.logpdf((SHARES, 2)) == pytest.approx(expected)


def assert_drawn_from(draws, dist):
    assert np.abs((draws.mean(axis=0) - dist.mean()) / dist.std()).max() < 4 / np.sqrt(len(draws))
    assert_allclose(draws.std(axis=0), dist.std(), rtol=0.04)


@pytest.mark.parametrize(
    "dist",
    [*(ours for ours, *_ in PAIRS + COUNTS), MIXTURE, WISHART.marginal("variance"), xb.DirichletRows([ALPHA] * 3)],
)
def test_draws_have_the_moments_of_the_entries(dist):
    assert_drawn_from(dist.sample(20_000, rng=0), dist)


@pytest.mark.parametrize(
    ("dist", "names"),
    [
        (MEANS, ["mu", "covariance"]),
        (REGRESSION, ["coef", "variance"]),
        (xb.Mixture([REGRESSION, xb.NormalInverseGamma(0, np.eye(3), 9, 9)]), ["coef", "variance"]),
    ],
)
def test_draws_of_pairs_have_the_moments_of_the_marginals(dist, names):
    for draws, name in zip(dist.sample(20_000, rng=0), names, strict=True):
        assert_drawn_from(draws, dist.marginal(name))


def test_draws_of_shares_add_up_to_one_however_small_alpha_is():
    for dist in (MIXTURE, xb.Dirichlet([1e-5] * 3)):
        assert_allclose(dist.sample(100, rng=0).sum(axis=-1), 1)


def test_a_label_is_drawn_and_looked_up_by_name():
    dist = xb.Categorical(SHARES, ["a", "b", "c"])
    assert np.mean(dist.sample(20_000, rng=0) == "b") == pytest.approx(dist.pmf("b"), abs=0.01)
    with pytest.raises(xb.UsageError, match="no category 'd'"):
        dist.pmf("d")


def test_a_small_share_beside_a_huge_one_keeps_its_digits():
    assert_allclose(xb.Dirichlet([1e12, 0.1]).std(), np.sqrt(0.1) / 1e12, rtol=1e-11)


def test_precisions_are_inverses():
    inverse = np.linalg.inv(MATRIX)
    assert_allclose(xb.MultivariateNormal.from_precision(MU, inverse).cov(), MATRIX)
    assert_allclose(xb.InverseWishart.from_precision(20, inverse).mean(), WISHART.mean())


@pytest.mark.parametrize(
    "dist",
    [
        *(ours for ours, *_ in PAIRS),
        *(MEANS, REGRESSION, MIXTURE, xb.GPrior(), xb.GPrior(4, MU, 2, 3), xb.MultivariateNormal(0, [1, 2])),
        xb.LinearModel(columns=["x"]).prior,
    ],
)
def test_the_spelling_and_the_pickle_read_back(dist):
    assert parse(repr(dist)) == dist == pickle.loads(pickle.dumps(dist))
