import subprocess
import sys
import traceback

import pytest

import exactbayes as xb
from exactbayes.errors import DataError, UsageError
from exactbayes.sources.database import connect, without_password


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgres://me:pa@ss/w?rd@127.0.0.1:5432/db", "postgres://me:***@127.0.0.1:5432/db"),
        ("postgres://127.0.0.1/db?password=abc&user=me", "postgres://127.0.0.1/db?password=***&user=me"),
        ("postgres://me@127.0.0.1:5432/db", "postgres://me@127.0.0.1:5432/db"),
    ],
)
def test_passwords_are_hidden(url, shown):
    assert without_password(url) == shown


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ibis", None)
    with pytest.raises(UsageError, match=r'me:\*\*\*@.*pip install "ibis-framework\[postgres\]"'):
        connect("postgresql://me:secret@127.0.0.1/db", "t")


@pytest.mark.engines
def test_a_table_by_url(postgres, postgres_url):
    postgres.raw_sql("CREATE SCHEMA shop; CREATE TABLE shop.visits AS SELECT 1::float4 y FROM generate_series(1, 9)")
    table = connect(postgres_url, "shop.visits")
    assert xb.BernoulliModel().update(table, y="y").dist == xb.Beta(10, 1)
    with pytest.raises(DataError, match="Did you mean 'visits'"):
        connect(postgres_url, "shop.visit")
    assert "s3cr" not in repr(table)


@pytest.mark.engines
def test_the_command_line_neither_prints_nor_stores_a_password(postgres, postgres_url, tmp_path):
    postgres.raw_sql("CREATE TABLE clicks AS SELECT i % 2 AS y, i AS n FROM generate_series(1, 9) i")
    state, source = tmp_path / "state.parquet", ["--db", postgres_url, "--table", "clicks"]
    commands = [
        ["fit", "bernoulli", *source, "--y", "y", "--save", state, "--report", tmp_path / "report.html"],
        ["update", state, *source],
        ["fit", "bernoulli", *source, "--y", "n"],
    ]
    runs = [
        subprocess.run([sys.executable, "-m", "exactbayes", *words], capture_output=True, check=False)
        for words in commands
    ]
    assert [run.returncode for run in runs] == [0, 1, 1]
    assert b"already counted" in runs[1].stderr
    assert xb.load(state).dist == xb.Beta(6, 5)
    written = [path.read_bytes() for path in tmp_path.iterdir()]
    assert not any(b"s3cr" in text for text in [*written, *(run.stdout + run.stderr for run in runs)])


@pytest.mark.engines
def test_a_refused_login_shows_no_password(postgres_url):
    with pytest.raises(DataError, match="authentication failed") as caught:
        connect(postgres_url.replace("word", "worm"), "t")
    assert "s3cr" not in "".join(traceback.format_exception(caught.value))
