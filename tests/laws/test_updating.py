"""However the rows arrive, the posterior is the same."""

import numpy as np
import pytest
from hypothesis import strategies
from laws.case import all_cases, answers, assert_close, assert_same, for_cases, taken
from laws.drawing import SEEDS, SIZES, on_examples

import exactbayes as xb
from exactbayes.numerics import counts
from exactbayes.sources import blocks, costly
from exactbayes.statistics import formula, moments


def test_every_model_has_a_case():
    ours = {name for name, kind in xb.Model.catalogue.items() if kind.__module__.startswith("exactbayes")}
    assert {case.model.name for case in all_cases()} == ours


@for_cases()
@on_examples(seed=SEEDS, n=SIZES)
def test_one_row_at_a_time_is_the_batch(case, seed, n):
    rows, post = case.rows(seed, n), case.model
    for at in range(n):
        post = post.update(**taken(rows, [at]))
    assert_same(post, case.fit(rows))


@for_cases("is_exchangeable")
@on_examples(seed=SEEDS, n=SIZES, shards=strategies.integers(1, 5))
def test_shuffled_shards_merge_into_the_batch(case, seed, n, shards):
    rows = case.rows(seed, n)
    parts = np.array_split(np.random.default_rng(seed).permutation(n), shards)
    assert_same(xb.merge([case.fit(taken(rows, part)) for part in parts]), case.fit(rows))


@for_cases("is_exchangeable")
@on_examples(seed=SEEDS, n=SIZES)
def test_a_weight_repeats_a_row(case, seed, n):
    rows, weights = case.rows(seed, n), np.resize([2, 0, 1, 3], n)
    assert_same(case.fit(rows, weights=weights), case.fit(taken(rows, np.repeat(np.arange(n), weights))))


@for_cases()
@on_examples(seed=SEEDS, n=SIZES)
def test_groups_are_a_loop_of_single_posteriors(case, seed, n):
    rows, labels = case.rows(seed, 2 * n), np.resize(["b", "a", "a"], 2 * n)
    grouped = case.fit(rows, by=labels)
    singles = [case.fit(taken(rows, labels == label)) for label in grouped.groups]
    assert_close(answers(grouped), zip(*map(answers, singles), strict=True))
    assert_close(grouped.interval(), zip(*(single.interval() for single in singles), strict=True))
    assert grouped["a"].log_evidence() == pytest.approx(singles[0].log_evidence(), rel=1e-9)


@for_cases("is_exchangeable")
def test_each_row_is_a_loop_of_single_posteriors(case):
    rows = case.rows(0, 2)
    singles = [case.fit(taken(rows, [at])) for at in range(2)]
    assert_close(answers(case.fit(rows, each_row=True)), zip(*map(answers, singles), strict=True))


@for_cases()
def test_no_data_gives_the_prior(case):
    post = case.fit(taken(case.rows(0, 5), slice(0)))
    assert post.n == 0
    assert_close(post.interval(), post.model.estimate(post.prior).interval())
    assert abs(post.log_evidence()) < 1e-11


@for_cases()
def test_another_prior_needs_no_data_again(case):
    rows = case.rows(0, 12)
    direct = case.model.replace(prior=case.other_prior).update(**rows)
    assert_same(case.fit(rows).with_prior(case.other_prior), direct)


@pytest.fixture
def short_blocks(monkeypatch):
    """So that a few thousand rows take every shortcut, thread and merge that millions do."""
    monkeypatch.setattr(formula, "LONG", 64)
    monkeypatch.setattr(moments, "LONG", 64)
    monkeypatch.setattr(counts, "PIECE", 100)
    monkeypatch.setattr(costly, "FEW", 16)
    monkeypatch.setattr(costly, "PIECE", 200)
    monkeypatch.setattr(blocks, "SHORT", 512)
    monkeypatch.setattr(blocks, "BYTES", 1 << 12)
    return monkeypatch


@for_cases()
@pytest.mark.parametrize("kept_bytes", [0, 1 << 40], ids=["costly terms now", "costly terms later"])
@pytest.mark.parametrize("layout", ["plain", "grouped", "weighted"])
def test_long_arrays_give_the_statistics_of_short_ones(case, layout, kept_bytes, request):
    rows, places = case.rows(0, case.most_rows), np.arange(case.most_rows)
    more = {"plain": {}, "grouped": {"by": places % 2}, "weighted": {"weights": places % 3}}[layout]
    expected = case.fit(rows, **more)
    leaves = expected.stats.leaves()
    request.getfixturevalue("short_blocks").setattr(costly, "MOST_KEPT", kept_bytes)
    post = case.fit(rows, **more)
    for values in (*rows.values(), *more.values()):
        values[:] = values[0]  # the caller's arrays are free again, though some terms have yet to be worked out
    for name, leaf in post.stats.leaves().items():
        if not name.endswith(("pivot", "offset", "root")):  # which split the same mean in any way
            np.testing.assert_allclose(leaf, leaves[name], rtol=1e-10, atol=1e-10, err_msg=name)
    assert_same(post, expected)
