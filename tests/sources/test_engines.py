"""Every engine against the array source."""

import datetime as dt
import math
from dataclasses import dataclass
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import exactbayes as xb
from exactbayes.errors import DataError, UsageError
from exactbayes.sources import ARRAYS, Options, Request, open_table
from exactbayes.statistics import POSITIVE, REAL, Input, Largest, Occurrences, Sum, Term
from exactbayes.statistics.inputs import WEIGHTS

ORDERED = {"pandas", "pandas-arrow", "polars", "arrow", "parquet", "csv"}
Y = Input("y", REAL, "")
SUM = Request((Y,), {"y": "y"}, lambda xp, y: {"total": Sum(y)})
N = 300


def labels(seed=0):
    return np.random.default_rng(seed).choice(["a", "b ", "b", "\u00e9", "e\u0301", "", None], N).tolist()


def holed(values):
    """With nulls, and with NaNs, which engines tell apart."""
    values = values.tolist()
    values[3::17] = [None] * len(values[3::17])
    if isinstance(values[0], float):
        values[5::19] = [math.nan] * len(values[5::19])
    return values


def assert_agree(model, table, by=None, **columns):
    names = {name: name for name in columns}
    got = model.update(table(**columns, **({"g": by} if by else {})), by="g" if by else None, **names)
    expected = model.update(by=by, **columns)
    assert (got.skipped, got.groups) == (expected.skipped, expected.groups)
    for answer in (lambda p: p.n, lambda p: p.mean(), lambda p: p.std(), lambda p: p.log_evidence()):
        np.testing.assert_allclose(answer(got), answer(expected), rtol=1e-9)
    assert got.notes == expected.notes
    return got, expected


@pytest.mark.parametrize("grouped", [False, True])
def test_outcomes(table, grouped):
    y = holed(np.random.default_rng(1).random(N) < 0.3)
    assert_agree(xb.BernoulliModel(), table, labels() if grouped else None, y=y)


@pytest.mark.parametrize("rate", [0.4, 14.0, 1e9])
def test_counts_that_repeat_and_that_do_not(table, rate):
    y = holed(np.random.default_rng(2).poisson(rate, N))
    assert_agree(xb.PoissonModel(prior=xb.Gamma(2, rate=2 / rate)), table, labels(), y=y)


def test_counts_with_exposure_and_weights(table):
    rng = np.random.default_rng(3)
    exposure = rng.uniform(0, 9, N) * (rng.random(N) < 0.9)
    y, weights = rng.poisson(3 * exposure), rng.uniform(0, 2, N).round()
    model = xb.PoissonModel(prior=xb.Gamma(2, rate=1))
    assert_agree(model, table, labels(), y=y, exposure=holed(exposure), weights=weights)


def test_counts_beside_a_fractional_constant(table):
    y = np.random.default_rng(9).integers(0, 200, N)
    assert_agree(xb.NegativeBinomialModel(2.5, prior=xb.Beta(3, 2)), table, labels(), y=y)


def test_huge_counts_at_far_apart_rates(table):
    rng = np.random.default_rng(4)
    by, trials = rng.integers(0, 4, N), rng.integers(10**8, 10**9, N)
    successes = rng.binomial(trials, np.array([0.0, 1e-4, 0.6, 1.0])[by])
    assert_agree(xb.BinomialModel(), table, by.tolist(), successes=successes, trials=trials)


@pytest.mark.parametrize("centres", [(1e9, 1e9, 1e9), (1e9, 0.0, -3e6)])
def test_groups_far_from_zero_and_from_each_other(table, centres):
    rng = np.random.default_rng(5)
    by = rng.integers(0, 3, N)
    y = np.array(centres)[by] + rng.normal(size=N)
    by[0], y[0] = 7, 0.001234567  # a group of one
    got = xb.NormalModel().update(table(y=y, g=by), y="y", by="g").stats.spread
    for at, label in enumerate([0, 1, 2, 7]):
        exact = [Decimal(value) for value in y[by == label]]
        mean = sum(exact) / len(exact)
        assert float(Decimal(got.pivot[at]) + Decimal(got.offset[at]) - mean) == pytest.approx(0, abs=1e-12)
        assert got.squares[at] == pytest.approx(float(sum((value - mean) ** 2 for value in exact)), rel=1e-9)


def test_readings_and_summaries(table):
    rng = np.random.default_rng(6)
    y, sd = holed(1e9 + rng.exponential(size=N)), rng.uniform(0.5, 2, N)
    assert_agree(xb.MeasurementModel(prior=xb.Normal(1e9, 5)), table, labels(), y=y, se=sd)
    model = xb.NormalModel(prior=xb.NormalInverseGamma(1e9, 1, 2, 2))
    got, expected = assert_agree(model, table, mean=y, sd=sd, n=rng.integers(1, 9, N))
    assert got.stats.spread.cubes == pytest.approx(expected.stats.spread.cubes, rel=1e-9)


def test_equal_values_have_no_spread(table):
    post = xb.NormalModel().update(table(y=[0.1] * 7 + [5.0, 6.0], g=[1] * 7 + [2, 2]), y="y", by="g")
    assert post.stats.spread.squares.tolist() == [pytest.approx(0, abs=1e-30), pytest.approx(0.5)]


def test_every_other_term_and_function(table):
    def terms(xp, y, kind, x):
        waves = xp.cos(y) + xp.sin(y) + xp.exp(-y) + xp.sqrt(y) + xp.log(y) + x[0] * x[1]
        return {"waves": Sum(waves), "top": Largest(y), "kinds": Occurrences(kind, 3)}

    rng = np.random.default_rng(7)
    inputs = (Input("y", POSITIVE, ""), Input("kind", REAL, "", categorical=True), Input("x", REAL, "", many=True))
    data = {"y": holed(rng.uniform(1, 9, N)), "kind": rng.choice(["u", " v", "w", None], N).tolist()}
    data |= {"weights": rng.integers(0, 3, N), "p": rng.random(N), "q": rng.random(N)}
    given = {"y": "y", "kind": "kind", "weights": "weights", "x": ["p", "Q"]}
    source, request = open_table(table(**data, g=labels())), Request((*inputs, WEIGHTS), given, terms, by="g")
    levels = {wanted.name: source.levels(request, wanted) for wanted in inputs[1:]}
    assert levels == {"kind": ("u", "v", "w"), "x": ("p", "q")}
    got = source.reduce(request._replace(levels=levels))
    arrays = data | {"x": np.column_stack([data["p"], data["q"]])}
    expected = ARRAYS.reduce(request._replace(given=arrays, by=labels(), levels=levels))
    assert (got.used, got.skipped) == (expected.used, expected.skipped)
    for name, leaf in expected.stats.leaves().items():
        np.testing.assert_allclose(got.stats.leaves()[name], leaf, rtol=1e-9)


@pytest.mark.parametrize(
    ("model", "columns", "message"),
    [
        (xb.BernoulliModel(), {"y": [0, 1] * 9 + [2]}, r"'y' is '?2'? .* 0 or 1"),
        (xb.BernoulliModel(), {"y": ["yes", "no", "maybe"]}, r"'y' is 'maybe' .*--success"),
        (xb.PoissonModel(), {"y": [1.0, 2.5, 3.0]}, r"'y' is '?2.5'? .* whole"),
        (xb.PoissonModel(), {"y": [1, -1, 3]}, r"'y' is '?-1'? "),
        (xb.PoissonModel(), {"y": [1, 2], "exposure": [1.0, 0.0]}, "0 where exposure is 0"),
        (xb.BinomialModel(), {"successes": [1, 5], "trials": [9, 4]}, "at most trials, which is 4"),
        (xb.NormalModel(), {"y": [1.0, math.inf]}, r"'y' is '?inf'? .* finite"),
        (xb.NormalModel(), {"y": ["1.5", "N/A", "3 kg"]}, r"'y' is '3 kg' "),
        (xb.MeasurementModel(), {"y": [1.0, None], "se": [1.0, 0.0]}, r"'se' is '?0"),
    ],
)
def test_a_bad_value_is_named(table, model, columns, message):
    with pytest.raises(DataError, match=message):
        model.update(table(**columns), **{name: name for name in columns})


@pytest.mark.parametrize("kind", [pa.int8(), pa.int32(), pa.float32(), pa.decimal128(9, 2), pa.string()])
def test_narrow_types_do_not_overflow(table, kind):
    wins, tries = (
        pa.array(values * 150, pa.int32()).cast(pa.string()).cast(kind) for values in ([100, None], [127, 9])
    )
    post = xb.BinomialModel().update(table(wins=wins, tries=tries), successes="wins", trials="tries")
    assert (post.dist, post.skipped) == (xb.Beta(15001, 4051), 150)


def test_a_number_stands_for_every_row(table):
    data = table(wins=[1, 2, 3])
    for trials in (10, "10"):
        assert xb.BinomialModel().update(data, successes="wins", trials=trials, weights=2).dist == xb.Beta(13, 49)
    with pytest.raises(DataError, match="at most trials, which is 2"):
        xb.BinomialModel().update(data, successes="wins", trials=2)


def test_labels_of_several_columns_and_types(table, engine):
    day, big = dt.date(2024, 2, 29), 2**60
    data = table(y=[1, 0, 1, 1], g=[big + 1, big, None, big], h=[day, day, day, None])
    if engine != "pandas":  # which has made floats of them
        post = xb.BernoulliModel().update(data, y="y", by=["g", "h"])
        day = str(day) if engine == "csv" else day
        assert (post.groups, post.skipped) == ([(big, day), (big + 1, day)], 2)


def test_a_group_whose_rows_are_all_skipped_stays(table):
    post = xb.NormalModel(sigma=1, prior=xb.Normal(3, 1)).update(table(y=[1.0, None], g=["NA", "b"]), y="y", by="g")
    assert (post.groups, post.mean().tolist(), post.skipped) == (["NA", "b"], [2.0, 3.0], 1)


def test_success_names_the_outcome(table):
    data = table(status=["won", "lost", " Won", "open", None], score=[1.5, 2.5, 1.5, 3.0, 1.0])
    assert xb.BernoulliModel().update(data, y="status", success="won").dist == xb.Beta(3, 3)
    assert xb.BernoulliModel().update(data, y="status", success="won", weights="score").dist == xb.Beta(4, 6.5)
    with pytest.raises(DataError, match=r"'wun' never occurs.*Did you mean 'won'"):
        xb.BernoulliModel().update(data, y="status", success="wun")
    assert "never occurs" in xb.BernoulliModel().update(table(y=["lost"]), y="y", success="won").notes[0]


def test_columns_are_found_and_never_run(table, engine):
    name = "a.b'; DROP TABLE t; --" if engine != "spark" else "a b'; --"
    data = table(**{name: [1, 0], " Visits ": [2, 3]})
    assert xb.BinomialModel().update(data, successes=name, trials="visits").dist == xb.Beta(2, 5)
    with pytest.raises(DataError, match=r"no column 'Visit'.*Did you mean ' ?Visits ?'"):
        xb.PoissonModel().update(data, y="Visit")


def test_rows_need_an_order(table, engine):
    source = open_table(table(y=[30.0, 10.0, None, 20.0, 5.0], day=[3, 1, 4, 2, None]))
    rows = source.rows(SUM._replace(options=Options(time="day")))
    assert (rows.columns["y"].tolist(), rows.times.tolist(), rows.skipped) == ([10, 20, 30], [1, 2, 3], 2)
    if engine in ORDERED:
        assert source.rows(SUM._replace(options=Options(where="y != 10"))).times.tolist() == [0, 3, 4]
    else:
        with pytest.raises(UsageError, match="no order"):
            source.rows(SUM)


def test_each_row_keeps_its_place_and_label(table):
    data = table(y=[1, None, 0], name=["z", "a", "z "], t=[1, 2, 3])
    post = xb.BernoulliModel().update(data, y="y", by="name", each_row=True, time="t")
    assert (post.groups, post.mean().tolist(), post.skipped) == (["z", "a", "z"], [2 / 3, 1 / 2, 1 / 3], 1)


def test_a_term_with_no_engine_form_needs_local_rows(table, engine):
    @dataclass
    class Doubled(Term):
        value: object

        def reduce(self, weights, by):
            return by.sum(2 * self.value, weights)

    source, request = open_table(table(y=[1.5, 2.0])), SUM._replace(terms=lambda xp, y: {"total": Doubled(y)})
    if engine in ORDERED:
        assert source.reduce(request).stats.total == 7
    else:
        with pytest.raises(UsageError, match="inside an engine"):
            source.reduce(request)


def test_units(table):
    data = table(
        user=["u1", "u1", "u2", "u3", "u3", "u4", None],
        arm=["A", "A ", "A", "\u00e9", "e\u0301", "A", "A"],
        bought=[0, 1, 0, 1, 1, None, 1],
        twice=["u1", "u2", "u3", "u1", "u2", "u4", "u5"],
    )
    post = xb.BernoulliModel().update(data, y="bought", by="arm", unit="user")
    assert (post.dist.a.tolist(), post.dist.b.tolist(), post.skipped) == ([2, 2], [2, 1], 2)
    assert xb.PoissonModel().update(data, y="bought", unit="user").dist == xb.Gamma(3.5, rate=3)
    assert xb.BinomialModel().update(data, successes="bought", trials=1, unit="user").dist == xb.Beta(4, 3)
    with pytest.raises(DataError, match="2 of the units in column 'twice' are in more than one group"):
        xb.BernoulliModel().update(data, y="bought", by="arm", unit="twice")


def test_a_unit_does_not_hide_a_bad_row(table):
    with pytest.raises(DataError, match=r"'y' is '?-1"):
        xb.PoissonModel().update(table(y=[3, -1], user=[1, 1]), y="y", unit="user")


def test_only_aggregates_come_back(monkeypatch):
    from exactbayes.sources.engines import fetch

    lengths, unmasked = [], fetch._unmasked
    monkeypatch.setattr(fetch, "_unmasked", lambda values: lengths.append(len(values)) or unmasked(values))
    rows = duckdb.sql("SELECT i % 3 AS g, i AS many, i % 2 AS few FROM range(50000) t(i)")
    for model, y in [(xb.NormalModel(), "many"), (xb.PoissonModel(), "many"), (xb.BernoulliModel(), "few")]:
        assert model.update(rows, y=y, by="g").n.sum() == 50_000
    assert max(lengths) <= 6


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_an_empty_frame_gives_the_prior(make):
    empty = make({"y": np.zeros(0), "g": np.zeros(0, dtype=int)})
    assert xb.BernoulliModel().update(empty, y="y").dist == xb.Beta(1, 1)
    assert xb.NormalModel(sigma=1, prior=xb.Normal(0, 1)).update(empty, y="y", by="g").groups == []


def test_what_only_pandas_has():
    frame = pd.DataFrame({0: [True, None, "no", 1], "arm": pd.Categorical(["b", "a", "b", "a"], ["c", "b", "a"])})
    for options in ({}, {"where": "arm != 'z'"}):
        post = xb.BernoulliModel().update(frame.set_index("arm"), y=0, by="arm", **options)
        assert (post.groups, post.dist.a.tolist(), post.dist.b.tolist()) == (["a", "b"], [2, 2], [1, 2])
    with pytest.raises(DataError, match="2 columns that 'y' could mean"):
        xb.BernoulliModel().update(pd.DataFrame([[1, 0]], columns=["y", "y"]), y="y")


def test_dictionary_labels():
    frame = pl.DataFrame({"y": [1, 0, 1], "g": ["b", "a", None]}).cast({"g": pl.Enum(["c", "b", "a"])})
    relation = duckdb.sql("SELECT y, g::ENUM('c', 'b', 'a') g FROM (VALUES (1, 'b'), (0, 'a'), (1, NULL)) t(y, g)")
    for data in (frame, frame.cast({"g": pl.Categorical}), frame.to_arrow(), relation):
        post = xb.BernoulliModel().update(data, y="y", by="g")
        assert (post.groups, post.dist.a.tolist(), post.skipped) == (["a", "b"], [1, 2], 1)


def test_many_text_labels(table):
    names = [f"n{at}" for at in np.random.default_rng(8).integers(0, 1500, 2000)]
    assert_agree(xb.BernoulliModel(), table, [None, *names], y=np.arange(2001) % 3 == 0)
    assert_agree(xb.BernoulliModel(), table, ["n1 ", *names], y=np.arange(2001) % 3 == 0)


def test_a_column_of_lists_is_refused():
    with pytest.raises(DataError, match="'g' holds lists"):
        xb.BernoulliModel().update(duckdb.sql("SELECT 1 AS y, [1] AS g"), y="y", by="g")


@pytest.mark.parametrize("by", [["g"], ["g", "h"]])
def test_the_few_small_groups_that_lose_digits_are_taken_again(table, by):
    rng = np.random.default_rng(10)
    y, labels = rng.normal(size=40), {"g": [f"g{at // 4}" for at in range(40)], "h": [0, 0, 1, 1] * 10}
    y[:4], y[-4:] = 3 + 1e-9 * y[:4], 0.1
    got = xb.NormalModel().update(table(y=y, **labels), y="y", by=by).stats.spread.squares
    expected = xb.NormalModel().update(y, by=[labels[name] for name in by]).stats.spread.squares
    np.testing.assert_allclose(got, expected, rtol=1e-9, atol=1e-30)


def test_counts_that_stop_repeating_are_not_tallied():
    rows = duckdb.sql("SELECT i % 2 AS s, if(i < 10000, 5, i) AS n FROM range(20000) t(i)")
    post = xb.BinomialModel().update(rows, successes="s", trials="n")
    assert post.n == 50_000 + sum(range(10_000, 20_000))


@pytest.mark.parametrize("write", [pq.write_table, lambda table, path: pl.from_arrow(table).write_parquet(path)])
def test_nan_in_parquet_is_a_blank(tmp_path, write):
    write(pa.table({"y": [1.0, math.nan, 3.0], "z": [1.0, math.nan, math.inf]}), path := tmp_path / "rows.parquet")
    for data in (path, duckdb.read_parquet(str(path))):
        post = xb.NormalModel(sigma=1).update(data, y="y")
        assert (post.mean(), post.skipped) == (2, 1)
        with pytest.raises(DataError, match="'z' is inf"):
            xb.NormalModel().update(data, y="z")


def test_a_short_parquet_file_of_many_groups(tmp_path):
    y, by = np.arange(3_000.0) % 7, np.arange(3_000) // 2
    pq.write_table(pa.table({"y": y, "bad": y - 1 + (by < 1_000), "g": by}), path := tmp_path / "rows.parquet")
    assert xb.PoissonModel().update(path, y="y", by="g").dist == xb.PoissonModel().update(y, by=by).dist
    with pytest.raises(DataError, match="'bad' is -1 in row 2,003"):
        xb.PoissonModel().update(path, y="bad", by="g")


def test_rounded_readings_keep_the_digits_of_a_gammas_shape(table):
    y = np.round(np.random.default_rng(1).normal(37, 0.4, 200_000), 1)
    model = xb.GammaModel(prior=xb.Independent(shape=xb.Gamma(1, rate=1e-4)))
    values, times = np.unique(y, return_counts=True)
    expected = model.update(values, weights=times).mean()
    assert model.update(table(y=y, g=np.ones(len(y), int)), y="y", by="g").mean() == pytest.approx(expected, rel=2e-10)


def test_numbers_alone_stand_for_every_row(table):
    data = table(g=["a", "b", "a"])
    assert xb.NormalModel(sigma=1).update(data, y=2.5).dist == xb.NormalModel(sigma=1).update([2.5] * 3).dist
    assert xb.BinomialModel().update(data, successes=1.0, trials=4.0, by="g").n.tolist() == [8, 4]


def test_waits_are_not_added_up_by_unit(table):
    with pytest.raises(xb.UsageError, match="event cannot be added up"):
        xb.ExponentialModel().update(table(y=[1.0, 2.0], user=[1, 1]), y="y", unit="user")
