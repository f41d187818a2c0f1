import json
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
    with pytest.raises(UsageError, match=r'me:\*\*\*@.*pip install "\.\[postgres\]"'):
        connect("postgresql://me:secret@127.0.0.1/db", "t")


@pytest.mark.engines
def test_a_table_by_url(postgres, postgres_url):
    postgres.raw_sql("CREATE SCHEMA shop; CREATE TABLE shop.visits AS SELECT 1::float4 y FROM generate_series(1, 9)")
    table = connect(postgres_url, "shop.visits")
    assert xb.BernoulliModel().update(table, y="y").dist == xb.Beta(10, 1)
    with pytest.raises(DataError, match="Did you mean 'visits'"):
        connect(postgres_url, "shop.visit")
    arguments = ["fit", "bernoulli", "--db", postgres_url, "--table", "shop.visits", "--y", "y", "--format", "json"]
    output = subprocess.check_output([sys.executable, "-m", "exactbayes.cli", *arguments], text=True)
    assert json.loads(output)["rows"]["used"] == 9
    assert "s3cr" not in output + repr(table)


@pytest.mark.engines
def test_a_refused_login_shows_no_password(postgres_url):
    with pytest.raises(DataError, match="authentication failed") as caught:
        connect(postgres_url.replace("word", "worm"), "t")
    assert "s3cr" not in "".join(traceback.format_exception(caught.value))
