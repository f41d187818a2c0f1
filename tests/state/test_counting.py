"""Nothing is counted twice, and nothing new is refused."""

import gzip
import itertools
import pickle

import duckdb
import numpy as np
import pandas as pd
import pytest

import exactbayes as xb
from exactbayes.sources.engines.where.exclusion import exclude_each_other
from exactbayes.sources.files import Files

COIN = xb.BernoulliModel()
LOG = pd.DataFrame({"id": range(3_000), "y": np.resize([1, 0, 0], 3_000), "z": 1, "day": np.repeat([1, 2, 3], 1_000)})


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, frame):
    if name.endswith(".jsonl"):
        frame.to_json(name, orient="records", lines=True)
    else:
        kind = "parquet" if name.endswith(".parquet") else "excel" if name.endswith(".xlsx") else "csv"
        getattr(frame, f"to_{kind}")(name, index=False)
    return name


def saved(post):
    post.save("state.parquet", force=True)
    return xb.load("state.parquet")


def test_a_file_is_known_under_any_name_and_packing(tmp_path):
    post = saved(COIN.update(written("a.csv", LOG), y="y"))
    (tmp_path / "c.gz").write_bytes(gzip.compress((tmp_path / "a.csv").read_bytes()))
    for name in ("a.csv", written("b.csv", LOG), "c.gz"):
        with pytest.raises(xb.DataError, match=r"already counted.*--again"):
            post.update(name)
        assert post.update(name, again=True).n == 6_000


def test_one_content_twice_in_a_list():
    names = [written(name, LOG) for name in ("a.csv", "b.csv")]
    with pytest.raises(xb.DataError, match=r"b\.csv is already counted, as .*a\.csv"):
        COIN.update(names, y="y")
    assert COIN.update(names, y="y", again=True).n == 6_000


@pytest.mark.parametrize("rows", [4, 1_100])
@pytest.mark.parametrize("kind", ["csv", "csv.gz", "jsonl", "parquet", "xlsx"])
def test_a_file_that_has_grown_is_refused(kind, rows):
    small = saved(COIN.update(written(f"log.{kind}", LOG[:rows]), y="y"))
    for name in (f"log.{kind}", f"copy.{kind}"):
        large = COIN.update(written(name, LOG[: rows + 7]), y="y")
        with pytest.raises(xb.DataError, match="grown"):
            small.update(name)
        with pytest.raises(xb.DataError, match="count twice"):
            xb.merge([large, small])
    assert small.update(written(f"log.{kind}", LOG[rows : rows + 9])).n == rows + 9


def test_growth_at_the_top_or_above_a_total(tmp_path):
    post = COIN.update(written("newest.csv", LOG[:50][::-1]), y="y")
    with pytest.raises(xb.DataError, match="grown"):
        post.update(written("newest.csv", LOG[:60][::-1]))
    (sums := tmp_path / "sums.csv").write_text("day,y\nMon,4\nTue,5\nTotal,9\n")
    post = xb.PoissonModel().update(sums)
    sums.write_text("day,y\nMon,4\nTue,5\nWed,1\nTotal,10\n")
    with pytest.raises(xb.DataError, match="grown"):
        post.update(sums)


@pytest.mark.parametrize("second", ["a.csv", "b.csv"])
def test_files_that_only_start_alike_both_count(second):
    post = COIN.update(written("a.csv", pd.DataFrame({"y": [0] * 2_000 + [1] * 5})))
    assert post.update(written(second, pd.DataFrame({"y": [0] * 2_100 + [1] * 9}))).n == 4_114


def test_other_columns_sheets_and_rows_are_other_inputs():
    post = COIN.update(written("a.csv", LOG), y="y", where="day = 1")
    post = saved(post.update("a.csv", where="day > 2").update("a.csv", y="z", where="day = 1"))
    assert post.update("a.csv", y="y", where="day > 1 and day <= 2").n == 4_000
    for keywords in ({"where": None}, {"where": "day >= 1"}, {"where": "id < 5"}, {"y": " Z", "success": 0}):
        with pytest.raises(xb.DataError, match="already counted"):
            post.update("a.csv", **keywords)
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"about": ["notes", "more"]}).to_excel(book, sheet_name="About", index=False)
        for at, sheet in enumerate(["Jan", "Feb"]):
            LOG[5 * at : 5 * at + 5].to_excel(book, sheet_name=sheet, index=False)
    post = COIN.update("book.xlsx", y="y")
    assert post.update("book.xlsx", sheet="Feb").n == 10
    for sheet in ("jan", "2"):
        with pytest.raises(xb.DataError, match="already counted"):
            post.update("book.xlsx", sheet=sheet)


CONDITIONS = [
    *("a = 1", "a != 1", "a < 2", "a >= 2", "a in (0, 3)", "a between 1 and 2", "a is null", "a is not null", "a = b"),
    *("not (a < 2 or b = 1)", "a = 1 or b = 2", "a > 1 and b = 0", "t = 'x'", "t > 'x'", "t not in ('x', 'y')"),
]


def test_conditions_are_apart_only_if_no_row_could_meet_both():
    values = [None, 0, 0.5, 1, 1.5, 2, 3, 4]
    rows = pd.DataFrame(itertools.product(values, values, [None, *"wxyz"]), columns=["a", "b", "t"])
    met = {text: set(duckdb.from_df(rows).filter(text).fetchall()) for text in CONDITIONS}
    for one, other in itertools.combinations(CONDITIONS, 2):
        is_apart = not met[one] & met[other]
        assert exclude_each_other(one, other) <= is_apart, (one, other)
        assert "b" in (one + other).replace("between", "") or exclude_each_other(one, other) == is_apart
    assert exclude_each_other("at < 2024-03-01", "at >= '2024-03-01 00:00'")
    assert not exclude_each_other("code = '7'", "code = '7.0'")


def test_kin_from_arrays_cannot_be_merged():
    parent = COIN.update([1, 0])
    child = saved(parent.update([1]))
    for kin in (parent, child, parent.update([0]), parent.with_prior(None), pickle.loads(pickle.dumps(parent))):
        with pytest.raises(xb.DataError, match="already counted"):
            xb.merge([child, kin])
    assert xb.merge([parent, child], again=True).n == 5
    assert xb.merge([parent, COIN.update([1, 0])]).n == 4


def test_shards_of_an_empty_start_and_groups_of_one_file_can():
    start = saved(COIN.update())
    assert xb.merge([start.update([1]), start.update([1]), start]).n == 2
    days = COIN.update(written("a.csv", LOG), y="y", by="day")
    assert xb.merge([days[1], days[2]]).n == 2_000
    with pytest.raises(xb.DataError, match="already counted"):
        xb.merge([days[1], days["1"]])


def test_a_long_run_of_updates_keeps_one_origin():
    post = COIN.update([1])
    for _ in range(100):
        post = post.update([0])
    assert len(post.data.origins) == 1


def test_a_file_that_changes_during_the_read_is_not_counted(monkeypatch):
    read = Files.read

    def read_while_it_grows(*arguments):
        result = read(*arguments)
        LOG[:1].to_csv("a.csv", mode="a", header=False, index=False)
        return result

    monkeypatch.setattr(Files, "read", read_while_it_grows)
    with pytest.raises(xb.DataError, match="changed while it was being read"):
        COIN.update(written("a.csv", LOG), y="y")


def test_labels_in_another_case_are_treated_as_in_one_file():
    post = saved(COIN.update(written("a.csv", pd.DataFrame({"y": [1, 0], "g": ["B", "a"]})), by="g"))
    written("b.csv", pd.DataFrame({"y": [1, 1, 0], "g": ["A", "A", "C"]}))
    with pytest.raises(xb.DataError, match="only in letter case"):
        post.update("b.csv")
    assert post.update("b.csv", label_case="keep").groups == ["A", "B", "C", "a"]
    shards = [post, post.model.update("b.csv", **post.reading)]
    with pytest.raises(xb.DataError, match="only in letter case"):
        xb.merge(shards)
    assert xb.merge(shards, label_case="keep").groups == ["A", "B", "C", "a"]
    merged = post.update("b.csv", label_case="merge")
    assert xb.merge(shards, label_case="merge").dist == merged.dist
    assert (merged.groups, merged["a"].dist) == (["B", "C", "a"], xb.Beta(3, 2))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{head}{rows}", "\ufeff{head}{rows}"),
        ("{head}{rows}Total,190\n", "{head}{rows}d20,20\nTotal,210\n"),
        ("{head}{rows}", "{head}d20,20\n{rows}"),
    ],
    ids=["saved again", "grown above its total", "grown at the top"],
)
def test_a_later_export_under_another_name_is_known(tmp_path, old, new):
    parts = {"head": "day,y\n", "rows": "".join(f"d{day},{day}\n" for day in range(20))}
    (first := tmp_path / "first.csv").write_text(old.format(**parts), "utf-8")
    (second := tmp_path / "second.csv").write_text(new.format(**parts), "utf-8", newline="\r\n")
    xb.PoissonModel().update(first, y="y").save(state := tmp_path / "state.parquet")
    with pytest.raises(xb.DataError, match="already counted"):
        xb.update_saved(state, second)


@pytest.mark.parametrize("rows", [200, 400])
def test_an_export_is_known_under_another_title_and_footer(tmp_path, rows):
    for day, length in ((1, 200), (2, rows)):
        text = f"# Exported on day {day}\n{LOG[:length].to_csv(index=False)}Generated on: day {day}\n"
        (tmp_path / f"{day}.csv").write_text(text)
    with pytest.raises(xb.DataError, match="would count twice"):
        saved(COIN.update("1.csv", y="y")).update("2.csv")


def test_an_export_is_known_under_another_name_for_its_sheet():
    for day, rows in enumerate([LOG[:200], LOG[:200], LOG[200:400]]):
        rows.to_excel(f"{day}.xlsx", sheet_name=f"export {day}", index=False)
    post = saved(COIN.update("0.xlsx", y="y"))
    with pytest.raises(xb.DataError, match="would count twice"):
        post.update("1.xlsx")
    assert post.update("2.xlsx").n == 400


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("layout", ["day,y\nTotal,{total}\n{rows}", "Report\nday,y\n{rows}Total,{total}\n"])
def test_a_report_that_grew_is_known_though_its_total_changed(tmp_path, layout, rows):
    rows += 3 * layout.startswith("day")  # a total on top needs a few rows as proof
    for name, length in (("old.csv", rows), ("new.csv", rows + 5)):
        lines = "".join(f"d{day},{day + 5}\n" for day in range(length))
        (tmp_path / name).write_text(layout.format(rows=lines, total=sum(range(5, length + 5))))
    with pytest.raises(xb.DataError, match="would count twice"):
        saved(xb.PoissonModel().update("old.csv", y="y")).update("new.csv")


def test_a_new_sheet_that_starts_like_another_is_new():
    months = {"Jan": [0, 0], "Feb": [0, 0, 1, 0]}
    pd.DataFrame({"y": months["Jan"]}).to_excel("year.xlsx", sheet_name="Jan", index=False)
    post = COIN.update("year.xlsx", y="y")
    with pd.ExcelWriter("year.xlsx") as book:
        for month, y in months.items():
            pd.DataFrame({"y": y}).to_excel(book, sheet_name=month, index=False)
    assert post.update("year.xlsx", sheet="Feb").n == 6


def test_conditions_on_long_identifiers_may_overlap():
    assert not exclude_each_other("id <= 1234567890123456787", "id > 1234567890123456782")
    assert exclude_each_other("id <= 1234567890123456787", "id > 1234567890123456787")
