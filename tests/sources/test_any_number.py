"""Numbers in cells, however they are spelled."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import exactbayes as xb

seeded = settings(
    derandomize=True, max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
MARKS = st.sampled_from(
    [(".", ","), (".", " "), (".", "'"), (",", "."), (",", " "), (",", "\u00a0"), (".", ""), (",", "")]
)


def read(folder, cells, **options):
    (path := folder / "cells.csv").write_text("".join(f"x;{cell}\n" for cell in ["y", *cells]), encoding="utf-8")
    return xb.NormalModel(sigma=1).update(path, y="y", each_row=True, **options)


@seeded
@given(st.lists(st.integers(-(10**13), 10**13), min_size=1, max_size=8), MARKS)
def test_a_spelled_number_reads_back(tmp_path, cents, marks):
    decimal, thousands = marks
    cells = [f"{amount / 100:,.2f}".translate({ord("."): decimal, ord(","): thousands}) for amount in cents]
    assert read(tmp_path, cells).mean().tolist() == pytest.approx([amount / 100 for amount in cents], rel=1e-15)


@settings(seeded, max_examples=200)
@given(st.text("0123456789" * 2 + ".,' -+eE_x%", min_size=1, max_size=8).filter(str.strip), st.sampled_from(".,"))
def test_any_cell_is_its_own_digits_or_an_error(tmp_path, cell, decimal):
    try:
        value = read(tmp_path, ["1", cell, "2"], decimal=decimal).mean()[1]
    except xb.DataError as error:
        assert "line 3" in str(error)
        return
    assert "_" not in cell
    assert value == float(re.sub(r"[ '.]" if decimal == "," else "[ ',]", "", cell).replace(",", "."))
