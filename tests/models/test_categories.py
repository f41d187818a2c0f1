"""Labels, counts of them and chains of them, against urns, enumeration and SciPy."""

from collections import Counter
from itertools import product

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import exactbayes as xb

CHAIN = xb.MarkovChainModel(["a", "b", "c"])


def urn(sequence):
    """The log chance of a chain, drawn value by value from an urn for each value before it, or for none."""
    seen, log_chance = Counter(), 0.0
    for before, value in zip([None, *sequence], sequence, strict=False):
        if value is not None:
            log_chance += np.log((1 + seen[before, value]) / (3 + sum(seen[before, x] for x in "abc")))
            seen[before, value] += 1
    return log_chance


def test_the_palmer_penguins():
    """The counts of each species are from Horst, Hill and Gorman (2020)."""
    post = xb.CategoricalModel().update(["Gentoo", "Adelie", "Chinstrap"], weights=[124, 152, 68])
    assert post.dist == xb.Dirichlet([153, 69, 125])
    assert_allclose(post.marginal("Gentoo").interval(), stats.beta.interval(0.95, 125, 222))


def test_categories_keep_their_order_and_blanks_are_skipped():
    labels = ["z", "a", None, "NA", " z "]
    assert xb.CategoricalModel(["z", "m", "a"]).update(labels).dist == xb.Dirichlet([3, 1, 2])
    found = xb.CategoricalModel().update(labels)
    assert (found.model.categories, found.n, found.skipped) == (("a", "z"), 3, 2)
    assert xb.CategoricalModel(["NA", "EU"]).update(["NA"]).n == 1


@pytest.mark.parametrize(
    ("categories", "y", "named"), [(["a", "b"], ["a", "c"], "'c'"), (3, np.array([0, 256]), "256")]
)
def test_an_unknown_category_is_named(categories, y, named):
    with pytest.raises(xb.DataError, match=f"y is {named} at index 1"):
        xb.CategoricalModel(categories).update(y)


def test_the_evidence_matches_brute_force():
    def mass(b, a):
        return 24 * a * b * (a**2 * b * (1 - a - b) ** 3)

    post = xb.CategoricalModel(prior=stats.dirichlet([2, 2, 1])).update(list("accbca"))
    assert np.exp(post.log_evidence()) == pytest.approx(integrate.dblquad(mass, 0, 1, 0, lambda a: 1 - a)[0])


@pytest.mark.parametrize("rows", [5, 70_000], ids=["as they are", "tallied"])
def test_rows_of_counts_are_their_labels_with_a_coefficient(rows):
    counts = np.random.default_rng(0).multinomial(6, [0.2, 0.3, 0.5], rows)
    post = xb.MultinomialModel().update(counts)
    labels = xb.CategoricalModel().update([0, 1, 2], weights=counts.sum(axis=0))
    coefficients = (stats.multinomial.logpmf(counts, 6, [1 / 3] * 3) + 6 * np.log(3)).sum()
    assert post.dist == labels.dist
    assert post.log_evidence() == pytest.approx(labels.log_evidence() + coefficients, rel=1e-10)


def test_rows_with_shares_of_their_own_draw_a_note():
    rng = np.random.default_rng(0)
    assert xb.MultinomialModel().update(rng.multinomial(50, [0.2, 0.3, 0.5], 40)).notes == []
    assert "too narrow" in xb.MultinomialModel().update(rng.multinomial(50, rng.dirichlet([1, 1, 1], 40))).notes[0]


def test_all_sequences_of_a_length_have_a_total_chance_of_one():
    sequences = list(product("abc", repeat=4))
    post = CHAIN.update(np.array(sequences).T.ravel(), by=np.tile(np.arange(81), 4))
    assert np.exp(post.log_evidence()).sum() == pytest.approx(1)
    assert_allclose(post.log_evidence(), list(map(urn, sequences)))


def test_batches_join_and_a_missing_value_breaks_the_chain():
    sequence = ["a", "b", None, "b", "b", "c", None, None, "a", "b"]
    for cut in range(len(sequence)):
        post = CHAIN.update(sequence[:cut]).update(sequence[cut : cut + 1]).update(sequence[cut + 1 :])
        assert_array_equal(post.dist.alpha, [[1, 3, 1], [1, 2, 2], [1, 1, 1]])
        assert (post.n, post.skipped, post.log_evidence()) == (7, 3, pytest.approx(urn(sequence)))


def test_a_fading_stream_breaks_at_a_missing_value_too():
    live = CHAIN.stream(half_life=1e15)
    live.observe(["a", None, "b", "c"])
    assert_allclose(live.posterior().dist.alpha, [[1, 1, 1], [1, 1, 2], [1, 1, 1]])


def test_a_long_chain_loses_no_step_between_blocks():
    y = np.random.default_rng(0).integers(0, 3, 1_200_000)
    arm, model = np.arange(len(y)) % 2, xb.MarkovChainModel(3)
    for post, path in ((model.update(y), y), (model.update(y, by=arm)[1], y[1::2])):
        assert_array_equal(post.dist.alpha - 1, np.histogram2d(path[:-1], path[1:], 3)[0])


def test_a_weight_is_a_run():
    assert CHAIN.update(list("abca"), weights=[2, 0, 3, 1]).dist == CHAIN.update(list("aaccca")).dist
    with pytest.raises(xb.DataError, match="whole number"):
        CHAIN.update(list("ab"), weights=[1, 0.5])


def test_the_next_value_follows_the_last_or_a_stated_one():
    post = CHAIN.update(list("ababa"))
    assert_allclose(post.predictive().pmf(["a", "b"]), [1 / 5, 3 / 5])
    assert post.predictive(after="b").pmf("a") == pytest.approx(3 / 5)
    assert post.update([None]).predictive().pmf("a") == pytest.approx(2 / 4)


def test_a_bayes_factor_tells_streaks_from_independent_flips():
    rng = np.random.default_rng(0)
    flips, streaks = rng.integers(0, 2, 500), (rng.random(500) < 0.25).cumsum() % 2
    low, high = (
        xb.log_bayes_factor(xb.MarkovChainModel().update(y), xb.BernoulliModel().update(y)) for y in (flips, streaks)
    )
    assert low < 0 < 30 < high


def test_a_chain_needs_rows_in_order():
    table = duckdb.from_df(pd.DataFrame({"y": list("cab"), "day": [3, 1, 2]}))
    with pytest.raises(xb.UsageError, match="no order"):
        CHAIN.update(table, y="y")
    assert CHAIN.update(table, y="y", time="day").dist == CHAIN.update(list("abc")).dist


def test_an_ordered_type_declares_the_categories():
    order, seen = ["low", "middle", "high"], ["high", "low", "low"]
    columns = pd.Series(pd.Categorical(seen, order, ordered=True), name="y"), pl.Series("y", seen, pl.Enum(order))
    model = xb.CategoricalModel(prior=xb.Dirichlet([10, 1, 1]))
    for column in columns:
        for post in (model.update(column), model.update(column.to_frame(), y="y")):
            assert (post.model.categories, post.dist.alpha.tolist()) == (tuple(order), [12, 1, 2])


def test_the_labels_of_a_series_of_counts_are_its_categories():
    first, second = (pd.Series(list(letters)).value_counts() for letters in ("aab", "abbb"))
    assert xb.MultinomialModel().update(first).update(second).dist == xb.Dirichlet([4, 5])
    assert xb.MultinomialModel(["A", "B"]).update(second).dist == xb.Dirichlet([2, 4])
    assert xb.MultinomialModel([1, 2]).update(pd.Series([2, 2, 1]).value_counts()).dist == xb.Dirichlet([2, 3])
    for index in ([0, 1, 0], [5, 6, 7], list("aba")):
        assert xb.MultinomialModel([1, 2, 3]).update(pd.Series([3, 9, 5], index)).dist == xb.Dirichlet([4, 10, 6])


def test_declared_numbers_and_bins(tmp_path):
    grades = pd.Series(pd.Categorical([3.0, 1.0, 3.0], [3.0, 1.0, 2.0], ordered=True), name="y")
    bins = pd.cut(pd.Series([1, 12, 3], name="y"), [0, 5, 10, 20])
    for column, alpha in ((grades, [3, 2, 1]), (bins, [3, 1, 2])):
        for post in (xb.CategoricalModel().update(column), xb.CategoricalModel().update(column.to_frame(), y="y")):
            post.save(tmp_path / "state.parquet", force=True)
            assert xb.load(tmp_path / "state.parquet").dist == xb.Dirichlet(alpha)
