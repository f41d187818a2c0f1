"""Groups, weights, missing values and bad input, through `update`."""

import copy
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import exactbayes as xb

COIN, COUNTS = xb.BernoulliModel(), xb.BinomialModel()


def test_groups_are_sorted_and_looked_up_by_label():
    post = COIN.update([1, 0, 1, 1], by=["b", "a", " b", "c"])
    assert post.groups == ["a", "b", "c"]
    assert post["b"].dist == xb.Beta(3, 1)
    assert post.n.tolist() == [1, 2, 1]
    with pytest.raises(KeyError, match="'a', 'b', 'c'"):
        post["d"]


def test_several_columns_give_tuples():
    post = COIN.update([1, 0, 1], by=[["x", "y", "x"], [2, 1, 1]])
    assert post.groups == [("x", 1), ("x", 2), ("y", 1)]
    assert post["y", 1].dist == xb.Beta(1, 2)


def test_a_later_batch_may_bring_new_groups():
    post = COIN.update([1, 0], by=["b", "c"]).update([1, 1], by=["a", "b"])
    assert dict(zip(post.groups, post.dist.a, strict=True)) == {"a": 2, "b": 3, "c": 1}
    with pytest.raises(ValueError, match="grouped alike"):
        post.update([1])


def test_each_row_keeps_a_skipped_rows_place():
    post = COUNTS.update(successes=[1, None, 3], trials=[2, 5, 3], each_row=True)
    assert post.mean() == approx([2 / 4, 1 / 2, 4 / 5])
    assert post.skipped == 1


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 0, math.nan, 1],
        np.ma.masked_array([1, 9, 0, 9, 1], mask=[0, 1, 0, 1, 0]),
        pd.array([True, None, False, None, True], dtype="boolean"),
        ["yes", "", "FALSE", "N/A", "1"],
    ],
)
def test_missing_values_are_skipped_and_counted(values):
    post = COIN.update(values)
    assert (post.dist, post.n, post.skipped) == (xb.Beta(3, 2), 3, 2)


def test_a_missing_label_is_skipped_and_a_group_without_data_gets_the_prior():
    post = COIN.update([1, 1, None], by=["a", None, "b"])
    assert (post.groups, post.skipped, post["b"].dist) == (["a", "b"], 2, COIN.prior)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.float32])
@pytest.mark.parametrize("rows", [100, 200_000])
def test_narrow_types_never_overflow(dtype, rows):
    post = COUNTS.update(successes=np.full(rows, 100, dtype), trials=np.full(rows, 127, dtype))
    assert post.dist == xb.Beta(100 * rows + 1, 27 * rows + 1)
    assert post.log_likelihood(0.8) == approx(rows * stats.binom.logpmf(100, 127, 0.8), rel=1e-11)


def test_changing_an_array_afterwards_changes_no_answer():
    successes, labels = np.array([1.0, 2.0]), np.array([0, 1])
    posts = [COUNTS.update(successes=successes, trials=3, **how) for how in ({"each_row": True}, {"by": labels})]
    successes[:], labels[:] = 0, 0
    for post in posts:
        assert post.mean() == approx([2 / 5, 3 / 5])
        assert post.log_evidence() == approx([math.log(1 / 4)] * 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: COIN.update([0, 1, 2]), "y is 2 at index 2, but it must be 0 or 1"),
        (lambda: COIN.update([0, "maybe"]), "'maybe'"),
        (lambda: COIN.update(np.r_[np.zeros(300_000), 0.5]), "0.5 at index 300000"),
        (lambda: COIN.update([1], weights=[-1]), "weights is -1"),
        (lambda: COIN.update([1, 0], by=["a"]), "same length"),
        (lambda: COIN.update([[1, 0], [0, 1]]), "shape"),
        (lambda: COIN.update(x=[1]), "no input 'x'"),
        (lambda: COIN.update(y="clicked"), "no table"),
        (
            lambda: COUNTS.update(successes=[1, 5], trials=[9, 4]),
            "successes is 5 at index 1.*at most trials, which is 4",
        ),
        (lambda: COUNTS.update(successes=-1, trials=3), "successes is -1"),
        (lambda: COUNTS.update(successes=[1, 2], trials=[3, 4, 5]), "same length"),
        (lambda: COUNTS.update(successes=1), "needs successes and trials"),
        (lambda: xb.PoissonModel().update([1.5]), "whole number"),
        (lambda: xb.PoissonModel().update([2], exposure=[0]), "0 where exposure is 0"),
        (lambda: xb.NormalModel().update([1, math.inf]), "y is inf"),
        (lambda: xb.NormalModel().update(mean=1, n=3), "mean and sd and n"),
        (lambda: xb.NormalModel().update([1e-160, 3e-160]), "other units"),
        (lambda: xb.NormalModel().update([1e160, 3e160]), "other units"),
        (lambda: xb.ExponentialModel().update([1e308, 1e308]).mean(), "other units"),
        (lambda: COIN.update([1, 0], by=["a", "b"]).prob(above=[0.1, 0.2, 0.3]), "broadcasts"),
        (lambda: xb.NormalModel(sigma=0), "sigma is 0"),
        (lambda: xb.MeasurementModel().update([1], se=[0]), "se is 0"),
        (lambda: xb.BernoulliModel(prior=xb.Normal(5, 1)), "outside"),
        (lambda: xb.BernoulliModel(prior=0.5), "not a distribution"),
        (lambda: xb.LogNormalModel(prior=xb.Normal(0, 1)), "NormalInverseGamma"),
        (lambda: COIN.update([1]).interval(95), "level is 95"),
        (lambda: COIN.update([1]).log_likelihood(1.5), "value is 1.5"),
        (lambda: COIN.update([1]).predictive(exposure=2), "takes trials"),
        (lambda: xb.merge([COIN.update([1]), xb.BernoulliModel(xb.Beta(2, 2)).update([1])]), "one model and prior"),
        (lambda: xb.PoissonModel().update([1]).log_evidence(), "proper prior"),
    ],
)
def test_bad_input_names_the_value_and_the_rule(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_no_data_gives_back_the_prior():
    assert COIN.update([]).dist == COIN.update().dist == COIN.update([None]).dist == COIN.prior


def test_an_empty_sample_is_no_data():
    unknown, known = xb.NormalModel(), xb.NormalModel(1, xb.Normal(0, 1))
    assert unknown.update(mean=[3, 9], sd=2, n=[5, 0]).dist == unknown.update(mean=3, sd=2, n=5).dist
    assert known.update(mean=[3, 9], n=[5, 0]).log_evidence() == approx(stats.norm(0, 1.2**0.5).logpdf(3))


def test_an_improper_group_says_so_and_does_not_stop_the_others():
    post = xb.NormalModel().update([1, 2, 4, 7, 5, 5], by=list("aaabcc"))
    assert np.isnan(post.interval()[0]).tolist() == [False, True, True]
    assert "improper for b, c" in post.notes[0]
    assert "improper" in repr(post["b"])
    with pytest.raises(ValueError, match="improper"):
        post["b"].mean()


def test_with_prior_equals_a_fresh_update():
    post = COUNTS.update(successes=[3, 4], trials=9).with_prior(xb.Beta(2, 5))
    assert post.log_evidence() == xb.BinomialModel(xb.Beta(2, 5)).update(successes=[3, 4], trials=9).log_evidence()


def test_a_summary_converts_and_pickles():
    post = pickle.loads(pickle.dumps(COUNTS.update(successes=[1, 2], trials=4, by={"mean": ["a", "b"]})))
    table = post.summary(0.5, above=0.5)
    assert list(table.to_dict()) == ["mean_group", "n", "mean", "sd", "lower", "upper", "prob"]
    assert table["prob"] == approx(stats.beta([2, 3], [4, 3]).sf(0.5))
    assert (
        table.to_pandas().to_dict("list") == table.to_polars().to_dict(as_series=False) == table.to_arrow().to_pydict()
    )


def test_rows_that_vary_too_much_earn_a_note():
    rng = np.random.default_rng(1)
    wild = rng.binomial(5_000, rng.beta(2, 18, 30))
    counts = np.array([wild, 5_000 - wild])
    ratio = stats.chi2_contingency(counts).statistic / 29
    assert f"vary {ratio:.0f} times" in COUNTS.update(successes=wild, trials=5_000).notes[0]
    assert COUNTS.update(successes=rng.binomial(5_000, 0.1, 30), trials=5_000).notes == []
    assert "vary" in xb.NormalModel(sigma=1).update(rng.normal(0, 5, 40)).notes[0]


@pytest.mark.parametrize(
    ("post", "conflicts"),
    [
        (xb.BinomialModel(xb.Beta(50, 50)).update(successes=95, trials=100), True),
        (xb.BinomialModel(xb.Beta(50, 50)).update(successes=60, trials=100), False),
        (COUNTS.update(successes=0, trials=10**7), False),
        (xb.NormalModel(1, xb.Normal(0, 1)).update([5.0]), True),
        (xb.NormalModel(1, xb.Normal(0, 1)).update([4.0]), False),
        (xb.NormalModel(1, xb.Truncated(xb.Normal(0, 1), upper=1)).update(mean=2, n=100), True),
        (xb.PoissonModel(xb.Gamma(20, rate=10)).update([30]), True),
        (xb.BinomialModel(xb.Discrete({0.5: 1, 0.6: 1})).update(successes=10, trials=100), True),
        (xb.NormalModel(prior=xb.NormalInverseGamma(0, 1, 20, 20)).update([30, 31, 29, 30.5, 29.5]), True),
        (xb.NormalModel(prior=xb.NormalInverseGamma(0, 1, 20, 20)).update([1, 2, 0, 1.5, 0.5]), False),
    ],
)
def test_data_in_the_priors_far_tail_earn_a_note(post, conflicts):
    assert any("conflict" in note for note in post.notes) == conflicts


def test_a_sample_too_small_for_its_skew_earns_a_note():
    rng = np.random.default_rng(2)
    spend = rng.lognormal(4, 1, 3_000) * (rng.random(3_000) < 0.02)
    assert f"skew of {stats.skew(spend):.1f}" in xb.NormalModel().update(spend[:1_000]).update(spend[1_000:]).notes[0]
    assert xb.NormalModel().update(rng.normal(size=12)).notes == []


def test_a_question_beyond_the_range_gets_a_note():
    post = xb.BernoulliModel().update([1, 0, 0])
    assert "cannot be 19. Write a percentage as a fraction" in post.summary(above=19).notes[0]
    assert not post.summary(above=0, below=1).notes


def test_the_notes_of_a_table_are_a_plain_list():
    post = xb.PoissonModel().update([1, 200, 3])
    for table in (post.summary(), copy.copy(post.summary()), pickle.loads(pickle.dumps(post.summary()))):
        assert json.loads(json.dumps(copy.copy(table.notes))) == list(post.notes) != []


def test_values_that_never_vary_have_notes_under_a_proper_prior():
    post = xb.NormalModel(prior=xb.NormalInverseGamma(3, 1, 3, 4)).update([3.0] * 2_000)
    assert "Note" not in repr(post.summary())


def test_a_list_is_no_label():
    labels = np.empty(2, dtype=object)
    labels[:] = [["a"], ["b", "c"]]
    with pytest.raises(xb.DataError, match=r"\['a'\] cannot be a label"):
        xb.BernoulliModel().update([0, 1], by=labels)
