"""Tables: a CSV file beside pandas, and each engine beside its own bare group-by.

The rows are simulated. Both sides return the successes, the sum of the counts or the mean of each group; ours has
also checked every value, and tidied and sorted the labels. The target is to take at most 1.3 times as long.
"""

import json
import sys
from dataclasses import replace

import duckdb
import numpy as np
import polars as pl
from harness import EXACTBAYES, Process, Race, cached_file

import exactbayes as xb

ROWS = 5_000_000
TARGET = 1 / 1.3
MODELS = {  # the model, what it keeps of a group, and the aggregates of the bare query
    "outcomes": (xb.BernoulliModel(), lambda stats: stats.successes, ["sum", "count"]),
    "counts": (xb.PoissonModel(), lambda stats: stats.events, ["sum", "count"]),
    "readings": (xb.NormalModel(), lambda stats: stats.spread.mean, ["mean", "count", "variance"]),
}
WITH_PANDAS = """
import sys, pandas
from conjugate.distributions import Beta, Gamma
from conjugate.models import binomial_beta, poisson_gamma
arms = pandas.read_csv(sys.argv[1]).groupby("arm")["converted"].agg(["sum", "count"])
total, n = arms["sum"].to_numpy(), arms["count"].to_numpy()
"""
UPDATES = {
    "bernoulli": "print(binomial_beta(n=n, x=total, prior=Beta(1, 1)).dist.mean().tolist())",
    "poisson": "print(poisson_gamma(x_total=total, n=n, prior=Gamma(0.5, 1e-300)).dist.mean().tolist())",
}


def simulated(values, groups, labels):
    rng = np.random.default_rng(0)
    draws = {"outcomes": rng.binomial(1, 0.2, ROWS), "counts": rng.poisson(3, ROWS), "readings": rng.normal(5, 1, ROWS)}
    frame = pl.DataFrame({"g": rng.integers(0, groups, ROWS), "y": draws[values]})
    return frame if labels == "integer" else frame.with_columns(g="arm " + pl.col("g").cast(pl.String))


def engines(frame, path, how):
    """Each engine's name, its table, and its bare group-by, which returns the first aggregate."""
    arrow = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    pandas, short = arrow.to_pandas(), [name.replace("variance", "var") for name in how]
    sql = f"SELECT g, {', '.join(f'{name}(y) AS {name}' for name in how)} FROM '{path}' GROUP BY g"
    of_polars = [getattr(pl.col("y"), name)().alias(name) for name in short]
    yield "Parquet", path, lambda: duckdb.connect().sql(sql).fetchnumpy()[how[0]]
    yield "pandas", pandas, lambda: pandas.groupby("g")["y"].agg(short)[how[0]]
    yield "Polars", frame, lambda: frame.group_by("g").agg(of_polars)[how[0]]
    yield "PyArrow", arrow, lambda: arrow.group_by("g").aggregate([("y", name) for name in how])[f"y_{how[0]}"]


def frame_races(values, groups, labels):
    model, kept, how = MODELS[values]
    frame = simulated(values, groups, labels)
    path = cached_file(f"{values}-{groups}-{labels}.parquet", frame.write_parquet)
    tenfold = {}
    if groups < 10:  # the same rows ten times over, where that takes no memory
        tenfold["Parquet"] = lambda: model.update(long_path, y="y", by="g")
        tenfold["Polars"] = lambda: model.update(long_frame, y="y", by="g")
        long_frame = pl.concat([frame] * 10)
        long_path = cached_file(f"{values}-tenfold.parquet", long_frame.write_parquet)
    for name, table, bare in engines(frame, path, how):
        yield Race(
            f"{name}, {ROWS:,} {values}, {groups:,} {labels} labels",
            "its bare group-by",
            lambda table=table: np.square(kept(model.update(table, y="y", by="g").stats)).sum(),
            lambda bare=bare: np.square(np.asarray(bare(), dtype=float)).sum(),
            TARGET,
            ten_times=tenfold.get(name),
        )


def csv_race(work, name, columns, rows, model="bernoulli", target=None):
    columns = f"i AS user_id, 'arm ' || hash(i) % 4 AS arm, {columns}"
    path = cached_file(name, lambda to: duckdb.sql(f"COPY (SELECT {columns} FROM range({rows}) t(i)) TO '{to}'"))
    arguments = ["fit", model, path, "--y", "converted", "--by", "arm", "--format", "json"]
    return Race(
        f"`fit` on a CSV of {rows:,} {work}, whole process",
        "pandas + conjugate-models",
        Process(EXACTBAYES, *arguments, parse=lambda output: [row["mean"] for row in json.loads(output)["table"]]),
        Process(sys.executable, "-c", WITH_PANDAS + UPDATES[model], path, parse=json.loads),
        target,
    )


def csv_races():
    outcome = "(hash(-i - 1) % 5 = 0)::INT AS converted"
    others = ", ".join(f"hash(i + {at}) % 10000 / 100 AS x{at}" for at in range(100))
    longest = csv_race("outcomes", "visits-30000000.csv", outcome, 30_000_000, target=2.2)
    yield replace(csv_race("outcomes", "visits-3000000.csv", outcome, 3_000_000), ten_times=longest.ours)
    yield longest
    yield csv_race("counts", "counts.csv", "hash(-i - 1) % 7 AS converted", 10_000_000, "poisson")
    yield csv_race("rows of 103 columns", "wide.csv", f"{outcome}, {others}", 500_000)


def label_races():
    """Skewed groups under three columns, and labels that come as a Series."""
    rng, model = np.random.default_rng(1), xb.BernoulliModel()
    columns = {"shop": rng.zipf(1.3, ROWS) % 2_000, "day": rng.integers(0, 50, ROWS), "y": rng.binomial(1, 0.2, ROWS)}
    frame = pl.DataFrame(columns | {"device": rng.choice(["web", "ios", "android"], ROWS)})
    pandas, by = frame.to_pandas(), ["shop", "day", "device"]
    yield Race(
        f"pandas, {ROWS:,} outcomes, skewed labels in three columns",
        "its bare group-by",
        lambda: model.update(pandas, y="y", by=by).stats.successes,
        lambda: pandas.groupby(by)["y"].agg(["sum", "count"])["sum"],
        TARGET,
    )
    yield Race(
        f"Two pandas Series, {ROWS:,} outcomes, 3 text labels",
        "its bare group-by",
        lambda: model.update(pandas["y"], by=pandas["device"]).stats.successes,
        lambda: pandas["y"].groupby(pandas["device"]).agg(["sum", "count"])["sum"],
        TARGET,
    )


def races():
    yield from csv_races()
    yield from label_races()
    for values in MODELS:
        yield from frame_races(values, 4, "text")
        yield from frame_races(values, 1_000_000, "integer")
    yield from frame_races("outcomes", 1_000_000, "text")
