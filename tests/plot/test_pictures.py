"""Pictures show the right thing, on axes that can be read."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from laws.case import for_cases
from matplotlib.figure import Figure
from pytest import approx
from scipy import stats

import exactbayes as xb
from exactbayes.cli import main

COIN = xb.BinomialModel(prior=xb.Beta(4, 4))
AWKWARD = [r"$\frac$", "_hidden", "<b>&\x1b[0m"]


@pytest.fixture
def ax():
    return Figure().subplots()


def ticks(axis):
    axis.figure.draw_without_rendering()
    low, high = sorted(axis.get_view_interval())
    pairs = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
    return [label.get_text() for at, label in pairs if low <= at <= high]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_three_curves_of_bayes_rule(ax):
    assert xb.plot.posterior(COIN.update(successes=7, trials=10), ax=ax) is ax
    assert [name.split(",")[0] for name in legend(ax)] == ["prior", "likelihood", "posterior"]
    for line, shapes in zip(ax.lines, [(4, 4), (8, 4), (11, 7)], strict=True):
        assert line.get_ydata() == approx(stats.beta.pdf(line.get_xdata(), *shapes), abs=1e-9)
    assert all(tick.endswith("%") for tick in ticks(ax.xaxis))


@pytest.mark.parametrize(
    "post",
    [
        COIN.update(successes=3e8, trials=1e9),
        COIN.update(successes=0, trials=1e9),
        xb.BinomialModel(prior=xb.Beta(0.5, 0.5)).update(successes=0, trials=0),
        xb.NormalModel(sigma=1).update(mean=1e9, n=1e4),
        xb.NormalModel(sigma=1, prior=xb.Cauchy(0, 1)).update([50.0]),
        xb.PoissonModel().update(y=3, exposure=1e12),
    ],
    ids=lambda post: repr(post.dist),
)
def test_the_range_follows_the_mass(post, ax):
    xb.plot.posterior(post, ax=ax)
    (low, high), (lower, upper) = ax.get_xlim(), post.interval()
    assert low <= lower < upper <= high
    assert upper - lower > (high - low) / 8
    assert 0.2 < post.estimate.pdf(post.median()) * 5 / ax.get_ylim()[1] < 5
    assert len(set(shown := ticks(ax.xaxis))) == len(shown) >= 2


def test_axes_carry_the_users_names_as_text(ax):
    frame = pd.DataFrame({"$cost$": [3, 5, 4], "km": [1.0, 1.5, 1.0], "arm": AWKWARD})
    xb.plot.posterior(xb.PoissonModel().update(frame, y="$cost$", exposure="km", by="arm"), ax=ax)
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel() == r"rate of \$cost\$ per km"
    assert legend(ax) == [r"\$\frac\$", r"<b>&\x1b[0m", "_hidden"]


@for_cases()
def test_every_model_has_a_picture(case, ax):
    assert xb.plot.posterior(case.fit(case.rows(1, 30)), ax=ax).has_data()


def test_batches_and_convergence():
    posts = [COIN.update(successes=0.7 * n, trials=n) for n in (10, 100, 10_000)]
    assert legend(xb.plot.batches(posts, ax=Figure().subplots())) == ["prior", "after 10", "after 100", "after 10,000"]
    ax = xb.plot.convergence(posts, {"low": xb.Beta(1, 30), "high": xb.Beta(30, 1)}, ax=Figure().subplots())
    gaps = ax.lines[1].get_ydata() - ax.lines[0].get_ydata()
    assert gaps[0] > 0.5 > 0.01 > gaps[-1] > 0


def test_the_predictive_against_the_data(ax):
    xb.plot.predictive(xb.PoissonModel().update([0, 0, 1, 3]), [0, 0, 1, 3], ax=ax)
    assert [bar.get_height() for bar in ax.patches][:3] == approx(stats.nbinom.pmf([0, 1, 2], 4.5, 0.8))
    assert ax.lines[0].get_xydata().tolist() == [[0, 0.5], [1, 0.25], [3, 0.25]]


def test_the_lift_keeps_zero_in_view(ax):
    xb.plot.lift(xb.compare(COIN.update(successes=[1000, 2000], trials=10_000, by=["A", "B"])), ax=ax)
    assert ax.get_xlim()[0] < 0 < 1 < ax.get_xlim()[1]
    assert list(ax.lines[0].get_xdata()) == [0, 0]


@pytest.mark.parametrize("size", [12, 6_000])
def test_a_forest_names_few_groups_and_orders_many(size, ax):
    rng = np.random.default_rng(0)
    post = xb.BinomialModel().update(successes=rng.binomial(50, rng.beta(9, 20, size)), trials=50, each_row=True)
    xb.plot.forest(xb.rank(post, prior="empirical"), ax=ax)
    shrunk, raw = (line.get_xydata()[:, int(size > 40)] for line in ax.lines[:2])
    assert (np.diff(shrunk) <= 0).all()
    assert np.ptp(shrunk) < np.ptp(raw)
    assert len(ticks(ax.yaxis)) <= 12


def test_a_series_with_dates(ax):
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "calls": [2, 3] * 15 + [12, 13] * 15})
    xb.plot.changepoints(xb.changepoints(xb.PoissonModel(), frame, y="calls", time="day"), ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("day", "rate of calls")
    assert "Feb" in ticks(ax.xaxis)
    assert ax.patches[1].get_data().values == approx([2.5, 12.5], rel=0.02)


def test_a_designs_boundaries_and_power():
    design = xb.Design(xb.BinomialModel(), threshold=0.3, looks=[20, 40, 60])
    stops = xb.plot.boundaries(design, ax=Figure().subplots()).lines[0]
    assert stops.get_ydata() == approx([10 / 20, 17 / 40, 24 / 60])
    curve = xb.plot.power(design, ax=Figure().subplots()).lines[0]
    assert np.interp([0.3, 0.45], *curve.get_data()) == approx([0.1136299235, 0.8532635363], abs=1e-3)


def test_the_users_settings_are_left_alone(tmp_path):
    from matplotlib import pyplot

    with matplotlib.rc_context({"font.size": 17}):
        before = dict(matplotlib.rcParams)
        pyplot.close(xb.plot.distributions([xb.Beta(2, 3), stats.norm(0.5, 0.1)]).figure)
        xb.plot.save(xb.Beta(2, 3), tmp_path / "beta.svg")
        assert dict(matplotlib.rcParams) == before
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize(
    ("line", "name", "start"),
    [
        ("fit binomial --successes 7 --trials 10", "a.png", b"\x89PNG"),
        ("compare poisson --y 30,45", "a.PDF", b"%PDF"),
        ("rank binomial --successes 1,30,9 --trials 9,99,80 --prior empirical", "a.svg", b"<?xml"),
        ("changepoints poisson --y 1,2,1,9,8,9", "a.svg", b"<?xml"),
        ("prior binomial --between 2% 8%", "a.svg", b"<?xml"),
        ("plan normal --sigma 1 --baseline 5 --difference 1 --looks 2", "a.svg", b"<?xml"),
        ("plan normal --sigma 12 --width 2", "a.svg", b"<?xml"),
    ],
)
def test_each_verb_draws(line, name, start, tmp_path):
    CliRunner().invoke(main, [*line.split(), "--plot", str(tmp_path / name)], catch_exceptions=False)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("flag", ["--plot", "--report"])
def test_a_picture_or_a_page_never_replaces_data(flag, tmp_path):
    (data := tmp_path / "data.csv").write_text("y\n1\n0\n")
    assert CliRunner().invoke(main, ["fit", "bernoulli", str(data), flag, str(data)]).exit_code == 2
    assert data.read_text() == "y\n1\n0\n"


def test_a_distribution_is_a_table_in_a_notebook():
    assert "<td>0.66667</td>" in xb.Beta(8, 4)._repr_html_()
    assert "<td>999999998.04</td>" in xb.Normal(1e9, 1)._repr_html_()
    assert "and 88 more" in xb.Beta(np.arange(1, 101), 4)._repr_html_()
    assert "<table" not in xb.PoissonModel().prior._repr_html_()


@pytest.mark.parametrize("name", ["posterior", "predictive", "forest", "changepoints", "power", "widths"])
def test_the_wrong_kind_of_thing_is_refused_by_name(name):
    with pytest.raises(xb.UsageError, match="int"):
        getattr(xb.plot, name)(3)


def test_a_posterior_with_groups_is_compared_to_draw_its_lift():
    post = xb.BernoulliModel().update([1, 0, 1, 0], weights=[200, 800, 220, 780], by=list("AABB"))
    assert xb.plot.lift(post, ax=Figure().subplots()).get_xlabel() == "lift against A"


def test_the_lift_of_whole_numbers_is_drawn_as_a_row(ax):
    post = xb.HypergeometricModel(50).update(successes=[3, 5], trials=[10, 12], by=["a", "b"])
    assert ticks(xb.plot.lift(post, ax=ax).yaxis) == ["b"]


def test_a_log_normal_axis_does_not_pass_for_the_mean(ax):
    post = xb.LogNormalModel().update(pd.DataFrame({"weeks": [1, 10, 100, 30]}), y="weeks")
    assert xb.plot.posterior(post, ax=ax).get_xlabel() == "mean log of weeks"


def test_a_power_curve_may_start_at_an_end_of_the_range():
    design = xb.Design(xb.BinomialModel(), control=xb.BinomialModel(), looks=[50])
    chances = xb.plot.power(design, control=0, ax=Figure().subplots()).lines[0].get_ydata()
    assert chances[0] < 0.01 < 0.5 < chances[-1]
