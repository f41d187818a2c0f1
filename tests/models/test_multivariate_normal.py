"""The multivariate Normal model against SciPy, the model of one column, and itself without an offset."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as xb

COVARIANCE = np.array([[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 3]])
SCALE = np.array([[3, -1, 0], [-1, 2, 0.5], [0, 0.5, 1]])
MU = np.array([1.0, -2.0, 0.5])
Y = np.random.default_rng(0).multivariate_normal(MU, COVARIANCE, 12).round(3)


def test_with_a_known_covariance_all_rows_are_one_long_normal():
    post = xb.MultivariateNormalModel(COVARIANCE, prior=stats.multivariate_normal(MU + 1, SCALE)).update(Y)
    joint = np.kron(np.eye(12), COVARIANCE) + np.kron(np.ones((12, 12)), SCALE)
    gain = np.linalg.solve(joint, np.tile(SCALE, (12, 1))).T
    assert post.log_evidence() == pytest.approx(stats.multivariate_normal.logpdf((Y - MU - 1).ravel(), cov=joint))
    assert_allclose(post.mean(), MU + 1 + gain @ (Y - MU - 1).ravel())
    assert_allclose(post.dist.cov(), SCALE - gain @ np.tile(SCALE, (12, 1)))


@pytest.mark.parametrize("count", [None, 0.7], ids=["mean known", "neither known"])
def test_with_an_unknown_covariance_all_rows_are_a_matrix_t(count):
    if count:
        model, rows = (
            xb.MultivariateNormalModel(prior=xb.NormalInverseWishart(MU, count, 6, SCALE)),
            np.eye(12) + 1 / count,
        )
    else:
        model, rows = xb.MultivariateNormalModel(mean=MU, prior=stats.invwishart(6, SCALE)), np.eye(12)
    expected = stats.matrix_t.logpdf(Y, mean=np.tile(MU, (12, 1)), row_spread=rows, col_spread=SCALE, df=4)
    assert model.update(Y).log_evidence() == pytest.approx(expected, rel=1e-10)


def test_one_column_is_the_normal_model():
    for ours, theirs in [(None, None), (xb.NormalInverseWishart(1, 2, 6, 8), xb.NormalInverseGamma(1, 2, 3, 4))]:
        post = xb.MultivariateNormalModel(prior=ours).update(Y[:, :1])
        expected = xb.NormalModel(prior=theirs).update(Y[:, 0])
        for part in (lambda p: p, lambda p: p.marginal("variance"), lambda p: p.predictive()):
            assert_allclose(np.ravel(part(post).interval()), part(expected).interval())


def test_the_default_priors_centre_on_the_data():
    known = xb.MultivariateNormalModel(precision=np.linalg.inv(COVARIANCE)).update(Y)
    assert_allclose(known.dist.cov(), COVARIANCE / 12)
    post = xb.MultivariateNormalModel().update(Y)
    assert_allclose([known.mean(), post.mean()], [Y.mean(axis=0)] * 2)
    assert_allclose(post.marginal("covariance").mean(), stats.invwishart(11, 11 * np.cov(Y.T)).mean())


def test_an_offset_of_a_billion_costs_no_digits():
    far = Y + 1e9
    near, post = (xb.MultivariateNormalModel().update(y[:5]).update(y[5:]) for y in (far - 1e9, far))
    assert_allclose(post.dist.scale, near.dist.scale, rtol=1e-12)


def test_a_frame_gives_its_columns_and_collinear_ones_are_named():
    frame = pd.DataFrame(Y, columns=["a", "b", "c"]).assign(arm=[1, 2] * 6)
    assert xb.MultivariateNormalModel().update(frame, by="arm").model.columns == ("a", "b", "c")
    with pytest.raises(xb.DataError, match="'a', 'c' and 'total' are collinear"):
        xb.MultivariateNormalModel().update(frame.assign(total=frame.a + frame.c)).mean()


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"covariance": COVARIANCE, "mean": MU}, "at most one"),
        ({"covariance": np.triu(COVARIANCE)}, "symmetric"),
        ({"covariance": np.ones((3, 3))}, "positive definite"),
        ({"mean": [0, 0]}, "which is 3"),
    ],
)
def test_bad_constants_are_explained(known, message):
    with pytest.raises(xb.UsageError, match=message):
        xb.MultivariateNormalModel(**known).update(Y)
