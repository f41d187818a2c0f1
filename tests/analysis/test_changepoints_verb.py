"""The `changepoints` verb, on files as people save them."""

import json

import pytest
from click.testing import CliRunner
from pytest import approx

import exactbayes as xb
from exactbayes.cli import main

COUNTS = [2, 1, 3, None, 2, 2, 11, 9, 12, 10]


def run(*words):
    return CliRunner().invoke(main, ["changepoints", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def newest_first(tmp_path):
    lines = [f"2024-03-{day + 1:02},{count or ''}\n" for day, count in enumerate(COUNTS)]
    (path := tmp_path / "days.csv").write_text("day,count\n" + "".join(reversed(lines)))
    return path


def test_json_names_the_change_by_index_and_by_time(newest_first):
    answer = json.loads(run("poisson", newest_first, "--y", "count", "--time", "day", "--format", "json").stdout)
    found = xb.changepoints(xb.PoissonModel(), COUNTS)
    assert answer["locations"] == [6]
    assert answer["rows"] == {"used": 9, "skipped": 1}
    assert [row["start"] for row in answer["table"]] == ["2024-03-01", "2024-03-07"]
    assert [row["prob"] for row in answer["table"]] == [None, approx(found.prob[6])]
    assert [row["mean"] for row in answer["table"]] == approx(found.segments.mean())


def test_probabilities_have_a_row_for_every_time(newest_first):
    result = run("poisson", newest_first, "--y", "count", "--time", "day", "--probabilities", "--format", "csv")
    header, *rows = (line.split(",") for line in result.stdout.splitlines())
    assert header == ["index", "time", "prob"]
    assert rows[3] == ["3", "2024-03-04", "0.0"]
    assert [float(row[2]) for row in rows] == approx(xb.changepoints(xb.PoissonModel(), COUNTS).prob)


def test_a_bayes_factor_too_large_for_a_float_still_reads():
    words = ["normal", "--sigma", 1, "--y", "0,0,0,500,500,500", "--max-changes", 1]
    assert "strongly favour one change over none" in run(*words).stdout
    answer = json.loads(run(*words, "--format", "json").stdout)
    assert answer["bayes_factor"] is None
    assert answer["log_bayes_factor"] == approx(6 * 250**2 / 2, rel=1e-3)


@pytest.mark.parametrize(
    ("flags", "status"), [("--y 3", 1), ("--y 1,2 --max-changes 3", 2), ("--y 1,2 --prior empirical", 2)]
)
def test_exit_status(flags, status):
    assert run("poisson", *flags.split()).exit_code == status
