"""Rankings, against pairwise probabilities."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import integrate, special, stats

import exactbayes as xb
from exactbayes.cli import main

SUCCESSES, TRIALS = np.array([1, 80, 9, 48, 0, 48]), np.array([1, 100, 80, 90, 0, 90])
POST = xb.BinomialModel().update(successes=SUCCESSES, trials=TRIALS, by=list("ABCDEF"))


def test_expected_ranks_are_exact_over_widths_of_every_size():
    rng = np.random.default_rng(0)
    errors = 10 ** rng.uniform(-6, 2, 400)
    ranking = xb.rank(xb.MeasurementModel().update(rng.normal(rng.normal(size=400), errors), se=errors, each_row=True))
    mu, sigma = ranking.post.dist.mu, ranking.post.dist.sigma
    expected = 0.5 + special.ndtr((mu - mu[:, None]) / np.hypot(sigma, sigma[:, None])).sum(axis=1)
    assert ranking.post.method == "empirical Bayes"
    assert ranking.expected_rank == pytest.approx(expected, rel=1e-9)


def test_expected_ranks_under_a_given_prior():
    ranking = xb.rank(POST, prior=xb.Beta(0.05, 2), best="min")
    both = {label: POST.with_prior(xb.Beta(0.05, 2))[label] for label in POST}
    beaten = [sum(xb.compare({"own": both[x], "other": both[y]}).prob_best["own"] for y in POST) for x in POST]
    assert ranking.expected_rank == pytest.approx(0.5 + np.array(beaten), rel=1e-9)


def test_a_hierarchy_ranks_given_the_prior_and_then_averages():
    post = xb.MeasurementModel().update([28, 8, -3, 7], se=[15, 10, 16, 11], each_row=True)
    ranking = xb.rank(post)
    weights, given = ranking.post.conditional()
    gaps = (given.mu[:, None] - given.mu[..., None]) / np.hypot(given.sigma[:, None], given.sigma[..., None])
    assert ranking.post.method == "hierarchical quadrature"
    assert ranking.expected_rank == pytest.approx(0.5 + weights @ special.ndtr(gaps).sum(axis=-1), rel=1e-9)


def test_unknown_variances_are_ranked_by_their_means():
    rng, by = np.random.default_rng(0), np.repeat(np.arange(3), 4)
    ranking = xb.rank(xb.NormalModel().update(rng.normal(by, 1 + by), by=by))
    t = ranking.post.estimate
    frozen = stats.t(t.df, t.loc, t.scale)
    above = integrate.quad_vec(lambda x: frozen.pdf(x) * frozen.sf(x).sum(), -np.inf, np.inf, epsabs=1e-10)[0]
    assert ranking.expected_rank == pytest.approx(0.5 + above, rel=1e-9)


def test_each_category_is_ranked_apart():
    post = xb.CategoricalModel().update(list("xxxxxyyyyyzxzzzz"), by=list("AAAAABBBBBBCCCCC"))
    table = xb.rank(post).summary(top=1, above=0.5)
    assert (table["group"].tolist(), table["share"].tolist()) == (list("ABC"), list("xyz"))
    assert table["raw"] == pytest.approx([1, 5 / 6, 4 / 5])


def test_the_table():
    ranking = xb.rank(POST, prior="empirical")
    a, b = ranking.post.prior.a, ranking.post.prior.b
    table = ranking.summary(0.9, above=500, per=1000)
    order = [POST.groups.index(label) for label in table["group"]]
    dists = stats.beta(a + SUCCESSES[order], b + (TRIALS - SUCCESSES)[order])
    assert table["group"][0] == "B"  # not A, which has one success in one trial
    assert np.all(np.diff(table["expected_rank"]) >= 0)
    assert table["raw"][:2] == pytest.approx([800, 1000])
    assert np.isnan(ranking.raw[4])
    assert (table["lower"], table["mean"]) == (
        pytest.approx(1000 * dists.ppf(0.05)),
        pytest.approx(1000 * dists.mean()),
    )
    assert table["prob"] == pytest.approx(dists.sf(0.5))
    assert table["prior_weight"] == pytest.approx((a + b) / (a + b + TRIALS[order]))
    assert ranking.centre == pytest.approx(a / (a + b))
    assert len(ranking.summary(top=2)) == 2


@pytest.mark.parametrize("successes", [[0, 0, 0], [0, 9, 9]])
def test_an_improper_hierarchy_gives_way_to_a_weak_one(successes):
    ranking = xb.rank(xb.BinomialModel().update(successes=successes, trials=9, each_row=True))
    assert "weak, proper hyperprior" in ranking.notes[0]
    assert ranking.expected_rank.sum() == pytest.approx(6)


def test_groups_of_one_trial_each_can_be_ranked():
    ranking = xb.rank(xb.BernoulliModel().update([0, 1], each_row=True))
    assert ranking.expected_rank.sum() == pytest.approx(3, abs=1e-9)
    assert ranking.expected_rank[1] < 1.5


def test_one_success_among_zeros_can_be_ranked():
    ranks = xb.rank(xb.BinomialModel().update(successes=[0, 0, 0, 1], trials=9, each_row=True)).expected_rank
    assert ranks.argmin() == 3
    assert ranks.sum() == pytest.approx(10)


@pytest.mark.parametrize("question", [{"top": 0}, {"top": 1.5}, {"per": 0}, {"above": "high"}])
def test_bad_questions_are_refused(question):
    with pytest.raises(xb.UsageError, match=next(iter(question))):
        xb.rank(POST, prior="empirical").summary(**question)


def run(*words):
    result = CliRunner().invoke(
        main, [*words, "--successes", "1,80,9,48", "--trials", "1,100,80,90", "--format", "json"]
    )
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_command_line():
    post = xb.BinomialModel().update(successes=SUCCESSES[:4], trials=TRIALS[:4], each_row=True)
    for word, learn in (("empirical", xb.empirical_bayes), ("hierarchical", xb.hierarchical)):
        answer = run("fit", "binomial", "--each-row", "--prior", word)
        assert [row["mean"] for row in answer["table"]] == pytest.approx(learn(post).mean(), rel=1e-12)
        assert word in answer["method"]
    ranked = run("rank", "binomial", "--top", "2", "--per", "100", "--above", "50", "--prior", "Beta(1, 1)")
    assert [row["group"]["row"] for row in ranked["table"]] == [1, 0]
    assert ranked["table"][1]["prob"] == pytest.approx(0.75)
