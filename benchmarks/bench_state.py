"""Saved state: a million groups, beside the same columns as plain Parquet."""

import duckdb
import numpy as np
from harness import CACHE, Race

import exactbayes as xb

GROUPS = 1_000_000
TARGET = 1 / 2


def posteriors():
    rng, numbers = np.random.default_rng(0), np.arange(GROUPS)
    texts = np.array([f"user {number:07}" for number in numbers], dtype=object)
    yield "Bernoulli, integer labels", xb.BernoulliModel().update(rng.integers(0, 2, GROUPS), by=numbers)
    yield "Bernoulli, text labels", xb.BernoulliModel().update(rng.integers(0, 2, GROUPS), by=texts)
    yield "Normal, integer labels", xb.NormalModel().update(rng.normal(size=3 * GROUPS), by=np.tile(numbers, 3))


def write_plain(post, path):
    with duckdb.connect() as connection:
        connection.register("columns", {"label": post.data.groups.columns[0], **post.stats.leaves()})
        connection.table("columns").write_parquet(str(path))


def read_plain(path):
    with duckdb.connect() as connection:
        return list(connection.read_parquet(str(path)).fetchnumpy().values())[-1].sum()


def races():
    CACHE.mkdir(exist_ok=True)
    state, plain = CACHE / "state.parquet", CACHE / "plain.parquet"
    for name, post in posteriors():
        save, write = lambda post=post: post.save(state), lambda post=post: write_plain(post, plain)
        yield Race(f"Save, {name}", "DuckDB, not flushed to disk", save, write, TARGET, rtol=None)
        yield Race(
            f"Load, {name}",
            "DuckDB",
            lambda: list(xb.load(state).stats.leaves().values())[-1].sum(),
            lambda: read_plain(plain),
            TARGET,
        )
