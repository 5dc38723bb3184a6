import pytest
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QWidget

from protocols.errors import UserError
from rig.care import welfare
from rig.care.days import Diary
from rig.care.lab import load_lab
from rig.gui.care import water
from rig.gui.care.mice import MicePage
from rig.gui.care.today import TodayPage
from rig.gui.care.weigh_in import weigh_in
from tests.rig.care.colony import add_mouse, ago, store_session
from tests.rig.gui.person import press


@pytest.fixture
def parent(qtbot):
    widget = QWidget()
    qtbot.addWidget(widget)
    return widget


@pytest.fixture
def opened(qtbot, data):
    def open_page(kind):
        page = kind(data)
        qtbot.addWidget(page)
        page.show()
        return settled(page)

    def settled(page):
        qtbot.waitUntil(lambda: not page.loading, timeout=30_000)
        return page

    open_page.settled = settled
    return open_page


def test_only_the_days_first_start_asks_anything(person, parent, data):
    for name in ("M1", "M2"):
        add_mouse(data, name)
    person.will(("test drop", {}, "Yes, water came"))
    assert weigh_in(parent, data, "M1", "23,4", "Box 1")
    assert weigh_in(parent, data, "M2", "22 g", "Box 1")
    assert Diary(data, "M1").today().weight_g == 23.4


def test_a_start_queries_a_typo_and_a_second_run_and_stops_a_light_mouse(person, parent, data):
    add_mouse(data)
    welfare.confirm_test_drop(data, "Box 1")
    welfare.weigh(data, "M1", 20.5, ago(1))
    with pytest.raises(UserError, match="not been weighed"):
        weigh_in(parent, data, "M1", "", "Box 1")
    person.will(("46% more", {}, "Cancel"))
    assert not weigh_in(parent, data, "M1", "29.9", "Box 1")
    assert Diary(data, "M1").today().weight_g is None
    person.will(("below the limit", {}, "Cancel"))
    assert not weigh_in(parent, data, "M1", "19.9", "Box 1")
    sign = "Record the override and run"
    person.will(("below the limit", {"person": "AB"}, sign), ("needs a reason", {"reason": "vet agreed"}, sign))
    assert weigh_in(parent, data, "M1", "19.9", "Box 1")
    store_session(data)
    person.will(("already run today", {}, "Cancel"))
    assert not weigh_in(parent, data, "M1", "", "Box 1")


def test_after_an_early_stop_the_spout_is_checked_and_the_top_up_follows(person, parent, data):
    add_mouse(data)
    store_session(data, rewards=60, misses=15)
    person.will(("stopped licking early", {}, "Water came"), ("owed 0.82 ml", {}, "Enter"))
    water.after_session(parent, data, "M1")
    person.will(("owed 0.82 ml", {}, "It has been given"))
    water.after_session(parent, data, "M1")
    assert Diary(data, "M1").today().water_ml == 1


def test_a_mouses_day_on_the_today_page(person, opened, qtbot, data):
    page = opened(TodayPage)
    person.will(("baseline", {"id": "<b>M1", "baseline_g": "250"}, "Add"), ("250", {"baseline_g": "25"}, "Add"))
    press(page, "Add a mouse…")
    assert opened.settled(page).table.rows[0][0][-2:] == ("Start at spout", "weigh, run, give 1.00 ml")
    page.table.select("<b>M1")
    person.will(("not been weighed", {"weight": "22.5"}, "Enter"))
    press(page, "Weigh…")
    with qtbot.waitSignal(page.run_requested) as request:
        press(opened.settled(page), "Run this mouse")
    assert request.args == ["<b>M1"]
    person.will(("licence", {"min_water_ml": "1,2"}, "Save"), ("owed 1.20 ml", {}, "It has been given"))
    press(page, "Lab settings…")
    press(opened.settled(page), "Top-up…")
    assert opened.settled(page).table.rows[0][0][1:6] == ("22.5", "90.0%", "", "1.20", "1.20")
    assert "every mouse is weighed and watered" in page.summary.text()
    assert load_lab(data).min_water_ml == 1.2


def test_import_correct_and_print_on_the_mice_page(person, opened, qtbot, data, tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr(QDesktopServices, "openUrl", shown.append)
    (tmp_path / "a.csv").write_text("mouse,date,weight\nA,01/02/2024,24\nA,02/02/2024,32", encoding="utf-8")
    page = opened(MicePage)
    person.will(("CSV or Excel", {"file": str(tmp_path / "a.csv"), "order": "1 February"}, "Import"))
    press(page, "Import a spreadsheet…")
    qtbot.waitUntil(lambda: page.title.text() == "A", timeout=30_000)
    person.will(
        ("Changes to A", {"baseline_g": "25"}, "Save"), ("no longer counts", {"reason": "typo"}, "Strike it out")
    )
    press(page, "Edit…")
    press(opened.settled(page), "Strike out an entry…")
    curves = {curve.name(): list(curve.yData) for curve in opened.settled(page).chart.listDataItems()}
    assert curves == {"Weight": [24], "Baseline": [25, 25], "80% limit": [20, 20]}
    press(page, "Vet's log")
    qtbot.waitUntil(lambda: bool(shown), timeout=30_000)
    assert "struck out: typo" in next((data / "logs").iterdir()).read_text(encoding="utf-8")
