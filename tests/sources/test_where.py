import datetime as dt

import pytest

import exactbayes as xb
from exactbayes.errors import DataError, UsageError

PEOPLE = {
    "y": [1, 2, 4, 8, 16],  # so that a total says which rows were kept
    "country": ["US", " US", "NA", "O'Land", None],
    "age": [25.0, 40.0, None, 31.0, 9.0],
    "paid": [True, False, True, None, False],
    "page views": [1, 5, 4, 9, 2],
    "day": [dt.date(2024, 1, day) for day in (5, 15, 25, 30, 31)],
}
KEPT = {
    "country = 'US' and age > 30": 2,
    'Country == "NA" OR age <= 9': 20,
    "country != 'US'": 12,
    "not (age > 30 or country = 'O''Land')": 1,
    "country not in ('US', 'NA') or age is null": 12,
    "age between 25 and 31 and `page views` in (1, 5)": 1,
    "paid": 5,
    "not paid and age is not null": 18,
    '"page views" > y': 10,
    "day >= '2024-01-25' and day < 2024-01-31": 12,
}


def total(data, where, **options):
    return xb.PoissonModel().update(data, y="y", where=where, **options).stats.events


def test_conditions_keep_the_same_rows_everywhere(table):
    data = table(**PEOPLE)
    assert {where: total(data, where) for where in KEPT} == KEPT


def test_rows_left_out_are_not_checked(table):
    assert total(table(y=[3, -200]), "y != -200") == 3


def test_a_word_never_passes_as_a_number(table):
    with pytest.raises(DataError, match="'age' is 'old'"):
        total(table(y=[1, 2], age=["3", "old"]), "age > 30")


def test_times_as_text_are_compared_as_times(table):
    times = ["2024-01-02", "2024-01-02T00:00:00.5Z", "2024-01-01 23:59", "2024-01-02T00:30+01:00", "3 Jan 2024", None]
    data = table(y=[1, 2, 4, 8, 16, 32], at=times)
    assert [total(data, f"at {sign} '2024-01-02'") for sign in ("<", ">")] == [12, 18]


def test_dates_in_a_file_are_compared_as_dates(saved):
    assert total(saved("day;y\n31.12.2023;1\n02.01.2024;2\n"), "day > '2024-01-01'") == 2


@pytest.mark.parametrize(
    "where",
    ["y > 0; DROP TABLE t", "y > (SELECT 1)", "length(y) > 1", "y >", "y = 'a", "y > 1 -- x", "(" * 999, "y not"],
)
def test_nothing_but_a_filter_is_accepted(saved, where):
    with pytest.raises(UsageError, match="--where"):
        total(saved("y\n1\n"), where)


def test_an_unknown_column_and_no_match_are_errors(saved):
    path = saved("y,country\n1,US\n")
    with pytest.raises(DataError, match="Did you mean 'country'"):
        total(path, "contry = 'US'")
    with pytest.raises(DataError, match="no rows that meet"):
        total(path, "country = 'us'")


IDS = [1234567890123456789, 1234567890123456788, -1234567890123456789, -1234567890123456788, 5]
OF_IDS = {
    "user = 1234567890123456789": 1,
    "user != 1234567890123456789": 30,
    "user < 1234567890123456789": 30,
    "user > -1234567890123456789": 27,
    "user <> -1234567890123456788": 23,
    "user in (5, 1234567890123456788)": 18,
    "user > 1000": 3,
}


def test_long_identifiers_are_compared_by_every_digit(table):
    data = table(user=IDS, y=PEOPLE["y"])
    assert {where: total(data, where) for where in OF_IDS} == OF_IDS
