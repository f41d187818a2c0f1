"""Regression against NIST's certified values, 80-digit arithmetic, SciPy and brute force."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import exactbayes as xb

# Longley (1967), with the certified values of NIST's Statistical Reference Datasets. Both are in the public domain.
LONGLEY = np.array(
    [
        [60323, 83.0, 234289, 2356, 1590, 107608, 1947],
        [61122, 88.5, 259426, 2325, 1456, 108632, 1948],
        [60171, 88.2, 258054, 3682, 1616, 109773, 1949],
        [61187, 89.5, 284599, 3351, 1650, 110929, 1950],
        [63221, 96.2, 328975, 2099, 3099, 112075, 1951],
        [63639, 98.1, 346999, 1932, 3594, 113270, 1952],
        [64989, 99.0, 365385, 1870, 3547, 115094, 1953],
        [63761, 100.0, 363112, 3578, 3350, 116219, 1954],
        [66019, 101.2, 397469, 2904, 3048, 117388, 1955],
        [67857, 104.6, 419180, 2822, 2857, 118734, 1956],
        [68169, 108.4, 442769, 2936, 2798, 120445, 1957],
        [66513, 110.8, 444546, 4681, 2637, 121950, 1958],
        [68655, 112.6, 482704, 3813, 2552, 123366, 1959],
        [69564, 114.2, 502601, 3931, 2514, 125368, 1960],
        [69331, 115.7, 518173, 4806, 2572, 127852, 1961],
        [70551, 116.9, 554894, 4007, 2827, 130081, 1962],
    ]
)
CERTIFIED = np.array(
    [
        [-3482258.63459582, 890420.383607373],
        [15.0618722713733, 84.9149257747669],
        [-0.358191792925910e-01, 0.334910077722432e-01],
        [-2.02022980381683, 0.488399681651699],
        [-1.03322686717359, 0.214274163161675],
        [-0.511041056535807e-01, 0.226073200069370],
        [1829.15146461355, 455.478499142212],
    ]
)
RNG = np.random.default_rng(0)
X = RNG.normal(2, 1, (30, 2))
Y = 1 + X @ [2, -1] + RNG.normal(0, 1, 30)
DESIGN = np.c_[np.ones(30), X]
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y})


def exactly(y, x, count=0):
    """The coefficients by the normal equations, with the floats taken as exact."""
    with mpmath.workdps(80):
        design = mpmath.matrix(np.c_[np.ones(len(y)), x].tolist())
        products = design.T * design + count * mpmath.eye(design.cols)
        return np.array(mpmath.lu_solve(products, design.T * mpmath.matrix(y.tolist())), dtype=float).ravel()


def polynomial(degree, seed=0):
    """Rows like NIST's Filip, whose degree is 10."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-8.8, -3.1, 82)
    return 0.85 + 0.05 * np.tanh(3 * (x + 6.3)) + rng.normal(0, 0.003, 82), x[:, None] ** np.arange(1, degree + 1)


@pytest.mark.parametrize("shards", [1, 3, 16])
def test_longley_gives_the_certified_values(shards):
    post = xb.merge(xb.LinearModel().update(y=part[:, 0], x=part[:, 1:]) for part in np.array_split(LONGLEY, shards))
    assert_allclose(post.marginal("coef").mean(), CERTIFIED[:, 0], rtol=1e-11)
    assert_allclose(post.std(), CERTIFIED[:, 1] * np.sqrt(9 / 7), rtol=1e-11)  # the sd of a t with 9 degrees
    assert post.marginal("precision").mean() == pytest.approx(304.854073561965**-2, rel=1e-11)
    assert post.notes == []


@pytest.mark.parametrize("seed", range(3))
def test_a_polynomial_of_degree_ten_keeps_seven_digits_and_says_so(seed):
    y, x = polynomial(10, seed)
    post = xb.LinearModel().update(y, x=x)
    assert_allclose(post.mean(), exactly(y, x), rtol=1e-7)
    assert "seven digits" in post.notes[0]


def test_a_worse_polynomial_is_refused():
    y, x = polynomial(13)
    with pytest.raises(xb.AccuracyError, match="condition number"):
        xb.LinearModel().update(y, x=x).mean()


@pytest.mark.parametrize("count", [0, 1e-4])
def test_large_offsets_cost_the_slopes_no_digits(count):
    prior = xb.NormalInverseGamma(0, count, 1, 1) if count else None
    y, x = Y + 3e9, X + np.array([1e9, 0])
    found, expected = xb.LinearModel(prior=prior).update(y, x=x).mean(), exactly(y, x, count)
    assert_allclose(found[1:], expected[1:], rtol=1e-9)
    assert found[0] == pytest.approx(expected[0], rel=1e-9, abs=4 * np.spacing(3e9))  # what is left of y's mean


@pytest.mark.parametrize("likeness", [0, 1e4], ids=["by products", "by Gram-Schmidt"])
def test_many_blocks_of_rows_agree_with_lapack(likeness):
    x = RNG.normal(size=(150_000, 2)) + likeness * RNG.normal(size=(150_000, 1))
    y, arm = x @ [1, 2] + RNG.normal(5, 1, len(x)), RNG.integers(0, 2, len(x))
    design = np.c_[np.ones(len(x)), x]
    assert_allclose(xb.LinearModel().update(y, x=x).mean(), np.linalg.lstsq(design, y)[0], rtol=1e-9)
    one = np.linalg.lstsq(design[arm == 1], y[arm == 1])[0]
    assert_allclose(xb.LinearModel().update(y, x=x, by=arm).mean()[1], one, rtol=1e-9)


def test_the_flat_prior_gives_the_classical_intervals():
    fit, post = stats.linregress(X[:, 0], Y), xb.LinearModel().update(Y, x=X[:, 0])
    classical = stats.t.interval(0.9, 28, [fit.intercept, fit.slope], [fit.intercept_stderr, fit.stderr])
    assert_allclose(post.interval(0.9), classical)
    new, squares = np.array([-1, 2.5, 8]), 30 * X[:, 0].var()
    spread = fit.stderr * np.sqrt(squares * (1 + 1 / 30) + (new - X[:, 0].mean()) ** 2)
    assert_allclose(
        post.predictive(x=new).interval(), stats.t.interval(0.95, 28, fit.intercept + fit.slope * new, spread)
    )


@pytest.mark.parametrize(
    ("count", "matrix"), [(0.5, np.eye(3) / 2), ([1, 2, 3], np.diag([1, 2, 3])), (np.eye(3) - 0.2, np.eye(3) - 0.2)]
)
def test_the_evidence_is_a_multivariate_t_however_the_count_is_given(count, matrix):
    post = xb.LinearModel(prior=xb.NormalInverseGamma([1, 0, -1], count, 3, 5)).update(Y, x=X)
    shape = 5 / 3 * (np.eye(30) + DESIGN @ np.linalg.solve(matrix, DESIGN.T))
    assert post.log_evidence() == pytest.approx(stats.multivariate_t(DESIGN @ [1, 0, -1], shape, 6).logpdf(Y))


def test_a_slope_matches_brute_force():
    y, x = Y[:8], X[:8, 0]
    post = xb.LinearModel(intercept=False, prior=xb.NormalInverseGamma(0.5, 2, 3, 4)).update(y, x=x)
    slope, log_variance = np.linspace(-8, 10, 601)[:, None], np.linspace(-3, 7, 201)
    sd = np.exp(log_variance / 2)
    mass = stats.invgamma.pdf(sd**2, 3, scale=4) * sd**2 * stats.norm.pdf(slope, 0.5, sd / np.sqrt(2))
    mass *= stats.norm.pdf(y[:, None, None], x[:, None, None] * slope, sd).prod(axis=0) * 0.03 * 0.05
    found = [np.exp(post.log_evidence()), post.mean()[0], post.marginal("variance").mean()]
    assert_allclose(
        found, [mass.sum(), (mass * slope).sum() / mass.sum(), (mass * sd**2).sum() / mass.sum()], rtol=1e-9
    )


def test_a_proper_g_prior_is_zellners():
    post = xb.LinearModel(prior=xb.GPrior(7, mu=[1, 0, 0], shape=2, scale=3)).update(Y, x=X)
    shape = 3 / 2 * (np.eye(30) + 7 * DESIGN @ np.linalg.pinv(DESIGN))
    assert post.log_evidence() == pytest.approx(stats.multivariate_t(np.ones(30), shape, 4).logpdf(Y))


def test_g_priors_with_a_flat_intercept_have_a_bayes_factor_but_no_evidence():
    def area(x):
        """Over the variance, of the density of the part of y that is not its mean."""
        across = np.linalg.svd(np.ones((1, 30)))[2][1:]
        covariance = np.eye(29) + 30 * (across @ x) @ np.linalg.pinv(across @ x)
        heights = [stats.multivariate_normal.pdf(across @ Y, cov=v * covariance) for v in np.exp(np.arange(-3, 5, 0.1))]
        return integrate.trapezoid(heights)

    both, one = (xb.LinearModel(prior=xb.GPrior()).update(Y, x=x) for x in (X, X[:, :1]))
    assert xb.log_bayes_factor(both, one) == pytest.approx(np.log(area(X) / area(X[:, :1])), rel=1e-9)
    assert_allclose(both.mean()[1:], np.linalg.lstsq(DESIGN, Y)[0][1:] * 30 / 31)
    with pytest.raises(xb.ImproperError):
        both.log_evidence()
    with pytest.raises(xb.ImproperError):
        xb.log_bayes_factor(both, one.with_prior(xb.NormalInverseGamma(0, 1, 1, 1)))


@pytest.mark.parametrize(
    ("more", "named"),
    [({"c": 0.1 - 3 * X[:, 0]}, "columns 'a' and 'c' are collinear"), ({"c": 0.1}, "column 'c' is constant")],
)
def test_collinear_columns_are_named_until_data_or_a_prior_tell_them_apart(more, named):
    post = xb.LinearModel().update(FRAME.assign(**more), y="y", x=["a", "b", "c"])
    with pytest.raises(xb.DataError, match=named):
        post.mean()
    assert np.isfinite(post.update(y=1, x=[0, 0, 9]).std()).all()
    assert np.isfinite(post.with_prior(xb.NormalInverseGamma(0, 1, 1, 1)).std()).all()


def test_one_collinear_group_leaves_the_others_their_answers():
    arm = np.arange(30) % 2
    post = xb.LinearModel().update(Y, x={"a": X[:, 0], "b": X[:, 1] * arm}, by=arm)
    assert np.isnan(post.mean()[0]).all()
    assert_allclose(post.mean()[1], np.linalg.lstsq(DESIGN[1::2], Y[1::2])[0])
    assert "column 'b' is constant" in post.notes[1]


def test_too_few_rows_are_improper_and_an_exact_fit_is_not():
    with pytest.raises(xb.ImproperError):
        xb.LinearModel().update(Y[:3], x=X[:3]).mean()
    assert_allclose(xb.LinearModel().update([1, 3, 5, 7], x=[0, 1, 2, 3]).interval(), [[1, 2], [1, 2]])


def test_columns_go_by_name_where_they_have_one():
    post = xb.LinearModel().update(FRAME, y="y", x=["a", "b"])
    assert post.marginal("b").mean() == post.mean()[2]
    for more in (post.update(FRAME, x=["b", "a"]), post.update(Y, x=FRAME[["b", "a"]]), post.update(Y, x=list(X.T))):
        assert_allclose(more.mean(), post.mean())
    fitted = DESIGN @ post.mean()
    assert_allclose(post.predictive(x=FRAME[["y", "b", "a"]]).mean(), fitted)
    assert post.predictive(x=FRAME.iloc[0][["b", "a"]]).mean() == pytest.approx(fitted[0])
    with pytest.raises(xb.DataError, match=r"the model's columns are \['a', 'b'\]"):
        post.update(FRAME, x=["b", "y"])


def test_every_group_predicts_every_row():
    prior = xb.Mixture([xb.NormalInverseGamma(0, 1, 2, 2), xb.GPrior(shape=1, scale=1)])
    post = xb.LinearModel(prior=prior).update(Y, x=X, by=np.arange(30) % 3)
    assert_allclose(post.predictive(x=X[:3]).std().T, [post[group].predictive(x=X[:3]).std() for group in range(3)])


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (lambda: xb.NormalInverseGamma([0, 0], 1, 1, 1), "of 2 numbers, but the model has 3: intercept, x1, x2"),
        (lambda: xb.NormalInverseGamma(0, np.ones((3, 3)) - np.eye(3) / 2, 1, 1), "positive definite"),
        (lambda: xb.Normal(0, 1), "NormalInverseGamma, a GPrior"),
    ],
)
def test_a_prior_that_does_not_fit_says_why(prior, message):
    with pytest.raises(xb.UsageError, match=message):
        xb.LinearModel(prior=prior()).update(Y, x=X)


def test_an_exact_fit_is_noted():
    x = np.arange(1.0, 6.0)
    assert "partly rounding" in xb.LinearModel().update(y=2 * x + 1, x=x).notes[0]
    assert not xb.LinearModel().update(y=2 * x + [0, 1e-6, 0, 0, 0], x=x).notes


def test_a_bayes_factor_refuses_models_that_skipped_different_rows():
    y, prior = [1, 2, 4, 3, 7, 90], xb.NormalInverseGamma(0, 1, 1, 1)
    first, last = (xb.LinearModel(prior=prior).update(y=y, x=np.roll([np.nan, 2, 3, 4, 5, 6], -k)) for k in (0, 1))
    with pytest.raises(xb.DataError, match="different amounts"):
        xb.log_bayes_factor(xb.NormalModel(prior=prior).update(y), first)
    with pytest.raises(xb.DataError, match="different values"):
        xb.log_bayes_factor(first, last)
    level = xb.NormalModel(prior=prior).update(y[1:])
    assert xb.log_bayes_factor(first, level) == first.log_evidence() - level.log_evidence()


def test_a_list_of_columns_is_never_taken_for_rows():
    a, b = np.array([0, 1, 2, 3, 5.0]), np.array([1, 0, 2, 1, 0.0])
    post = xb.LinearModel().update(y=1 + 2 * a + 10 * b + [0.01, 0, -0.01, 0, 0.01], x={"a": a, "b": b})
    assert post.predictive(x=[a[2:], b[2:]]).mean() == pytest.approx([25, 17, 11], abs=0.02)
    assert post.predictive(x={"B": 1, "A": 0}).mean() == pytest.approx(11, abs=0.02)
    for ask in (post.predictive, lambda x: post.update(y=[1, 2], x=x)):
        with pytest.raises(xb.DataError, match="columns or rows"):
            ask(x=[a[3:], b[3:]])
