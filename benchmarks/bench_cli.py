"""The command line: every verb as a whole process.

On small inputs the baseline is `import scipy.special`, the least that any such program takes. On large ones it is the
same answer from a Python script, which prints nothing.
"""

import sys
from pathlib import Path

import duckdb
from harness import CACHE, EXACTBAYES, Process, Race, cached_file

EXAMPLES = Path(__file__).parents[1] / "examples"
SIGNUPS = f"bernoulli {EXAMPLES}/signups.csv --y converted --by variant"
RATES = "--successes won --trials tried --by name"
SMALL = {
    "fit, on numbers": "fit binomial --successes 7 --trials 10",
    "fit, on a file": f"fit {SIGNUPS}",
    "fit --plot": f"fit {SIGNUPS} --plot {CACHE}/plot.png",
    "fit --save": f"fit {SIGNUPS} --save {CACHE}/small.parquet --force",
    "update": f"update {CACHE}/small.parquet {EXAMPLES}/signups.csv --again",
    "merge": f"merge {CACHE}/small.parquet {CACHE}/small.parquet --again",
    "show": f"show {CACHE}/small.parquet",
    "predict": f"predict {CACHE}/small.parquet",
    "compare": f"compare {SIGNUPS}",
    "compare --report": f"compare {SIGNUPS} --report {CACHE}/report.html",
    "rank": f"rank binomial {EXAMPLES}/sellers.csv --successes returned --trials orders --by seller",
    "changepoints": f"changepoints poisson {EXAMPLES}/accidents.csv --y count --time year",
    "prior": "prior binomial --between 2% 8% --level 90%",
    "plan": "plan binomial --baseline 19% --lift 5%",
    "models": "models",
}


def simulated(name, columns, rows):
    return cached_file(name, lambda to: duckdb.sql(f"COPY (SELECT {columns} FROM range({rows}) t(i)) TO '{to}'"))


def large_jobs():
    """The name of each, its command, and the Python that does the same."""
    rates = simulated("rates.csv", "'shop ' || i AS name, 9 + hash(i) % 200 AS tried, hash(-i) % 9 AS won", 1_000_000)
    series = simulated("series.csv", "i // 250 % 2 * 3 + hash(i) % 1000 / 500 AS reading", 50_000)
    post = f"xb.BinomialModel().update('{rates}', successes='won', trials='tried', by='name')"
    state = f"{CACHE}/large.parquet"
    yield "fit, 1,000,000 groups to CSV", f"fit binomial {rates} {RATES} --format csv", f"{post}.summary()"
    yield "fit --save, the same", f"fit binomial {rates} {RATES} --save {state} --force", f"{post}.summary()"
    yield "show, the same", f"show {state}", f"xb.load('{state}').summary()"
    yield "rank, the same", f"rank binomial {rates} {RATES} --top 20", f"xb.empirical_bayes({post}).summary()"
    yield (
        "changepoints, 50,000 points",
        f"changepoints normal {series} --y reading --expected-length 250",
        f"xb.changepoints(xb.NormalModel(), '{series}', y='reading', expected_length=250).locations",
    )


def races():
    CACHE.mkdir(exist_ok=True)
    scipy = Process(sys.executable, "-c", "import scipy.special")
    importing = Process(sys.executable, "-c", "import exactbayes")
    yield Race("`import exactbayes`", "`import scipy.special`", importing, scipy, target=1 / 1.5, rtol=None)
    for work, command in SMALL.items():
        target = 1 / 2.5 if work == "fit, on numbers" else None
        yield Race(work, "`import scipy.special`", Process(EXACTBAYES, *command.split()), scipy, target, rtol=None)
    for work, command, script in large_jobs():
        python = Process(sys.executable, "-c", f"import exactbayes as xb; {script}")
        yield Race(work, "our Python, unprinted", Process(EXACTBAYES, *command.split()), python, rtol=None)
