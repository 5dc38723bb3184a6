import pytest
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QWidget

from protocols.errors import UserError
from rig.care import welfare
from rig.care.changes import set_status
from rig.care.days import Diary
from rig.care.lab import load_lab
from rig.gui.care.due import Due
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


def test_a_mouse_left_on_free_water_is_restricted_again_at_its_start(person, parent, data):
    add_mouse(data, status="free")
    welfare.confirm_test_drop(data, "Box 1")
    person.will(("on free water", {}, "Restrict it from today, and run it"))
    assert weigh_in(parent, data, "M1", "24", "Box 1")
    assert Diary(data, "M1").today().owed_ml == 1


def test_after_an_early_stop_a_bar_offers_the_spout_check_and_the_top_up(person, parent, qtbot, data):
    add_mouse(data)
    store_session(data, rewards=60, misses=15)
    (bar := Due(data, "M1")).setParent(parent)
    qtbot.waitUntil(lambda: "stopped licking early" in bar.text.text(), timeout=30_000)
    person.will(("stopped licking early", {}, "Water came"), ("owed 0.82 ml", {}, "It has been given"))
    press(bar, "Check the spout…")
    assert bar.check.isHidden() and not bar.isHidden()
    press(bar, "Top-up…")
    assert bar.isHidden()
    assert Diary(data, "M1").today().water_ml == 1


def test_a_weekend_for_every_mouse_at_once(person, opened, data):
    for name in ("M1", "M2"):
        add_mouse(data, name)
    welfare.top_up(data, "M1", 0.4, ago(1))
    page = opened(TodayPage)
    assert page.table.rows[0][0][-1].startswith("0.60 ml short yesterday")
    page.table.selectAll()
    person.will(
        ("M1 has not", {"weight": "19", "day": "yesterday"}, "Enter"),
        ("below the limit", {}, "Understood"),
        ("M2 has not", {"weight": "23"}, "Enter"),
        ("Owed for", {"day": "yesterday"}, "It has been given"),
        ("For M1, M2", {"status": "Free water", "until": str(ago(-1))}, "Save"),
    )
    for button in ("Weigh…", "Top-up…", "Status…"):
        press(opened.settled(page), button)
    yesterday = [Diary(data, name).on(ago(1)) for name in ("M1", "M2")]
    assert [(day.weight_g, day.water_ml) for day in yesterday] == [(19, 1), (23, 1)]
    assert "2 on free water" in opened.settled(page).summary.text()


def test_yesterdays_doubted_session_is_settled_from_its_row(person, opened, data):
    add_mouse(data)
    store_session(data, day=ago(1))
    set_status(data, ["M1"], "free", ago(0))
    page = opened(MicePage)
    page.log.select(str(ago(1)))
    person.will((f"find on {ago(1)}", {}, "Water came"))
    press(page, "Check the spout…")
    assert opened.settled(page).log.rows[1][0][5] == "0.60"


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
    (tmp_path / "a.csv").write_text(f"date,A\n{ago(2):%d/%m/%Y},24\n{ago(1):%d/%m/%Y},32", encoding="utf-8")
    page = opened(MicePage)
    person.will(("CSV or Excel", {"file": str(tmp_path / "a.csv"), "order": "1 February"}, "Import"))
    press(page, "Import a spreadsheet…")
    qtbot.waitUntil(lambda: page.title.text() == "A", timeout=30_000)
    person.will(
        ("Changes to A", {"baseline_g": "25"}, "Save"),
        ("no longer counts", {"entry": f"{ago(1)}  Weighed 32.0 g (imported)", "reason": "typo"}, "Strike it out"),
        ("weighed 24 g", {"weight": "23"}, "Record"),
        ("printed", {}, "Write it"),
    )
    press(page, "Edit…")
    press(opened.settled(page), "Correct an entry…")
    curves = {curve.name(): list(curve.yData) for curve in opened.settled(page).chart.listDataItems()}
    assert curves == {"Weight": [24, 23], "Baseline": [25] * 4, "80% limit": [20] * 4}
    press(page, "Vet's log…")
    qtbot.waitUntil(lambda: bool(shown), timeout=30_000)
    assert "struck out: typo" in next((data / "logs").iterdir()).read_text(encoding="utf-8")
