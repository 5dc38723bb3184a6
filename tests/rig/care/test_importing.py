import pandas as pd
import pytest

from protocols.errors import UserError
from rig.care import welfare
from rig.care.days import Diary, diaries
from rig.care.importing import import_sheet
from rig.care.register import Register
from tests.rig.care.colony import add_mouse, ago, store_session

CLEAN = """mouse,sex,birth date,baseline,date,weight,water
007,F,2023-11-20,25,2024-02-14,23.5,1.2
007,F,2023-11-20,25,2024-02-13,24.1,0.9
B2,M,2023-11-21,28,2024-02-13,27,
"""
EXPECTED = {
    ("007", "female", "2023-11-20", 25): [("2024-02-13", 24.1, 0.9), ("2024-02-14", 23.5, 1.2)],
    ("B2", "male", "2023-11-21", 28): [("2024-02-13", 27, 0)],
}
TYPED = """﻿Water log;;;;;;

Animal ID;Gender;DOB;Reference weight (g);Date;Body weight (g);Water (µl)
007;female;20.11.2023;25;13.02.2024;24,1 g;900
007;;;;14.02.2024;23,5;1200
;;;;;;
B2;m;21.11.2023;28;13.02.2024;27;n/a
b2;;;;01.01.2999;;
Checked by AB;;;;;;
"""
EXPORTED = """,subject_uuid,subject_nickname,subject_birth_date,sex,baseline_g,session_date,avg_weight,total_water
0,aa,007,2023-11-20,F,25,2024-02-13,24.100000381469727,0.8999999761581421
1,aa,007,2023-11-20,F,25,2024-02-14,23.5,1.2000000476837158
2,aa,007,2023-11-20,F,25,2024-02-14,23.5,1.2000000476837158
3,bb,B2,2023-11-21,M,28,2024-02-13,27.0,
"""


@pytest.fixture
def take(data, tmp_path):
    def run(text, order=None):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return import_sheet(data, tmp_path / "sheet.csv", order)

    return run


def contents(data):
    return {
        (each.subject.id, each.subject.sex, str(each.subject.birth_date), each.subject.baseline_g): [
            (str(day.day), day.weight_g, day.water_ml) for day in each.days()
        ]
        for each in diaries(data)
    }


@pytest.mark.parametrize("text", [CLEAN, TYPED, EXPORTED], ids=["clean", "typed", "exported"])
def test_each_way_of_keeping_a_sheet_gives_the_same_register(data, take, text):
    assert take(text).new_mice == 2
    assert contents(data) == EXPECTED
    again = take(CLEAN)
    assert (again.new_mice, again.added, again.replaced, again.known) == (0, {}, 0, 5)


def test_an_excel_file(data, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    sheet = pd.read_csv(tmp_path / "a.csv", dtype={"mouse": str}, parse_dates=["date", "birth date"])
    sheet.to_excel(tmp_path / "a.xlsx")
    import_sheet(data, tmp_path / "a.xlsx")
    assert contents(data) == EXPECTED


def test_a_corrected_sheet_replaces_its_own_entries_and_never_what_was_struck_out(data, take):
    take(CLEAN.replace("23.5", "13.5"))
    welfare.strike_out(data, "B2", Diary(data, "B2").entries[0].number, "wrong mouse")
    assert take(CLEAN).replaced == 1
    assert [day.weight_g for day in Diary(data, "007").days()] == [24.1, 23.5]
    assert Diary(data, "B2").days() == []


def test_water_that_was_logged_here_too_is_not_counted_twice(data, take):
    add_mouse(data)
    welfare.confirm_test_drop(data, "Box 1")
    store_session(data, rewards=100)
    welfare.top_up(data, "M1", 0.4)
    take(f"mouse,date,top-up,total water\nM1,{ago(0)},0.4,0.7")
    assert Diary(data, "M1").today().water_ml == 0.7


def test_a_sheet_fills_in_details_and_changes_none(data, take):
    add_mouse(data, "b2", baseline_g=30)
    assert "keeps its baseline_g of 30" in str(take(CLEAN))
    mouse = Register(data).subject("B2")
    assert (mouse.id, mouse.sex, mouse.baseline_g) == ("b2", "male", 30)


def test_a_list_of_mice_needs_no_dates_and_no_baseline_is_guessed(data, take):
    assert "need a baseline weight before they can be run: A, B." in str(take("ID,strain\nA,CBA\nB,"))
    assert [(each.id, each.strain) for each in Register(data).subjects()] == [("A", "CBA"), ("B", "")]


def test_an_ambiguous_date_needs_its_order(data, take):
    with pytest.raises(UserError, match=r"line 2.*day or the month"):
        take("mouse,date,weight\nA,01/02/2024,24")
    take("mouse,date,weight\nA,01/02/2024,24", "day-first")
    assert str(Diary(data, "A").days()[0].day) == "2024-02-01"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("27,", "270,", "line 4: weight '270'"),
        ("0.9", "900", "line 3: water '900'.*µl"),
        ("B2,M", ",M", "line 4: mouse"),
        ("B2,M", "007,M", "differs from this mouse's other rows"),
        ("B2,M", "B2,X", "mouse 'B2': sex"),
        ("2024-02-14", "", "line 2: date"),
        ("2024-02-14", "2999-02-14", "line 2.*future"),
        ("2024-02-14", "2024-02-13", "line 3.*second total"),
        (",date,", ",when,", "no column named date"),
        ("weight,water", "Gewicht,Wasser", "no weights or water"),
    ],
)
def test_a_bad_sheet_is_named_and_imports_nothing(data, take, old, new, message):
    with pytest.raises(UserError, match=f"sheet.csv.*{message}"):
        take(CLEAN.replace(old, new))
    assert Register(data).subjects() == []
