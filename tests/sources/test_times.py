import datetime as dt

import pytest

from exactbayes.errors import DataError
from exactbayes.sources import Options, Request, open_table
from exactbayes.statistics import REAL, Input, Sum

MOMENTS = [dt.datetime(1999, 12, 31, 9), dt.datetime(2000, 4, 2, 13), dt.datetime(2001, 1, 15, 8)]
SPELLINGS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%y", "%d/%m/%Y %H:%M", "%Y%m%d", "%Y"]
SPELLINGS += ["%m/%d/%Y %I:%M %p", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y %H:%M:%S +0200", "%Y-%m", "%b %Y", "%b-%y"]


def rows(saved, times, **options):
    path = saved("t\ty\n" + "".join(f"{time}\t{at}\n" for at, time in enumerate(times)))
    request = Request((Input("y", REAL, ""),), {"y": "y"}, lambda xp, y: {"y": Sum(y)})
    return open_table(path).rows(request._replace(options=Options(time="t", **options)))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_rows_are_sorted_by_time(saved, spelling):
    found = rows(saved, [MOMENTS[at].strftime(spelling) for at in (1, 2, 0)])
    assert found.columns["y"].tolist() == [2, 0, 1]
    assert [str(time)[:4] for time in found.times] == ["1999", "2000", "2001"]


@pytest.mark.parametrize(
    ("times", "order"),
    [
        (["10", "9", "NA", "9.5"], [1, 3, 0]),
        (["Q1 2021", "2020-Q4"], [1, 0]),
        (["2024-01-01T03:00+05:00", "2023-12-31T23:00Z"], [0, 1]),
        (["2002", "2001", "2001", "2000"], [3, 2, 1, 0]),
    ],
)
def test_other_orders(saved, times, order):
    assert rows(saved, times).columns["y"].tolist() == order


def test_day_and_month_are_never_guessed(saved):
    times = ["01/02/2024", "02/01/2024"]
    with pytest.raises(DataError, match=r"'01/02/2024' on line 2.*--day-first or --month-first"):
        rows(saved, times)
    assert rows(saved, times, day_first=True).times.tolist() == [dt.date(2024, 1, 2), dt.date(2024, 2, 1)]
    assert rows(saved, times, day_first=False).columns["y"].tolist() == [0, 1]


@pytest.mark.parametrize("bad", ["soon", "01/13/2024", "30/02/2024", "7"])
def test_what_is_no_time_is_an_error(saved, bad):
    with pytest.raises(DataError, match=f"'t' is '{bad}' on line 3"):
        rows(saved, ["13/01/2024", bad])
