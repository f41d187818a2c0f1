"""update, merge, show, predict, fit --save and fit --follow."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import exactbayes as xb
from exactbayes.cli import main

FILES = {
    "mon.csv": "won,variant\n1,A\n0,B\n1,B\n",
    "tue.csv": "variant,won\nC,1\nB,0\n,1\n",
    "bad.csv": "won,variant\n1,A\n2,A\n",
}
FIT = "fit bernoulli mon.csv --y won --by variant --save state.parquet"


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def run(words, *more, status=0, input=None):
    result = CliRunner().invoke(main, [*words.split(), *more], input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def answer(words, *more):
    return json.loads(run(f"{words} --format json", *more))


def test_resuming_and_merging_equal_one_batch():
    whole = answer("fit bernoulli mon.csv tue.csv --y won --by variant --above 0.5")
    run(FIT)
    run("fit bernoulli tue.csv --y won --by variant --save tue.parquet")
    assert answer("merge state.parquet tue.parquet --save all.parquet --above 0.5") == whole
    assert answer("show all.parquet --above 0.5") == whole
    assert answer("update state.parquet tue.csv --above 0.5") == whole
    assert answer("update state.parquet --y 1,0 --by C,C")["table"][2]["n"] == 3


@pytest.mark.parametrize("prior", ["", "--prior Beta(2,8)", "--prior empirical"])
@pytest.mark.parametrize("asked", ["compare {} --baseline B --margin 0.1", "rank {} --top 2 --best min"])
def test_a_state_stands_in_for_the_model_and_its_data(asked, prior):
    data = f"binomial --successes 20,45,90,31 --trials 100,110,400,200 --by A,B,C,D {prior}"
    run(f"fit {data} --save arms.parquet")
    assert answer(asked.format("arms.parquet")) == answer(asked.format(data))


def test_a_copy_in_one_list_is_refused_though_nothing_is_saved():
    Path("copy.csv").write_text(FILES["mon.csv"])
    assert "already counted" in run("fit bernoulli mon.csv copy.csv --y won", status=1)


def test_data_in_the_place_of_a_state_is_a_forgotten_model():
    duckdb.sql("COPY (FROM 'mon.csv') TO 'mon.parquet'")
    assert "a model or a saved state comes first" in run("compare mon.parquet --y won --by variant", status=1)
    assert "a model comes first" in run("compare mon.csv --y won --by variant", status=2)


def test_a_state_takes_in_others_when_it_is_named_by_save():
    run(FIT)
    run("fit bernoulli tue.csv --y won --by variant --save tue.parquet")
    run("merge state.parquet tue.parquet --save state.parquet")
    assert "already counted" in run("merge state.parquet tue.parquet --save state.parquet", status=1)
    assert answer("merge state.parquet tue.parquet --again")["rows"]["used"] == 7


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (FIT, 1, "--force"),
        ("update state.parquet mon.csv", 1, "already counted"),
        ("update state.parquet tue.csv mon.csv", 1, "already counted"),
        ("update state.parquet tue.csv bad.csv", 1, "line 3"),
        ("update state.parquet tue.csv --level 2", 2, "level"),
        ("update state.parquet --y 1", 1, "grouped alike"),
        ("update state.parquet --successes 1 --trials 2", 2, "takes --y"),
        ("update state.parquet", 2, "no data"),
        ("update tue.csv state.parquet", 1, "not a saved state"),
        ("merge state.parquet state.parquet", 1, "already counted"),
        ("merge state.parquet other.parquet", 1, "one model and prior"),
        ("merge other.parquet --save state.parquet", 1, "--force"),
        ("predict state.parquet --exposure 2", 2, "takes --trials"),
        ("predict state.parquet --trials 1,000", 2, "one number"),
        ("show nowhere.parquet", 1, "no saved state"),
        ("fit bernoulli mon.csv --y won --save mon.csv --force", 1, "another name"),
        ("fit bernoulli mon.csv --y won --save no/state.parquet", 1, "no folder"),
    ],
)
def test_a_refusal_changes_no_file(words, status, message):
    run(FIT)
    xb.BernoulliModel(prior=xb.Beta(2, 2)).update([1], by=["A"]).save("other.parquet")
    before = {name: Path(name).read_bytes() for name in ("state.parquet", *FILES)}
    assert message in run(words, status=status)
    assert before == {name: Path(name).read_bytes() for name in before}


def test_force_and_again_override():
    run(FIT)
    assert answer("update state.parquet mon.csv --again")["rows"]["used"] == 6
    run(f"{FIT} --force")
    assert answer("show state.parquet")["rows"]["used"] == 3


def test_standard_input_is_known_by_its_content():
    run("fit bernoulli - --y won --save state.parquet", input=FILES["mon.csv"])
    assert "already counted" in run("update state.parquet mon.csv", status=1)
    assert "grown" in run("update state.parquet -", input=FILES["mon.csv"] + "0,C\n", status=1)


def test_a_database_table_is_known_by_name_and_its_password_is_not_stored(monkeypatch):
    table = duckdb.sql("FROM (VALUES (1, 1), (0, 1), (1, 2)) visits(y, day)")
    monkeypatch.setattr("exactbayes.sources.database.connect", lambda url, name: table)
    source = "--db postgres://ann:hunter2@db.invalid/shop --table visits --where"
    run(f"fit bernoulli --save state.parquet {source} day=1")
    assert answer(f"update state.parquet {source} day=2")["rows"]["used"] == 3
    message = run(f"update state.parquet {source.replace(':hunter2', '')} day>=2", status=1)
    assert "already counted" in message
    assert b"hunter2" not in Path("state.parquet").read_bytes()


def test_predict_gives_the_beta_binomial():
    run("fit binomial --successes 7 --trials 10 --save state.parquet")
    (row,) = answer("predict state.parquet --trials 100 --above 70 --level 90%")["table"]
    truth = stats.betabinom(100, 8, 4)
    expected = [truth.mean(), truth.std(), *truth.interval(0.9), truth.sf(70)]
    assert [row[key] for key in ("mean", "sd", "lower", "upper", "prob")] == pytest.approx(expected, rel=1e-10)


def test_predict_for_vectors():
    xb.CategoricalModel().update(["a", "b", "a"], by=[1, 2, 2]).save("shares.parquet")
    rows = answer("predict shares.parquet --trials 12")["table"]
    assert [(*row["group"].values(), row["mean"]) for row in rows] == [
        (1, "a", 8),
        (1, "b", 4),
        (2, "a", 6),
        (2, "b", 6),
    ]
    x = np.random.default_rng(0).normal(size=(9, 2))
    xb.LinearModel().update(x @ [2, 3] + np.resize([1e-6, -1e-6], 9), x=x).save("line.parquet")
    rows = answer("predict line.parquet --x 1,1;1,0")["table"]
    assert [row["mean"] for row in rows] == pytest.approx([5, 2], abs=1e-4)


def test_follow_answers_each_line_before_the_next_arrives():
    words = [*FIT.replace("mon.csv", "--follow").split(), "--format", "json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "exactbayes", *words], text=True, **pipes) as child:
        seen = []
        for lines in ("Export of won games\nwon;variant\n1;A\n", '0;B\n1;"two\n', 'lines"\n', ";B\n"):
            print(lines, end="", file=child.stdin, flush=True)
            seen.append(json.loads(child.stdout.readline()))
        print("7;A", file=child.stdin, flush=True)
        assert "standard input: column 'won' is '7' on line 8" in child.stderr.read()
    assert [tuple(x["rows"].values()) for x in seen] == [(1, 0), (2, 0), (3, 0), (3, 1)]
    assert (child.returncode, xb.load("state.parquet").groups) == (1, ["A", "B", "two\nlines"])


@pytest.mark.parametrize(
    ("words", "text", "mean"),
    [
        ("bernoulli", "1\n1\n0", 3 / 5),
        ("binomial", "7,10\n1,8\n", 9 / 20),
        ("bernoulli --y won", '{"won": true}\n{"won": true}\n', 3 / 4),
        ("bernoulli --half-life 1", "y\n1\n0\n", 1.5 / 3.5),
        ("bernoulli --half-life 2d --time at", "at,y\n2024-01-05,0\n2024-01-01,1\n", 1.25 / 3.25),
    ],
)
def test_follow_reads_bare_values_json_and_times(words, text, mean):
    last = run(f"fit {words} --follow --format json", input=text).splitlines()[-1]
    assert json.loads(last)["table"][0]["mean"] == pytest.approx(mean, rel=1e-12)


def test_follow_equals_fit_over_many_blocks(monkeypatch):
    monkeypatch.setattr("exactbayes.cli.lines.PIECE", 97)
    monkeypatch.setattr("exactbayes.cli.lines.PIECES", 4)
    Path("long.csv").write_text(text := "y,g\n" + "".join(f"{1e9 + at % 7 / 8},{at % 3}\n" for at in range(150)))
    lines = run("fit normal --by g --follow --format json", input=text).splitlines()
    whole = answer("fit normal long.csv --by g")
    assert len(lines) > 3
    assert [row["sd"] for row in json.loads(lines[-1])["table"]] == pytest.approx([x["sd"] for x in whole["table"]])


def test_follow_matches_labels_across_blocks(monkeypatch):
    monkeypatch.setattr("exactbayes.cli.lines.PIECE", 9)
    monkeypatch.setattr("exactbayes.cli.lines.PIECES", 1)
    words, text = "fit bernoulli --by g --follow --format json", "y,g\n1,07\n1,7\n0,Oslo\n0,7\n0,7\n0,7\n1,OSLO\n"
    assert "only in letter case" in run(words, input=text, status=1)
    rows = json.loads(run(words, "--label-case", "merge", input=text).splitlines()[-1])["table"]
    assert {row["group"]["g"]: row["n"] for row in rows} == {"07": 1, "7": 4, "Oslo": 2}
