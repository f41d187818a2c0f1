"""Every source gives the same posterior, and keeping one loses nothing."""

import json
import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from laws.case import for_cases

import exactbayes as xb
from exactbayes.cli.data import flag_name
from exactbayes.cli.fit import fit

LABELS = np.resize(["b", "a", "a"], 24)


def as_table(rows):
    """The rows as a frame, and the keywords that name its columns."""
    columns, names = {"arm": LABELS}, {}
    for name, values in rows.items():
        split = {f"{name}{at + 1}": x for at, x in enumerate(values.T)} if values.ndim > 1 else {name: values}
        columns |= split
        names[name] = list(split) if values.ndim > 1 else name
    return pd.DataFrame(columns), names


def written(frame, path):
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path)
    return str(path)


SOURCES = {
    "pandas": lambda frame, _: frame,
    "polars": lambda frame, _: pl.from_pandas(frame),
    "lazy polars": lambda frame, _: pl.from_pandas(frame).lazy(),
    "pyarrow": lambda frame, _: pa.Table.from_pandas(frame),
    "duckdb": lambda frame, _: duckdb.from_df(frame),
    "csv": lambda frame, folder: written(frame, folder / "rows.csv"),
    "parquet": lambda frame, folder: written(frame, folder / "rows.parquet"),
}
UNORDERED = ("lazy polars", "duckdb")


@for_cases()
@pytest.mark.parametrize("source", SOURCES)
def test_all_sources_agree(case, source, tmp_path):
    rows = case.rows(0, len(LABELS))
    if case.is_exchangeable:
        rows["weights"] = np.resize([1.0, 2.0, 0.0, 1.0], len(LABELS))
    elif source in UNORDERED:
        pytest.skip("the source has no row order")
    frame, names = as_table(rows)
    post = case.model.update(SOURCES[source](frame, tmp_path), by="arm", **names)
    expected = case.fit(rows, by=LABELS)
    assert post.groups == ["a", "b"]
    assert_same_likelihood(case, post, expected)


def assert_same_likelihood(case, post, expected):
    """Which settles the posterior, and needs no quadrature."""
    np.testing.assert_allclose(post.n, expected.n, rtol=1e-12)
    for value in case.values:
        np.testing.assert_allclose(post.log_likelihood(value), expected.log_likelihood(value), rtol=1e-11)


@for_cases()
@pytest.mark.parametrize("by", [None, LABELS], ids=["whole", "grouped"])
def test_saving_and_pickling_lose_nothing(case, by, tmp_path):
    rows = case.rows(0, len(LABELS))
    post = case.fit(rows, by=by)
    post.save(tmp_path / "state.parquet")
    for again in (xb.load(tmp_path / "state.parquet"), pickle.loads(pickle.dumps(post))):
        assert (again.model, again.groups) == (post.model, post.groups)
        np.testing.assert_equal(again.stats.leaves(), post.stats.leaves())
    more = case.rows(1, len(LABELS))
    resumed = xb.load(tmp_path / "state.parquet").update(**more, by=by)
    assert_same_likelihood(case, resumed, post.update(**more, by=by))


@for_cases()
def test_the_command_line_gives_the_same_answer(case, tmp_path):
    rows = case.rows(0, len(LABELS))
    frame, names = as_table(rows)
    words = [case.model.name, written(frame, tmp_path / "rows.csv"), "--prior", repr(case.model.prior)]
    for name, value in (names | case.model.settings).items():
        if isinstance(value, bool):
            words.append(flag_name(name if value else f"no_{name}"))
        elif value is not None:
            words += [flag_name(name), ";".join(",".join(map(str, row)) for row in np.atleast_2d(value))]
    result = CliRunner().invoke(fit, [*words, "--format", "json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    means = [row["mean"] for row in json.loads(result.stdout)["table"]]
    np.testing.assert_allclose(means, np.ravel(case.fit(rows).mean()), rtol=1e-9)
