"""Long arrays of counts read their evidence from tables."""

import mpmath
import numpy as np
import pytest

import exactbayes as xb


@pytest.mark.parametrize("most", [2_000, 1e12])
@pytest.mark.parametrize("prior", [(1, 1), (1e-3, 0.5), (90.5, 9), (1e6, 3e6)])
def test_many_sequences_keep_their_digits(prior, most):
    counts = np.floor(most ** np.random.default_rng(0).random((2, 5_000))) - [[1], [0]]
    groups = np.tile(np.arange(5_000), 2)
    post = xb.BernoulliModel(xb.Beta(*prior)).update(np.repeat([1, 0], 5_000), weights=counts.ravel(), by=groups)
    with mpmath.workdps(50):
        a, b = map(mpmath.mpf, prior)
        exact = [float(mpmath.log(mpmath.beta(a + s, b + f) / mpmath.beta(a, b))) for s, f in counts.T[:100].tolist()]
    assert post.log_evidence()[:100] == pytest.approx(exact, rel=1e-11)
