"""The command line, as a user runs it."""

import csv
import io
import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner
from pytest import approx
from scipy import stats

import exactbayes as xb
from exactbayes.cli import VERBS, main


def run(line, *more):
    return CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)


def strict_json(result):
    def refuse(constant):
        raise AssertionError(constant)

    return json.loads(result.stdout, parse_constant=refuse)


def test_an_answer_explains_itself():
    text = run("fit binomial --successes 8502,8279 --trials 44700,45489 --by gate_30,gate_40").stdout
    assert "Beta(a=1, b=1) (uniform), worth 2 observations" in text
    assert "2 used, 0 skipped" in text
    assert "gate_30  44,700  0.190215  0.001856  [0.186590, 0.193867]" in text


def test_there_are_enough_digits_to_tell_the_ends_apart():
    assert "[999999999.98040, 1000000000.01960]" in run("fit normal --sigma 1 --mean 1e9 --n 1e4").stdout


def test_json_is_strict_and_at_full_precision():
    answer = strict_json(run("fit binomial --successes 7 --trials 10 --above 50% --level 90% --format json"))
    (row,) = answer["table"]
    assert (answer["model"], answer["prior"], answer["method"]) == ("binomial", "Beta(a=1, b=1)", "closed form")
    assert (answer["level"], answer["rows"], row["n"]) == (0.9, {"used": 1, "skipped": 0}, 10)
    assert [row["lower"], row["upper"], row["prob"]] == approx([*stats.beta(8, 4).interval(0.9), 0.88671875], rel=1e-14)
    assert strict_json(run("fit normal --y 1,2 --format json"))["table"][0]["mean"] is None


def test_labels_stay_text(tmp_path):
    labels = ["=SUM(A1)", "\x1b[31mred", 'a,"b"', "[bold]100%", "-5", "a\u200cb"]
    with (path := tmp_path / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("g", "y"), *((label, 1) for label in labels)])
    line = "fit bernoulli --y y --by g --format"
    assert {row["group"]["g"] for row in strict_json(run(line, "json", path))["table"]} == set(labels)
    cells = {row["g"] for row in csv.DictReader(io.StringIO(run(line, "csv", path).stdout))}
    assert cells == {"'=SUM(A1)", "\\x1b[31mred", 'a,"b"', "[bold]100%", "-5", "a\u200cb"}
    assert "\\x1b[31mred" in run(line, "table", path).stdout


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("fit binomial --successes 11 --trials 10", 1, "at most trials"),
        ("fit bernoulli --y 1,2", 1, "0 or 1"),
        ("fit poisson --y -3", 1, "0 or more"),
        ("fit bernoulli absent.csv --y y", 1, "absent.csv"),
        ("fit binomial --successes 1 --trials 1,500", 2, "one number or several"),
        ("fit binomial --successes 1", 2, "trials"),
        ("fit binomial --successes 1 --trials 2 --prior Beta(0,1)", 2, "a is 0"),
        ("fit binomial --successes 1 --trials 2 --level 95", 2, "level is 95"),
        ("fit normal --sigma -1 --y 1", 2, "sigma is -1"),
        ("fit binomal", 2, "Did you mean 'binomial'"),
        ("fti binomial", 2, "Did you mean 'fit'"),
        ("fit events.csv", 2, "a model comes first"),
        ("fit binomial", 2, "no data: give a file and --successes"),
        ("fit bernoulli --y 1 --level high", 2, "'--level': 'high' is not a number"),
        ("fit bernoulli --y 1 --prior jefreys", 2, "Did you mean 'Jeffreys'"),
        ("fit poisson --y 1 --prior Gamma(2,1)", 2, "Gamma(shape, rate=...)"),
        ("fit bernoulli --follow --prior empirical", 2, "--follow cannot"),
        ("prior binomial --prior hierarchical", 2, "learned from groups"),
        ("plan binomial --baseline 19% --lift 5% --level 90%", 2, "called prob"),
        ("compare binomial --successes 1 --trials 2", 1, "two or more"),
        ("compare binomial --successes 1,2 --trials 5,5 --baseline Z", 1, "'A', 'B'"),
    ],
)
def test_errors_are_one_message_with_the_right_status(line, status, words):
    result = run(line)
    assert (result.exit_code, result.stdout) == (status, "")
    assert words in result.stderr


@pytest.mark.parametrize("verb", VERBS)
def test_every_verbs_help_shows_examples(verb):
    assert f"exactbayes {verb}" in run(f"{verb} --help").stdout


def test_every_model_is_listed_and_has_help():
    listed = [row["model"] for row in strict_json(run("models --format json"))["table"]]
    assert listed == sorted(xb.Model.catalogue)
    assert all("--prior" in run(f"fit {name} --help").stdout for name in listed)


def test_a_usual_prior_goes_by_its_name():
    (row,) = strict_json(run("fit binomial --successes 7 --trials 10 --prior jeffreys --format json"))["table"]
    assert row["mean"] == approx(7.5 / 11)


@pytest.mark.parametrize("prior", ["Dirichlet(0.5)", "Dirichlet([0.5,0.5])", "jeffreys"])
def test_a_chain_takes_a_dirichlet_before_its_categories_are_known(prior):
    rows = strict_json(run(f"fit markov-chain --y a,b,a --prior {prior} --format json"))["table"]
    assert [row["mean"] for row in rows] == approx([0.25, 0.75, 0.75, 0.25])


def test_following_as_csv_keeps_the_notes():
    result = CliRunner().invoke(main, ["fit", "bernoulli", "--follow", "--format", "csv"], input="1\nNA\n0\n")
    assert "1 of the rows were skipped" in result.stderr


def test_updating_what_is_no_state_leaves_nothing_beside_it(tmp_path):
    (path := tmp_path / "events.csv").write_text("y\n1\n")
    assert run("update", path, "--y", "1").exit_code == 1
    assert list(tmp_path.iterdir()) == [path]


def test_compare_adds_its_columns():
    line = "compare binomial --successes 100,123 --trials 1000,1000 --prior Beta(0.5,0.5) --margin 0.01 --format json"
    baseline, challenger = strict_json(run(line))["table"]
    assert challenger["prob_best"] == approx(0.948953, abs=1e-6)
    assert challenger["lift_lower"] < 0 < challenger["lift"] < challenger["lift_upper"]
    assert challenger["prob_beats"] + challenger["prob_equal"] < 1
    assert baseline["lift"] is None
    assert baseline["expected_loss"] - challenger["expected_loss"] == approx(23 / 1001)


def command(*arguments, **keywords):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "exactbayes", *map(str, arguments)], **pipes, **keywords)


@pytest.mark.parametrize("stop", ["close the pipe", "Ctrl-C"])
def test_being_stopped_is_quiet(tmp_path, stop):
    (path := tmp_path / "many.csv").write_text("y\n" + "1\n" * 200_000)
    with command("fit", "bernoulli", path, "--y", "y", "--each-row", "--format", "json") as child:
        child.stdout.read(10)
        if stop == "Ctrl-C":
            child.send_signal(signal.SIGINT)
            child.stdout.read()
        child.stdout.close()
        assert child.stderr.read() == b""
        assert child.wait() == (130 if stop == "Ctrl-C" else 141)


@pytest.mark.parametrize("prior", ["empirical", "hierarchical"])
def test_a_learned_prior_loads_in_a_new_process(tmp_path, prior):
    run(f"fit binomial --successes 1,9,4,2 --trials 10 --each-row --prior {prior} --save", state := tmp_path / "state")
    with command("show", state) as child:
        assert prior.encode() in child.communicate()[0]


def test_ctrl_c_is_quiet_while_the_package_loads():
    script = """
import signal, sys, exactbayes_command
sys.addaudithook(lambda event, about: event == "import" and about[0] == "numpy" and signal.raise_signal(signal.SIGINT))
exactbayes_command.run()
"""
    stopped = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (stopped.returncode, stopped.stderr) == (130, b"")


def test_importing_loads_nothing_heavy():
    script = "import sys, exactbayes; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    heavy = {
        "scipy",
        "exactbayes.analysis",
        "scipy.stats",
        "scipy.optimize",
        "scipy.linalg",
        "duckdb",
        "narwhals",
        "matplotlib",
        "numba",
        "pandas",
        "rich",
    }
    assert not loaded & heavy
