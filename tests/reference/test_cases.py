"""288 reference cases, each computed with python-flint at 60 and at 84 digits and kept only if the two agreed."""

import json
import math
from pathlib import Path

import pytest

import exactbayes as xb

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text().splitlines()]


class Promise:
    """Nine digits up to about 1e9 observations and seven beyond, as docs/accuracy.md spells out."""

    def __init__(self, kind, given):
        arms = given.get("arms") or [given[side] for side in "AB" if side in given]
        sizes = [size for arm in arms for size in (arm if kind.startswith("beta") else arm[:1])]
        sizes += [given[key] for key in given.keys() & {"a", "b", "k", "n", "shape", "trials", "count"}]
        self.digits = 1e-9 if max(sizes, default=0) <= 2e9 else 1e-7

    def value(self, got, want, floor=1e-300):
        assert abs(got - want) <= self.digits * abs(want) + floor

    def log(self, got, want):
        assert abs(got - want) <= self.digits * max(abs(want), 1)

    def place(self, got, want, spread):
        assert abs(got - want) <= self.digits * spread + 1e-14 * abs(want) + 1e-300

    def ends(self, got, want):
        for side in (0, 1):
            self.place(got[side], want[side], want[1] - want[0])


def summary(keep, dist, want, x, level):
    keep.value(dist.cdf(x), want["cdf"])
    keep.log(dist.logcdf(x), want["log_cdf"])
    keep.log(dist.logsf(x), want["log_sf"])
    keep.ends(dist.interval(level), want["eti"])
    if want["hdi"]:
        keep.ends(dist.hdi(level), want["hdi"])


def contest(keep, dists, want):
    result, widest = xb.compare(dict(enumerate(dists))), max(dist.std() for dist in dists)
    for arm in range(len(dists)):
        keep.value(result.prob_best[arm], want["prob_best"][arm], 1e-12)
        keep.value(result.expected_loss[arm], want["expected_loss"][arm], keep.digits * widest)


class Kinds:
    def beta_summary(keep, want, a, b, x, level):
        summary(keep, xb.Beta(a, b), want, x, level)

    def gamma_summary(keep, want, shape, rate, x, level):
        summary(keep, xb.Gamma(shape, rate=rate), want, x, level)

    def beta_binomial_evidence(keep, want, a, b, successes, trials):
        flips = xb.BernoulliModel(xb.Beta(a, b)).update([1, 0], weights=[successes, trials - successes])
        keep.log(flips.log_evidence(), want["log_evidence"])
        model = xb.BinomialModel(xb.Beta(a, b))
        keep.log(model.update(successes=successes, trials=trials).log_evidence(), want["log_predictive_pmf"])
        keep.log(model.predictive(trials=trials).logpmf(successes), want["log_predictive_pmf"])

    def gamma_poisson_evidence(keep, want, shape, rate, count, exposure):
        model = xb.PoissonModel(xb.Gamma(shape, rate=rate))
        keep.log(model.update(count, exposure=exposure).log_evidence(), want["log_predictive_pmf"])
        keep.log(model.predictive(exposure=exposure).logpmf(count), want["log_predictive_pmf"])

    def normal_known_sd(keep, want, prior_mean, prior_sd, sigma, data):
        post = xb.NormalModel(sigma, xb.Normal(prior_mean, prior_sd)).update(data)
        keep.place(post.mean(), want["mean"], want["sd"])
        keep.value(post.std(), want["sd"])
        keep.log(post.log_evidence(), want["log_evidence"])

    def normal_unknown_sd(keep, want, m, k, a, b, data):
        post = xb.NormalModel(prior=xb.NormalInverseGamma(m, k, a, b)).update(data)
        keep.place(post.dist.mu, want["m"], math.sqrt(want["b"] / want["a"] / want["k"]))
        for name, key in (("count", "k"), ("shape", "a"), ("scale", "b")):
            keep.value(getattr(post.dist, name), want[key])
        keep.log(post.log_evidence(), want["log_evidence"])

    def cauchy_prior_normal(keep, want, n, xbar, sigma, loc, scale, mu0):
        post = xb.NormalModel(sigma, xb.Cauchy(loc, scale)).update(mean=xbar, n=n)
        keep.log(post.log_evidence(), want["log_marginal"])
        keep.place(post.mean(), want["mean"], want["sd"])
        keep.value(post.std(), want["sd"])
        keep.value(post.prob(above=mu0), want["prob_greater"], 1e-12)
        keep.log(post.dist.logsf(mu0), want["log_prob_greater"])
        keep.log(post.dist.logcdf(mu0), want["log_prob_less"])

    def beta_compare(keep, want, arms):
        contest(keep, [xb.Beta(*arm) for arm in arms], want)

    def gamma_compare(keep, want, arms):
        contest(keep, [xb.Gamma(shape, rate=rate) for shape, rate in arms], want)

    def student_compare(keep, want, arms):
        contest(keep, [xb.StudentT(*arm) for arm in arms], want)

    def beta_lift(keep, want, A, B, t, d):
        result = xb.compare({"A": xb.Beta(*A), "B": xb.Beta(*B)})
        keep.value(result.lift("B").sf(t), want["prob_lift_gt_t"], 1e-12)
        keep.value(result.difference("B").sf(d), want["prob_diff_gt_d"], 1e-12)
        keep.ends(result.lift("B").interval(), want["lift_eti"])
        keep.ends(result.difference("B").interval(), want["diff_eti"])


@pytest.mark.parametrize("case", CASES, ids=[f"{line}-{case['kind']}" for line, case in enumerate(CASES, 1)])
def test_reference_case(case):
    getattr(Kinds, case["kind"])(Promise(case["kind"], case["inputs"]), case["expected"], **case["inputs"])
