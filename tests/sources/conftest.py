"""Every engine as a function from columns to its own kind of table. PostgreSQL and Spark are the real things."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

PASSWORD = "s3cr@t/word"
SERVED = [pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "spark")]
LOCAL = ["pandas", "pandas-arrow", "polars", "arrow", "parquet", "csv", "lazy", "duckdb"]
numbers = count()


@pytest.fixture(scope="session")
def postgres_url():
    """A server of our own on loopback, which asks for a password."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "these tests need PostgreSQL's server programs"
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F -c jit=off", "start")
        try:
            yield f"postgres://tester:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def postgres(postgres_url):
    import ibis

    database = ibis.connect(postgres_url.replace(PASSWORD, "s3cr%40t%2Fword"))
    yield database
    database.disconnect()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.python.sql.dataFrameDebugging.enabled": "false",  # which records a stack for every expression
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=[*LOCAL, *SERVED])
def engine(request):
    return request.param


@pytest.fixture
def table(engine, request, tmp_path):
    def make(**columns):
        arrow, path = pa.table(columns), tmp_path / f"{next(numbers)}.{engine}"
        if engine == "postgres":
            return _in_postgres(request.getfixturevalue("postgres"), arrow)
        if engine == "spark":
            pq.write_table(arrow, path)
            return request.getfixturevalue("spark").read.parquet(str(path)).repartition(3)
        if engine in ("parquet", "csv"):
            frame = pl.from_arrow(arrow).with_row_index("id")
            getattr(frame, f"write_{engine}")(path)
            return path
        return {
            "pandas": arrow.to_pandas,
            "pandas-arrow": lambda: arrow.to_pandas(types_mapper=pd.ArrowDtype),
            "polars": lambda: pl.from_arrow(arrow),
            "arrow": lambda: arrow,
            "lazy": lambda: pl.from_arrow(arrow).lazy(),
            "duckdb": lambda: duckdb.from_arrow(arrow),
        }[engine]()

    return make


def _in_postgres(database, arrow):
    """Row by row, since Ibis's own upload would turn NaN into null."""
    import ibis

    name = f"t{next(numbers)}"
    table = database.create_table(name, schema=ibis.Schema.from_pyarrow(arrow.schema))
    with database.begin() as cursor, cursor.copy(f"COPY {name} FROM STDIN") as copy:
        for row in arrow.to_pylist():
            copy.write_row(list(row.values()))
    return table


@pytest.fixture
def saved(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
