"""A regression on any engine has the digits that it has on arrays, or is refused."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import exactbayes as xb

RNG = np.random.default_rng(0)
A, B, NOISE = RNG.normal(size=(3, 120))
COLUMNS = {
    "y": 1 + A - B + NOISE,
    "a": A,
    "b": B,
    "late": 1e9 + B,
    "near": A + 1e-5 * B,
    "total": A + 0.3 * B,
    "arm": np.append(np.arange(118) % 2, [2, 2]),
}


@pytest.mark.parametrize("x", [["a", "late"], ["a", "near"]], ids=["an offset", "nearly collinear"])
def test_the_digits_are_those_of_arrays(table, x):
    post = xb.LinearModel().update(table(**COLUMNS), y="y", x=x, by="arm")
    expected = xb.LinearModel().update(COLUMNS["y"], x=[COLUMNS[name] for name in x], by=COLUMNS["arm"])
    assert_allclose([post.mean(), post.std()], [expected.mean(), expected.std()], rtol=1e-9)


def test_a_wide_file_is_read_as_rows_and_a_wide_query_is_refused(tmp_path):
    frame = pl.DataFrame(RNG.normal(size=(200, 70)))
    frame.write_parquet(tmp_path / "wide.parquet")
    model = xb.MultivariateNormalModel()
    assert_allclose(model.update(tmp_path / "wide.parquet", y=frame.columns).mean(), frame.mean().row(0))
    with pytest.raises(xb.ExactBayesError, match="at most 64 columns"):
        model.update(frame.lazy(), y=frame.columns)


def test_collinear_columns_are_named(table):
    with pytest.raises(xb.DataError, match="'a', 'b' and 'total' are collinear"):
        xb.LinearModel().update(table(**COLUMNS), y="y", x=["a", "b", "total"]).mean()


def test_a_design_that_sums_of_products_blur_is_read_as_rows_or_refused(table, engine):
    x = {"a": A, "near": A + 1e-9 * B}
    data, model = table(y=COLUMNS["y"], **x), xb.LinearModel()
    if engine in ("lazy", "duckdb", "postgres", "spark"):
        with pytest.raises(xb.AccuracyError, match="condition number"):
            model.update(data, y="y", x=list(x))
    else:
        assert_allclose(model.update(data, y="y", x=list(x)).mean(), model.update(COLUMNS["y"], x=x).mean(), rtol=1e-7)
