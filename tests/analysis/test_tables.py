import csv
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from analysis import tables
from analysis.tables import read_numbers, read_table, write_table
from protocols.errors import UserError

COLUMNS = {"subject": ["mouse"], "date": [], "weight_g": ["weight"]}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8", newline="")
        return tmp_path / "table.csv"

    return save


def assert_is_the_clean_table(path):
    table = read_table(path, COLUMNS, {"note": []})
    assert list(table.text("subject")) == ["007", "NA"]
    assert list(table.dates("date").dt.date.astype(str)) == ["2024-02-01", "2024-02-13"]
    assert list(table.numbers("weight_g", "g")) == [25.5, 24.125]
    assert list(table.text("note")) == ["", ""]


@pytest.mark.parametrize(
    "text",
    [
        "subject,date,weight_g\n007,2024-02-01,25.5\nNA,2024-02-13,24.125",
        "\ufeffRoom 2\r\n\r\n Mouse ;DATE;Weight (g)\r\n007;01.02.2024;25,5\r\n;;\r\nNA;13.02.2024;24,125\r\n",
        "weight\tdate\tmouse\t\n25.5 g\t2/1/24\t007\t\nweight\tdate\tmouse\t\n24.125g\t2/13/24\tNA\n",
        'mouse,date,weight\n007,1 Feb 2024,"25,5"\n# reweighed\nNA,"February 13, 2024","24,125"\n',
        "mouse,date,weight\n007,2024-02-01T23:30:00-05:00,2.55e1\nNA,45335,24.125\n",
        "mouse  date  weight\n007  01/02/2024  25.5\nNA   13/02/2024  24.125\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    assert_is_the_clean_table(saved(text))


def test_an_excel_table_is_found_on_a_later_sheet_under_a_title(tmp_path):
    rows = {"Mouse": ["007", "NA"], "Date": [datetime(2024, 2, 1), datetime(2024, 2, 13)], "Weight": [25.5, 24.125]}
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["weights"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame(rows).to_excel(book, sheet_name="data", startrow=3, startcol=1)
    assert_is_the_clean_table(tmp_path / "book.xlsx")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a;01/02/2024;25", "line 2: date '01/02/2024' may have the day or the month first"),
        ("a;13/02/2024;25\na;02/14/2024;25", "line 3: date '02/14/2024' has the month first"),
        ("a;May;25", "line 2: date 'May' is not a date"),
        ("a;2024-02-01;1,234", "line 2: weight_g '1,234' may be a decimal or thousands"),
        ("\na;2024-02-01;heavy", "line 3: weight_g 'heavy' is not a number"),
        ("a;2024-02-01;25,5\na;2024-02-02;24.125", "line 3: weight_g '24.125' may be a decimal or thousands"),
        ("a;2024-02-01;inf", "'inf' is not a number"),
        ("a;2024-02-01;", "weight_g '' is missing"),
        ("a;2024-02-01;25;5", "line 2 has 4 cells under 3 headings"),
        ("", "no rows"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(saved, rows, message):
    with pytest.raises(UserError, match=message):
        table = read_table(saved(f"mouse;date;weight\n{rows}"), COLUMNS)
        table.dates("date")
        table.numbers("weight_g", required=True)


def test_an_excel_error_is_not_an_empty_cell(tmp_path):
    pd.DataFrame({"weight": [25.5, "#DIV/0!"]}).to_excel(tmp_path / "book.xlsx")
    with pytest.raises(UserError, match="line 3: weight '#ERROR!' is not a number"):
        read_table(tmp_path / "book.xlsx", {"weight": []}).numbers("weight")


def test_the_order_of_day_and_month_can_be_given(saved):
    table = read_table(saved("date\n01/02/2024"), {"date": []})
    assert [table.dates("date", order).iloc[0].month for order in ("day-first", "month-first")] == [2, 1]


def test_a_missing_column_and_an_oversized_file_are_named(saved, monkeypatch):
    path = saved("mouse,date,mass\na,2024-02-01,25")
    with pytest.raises(UserError, match=r"no column named weight_g or weight\. It has: mouse, date, mass"):
        read_table(path, COLUMNS)
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(UserError, match="Split it"):
        read_table(path, COLUMNS)


@pytest.mark.parametrize(
    "text",
    ["1.5\n1200.25\n", "Mouse 3, day 2\ntime (s)\n\n1,5\r\n1.200,25\r\n", '1.5,\n"1,200.25"\n', "1.5 s\n1 200.25 s"],
)
def test_a_list_of_numbers(saved, text):
    np.testing.assert_array_equal(read_numbers(saved(text), "s"), [1.5, 1200.25])


def test_a_slip_in_a_list_of_numbers_is_not_skipped(saved):
    with pytest.raises(UserError, match=r"line 2: value '2\.o' is not a number"):
        read_numbers(saved("1.5\n2.o\n3"))
    with pytest.raises(UserError, match=r"line 1: value 'about 1\.5' is not a number"):
        read_numbers(saved("about 1.5\n2"))


@pytest.mark.parametrize("first", ["1.5,checked", "1,5;checked", "1.5\tchecked"])
@pytest.mark.parametrize("second", ["2.5", "2.5,reward"])
def test_a_number_with_a_label_is_not_taken_for_a_heading(saved, first, second):
    with pytest.raises(UserError, match=r"line 2: .* has a second column"):
        read_numbers(saved(f"time,remark\n{first}\n{second}"))


def test_written_text_is_never_a_formula(tmp_path):
    write_table(pd.DataFrame({"note": ["=1+1", "@x", "a\r=2", "θ"], "value": [-1, 2, 3, 4]}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "-1"], ["'@x", "2"], ["a\r=2", "3"], ["θ", "4"]]
