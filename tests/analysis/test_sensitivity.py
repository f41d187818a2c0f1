"""How much an answer owes to its prior, and the `prior` verb."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy import integrate, stats

import exactbayes as xb
from exactbayes.cli import main


def run(line, *more):
    return CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False)


def test_the_answer_under_each_prior():
    post = xb.BinomialModel(prior=xb.Beta(4, 6)).update(successes=7, trials=10)
    found = xb.sensitivity(post, above=0.5, priors={"keen": xb.Beta(9, 1)})
    table = found.summary()
    chances = dict(zip(table["prior"], table["prob"], strict=True))
    for name, (a, b) in {"yours (in use)": (4, 6), "uniform": (1, 1), "Jeffreys": (0.5, 0.5), "keen": (9, 1)}.items():
        assert chances[name] == approx(stats.beta.sf(0.5, a + 7, b + 3))
    assert post.mean() == approx(found.prior_share * 0.4 + (1 - found.prior_share) * 0.7)
    assert np.isnan(found.overturning_worth)
    assert "no conclusion" in found.conclusion


@pytest.mark.parametrize("side", ["above", "below"])
def test_the_sceptic_of_each_group_just_undoes_its_conclusion(side):
    successes = np.array([70, 52, 5])
    post = xb.BinomialModel().update(successes=successes, trials=100, each_row=True)
    worth = xb.sensitivity(post, **{side: 0.5}).overturning_worth
    assert stats.beta.sf(0.5, successes + worth / 2, 100 - successes + worth / 2) == approx(
        [0.95, np.nan, 0.05], nan_ok=True
    )


def test_the_sceptic_of_a_normal_mean_has_a_closed_form():
    found = xb.sensitivity(xb.NormalModel(sigma=1, prior=xb.Cauchy(0, 1)).update([3.0]), above=0, level=0.9)
    assert found.overturning_worth == approx((3 / stats.norm.ppf(0.9)) ** 2 - 1)
    assert found.prior_share == approx((3 - 2.285139429055) / 3)


def test_a_conclusion_that_rests_on_the_prior_is_called_so():
    found = xb.sensitivity(xb.BinomialModel(prior=xb.Beta(90, 10)).update(successes=3, trials=5), above=0.5)
    assert found.overturning_worth == 0
    assert "rests on the prior" in found.conclusion


def test_the_sceptic_of_a_comparison_just_undoes_its_winner():
    model, counts = xb.BinomialModel(), {"A": 100, "B": 150}
    grouped = xb.compare(model.update(successes=list(counts.values()), trials=1000, by=list(counts)))
    worth = xb.sensitivity(grouped).overturning_worth
    centre = np.mean([stats.beta.median(k + 1, 1001 - k) for k in counts.values()])
    a, b = (stats.beta(k + worth * centre, 1000 - k + worth * (1 - centre)) for k in counts.values())
    assert integrate.quad(lambda x: b.pdf(x) * a.cdf(x), 0.05, 0.25)[0] == approx(0.95, abs=1e-8)
    apart = xb.compare({arm: model.update(successes=k, trials=1000) for arm, k in counts.items()})
    assert xb.sensitivity(apart).overturning_worth == approx(worth)


def test_many_experiments_each_have_their_own_sceptic():
    model, successes = xb.BinomialModel(), np.array([[100, 150], [100, 101], [300, 200]])
    labels = {"test": np.repeat([1, 2, 3], 2), "arm": ["A", "B"] * 3}
    frame = pytest.importorskip("pandas").DataFrame(labels | {"successes": successes.ravel(), "trials": 1000})
    many = xb.sensitivity(xb.compare(model.update(frame, by=["test", "arm"]), arms="arm"))
    each = [xb.sensitivity(xb.compare(model.update(successes=k, trials=1000, by=["A", "B"]))) for k in successes]
    assert many.overturning_worth == approx([one.overturning_worth for one in each], nan_ok=True)


def test_a_learned_prior_is_the_one_in_use():
    post = xb.BinomialModel().update(successes=[1, 30, 9, 48], trials=[10, 100, 80, 90], each_row=True)
    for learned in (xb.empirical_bayes(post), xb.hierarchical(post)):
        found = xb.sensitivity(learned)
        assert found.answers["yours (in use)"] is learned
        assert found.answers["uniform"].mean() == approx(post.mean())
        assert found.prior_share.argmax() == 0


def test_the_flag_shows_a_gap_that_is_due_to_the_prior():
    line = "compare binomial --successes 461,27,63,0,0 --trials 1172,222,1363,1052,1 --sensitivity --format json"
    rows = json.loads(run(line).stdout)["sensitivity"]["table"]
    first = {row["group"]["prior"]: row["prob_best"] for row in rows if row["group"]["group"] == "A"}
    assert first == approx({"uniform (in use)": 0.63199, "Jeffreys": 0.74246}, abs=5e-6)


def test_the_flags_work_on_a_saved_state(tmp_path):
    state = str(tmp_path / "state.parquet")
    run("fit poisson --y 30,40 --robust --prior Gamma(20,rate=10) --save", state)
    text = run("show --above 20 --sensitivity", state).stdout
    assert "Mixture" in text
    assert "sceptical prior that expects 20" in text


def test_the_prior_verb_gives_the_prior_its_worth_and_its_predictions():
    answer = json.loads(run("prior binomial --between 2% 8% --level 90% --trials 500 --format json").stdout)
    prior = xb.BinomialModel(prior=answer["prior"]).prior
    assert [prior.a, prior.b, answer["prior_worth"]] == approx([5.8012484, 120.5017885, 126.3030369], rel=1e-8)
    predicted = answer["predicts"]
    assert (predicted["lower"], predicted["upper"]) == stats.betabinom(500, prior.a, prior.b).interval(0.9)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("binomial --mean 5% --worth 200", "Beta(a=10, b=190)"),
        ("binomial --mean 5% --worth 200 --robust", "Mixture([Beta(a=10, b=190), Beta(a=1, b=1)]"),
        ("poisson --mean 3 --sd 1", "Gamma(shape=9, rate=3)"),
        ("normal --sigma 2 --mean 5 --worth 16", "Normal(mu=5, sigma=0.5)"),
        ("normal --sigma 1 --prior Cauchy(0,1)", "worth 0.5 observations"),
        ("poisson", "predicts nothing"),
    ],
)
def test_each_way_to_state_a_prior(line, shown):
    assert shown in run(f"prior {line}").stdout


@pytest.mark.parametrize(
    "line", ["binomial --mean 0.1", "binomial --between 8% 2%", "binomial --between 2 8", "normal --between 1 2"]
)
def test_a_statement_that_settles_no_prior_is_bad_usage(line):
    assert run(f"prior {line}").exit_code == 2


def test_jeffreys_prior_follows_the_information_of_a_wait():
    rows = xb.sensitivity(xb.GeometricModel().update([1, 2, 3]))
    assert rows.answers["Jeffreys"].dist == xb.Beta(3, 3.5)


def test_a_prior_of_another_parameter_is_refused():
    with pytest.raises(xb.UsageError, match="prior of the scale"):
        xb.sensitivity(xb.ExponentialModel().update([1, 2, 3]), priors=[xb.InverseGamma(3, scale=2)])


def test_the_sceptic_weighs_arms_by_exposure_however_the_rows_lie():
    def worth(pieces):
        y, exposure = [20, *[5000 / pieces] * pieces], [10, *[5000 / pieces] * pieces]
        post = xb.PoissonModel().update(y, exposure=exposure, by=["A", *"B" * pieces])
        return xb.sensitivity(xb.compare(post)).overturning_worth

    assert worth(1) == pytest.approx(worth(100), rel=1e-7)
