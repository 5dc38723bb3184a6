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
A_COLUMN_EACH = """Weights, room 3
Date,Day,007 (g),007 water (µl),007 %,B2,Mean,Temp (°C),Initials
Sex,,F,,,M,,,
DOB,,2023-11-20,,,2023-11-21,,,
Baseline (g),,25,,,28,,,
80%,,20,,,22.4,,,
13/02/2024,1,24.1,900,96.4,27,25.6,21.5,AB
14/02/2024,2,23.5,1200,94,,23.5,21.5,AB
15/02/2024,3,,,,,,,
Checked by AB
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


@pytest.mark.parametrize("text", [CLEAN, TYPED, EXPORTED, A_COLUMN_EACH], ids=["clean", "typed", "exported", "wide"])
def test_each_way_of_keeping_a_sheet_gives_the_same_register(data, take, text):
    assert take(text).new_mice == ["007", "B2"]
    assert contents(data) == EXPECTED
    again = take(CLEAN)
    assert (again.new_mice, again.added, again.replaced, again.known) == ([], {}, 0, 5)


def test_an_excel_file(data, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    sheet = pd.read_csv(tmp_path / "a.csv", dtype={"mouse": str}, parse_dates=["date", "birth date"])
    sheet.to_excel(tmp_path / "a.xlsx")
    import_sheet(data, tmp_path / "a.xlsx")
    assert contents(data) == EXPECTED


MICE = [["ID", "sex", "DOB", "baseline"], ["007", "F", "2023-11-20", 25], ["B2", "M", "2023-11-21", 28]]
FIRST, SECOND = pd.Timestamp("2024-02-13"), pd.Timestamp("2024-02-14")
WORKBOOKS = {
    "a sheet a mouse": {
        "007": [["Mouse", "007"], ["Date", "Weight", "Water"], [FIRST, 24.1, 0.9], [SECOND, 23.5, 1.2]],
        "B2": [["Date", "Weight"], [FIRST, 27]],
    },
    "a sheet a day": {
        "Tue": [["mouse", "date", "weight", "water"], ["007", FIRST, 24.1, 0.9], ["B2", FIRST, 27]],
        "Wed": [["date", "mouse", "weight", "water (µl)"], [SECOND, "007", 23.5, 1200]],
        "Staff": [["Name", "Phone"], ["AB", 123]],
    },
    "a column a mouse": {
        "Weights": [["Mouse", "007", "B2"], [FIRST, 24.1, 27], [SECOND, 23.5]],
        "Water": [["Date", "007"], [FIRST, 0.9], [SECOND, 1.2]],
    },
    "a column a day": {
        "Weights": [["Mouse", FIRST, SECOND], ["007", 24.1, 23.5], ["B2", 27]],
        "Water": [["Mouse", FIRST, SECOND], ["007", 0.9, 1.2]],
    },
}


def workbook(path, sheets):
    with pd.ExcelWriter(path) as book:
        for name, rows in sheets.items():
            pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
                book, sheet_name=name, header=False, index=False
            )
    return path


@pytest.mark.parametrize("layout", WORKBOOKS)
def test_every_sheet_of_a_workbook_is_read_in_any_layout(data, tmp_path, layout):
    import_sheet(data, workbook(tmp_path / "a.xlsx", {"Mice": MICE} | WORKBOOKS[layout]))
    assert contents(data) == EXPECTED


@pytest.mark.parametrize(
    ("weight", "water"),
    [("1 G_weight_g", "1 G_water_ul"), ("Weight 1 G", "Water in µl: 1 G"), ("1 G", "1 G \uff08µL\uff09")],
)
def test_the_words_round_a_mouses_name_in_a_heading_make_no_second_mouse(data, take, weight, water):
    take(f"date,{weight},{water}\n2024-02-13,24.1,900")
    assert contents(data) == {("1 G", "unknown", "None", None): [("2024-02-13", 24.1, 0.9)]}


def test_a_sheets_name_alone_makes_no_mouse(data, tmp_path):
    with pytest.raises(UserError, match="no column named mouse"):
        import_sheet(data, workbook(tmp_path / "a.xlsx", {"Sheet1": WORKBOOKS["a sheet a mouse"]["B2"]}))


def test_what_is_not_read_and_who_may_have_left_are_named(take):
    told = str(take(A_COLUMN_EACH))
    assert "Not read: row 80%, Day, 007 %, Mean, Temp (°C), Initials." in told
    assert "retire any that have left: 007, B2." in told


def test_ad_lib_is_a_day_of_free_water(data, take):
    sheet = f"mouse,date,water\nA,{ago(2)},Ad lib\nA,{ago(1)},0.4"
    take(sheet)
    assert [(day.status, day.owed_ml) for day in Diary(data, "A").days()] == [("free", 0), ("restricted", 0.6)]
    assert take(sheet).known == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",27,", ",270,", "line 7: weight '270' of B2 is not"),
        ("14/02/2024", "13/02/2024", "line 8: date '13/02/2024' comes twice"),
        ("14/02/2024", "", "line 8: date '' of 007 is missing"),
        ("14/02/2024", "14/02", "line 8: date '14/02' of 007 is not a date"),
        (",B2,", ",007,", "two columns for the weight of 007"),
        ("Date,Day", "When,No", "name the column of dates date"),
    ],
)
def test_a_bad_sheet_with_a_column_for_each_mouse_is_named(data, take, old, new, message):
    with pytest.raises(UserError, match=f"sheet.csv.*{message}"):
        take(A_COLUMN_EACH.replace(old, new))
    assert Register(data).subjects() == []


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
    assert "keeps its baseline of 30 g" in str(take(CLEAN))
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
