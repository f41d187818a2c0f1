"""An ordinary file gives the same answer as a clean one; any other gives a message that settles it."""

import bz2
import gzip
import io
import json
import os
import subprocess
import sys
import threading

import duckdb
import numpy as np
import openpyxl
import polars as pl
import pytest

import exactbayes as xb
from exactbayes.errors import DataError, UsageError
from exactbayes.sources import open_table
from exactbayes.sources.files import progress

CLEAN = "arm,won,n\nA,3,10\nB,4,20\nA,5,30\n"
FILLER = "C,0,1\n" * 40_000  # puts what follows far from either end of a file
SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": "# arm  won n\n" + CLEAN[10:].replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"arm","won","n"\n"A","3","10"\n"B",4,20\nA, "5",30\n',
    "BOM": "\ufeff" + CLEAN,
    "BOM and quotes": '\ufeff"arm",won,n\r\nA,3,10\r\nB,4,20\r\nA,5,30',
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": 'Results; "final\nExported: today, by hand\n\n# arm, won and n\n' + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "header in a comment": "# arm,won,n\n" + CLEAN,
    "names": CLEAN.replace("arm,won,n", " ARM , Won,N"),
    "exact name wins": "arm,WON,won,n\nA,0,3,10\nB,0,4,20\nA,0,5,30\n",
    "empty rows": "arm,won,n\n\nA,3,10\n,,\nB,4,20\n \n,\nA,5,30\n,,\n\n",
    "bare separators": "arm,won,n\nA,3,10\n,,\nB,4,20\nA,5,30\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after rows only": CLEAN.replace("0\n", "0,\n"),
    "comment among rows": CLEAN.replace("B,", "# paused, resumed, twice\nB,"),
    "line breaks in cells": 'arm,won,n,"a\nnote"\nA,3,10,"x\ny"\nB,4,20,\nA,5,30,"Total\nof it all"\n',
    "R's row names": '"arm" "won" "n"\n"1" "A" 3 10\n"2" "B" 4 20\n"3" "A" 5 30\n',
    "R's row names and tabs": '"arm"\t"won"\t"n"\n"x"\t"A"\t3\t10\n"y"\t"B"\t4\t20\n"z"\t"A"\t5\t30\n',
    "whole floats": "arm,won,n\nA,3.0,1e1\nB,+4,20.00\nA,5,30\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}
CLOSINGS = ["Total,12,60\n", "\nGrand total:,12,60\n,,\n", "TOTAL,12\n", ",12,60\n", "All arms,12,60\n", "Source: us"]


def fit(data, **options):
    return xb.BinomialModel().update(data, **{"successes": "won", "trials": "n", "by": "arm"} | options)


def is_clean(post):
    return (post.groups, post.dist.a.tolist(), post.dist.b.tolist(), post.skipped) == (["A", "B"], [9, 5], [33, 17], 0)


def mean(path, **options):
    return xb.NormalModel(sigma=1).update(path, y="y", **options).mean()


@pytest.mark.parametrize("form", SAME)
def test_ordinary_files_give_the_same_answer(saved, form):
    post = fit(saved(SAME[form], "DATA.CSV"))
    assert is_clean(post)
    assert not post.notes


@pytest.mark.parametrize("closing", CLOSINGS)
def test_closing_rows_are_left_out_with_a_note(saved, closing):
    post = fit(saved(CLEAN + closing))
    assert is_clean(post)
    assert "left out" in post.notes[0]
    assert fit(saved(CLEAN + closing), by=None).dist == xb.Beta(13, 49)


def test_a_long_file_with_a_title_a_total_and_uneven_lines(saved):
    post = fit(saved(f"Title\n{CLEAN}{FILLER} \r\nB,1\n{FILLER}Total,12,80060\n"), by=None)
    assert (post.dist, post.skipped) == (xb.Beta(13, 80049), 1)
    assert "from line 40,007" in post.notes[1]


@pytest.mark.parametrize(("odd", "successes", "skipped"), [("1.0", 1, 0), ("yes", 1, 0), ("NA", 0, 1), (" ", 0, 1)])
def test_an_odd_outcome_deep_among_digits(saved, odd, successes, skipped):
    digits = "A,0\nA,1\n" * 30_000
    post = xb.BernoulliModel().update(saved(f"arm,won\n{digits}A,{odd}\n{digits}"), y="won", by="arm")
    assert (post["A"].dist, post.skipped) == (xb.Beta(60_001 + successes, 60_001), skipped)


@pytest.mark.parametrize("odd", ["2", "0.5", "maybe", "inf", "-1", "10", "on", "ye"])
def test_a_bad_outcome_deep_among_digits(saved, odd):
    digits = "A,0\nA,1\n" * 30_000
    with pytest.raises(DataError, match=f"'won' is '?{odd}'? on line 60,002"):
        xb.BernoulliModel().update(saved(f"arm,won\n{digits}A,{odd}\n{digits}"), y="won")


def test_outcomes_of_a_long_file_keep_their_spelling_as_labels_and_in_conditions(saved):
    path = saved("arm,won\n" + "A,no\nA,yes\nB,yes\nB,\n" * 20_000)
    assert xb.BernoulliModel().update(path, y="won", by="won").groups == ["no", "yes"]
    assert xb.BernoulliModel().update(path, y="won", where="won = 'yes'").dist == xb.Beta(40_001, 1)
    post = xb.BernoulliModel().update([path, saved("arm,won\nA,1.0\n", "more.csv")], y="won", by="arm")
    assert (post["A"].dist, post.skipped) == (xb.Beta(20_002, 20_001), 20_000)


def test_labels_that_only_look_like_totals_are_data(saved):
    assert fit(saved(CLEAN + "All,1,2\n")).groups == ["A", "All", "B"]
    path = saved("arm,won,n\nTotal,1,2\nShell,1,2\nTotal,1,2\n")
    assert fit(path).n.tolist() == [2, 4]
    with pytest.raises(DataError, match=r"totals among its rows.*--where"):
        fit(path, by=None)


def test_spellings_of_an_outcome(saved):
    path = saved("y\n" + "\n".join(["1", "1.0", "TRUE", "true", " yes", "Y", "0", "0.0", "FALSE", "No", "f", "", "NA"]))
    post = xb.BernoulliModel().update(path, y="y")
    assert (post.dist, post.skipped) == (xb.Beta(7, 6), 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x;y\na;12,5\nb;1.000\n", 506.25),
        ("x\ty\na\t12,5\n", 12.5),
        ('x,y\na,"67,283"\nb,1\n', 33642),
        ('x,y\na,"12,5"\n', 12.5),
        ("x;y\na;1 234,5\nb;\u22121\u202f234,5\nc;3\n", 1),
        ("x;y\na;1.234.567,5\n", 1234567.5),
        ("x;y\na;1'234.5\n", 1234.5),
        ("x;y\n0,5;1,234\n", 1.234),
        ("x\ty\na\t1.234\nb\t0.766\n", 1),
        ("y\n12,5\n7,5\n", 10),
        ("y\n1.234\n", 1.234),
        ("x;y\n" + "a;0\n" * 49_999 + "b;2,5\n" + "a;0\n" * 50_000, 2.5e-5),
    ],
    ids=range(12),
)
def test_spellings_of_a_number(saved, text, expected):
    assert mean(saved(text)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("text", ["x;y\na;1.234\n", "x\ty\na\t1,234\n", "x;y\na;1,5\nb;2.5\n", "y\n1,234\n"])
def test_a_number_that_reads_two_ways(saved, text):
    with pytest.raises(DataError, match=r"data\.csv: column 'y' .*--decimal"):
        mean(saved(text))


def test_decimal_settles_it_and_so_does_a_count(saved):
    path = saved("x;y\na;1.234\n")
    assert (mean(path, decimal="."), mean(path, decimal=",")) == (1.234, 1234)
    assert xb.PoissonModel().update(path, y="y").stats.events == 1234


def test_blanks_are_skipped_and_counted(saved):
    blanks = "".join(f"A,{word},9\n" for word in ["", " ", "NA", "N/A", "null", "NaN", "#N/A"])
    post = fit(saved(CLEAN + blanks + ",1,2\nNA,1,2\n"))
    assert (post.groups, post.n.tolist(), post.skipped) == (["A", "B", "NA"], [40, 20, 2], 8)


@pytest.mark.parametrize(
    ("labels", "groups"),
    [([" a", "a\u00a0", "\u00e9", "e\u0301"], ["a", "\u00e9"]), (["007", "7"], ["007", "7"]), (["10", " 9"], [9, 10])],
)
def test_labels(saved, labels, groups):
    assert fit(saved("arm,won,n\n" + "".join(f"{label},1,2\n" for label in labels))).groups == groups


def test_labels_that_differ_only_in_case(saved):
    path = saved(CLEAN.replace("A,5", "a,5"))
    with pytest.raises(DataError, match=r"'A' and 'a'.*--label-case merge or --label-case keep"):
        fit(path)
    assert is_clean(fit(path, label_case="merge"))
    assert fit(path, label_case="keep").groups == ["A", "B", "a"]


@pytest.mark.parametrize("value", ["many", "3 kg", "5%", "inf", "-1", "2.5", "11"])
def test_a_bad_value_is_placed(saved, value):
    with pytest.raises(DataError, match=rf"data\.csv: column 'won' is '{value}' on line 8, but"):
        fit(saved(f'Title\n{CLEAN}\n"A\n",{value},10\nB,1,2\n'))


def test_a_bad_value_in_the_last_of_many_rows_and_files(saved):
    with pytest.raises(DataError, match=r"two\.csv: column 'won' is 'x' on line 40,005"):
        fit([saved(CLEAN, "one.csv"), saved(CLEAN + FILLER + "B,x,2", "two.csv")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("arm,won,n\n", "a header but no rows"),
        ("arm,won,n\nA,,1\n", "no usable row"),
        ("Title\narm,wons,n\nA,1,2\n", r"no column 'won'; the choices are 'arm', 'wons', 'n'\. Did you mean 'wons'"),
        ("A,1,2\nB,1,2\n", "--no-header"),
        ("arm,won,n,won\nA,1,2,1\n", "2 columns that 'won' could mean"),
        (CLEAN + "A,1,2,5\n", "4 cells on line 5"),
        (CLEAN + FILLER + "A,1,2,5\n" + FILLER, "4 cells on line 40,005"),
        (CLEAN + '"A,1,2\nB,1,2\n', "quote that is not closed properly on line 5"),
        (CLEAN.replace("B", "\u00e9").encode("cp1252"), "--encoding"),
        ((CLEAN + FILLER + "\u00e9,1,2\n" + FILLER).encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\x03\x04 and no more", "as a workbook"),
        ('{"arm": "A", "won": 1, "n": 2}\n{"arm": \n', "cannot be read"),
    ],
    ids=range(17),
)
def test_a_bad_file_says_what_is_wrong(saved, content, message):
    with pytest.raises(DataError, match=rf"data\.csv.*{message}"):
        fit(saved(content))


def test_encodings(saved):
    for encoding in ("cp1252", "utf-16"):
        assert fit(saved(CLEAN.replace("B", "\u20ac").encode(encoding)), encoding=encoding).groups == ["A", "\u20ac"]
    with pytest.raises(UsageError, match="no encoding"):
        fit(saved(CLEAN), encoding="klingon")


@pytest.mark.parametrize(
    "text", [CLEAN[10:], "# note\n" + CLEAN[10:].replace(",", " "), CLEAN[10:].replace("\n", "\r")]
)
def test_no_header(saved, text):
    assert is_clean(fit(saved(text), header=False, by="1", successes="2", trials=3))


def test_json_and_parquet(saved, tmp_path):
    frame = pl.read_csv(io.StringIO(CLEAN))
    frame.write_parquet(tmp_path / "data.parquet")
    assert is_clean(fit(tmp_path / "data.parquet"))
    lines = "\n".join(map(json.dumps, frame.to_dicts()))
    for content in (lines, "\ufeff" + lines, gzip.compress(lines.encode()), json.dumps(frame.to_dicts(), indent=1)):
        assert is_clean(fit(saved(content, "data.jsonl")))
    with pytest.raises(DataError, match="'won' is 'x' in record 4"):
        fit(saved(lines + '\n{"arm": "A", "won": "x", "n": 1}'))


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "Book.XLSX"
    book.active.append(["Read me"])
    rows = [["Results"], [], ["arm", "won", "n"], ["A", 3, 10], [None, "5", 30.0], ["B", 4, 20], ["Total", 12, 60]]
    for title, content in {"Data": rows, "Bad": [*rows[:4], ["B", "x", 1]]}.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    book["Data"].merge_cells("A4:A5")
    book.save(path)
    assert is_clean(fit(path))
    assert "'Data' was read" in fit(path).notes[1]
    with pytest.raises(DataError, match=r"sheet 'Bad'.* is 'x' in row 5"):
        fit(path, sheet="bad")
    with pytest.raises(DataError, match="Did you mean 'Data'"):
        fit(path, sheet="Date")


def test_globs_and_lists_count_each_file_once(saved, tmp_path):
    one = saved("arm,won,n\nA,3,10\n", "[1] it's.csv")
    saved("n;won;ARM\n20;4;B\n30;5;A\n", "1 it's.csv")
    (tmp_path / "link.csv").symlink_to(one)
    assert is_clean(fit([one, str(tmp_path / "*.csv")]))
    assert fit(str(one)).groups == ["A"]
    assert open_table([one, one]).paths == [one]
    for path, message in [("*.tsv", "no file matches"), ("none.csv", "there is no file"), (".", "is a folder")]:
        with pytest.raises(DataError, match=message):
            fit(tmp_path / path)


def test_standard_input_and_pipes(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert is_clean(fit("-"))
    assert is_clean(fit(["-", "/dev/stdin"]))
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(CLEAN,), daemon=True).start()
    assert is_clean(fit(pipe))


def test_progress_shows_on_a_terminal_only(saved, monkeypatch, capsys):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    fit(saved(CLEAN))
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    fit(saved(CLEAN))
    assert capsys.readouterr().err.startswith("Reading [")


def test_a_file_needs_no_frame_library(saved):
    code = "import sys, exactbayes as xb; xb.NormalModel().update(sys.argv[1], y='won', by='arm'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, saved(CLEAN)], text=True).split()
    assert not {"pandas", "polars", "pyarrow"} & set(loaded)


def test_a_default_is_never_a_numbered_column(saved):
    assert xb.PoissonModel().update(saved("1851,4\n1852,5\n"), y=2, header=False).dist == xb.Gamma(9.5, rate=2)


def test_a_hash_starts_a_name_or_a_label_as_well_as_a_comment(saved):
    post = fit(saved("# of arm,won,n\n# 1,3,10\n \n#2,4,20\n"), by="# of arm")
    assert (post.groups, post.n.tolist()) == (["# 1", "#2"], [10, 20])


def test_prose_is_no_header(saved):
    text = "The y of a trial\nData:  1 response y\n  in no unit\n\nData:  y\n------\n  1.5\n  2.5\n"
    assert mean(saved(text, "trial.dat")) == 2


def test_another_column_never_turns_thousands_into_decimals(saved):
    with pytest.raises(DataError, match="--decimal"):
        mean(saved('tags,y\n"1,2","67,283"\n'))


def test_a_file_with_no_rows_among_others(saved):
    post = fit([saved("arm,won,n\n", "sunday.csv"), saved(CLEAN)])
    assert is_clean(post)
    assert "sunday.csv has a header but no rows" in post.notes[0]


SHORT_ROWS = "a,1,10\nb,2,20\nc,3,30\n"
LONG_ROWS = "".join(f"day {at},1,10\n" for at in range(15_000))


@pytest.mark.parametrize(
    ("rows", "closing", "trials"),
    [
        (SHORT_ROWS, "Total,6,60\nAverage,2,20\n", 60),
        (SHORT_ROWS, "Total,6,60\nConfidential\n\nExported on Jan 3, 2024\n", 60),
        (LONG_ROWS, "Total visits,15000,150000\n", 150_000),
        (LONG_ROWS, ",15000,150000\nGenerated 2024-01-01,,\n", 150_000),
        (LONG_ROWS, "All,1,10\n", 150_010),
        (SHORT_ROWS, "Max,4,40\n", 100),
    ],
    ids=["an average", "remarks", "a vague label", "no label", "a label called All", "a label called Max"],
)
def test_a_total_never_doubles_the_counts(saved, rows, closing, trials):
    assert xb.BinomialModel().update(saved(f"g,s,n\n{rows}{closing}"), successes="s", trials="n").n == trials


def test_a_subtotal_among_the_rows_is_refused(saved):
    rows = f"{SHORT_ROWS}Subtotal,6,60\nd,0,0\n"
    path, model = saved(f"g,s,n\n{rows}"), xb.BinomialModel()
    with pytest.raises(DataError, match="would count twice"):
        model.update(path, successes="s", trials="n")
    assert model.update(path, successes="s", trials="n", where="g != 'Subtotal'").n == 60


@pytest.mark.parametrize("label", ["Subtotal", "Total", "North Total", "Total for May"])
def test_subtotals_far_from_the_ends_of_a_long_file_are_refused(saved, label):
    rows, model = "a,1,10\n" * 30_000, xb.BinomialModel()
    path = saved(f"g,s,n\n{rows}{label},30000,300000\n{rows}Total,30000,300000\n")
    with pytest.raises(DataError, match=f"such as '{label}' in column 1, which would count twice"):
        model.update(path, successes="s", trials="n")
    assert model.update(path, successes="s", trials="n", where=f"g != '{label}'").n == 600_000
    path = saved(f"g,s,n\n{rows}Total Recall,1,10\n{rows}Total,60001,600010\n")
    assert model.update(path, successes="s", trials="n").n == 600_010


def trials(path, **options):
    return xb.BinomialModel().update(path, successes="s", trials="n", **options).n


@pytest.mark.parametrize("row", ["Total,6,60", ",6,60", "All,6,60", ",6,60,Grand total", "NULL,6,60", "(all),6,60"])
def test_a_total_on_top_is_left_out(saved, row):
    post = xb.BinomialModel().update(saved(f"g,s,n\n{row}\n{SHORT_ROWS}"), successes="s", trials="n")
    assert post.n == 60
    assert "opening row of totals" in post.notes[0]
    with pytest.raises(DataError, match="on line 6"):
        trials(saved(f"g,s,n\n{row}\n{SHORT_ROWS}d,1,x\n"))


def test_a_large_first_row_with_no_label_is_data(saved):
    assert trials(saved(f"g,s,n\n,90000,900000\n{LONG_ROWS}")) == 1_050_000
    assert trials(saved(f"g,s,n\nTotal,15000,150000\n{LONG_ROWS}")) == 150_000


@pytest.mark.parametrize("label", ["NULL", "NA", "(all)", "Gesamtsumme", "Итого", "合計", "Summary", "Total général"])
def test_other_names_for_a_closing_total(saved, label):
    assert trials(saved(f"g,s,n\n{SHORT_ROWS}{label},6,60\n")) == 60
    assert trials(saved(f"s,n,g\n1,10,a\n2,20,b\n3,30,c\n6,60,{label.removeprefix('NA')}\n")) == 60


def test_a_sum_under_any_label_is_questioned(saved):
    path = saved(f"g,s,n\n{SHORT_ROWS}World,6,60\n")
    with pytest.raises(DataError, match="such as 'World' in column 1"):
        trials(path)
    assert (trials(path, where="g != 'World'"), trials(path, where="g is not null")) == (60, 120)
    assert trials(saved(f"g,s,n\n{SHORT_ROWS}d,7,60\n")) == 120


@pytest.mark.parametrize(("how", "null"), [("ROLLUP", ""), ("ROLLUP", "NULL"), ("CUBE", "")])
def test_subtotals_from_sql_are_refused(tmp_path, how, null):
    rows = "SELECT 'v' || i % 2 AS v, 'c' || i % 3 AS c, i % 5 AS s, 10 AS n FROM range(60) t(i)"
    query = f"SELECT v, c, sum(s) AS s, sum(n) AS n FROM ({rows}) GROUP BY {how} (v, c)"
    duckdb.sql(f"COPY ({query}) TO '{(path := tmp_path / 'rolled.csv')}' (NULLSTR '{null}')")
    for by in (None, "v"):
        with pytest.raises(DataError, match="would count twice"):
            trials(path, by=by)
    assert trials(path, where="c is not null and v is not null") == 600


def test_blanks_in_another_column_are_no_subtotals(saved):
    rng = np.random.default_rng(0)
    for _ in range(30):
        rows = [(rng.choice(["", "a", "b"]), rng.poisson(3)) for _ in range(rng.integers(3, 30))]
        path = saved("day,coupon,y\n" + "".join(f"{day},{coupon},{y}\n" for day, (coupon, y) in enumerate(rows)))
        assert xb.PoissonModel().update(path, y="y").n == len(rows)


@pytest.mark.parametrize(
    ("closing", "rows"),
    [
        ("\nMean,12.2\nSD,2.1\nCount,3\n", 3),
        ("Count,3\nMin,10.1\nAverage,12.20\n", 3),
        ("Average,12.2\nTotal,36.6\n", 3),
        ("Max,14.3\n", 4),
        ("Max,14.3\nTotal,50.9\n", 4),
        ("Mean,9\n", 4),
    ],
)
def test_statistics_below_the_rows_are_no_data(saved, closing, rows):
    assert xb.NormalModel().update(saved(f"who,y\na,10.1\nb,12.2\nc,14.3\n{closing}"), y="y").n == rows


def test_a_success_is_the_same_number_with_a_point(saved):
    files = [saved("y\n2.0\n1.0\n2.0\n", "a.csv"), saved("y\n2\n1\n2\n", "b.csv")]
    assert xb.BernoulliModel().update(files, y="y", success="2").dist == xb.Beta(5, 3)


def test_a_merged_number_fills_its_rows_only_as_a_label(tmp_path):
    book = openpyxl.Workbook()
    for row in [["year", "s", "n"], [2023, 1, 10], [None, 2, 20], [2024, 3, 30], [None, 4, None]]:
        book.active.append(row)
    for cells in ("A2:A3", "A4:A5", "C4:C5"):
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "years.xlsx")
    assert trials(path, by="year").tolist() == [30, 30]
    later = xb.BinomialModel().update(path, successes="s", trials="n", sheet="Sheet")
    (text := tmp_path / "next.csv").write_text("s,n\n1,5\n")
    assert later.update(text).n == 65


def test_an_earlier_decimal_mark_settles_only_what_a_file_leaves_open(saved):
    post = xb.NormalModel(sigma=1).update(saved("v;y\na;1,125\n", "a.csv"), y="y", decimal=",")
    assert post.update(saved("v;y\na;2,125\n", "b.csv")).mean() == pytest.approx(1.625)
    assert post.update(saved("v,y\na,2.5\n", "c.csv")).mean() == pytest.approx(1.8125)
    with pytest.raises(DataError, match="--decimal"):
        post.update(saved("v,y\na,2.125\n", "d.csv"))


def test_units_of_two_batches_are_noted(saved):
    post = xb.BernoulliModel().update(saved("u,y\n1,1\n1,0\n2,0\n", "a.csv"), y="y", unit="u")
    assert not any("two batches" in note for note in post.notes)
    assert any("two batches" in note for note in post.update(saved("u,y\n1,1\n3,0\n", "b.csv")).notes)


def test_free_text_is_no_total_and_a_repeated_header_no_failure(saved):
    assert xb.BernoulliModel().update(saved("y,comment\n1,good\n0,bad\n1,overall\n"), y="y").n == 3
    joined = saved("g,y\na,won\nb,lost\n\ufeffg,y\na,won\n")
    assert xb.BernoulliModel().update(joined, y="y", success="won").dist == xb.Beta(3, 2)


@pytest.mark.parametrize("times", [1, 20_000])
@pytest.mark.parametrize(
    ("header", "rows"), [("g,y", "a,1\nb,0\n"), ("y", "1\n0\n"), ("n,g", "y,big\nn,big\n"), ("g,y", "big,y\ng,n\n")]
)
def test_a_repeated_header_is_no_outcome_though_it_spells_one(saved, header, rows, times):
    joined = saved(f"{header}\n{rows * times}" * 2)
    post = xb.BernoulliModel().update(joined, y=header.strip("g,"))
    assert (post.dist, post.skipped) == (xb.Beta(1 + 2 * times, 1 + 2 * times), 0)


def test_a_lone_column_may_hold_its_own_name(saved):
    assert xb.BernoulliModel().update(saved("y\nn\ny\ny\n"), y="y").dist == xb.Beta(3, 2)


def test_outcomes_in_a_long_file_and_a_short_one(saved):
    files = [saved("died,days\n" + "1,1.5\n0,2.5\n" * 20_000, "long.csv"), saved("died,days\n1,4\nNA,2\n", "short.csv")]
    post = xb.ExponentialModel().update(files, y="days", event="died")
    assert (post.dist, post.skipped) == (xb.Gamma(20_001, rate=80_004), 1)


def test_an_underscore_makes_no_number(saved):
    with pytest.raises(DataError, match="'2024_01' on line 2"):
        xb.NormalModel().update(saved("y\n2024_01\n2\n"), y="y")


def test_a_table_of_many_categories_and_their_counts(saved):
    path = saved("word,count\n" + "".join(f"w{at:04},{at}\n" for at in range(3_000)))
    assert xb.CategoricalModel().update(path, y="word", weights="count").dist.alpha.tolist() == [*range(1, 3_001)]


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet", "rows.ndjson"])
def test_a_folder_never_overrides_a_column(tmp_path, name):
    (folder := tmp_path / "y=1" / "f0=1").mkdir(parents=True)
    getattr(pl.DataFrame({"y": [0, 0]}), f"write_{name.partition('.')[2]}")(folder / name)
    assert xb.BernoulliModel().update(folder / name, y="y").dist == xb.Beta(1, 3)


def test_a_folder_gives_a_column_that_parquet_lacks(tmp_path):
    for arm, y in (("A", [0]), ("B", [1, 1])):
        (tmp_path / f"arm={arm}").mkdir()
        pl.DataFrame({"y": y}).write_parquet(tmp_path / f"arm={arm}" / "rows.parquet")
    assert xb.BernoulliModel().update(tmp_path / "*" / "*.parquet", y="y", by="arm").n.tolist() == [1, 2]


def test_a_long_file_with_a_row_for_each_label(saved):
    rows = [f'shop {at},{at % 7},"1,{at % 1000:03}"' for at in range(20_000)]
    path = saved("\n".join(["arm,won,n", *rows, " shop 5 ,1,2", ",1,2", "late,NA,2", ""]))
    post = fit(path)
    assert (len(post), post.skipped) == (20_001, 2)
    assert (post["shop 5"].dist, post["shop 19999"].dist) == (xb.Beta(7, 1_002), xb.Beta(1, 2_000))
    with pytest.raises(DataError, match="'won' is 'three' on line 15,002"):
        fit(saved("\n".join(["arm,won,n", *rows[:15_000], "odd,three,4", *rows[15_000:], ""])))


def test_reading_leaves_no_import_half_done_for_a_fork_to_inherit(saved):
    script = "import sys, threading, exactbayes as xb; xb.BernoulliModel().update(sys.argv[1], y='won')"
    script += "; sys.exit(threading.active_count() - 1)"
    subprocess.run([sys.executable, "-c", script, saved("won\n1\n0\n")], check=True)


@pytest.mark.parametrize(
    "text",
    [
        "g,y\n" + "Good,1\nGood,3\n" * 400 + "Average,2\n" * 800,
        "dose,y,note\n1,10.2,ok\n2,12.5,ok\n3,11.1,ok\n6,15.0,\n",
        "g,y,note\n" + "a,1,ok\n" * 600 + "a,999,\n",
        "g,y\nLondon,20\nLeeds,8\nYork,5\nBath,4\nHull,3\n",
        "g,y\na,1\nb,5\nN Carolina,2\n",
        "g,y\nAnn,3\nBo,4\nCy,4\nMean Girls,4\n",
        "day,y,heat\n1,5,20\n2,8,21\n3,3,19\n4,7,18\n5,23,\n",
    ],
    ids=["a group called Average", "a sum in another column", "a code", "a small sum", "N", "a title", "a day"],
)
def test_rows_that_only_resemble_totals_are_data(saved, text):
    assert xb.NormalModel().update(saved(text), y="y").n == text.count("\n") - 1


def test_an_average_must_be_that_of_every_input(saved):
    assert trials(saved("g,s,n\nHigh,40,50\nLow,10,50\nAverage,28,50\n")) == 150
    assert trials(saved("g,s,n\nHigh,40,50\nLow,10,50\nAverage,25,50\n"), by="g").tolist() == [50] * 3


@pytest.mark.parametrize(
    "text",
    [
        "g,y\na,5.1\nb,4.9\nc,6.3\nMean,5.433\nSD,0.757\n",
        "g;y\na;5,1\nb;4,9\nc;6,3\nMean;5,433\n",
        "g,y\na,510\nb,490\nc,630\nMean,543\nN,3\n",
    ],
)
def test_a_closing_mean_may_be_rounded_anywhere(saved, text):
    assert xb.NormalModel().update(saved(text), y="y").n == 3


def test_unquoted_decimal_commas_are_no_row_names(saved):
    with pytest.raises(DataError, match="needs quotes"):
        mean(saved('"name","y"\n"a",12,5\n"b",13,1\n'))


def test_an_earlier_decimal_mark_serves_counts(saved):
    post = xb.PoissonModel().update(saved("g\ty\na\t1.234\n", "a.tsv"), y="y", decimal=",")
    assert post.update(saved("g\ty\na\t1.501\n", "b.tsv")).stats.events == 2_735
