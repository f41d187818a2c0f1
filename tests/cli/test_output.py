"""A table as CSV, as JSON and as text."""

import csv
import json

import numpy as np
import pytest

import exactbayes as xb
from exactbayes.output.formats import json_pieces


def many_groups(largest, by):
    rng = np.random.default_rng(0)
    counts = rng.integers(0, largest, 9_000)
    labels = {"each_row": True} if by is None else {"by": [by.format(row) for row in range(9_000)]}
    return xb.PoissonModel(prior=xb.Gamma.improper(shape=0, rate=0)).update(counts, **labels).summary()


@pytest.mark.parametrize("by", [None, "shop {}", 'a,"{}" %b'])
@pytest.mark.parametrize("largest", [5, 10**9], ids=["rows repeat", "rows differ"])
def test_csv_and_json_read_back_exactly(largest, by, tmp_path):
    table = many_groups(largest, by)
    table.to_csv(tmp_path / "table.csv")
    lines = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    records = json.loads(b"".join(json_pieces(table, {})))["table"]
    for name, labels in table.labels().items():
        assert [line[name] for line in lines] == list(map(str, labels))
        assert [record["group"][name] for record in records] == labels.tolist()
    for name, values in table.values().items():
        finite = [x if np.isfinite(x) else None for x in values.tolist()]
        assert [float(line[name]) if line[name] else None for line in lines] == finite
        assert [record[name] for record in records] == finite


def test_a_narrow_terminal_loses_no_cell():
    post = xb.BinomialModel().update(successes=[100, 123], trials=1000, by=["old", "new"])
    table = xb.compare(post).summary().bare()
    wide, narrow = table.to_text(), table.to_text(width=50)
    assert max(map(len, narrow.splitlines())) <= 50 < max(map(len, wide.splitlines()))
    assert set(narrow.split()) == set(wide.split())
    assert all(block.startswith("group") for block in narrow.split("\n\n")[:-1])
