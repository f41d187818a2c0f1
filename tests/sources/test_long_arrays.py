"""Long arrays take shortcuts. None may cost a digit or let a bad value through."""

import math
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
import warnings
from decimal import Decimal
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
import pandas
import polars
import pytest

import exactbayes as xb
from exactbayes.errors import DataError
from exactbayes.numerics.parallel import in_blocks
from exactbayes.sources import costly
from exactbayes.statistics import Sum

LENGTH = 1_200_001


def repeated(values, dtype=None):
    return np.resize(np.array(values, dtype), LENGTH)


def tally(values):
    distinct, times = np.unique(values, return_counts=True)
    return list(zip(distinct.tolist(), times.tolist(), strict=True))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "i4", "i8", "u8", ">i4", "f2", "f4", "f8", ">f8", "g"])
def test_counts_of_any_type(dtype):
    y = repeated([0, 127, 3, 100], dtype)
    post = xb.PoissonModel(prior=xb.Gamma(1, rate=1)).update(y)
    events = sum(int(value) * times for value, times in tally(y.astype(int)))
    assert post.dist == xb.Gamma(1 + events, rate=1 + LENGTH)
    factorials = sum(times * mpmath.loggamma(value + 1) for value, times in tally(y.astype(int)))
    evidence = mpmath.loggamma(1 + events) - (1 + events) * mpmath.log(1 + LENGTH) - factorials
    assert post.log_evidence() == pytest.approx(float(evidence), rel=1e-12)


@pytest.mark.parametrize("large", [255, 256, 65_536, 2**32 - 1, 2**32, 2**50])
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_a_large_count_late_among_small_ones(large, dtype):
    y = repeated([1, 2], dtype)
    y[-2] = large
    assert xb.PoissonModel().update(y).stats.events == sum(int(value) * times for value, times in tally(y))


@pytest.mark.parametrize(
    ("model", "good", "bad"),
    [
        *((xb.BernoulliModel(), 1, bad) for bad in (2, -1, 256, 257, 2**32, -(2**63), 0.5, 1e-300, math.inf)),
        *((xb.PoissonModel(), 3, bad) for bad in (-1, -256, 2.5, 2.0**40 + 0.5, -1e-300, math.inf)),
        (xb.GeometricModel(), 3, 0),
        *((xb.ExponentialModel(), 1.5, bad) for bad in (-1e-320, math.inf, -math.inf)),
        *((xb.GammaModel(shape=2), 1.5, bad) for bad in (0.0, -0.0, -1e-320, math.inf)),
        *((xb.NormalModel(), 1.5, bad) for bad in (math.inf, -math.inf)),
        *((xb.BetaModel(), 0.5, bad) for bad in (0.0, 1.0, -0.5)),
    ],
)
def test_the_first_bad_value_is_named(model, good, bad):
    y = repeated([good], type(bad))
    y[[700_001, -1]] = bad
    with pytest.raises(DataError, match="at index 700001,"):
        model.update(y)


def test_more_successes_than_trials_in_columns_of_two_widths():
    successes, trials = repeated([3, 300]), repeated([44, 301])
    trials[-2] = 44
    with pytest.raises(DataError, match=f"300 at index {LENGTH - 2},.* which is 44"):
        xb.BinomialModel().update(successes=successes, trials=trials)


def test_blanks_and_a_negative_zero():
    post = xb.PoissonModel(prior=xb.Gamma(1, rate=1)).update(repeated([2.0, math.nan, -0.0]))
    assert (post.dist, post.skipped) == (xb.Gamma(1 + 2 * 400_001, rate=1 + 800_001), 400_000)


@pytest.mark.parametrize(
    "values", [[0.3, 7.1], [1e-200, 1e-150, 3.0], [1e200, 1e-200], [1e-12] * 20 + [1e12] * 12, [1 + 2e-13, 1 + 7e-13]]
)
@pytest.mark.parametrize("arrange", [np.asarray, np.sort])
def test_the_total_of_logs(values, arrange):
    y = arrange(repeated(values))
    with mpmath.workdps(40):
        logs = [times * mpmath.log(value) for value, times in tally(y)]
        expected = pytest.approx(float(sum(logs)), abs=1e-13 * float(sum(map(abs, logs))), rel=0)
    assert xb.GammaModel(shape=2).update(y).stats.logs == expected
    if min(values) >= 1:
        assert xb.ParetoModel(1).update(y).stats.exposure == expected


@pytest.mark.parametrize("centre", [0.0, 3.3, 9.1, 30.7, 1e4, 1e9])
@pytest.mark.parametrize("groups", [None, 3, 1_500])
def test_moments_of_repeating_values_at_any_distance_from_zero(centre, groups):
    """Repeats are the worst case, since their roundings all lean one way."""
    y, by = centre + repeated([0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 2.9]), groups and np.arange(LENGTH) % groups
    exact = [(Fraction(value), times) for value, times in tally(y[::groups])]
    n = sum(times for _, times in exact)
    mean = sum(value * times for value, times in exact) / n
    squares, cubes = (float(sum((value - mean) ** power * times for value, times in exact)) for power in (2, 3))
    for model in (xb.NormalModel(), xb.NormalModel(sigma=1)):
        spread = (post[0] if (post := model.update(y, by=by)).groups else post).stats.spread
        assert spread.minus(centre) == pytest.approx(float(mean - Fraction(centre)), abs=1e-11)
        assert spread.squares == pytest.approx(squares, rel=1e-10)
        assert math.isnan(spread.cubes) if model.sigma else spread.cubes == pytest.approx(cubes, rel=1e-8)


def test_a_pickle_holds_no_rows():
    assert len(pickle.dumps(xb.PoissonModel().update(repeated([1, 2, 5])))) < 2_000


def test_posteriors_hold_a_bounded_copy_of_their_rows(monkeypatch):
    monkeypatch.setattr(costly, "MOST_KEPT", sum(costly._kept) + 25_000_000)
    y, exposure = repeated([1, 2, 5]), repeated([0.5, 1.5])
    tracemalloc.start()
    posts = [xb.PoissonModel(prior=xb.Gamma(1, rate=1)).update(y, exposure=exposure) for _ in range(8)]
    assert 10_000_000 < tracemalloc.get_traced_memory()[0] < 30_000_000
    assert len({post.log_evidence() for post in posts}) == 1
    assert tracemalloc.get_traced_memory()[0] < 2_000_000
    tracemalloc.stop()


def test_blocks_within_blocks_and_from_many_threads():
    def nested():
        found.append(in_blocks(lambda outer: in_blocks(lambda inner: outer.start + inner.start, 4, 1), 30, 10))

    found = []
    threads = [threading.Thread(target=nested) for _ in range(8)]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert found == [[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]] * 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_has_threads_of_its_own():
    y = repeated([0, 1, 1])
    expected = xb.BernoulliModel().update(y).dist
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if not (child := os.fork()):
            os._exit(xb.BernoulliModel().update(y).dist != expected)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    "series",
    [
        pandas.Series,
        partial(pandas.Series, dtype=object),
        partial(pandas.Series, dtype=pandas.CategoricalDtype(["unseen", "yes", " yes", "no", ""])),
        polars.Series,
        partial(polars.Series, dtype=polars.Categorical),
        partial(polars.Series, dtype=polars.Enum(["unseen", "yes", " yes", "no", ""])),
    ],
)
def test_a_long_series_of_text_is_read_like_a_list(series):
    words = ["yes", "no", " yes", None, "", "no", "no"] * 2_000
    post = xb.BernoulliModel().update(series(words), by=series(words[::-1]))
    expected = xb.BernoulliModel().update(words, by=words[::-1])
    assert (post.groups, post.dist, post.skipped) == (["no", "yes"], expected.dist, expected.skipped)
    is_declared = isinstance(series(words).dtype, polars.Enum)
    counts = [1, 4_001, 6_001] if is_declared else [6_001, 4_001]
    assert xb.CategoricalModel().update(series(words)).dist == xb.Dirichlet(counts)
    each = xb.BernoulliModel().update(np.ones(len(words)), by=series(words), each_row=True)
    assert each.groups[:2] == ["yes", "no"]


def test_blanks_among_numbers_held_as_objects():
    for values in ([1, 0, math.nan], [Decimal(1), Decimal(0), math.nan]):
        with warnings.catch_warnings(action="error"):
            assert xb.BernoulliModel().update(np.array(values * 500, dtype=object)).dist == xb.Beta(501, 501)


@pytest.mark.parametrize("length", [3, 6_000])
def test_terms_may_use_any_operator_and_never_change_the_data(length):
    class Odd(xb.PoissonModel):
        def terms(self, xp, y, exposure):
            terms = super().terms(xp, y, exposure)
            odd = abs(3 - y) ** 2 + -y
            odd += y
            y *= 2
            return terms | {"odd": Sum(odd), "doubled": Sum(y), "many": Sum(sum([y] * 1_000))}

    y = np.resize([1.0, 2.0, 6.0], length)
    stats = Odd().update(y).stats
    assert (stats.events, stats.odd, stats.doubled, y[0]) == (3 * length, 14 * length // 3, 6 * length, 1)
    assert stats.many == 6_000 * length


def test_work_that_outlasts_the_main_thread():
    script = (
        "import threading, numpy, exactbayes as xb;"
        "work = lambda: (threading.main_thread().join(), print(xb.BernoulliModel().update(numpy.ones(10**6)).n));"
        "threading.Thread(target=work).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1000000\n"


@pytest.mark.parametrize("length", [7, 300, 70_000])
def test_equal_values_have_no_spread_under_any_weights(length):
    rng = np.random.default_rng(0)
    for value in rng.uniform(1, 9, 10):
        for by in (None, np.arange(length) % 2):
            spread = xb.NormalModel().update(np.full(length, value), weights=rng.random(length), by=by).stats.spread
            assert not np.any([spread.squares, spread.cubes])


@pytest.mark.parametrize("dtype", ["<i8", ">i8", "<i4"])
@pytest.mark.parametrize("odd", [-1, -256, 256, 257])
def test_no_count_wraps_round_as_it_is_narrowed(dtype, odd):
    y = np.ones(100_000, dtype)
    y[77_777] = odd
    unaligned = np.frombuffer(b" " + y.tobytes(), dtype, offset=1)
    for values in (y, unaligned):
        with pytest.raises(xb.DataError, match=f"y is {odd} at index 77777"):
            xb.BernoulliModel().update(values)
