"""The likelihood, the posterior, the evidence and the predictive agree with each other and with SciPy."""

import numpy as np
import pytest
from laws.case import answers, assert_close, for_cases, taken
from laws.drawing import SEEDS, SIZES, on_examples
from scipy import integrate, special

import exactbayes as xb
from exactbayes.distributions.families.von_mises import Circular, Wrapped


def log_height(dist, value):
    return dist.logpmf(value) if getattr(dist, "is_whole", False) else dist.logpdf(value)


def next_row(case, seed, n):
    """n rows, and one more with nothing but its observation and what a predictive is told."""
    rows, model = case.rows(seed, n + 1), case.model
    told = {x.name for x in model.conditions} | {x.name for x in model.inputs if x.default is None}
    return taken(rows, slice(n)), {name: rows[name][n:] for name in rows if name in told}


def predictive(post, row):
    return post.predictive(**{x.name: row[x.name][0] for x in post.model.conditions if x.name in row})


def assert_predicts_the_evidence(case, post, row):
    if case.log_predictive:
        found = case.log_predictive(post, **taken(row, 0))
    else:
        found = log_height(predictive(post, row), row[case.model.inputs[0].name][0])
    assert found == pytest.approx(post.update(**row).log_evidence() - post.log_evidence(), rel=1e-9, abs=1e-10)


def by_quadrature(post):
    """The same posterior, from its prior in a form that has no formulas. An angle's is cut where the posterior is."""
    if isinstance(post.prior, Circular):
        return post.with_prior(xb.Density(post.prior.logpdf, *post.dist.support))
    return post.with_prior(xb.Truncated(post.prior, *post.prior.support))


@for_cases()
@on_examples(seed=SEEDS, n=SIZES)
def test_the_likelihood_is_scipys(case, seed, n):
    rows = case.rows(seed, n)
    expected = [np.sum(case.log_likelihood(value, **rows)) for value in case.values]
    assert_close(map(case.fit(rows).log_likelihood, case.values), expected)


@for_cases()
@on_examples(seed=SEEDS, n=SIZES)
def test_bayes_rule_holds_at_each_value(case, seed, n):
    post = case.fit(case.rows(seed, n))
    for value in case.values:
        joint = log_height(post.prior, value) + post.log_likelihood(value)
        assert log_height(post.dist, value) == pytest.approx(joint - post.log_evidence(), rel=1e-9, abs=1e-9)


@for_cases("is_exchangeable")
@on_examples(seed=SEEDS, n=SIZES)
def test_the_evidence_obeys_the_chain_rule(case, seed, n):
    """p(first, rest) = p(first) p(rest | first), the last by Bayes' rule at one value."""
    rows, value = case.rows(seed, n), case.values[-1]
    first, both = case.fit(taken(rows, slice(2))), case.fit(rows)
    added = np.sum(case.log_likelihood(value, **rows)) - np.sum(case.log_likelihood(value, **taken(rows, slice(2))))
    rest = added + log_height(first.dist, value) - log_height(both.dist, value)
    assert both.log_evidence() == pytest.approx(first.log_evidence() + rest, rel=1e-9)


@for_cases()
@on_examples(seed=SEEDS, n=SIZES)
def test_the_predictive_is_a_ratio_of_evidences(case, seed, n):
    rows, row = next_row(case, seed, n)
    assert_predicts_the_evidence(case, case.fit(rows), row)


@for_cases()
def test_the_predictive_sums_to_its_tail_areas_and_to_one(case):
    rows, row = next_row(case, 0, 12)
    dist = predictive(case.fit(rows), row)
    if not isinstance(dist, xb.Distribution) or dist.batch_shape:
        pytest.skip("it is not a distribution of one number")
    low, high = np.quantile(rows[case.model.inputs[0].name], [0.3, 0.6], method="lower")
    if dist.is_whole:
        between = dist.pmf(np.arange(low + 1, high + 1)).sum()
    else:
        between = integrate.fixed_quad(dist.pdf, low, high, n=10)[0]
    assert dist.cdf(low) + between + dist.sf(high) == pytest.approx(1, rel=1e-8)


def mean_as_part_of(whole, part):
    """Angles that lie outside the whole's turn count a full turn further on, or back."""
    if not isinstance(whole.estimate, Wrapped):
        return part.mean()
    start, stop = whole.estimate.support
    return part.mean() + 2 * np.pi * (part.prob(below=start) - part.prob(above=stop))


@for_cases()
def test_a_mixture_prior_is_weighed_by_the_evidence(case):
    rows, row = next_row(case, 1, 8)
    priors, weights = [case.model.prior, case.other_prior], np.array([0.3, 0.7])
    parts = [case.fit(rows).with_prior(prior) for prior in priors]
    logs = np.log(weights) + [part.log_evidence() for part in parts]
    post = parts[0].with_prior(xb.Mixture(priors, weights))
    mean = np.tensordot(special.softmax(logs), [mean_as_part_of(post, part) for part in parts], 1)
    assert_close([post.log_evidence(), post.mean()], [special.logsumexp(logs), mean])
    assert_predicts_the_evidence(case, post, row)


@for_cases("has_one_continuous_parameter")
@on_examples(seed=SEEDS, n=SIZES)
def test_the_closed_form_is_the_quadrature(case, seed, n):
    rows, row = next_row(case, seed, n)
    exact = case.fit(rows)
    summed = by_quadrature(exact)
    assert summed.method == "quadrature"
    assert_close([*answers(summed), *summed.interval()], [*answers(exact), *exact.interval()])
    assert_predicts_the_evidence(case, summed, row)


@for_cases("has_one_continuous_parameter")
def test_the_predictive_by_quadrature_has_the_same_tails_and_moments(case):
    rows, row = next_row(case, 2, 12)
    post, x = case.fit(rows), row[case.model.inputs[0].name][0]
    if isinstance(post.prior, Circular):
        pytest.skip("the tails of an angle depend on where the circle is cut")
    exact, summed = (predictive(p, row) for p in (post, by_quadrature(post)))
    assert_close([summed.cdf(x), summed.mean(), summed.std()], [exact.cdf(x), exact.mean(), exact.std()])


@for_cases("has_one_continuous_parameter")
def test_the_answers_are_those_of_brute_force_integration(case):
    rows = case.rows(3, 10)
    post = case.fit(rows)
    start, stop = post.dist.ppf(1e-15), post.dist.isf(1e-20)
    cuts = np.concatenate([[start], post.dist.ppf([1e-6, 0.025, 0.5]), post.dist.isf([0.01, 1e-6, 1e-12]), [stop]])
    nodes, weights = special.roots_legendre(16)
    x = (cuts[:-1] + np.outer(nodes + 1, np.diff(cuts) / 2)).T
    likelihoods = np.vectorize(lambda value: np.exp(np.sum(case.log_likelihood(value, **rows))))(x)
    masses = post.prior.pdf(x) * likelihoods * np.outer(np.diff(cuts) / 2, weights)
    area = masses.sum()
    found = [post.log_evidence(), post.mean(), 0.025]
    assert_close(found, [np.log(area), (masses * x).sum() / area, masses[:2].sum() / area], rtol=1e-8)


@for_cases("has_one_continuous_parameter")
def test_a_billion_observations_keep_their_digits_by_either_route(case):
    exact = case.fit(case.rows(4, 20), weights=5e7)
    summed = by_quadrature(exact)
    assert_close([summed.mean(), summed.log_evidence()], [exact.mean(), exact.log_evidence()])
    assert summed.std() == pytest.approx(exact.std(), rel=1e-9, abs=0)
