"""The pages that need no running session."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PyQt6.QtWidgets import QComboBox, QFileDialog, QLabel, QLineEdit, QPushButton

from analysis.models.waiting import FixedWait
from analysis.session import load_session
from hardware_sim.bench import valve_volume_ul
from hardware_sim.quick_session import quick_session
from hardware_sim.speaker import FULL_SCALE_DB
from protocols.spec import Protocol, built_in_protocols, load_protocol
from rig.care import shaping, welfare
from rig.care.days import Diary
from rig.devices.calibration import load_calibrations
from rig.devices.config import BUILT_IN, Rig, built_in_rigs, load_rig
from rig.folders import sessions_folder
from rig.gui.care.due import Due
from rig.gui.session.replay import Replay
from rig.gui.settings_form import SettingsForm
from rig.setup.rig_file import examples
from rig.setup.valve import fit_valve
from tests.rig.care.colony import add_mouse, ago, store_session
from tests.rig.gui.person import press
from tests.rig.setup.taps import write_taps

HALF_HEARTED = """
from analysis.models.agent import P_LICK, Agent

class Coin(Agent):
    def step(self, heard, out):
        out[P_LICK] = 0.25
"""


def visit(window, later):
    window.tabs.setCurrentWidget(later)
    return later.page


def choose_file(monkeypatch, dialog, path):
    monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))


def test_pick_the_mouse_type_its_weight_press_start(new_window, data, until, person, qtbot):
    (data / "rigs").mkdir(parents=True)
    shutil.copy(BUILT_IN / "usb-6001.toml", data / "rigs" / "box1.toml")
    for name in ("M1", "M2"):
        add_mouse(data, name)
    store_session(data, "M2", day=ago(1), protocol="lick-for-water")
    form = new_window().home.form
    form.start.click()
    assert form.message.text() == "Pick the mouse first."

    form.mouse.setCurrentText("M1")
    form.weight.setText("30")
    form.mouse.setCurrentText("M2")
    assert form.weight.text() == ""
    until(lambda: form.plan.proposal)
    proposal = shaping.propose(data, "M2")
    assert proposal.move == "on"
    assert (form.plan.list.currentText(), form.plan.reason.text()) == (f"Proposed: {proposal.title}", proposal.reason)
    form.weight.setText("23,4")
    person.will(("test drop", {}, "Yes, water came"))
    with qtbot.waitSignal(form.requested) as requested:
        form.start.click()
    (request,) = requested.args
    assert (request.subject, request.rig.name, request.rig.simulated) == ("M2", "box1", False)
    assert request.protocol == proposal.protocol
    assert Diary(data, "M2").today().weight_g == 23.4
    until(form.start.isEnabled)
    assert "not calibrated" in form.message.text()


def test_the_end_of_a_mouses_session_asks_for_its_top_up(new_window, data, until, person, monkeypatch):
    add_mouse(data)
    welfare.confirm_test_drop(data, "Box 1")
    folder = store_session(data, rewards=0, manual_ul=400)
    monkeypatch.setattr("rig.gui.window.running_sessions", lambda _: [folder])  # no real rig is here to run it
    window = new_window()
    until(lambda: any(bar.isVisible() for bar in window.findChildren(Due)))
    person.will(("is owed 0.60 ml", {}, "It has been given"))
    press(window.findChild(Due), "Top-up…")
    assert Diary(data, "M1").today().owed_ml == 0
    assert not window.running[folder].headline.simulated.isVisibleTo(window.running[folder])


def test_a_remembered_rig_whose_file_is_gone_does_not_become_a_dry_run(new_window, tmp_path, monkeypatch):
    path = shutil.copy(BUILT_IN / "usb-6001.toml", tmp_path / "box2.toml")
    choose_file(monkeypatch, "getOpenFileName", path)
    press(new_window().home.form.rigs, "Open…")
    path.unlink()
    form = new_window().home.form
    assert form.start.text() == "Start"
    assert f"Cannot read {path}" in form.message.text()


def test_work_on_another_rig_does_not_change_the_one_that_is_about_to_start(new_window, data):
    (data / "rigs").mkdir(parents=True)
    for name in ("box1", "box2"):
        shutil.copy(BUILT_IN / "usb-6001.toml", data / "rigs" / f"{name}.toml")
    window = new_window()
    visit(window, window.set_up).rigs.list.setCurrentText("box2")
    shutil.copy(BUILT_IN / "usb-6001.toml", data / "rigs" / "box0.toml")
    window.tabs.setCurrentWidget(window.home)
    assert window.home.form.rigs.rig().name == "box1"
    (data / "rigs" / "box1.toml").unlink()
    assert "Cannot read" in new_window().home.form.message.text()


def test_replay_scrubs_plays_to_its_end_and_takes_other_models(new_window, data, until, tmp_path, monkeypatch):
    agent = FixedWait(Protocol().changed(limits={"trials": 40}), 4)
    trials = load_session(quick_session(sessions_folder(data, "m1", True), agent, 1, "m1")).trials
    window = new_window()
    until(window.home.recent.replay.isEnabled)
    window.home.recent.replay.click()
    until(lambda: window.findChild(Replay))
    view = window.findChild(Replay)
    board = view.board
    view.play.click()
    for number in (30, 7):
        view.scrubber.setValue(int(10 * trials["lick_s"][number - 1]) + 1)
        until(lambda number=number: board.tables.rows.rowCount() == number)
        assert view.headline.figures["Trial"].text() == str(number)
        np.testing.assert_array_equal(board.waits.mouse.items["mouse"].getData()[1], trials["wait_steps"][:number])
        means = [row.mean_wait_steps for row in board.frame.progress.by_theta["mouse"]]
        assert board.wait_by_theta.players.items["mouse"].yData == pytest.approx(means, abs=0.05)

    (tmp_path / "coin.py").write_text(HALF_HEARTED, encoding="utf-8")
    choose_file(monkeypatch, "getOpenFileName", tmp_path / "coin.py")
    for text in ("LSTM", "From a Python file…", "Free models lick 0.4 s after deciding"):
        board.legend.menu.aboutToShow.emit()
        next(action for action in board.legend.menu.actions() if action.text() == text).trigger()
    coin = str(tmp_path / "coin.py")
    until(lambda: list(board.frame.moment.traces) == ["bayes", coin])
    assert set(board.timeline.p_lick.curves.items[coin].yData) == {0.25}
    assert coin not in board.timeline.belief.curves.items
    assert board.waits.how.text() == "free, 0.4 s latency"

    view.scrubber.setValue(view.scrubber.maximum() - 300)
    view.speed.setCurrentText("64× speed")
    view.play.click()
    until(lambda: view.play.text() == "Play" and board.tables.rows.rowCount() == 40)

    window.replay(tmp_path)
    until(lambda: "is not a session" in window.problem.text.text())


def test_replay_of_something_else_is_refused_before_any_window(cuerig, tmp_path):
    result = cuerig("replay", tmp_path)
    assert result.returncode == 2
    assert "is not a session" in result.stderr


def test_the_form_gives_back_every_protocol_and_rig_unchanged(qtbot, data):
    qtbot.addWidget(form := SettingsForm(Protocol))
    curriculum = shaping.lab_curriculum(data)
    for protocol in (*map(load_protocol, built_in_protocols()), *map(curriculum.protocol_of, curriculum.stages)):
        form.fill(protocol)
        assert form.value() == protocol
    qtbot.addWidget(form := SettingsForm(Rig, leave_out=("name", "simulated", "simulation")))
    for rig in map(load_rig, built_in_rigs()):
        form.fill(rig)
        assert form.value() == rig


def test_the_editor_checks_previews_and_saves(new_window, tmp_path, monkeypatch, person):
    window = new_window()
    page = visit(window, window.protocols)
    editor, fields = page.editor, page.editor.form.fields
    for typed in ("0.3,0.9", "0,3; 0,9", "0,3 0,9", " .3, .9, "):
        fields["blocks.thetas"].setText(typed)
        assert editor.protocol.blocks.thetas == (0.3, 0.9)
    assert [editor.forecast.table.item(row, 1).text() for row in (0, 1)] == ["5", "15"]
    for key, typed, words in (
        ("trial.reward_ul", "300", "nearest valid value is 20"),
        ("limits.water_ul", "1,500", "valid number"),
        ("blocks.min_trials", "70", "above max_trials"),
        ("trial.timeout_s", "", "valid number"),
    ):
        before = fields[key].text()
        fields[key].setText(typed)
        assert words in editor.message.text()
        assert [name for name, field in fields.items() if field.property("role") == "bad"] == [key]
        assert not page.save.isEnabled()
        fields[key].setText(before)

    fields["name"].setText('θ "two"')
    fields["trial.reward_ul"].setText("2,5")
    person.will(("not saved", {}, "Cancel"))
    assert not window.close()
    choose_file(monkeypatch, "getSaveFileName", tmp_path / "no such folder" / "two.toml")
    page.save.click()
    assert "Cannot write" in editor.message.text()
    choose_file(monkeypatch, "getSaveFileName", tmp_path / "two.toml")
    page.save.click()
    expected = load_protocol().changed(name='θ "two"', blocks={"thetas": [0.3, 0.9]}, trial={"reward_ul": 2.5})
    assert load_protocol(tmp_path / "two.toml") == expected
    window.tabs.setCurrentWidget(window.home)
    window.home.form.plan.select(str(tmp_path / "two.toml"))
    assert window.home.form.plan.protocol() == expected


def test_a_changed_copy_does_not_pass_for_the_protocol_it_was_made_from(new_window, data, monkeypatch):
    window = new_window()
    page = visit(window, window.protocols)
    page.editor.form.fields["trial.timeout_s"].setText("2")
    choose_file(monkeypatch, "getSaveFileName", data / "protocols" / "mouse.toml")
    page.save.click()
    assert "mouse is a built-in protocol" in page.editor.message.text()
    choose_file(monkeypatch, "getSaveFileName", data / "protocols" / "easy")
    page.save.click()
    (path,) = (data / "protocols").iterdir()
    assert (path.name, load_protocol(path)) == (
        "easy.toml",
        Protocol().changed(name="easy", description=load_protocol().description, trial={"timeout_s": 2}),
    )
    page.menu.aboutToShow.emit()
    assert page.menu.actions()[0].text() == "easy"


def test_a_new_box_is_described_and_given_its_threshold_without_a_text_editor(
    new_window, data, until, person, tmp_path, monkeypatch
):
    window = new_window()
    page = visit(window, window.set_up)
    assert not page.wiring.form.content.isEnabled()
    person.will(("Name the box", {"name": "Box 1", "example": examples()["usb-621x"]}, "Make the rig"))
    page.new.click()
    path, fields = data / "rigs" / "Box 1.toml", page.wiring.form.fields
    fields["ttl.trial"].setText("P1.2")
    assert {key for key, field in fields.items() if field.property("role") == "bad"} == {"ttl.trial", "ttl.reward"}
    assert not (page.wiring.save.isEnabled() or page.rigs.list.isEnabled() or page.new.isEnabled())
    page.wiring.undo.click()
    assert page.rigs.list.isEnabled() and not page.wiring.unsaved
    fields["ttl.trial"].setText("")
    fields["daq.device"].setText("Dev2")
    window.tabs.setCurrentWidget(window.home)
    visit(window, window.set_up)
    page.tabs.setCurrentWidget(page.doctor)
    assert "not saved" in page.jobs.message.text()
    page.wiring.save.click()
    assert not page.wiring.unsaved

    page.doctor.begin.click()
    until(lambda: page.doctor.checks)
    assert not any("cuerig" in check.remedy for check in page.doctor.checks)
    press(page.doctor, "Calibrate…")
    assert page.tabs.currentWidget() is page.valve

    choose_file(monkeypatch, "getOpenFileName", write_taps(tmp_path / "taps.csv"))
    press(page.sensor, "From a table…")
    until(lambda: not page.jobs.busy)
    page.sensor.save.click()
    lick = {"threshold_v": 2.8, "hysteresis_v": 0.45, "polarity": "falling"}
    expected = load_rig("usb-621x").changed(name="Box 1", daq={"device": "Dev2"}, ttl={"trial": ""}, lick=lick)
    assert load_rig(path) == expected
    assert fields["lick.threshold_v"].text() == "2.8"

    path.write_text("[daq", encoding="utf-8")
    window.tabs.setCurrentWidget(window.home)
    visit(window, window.set_up)
    assert "not valid TOML" in page.jobs.message.text()
    assert not page.tabs.isEnabled()


def test_the_editor_plays_the_cue_as_typed(new_window, until, monkeypatch):
    played = []
    speakers = SimpleNamespace(
        query_devices=lambda kind: {"default_samplerate": 48_000}, play=lambda wave, *_, **__: played.append(wave)
    )
    monkeypatch.setitem(sys.modules, "sounddevice", speakers)
    window = new_window()
    page = visit(window, window.protocols)
    page.editor.form.fields["sounds.nogo.frequency_hz"].setText("4000")
    page.players["nogo"].click()
    until(lambda: played)
    assert np.fft.rfftfreq(len(played[0]), 1 / 48_000)[np.abs(np.fft.rfft(played[0])).argmax()] == pytest.approx(4000)


def test_set_up_checks_and_calibrates_a_simulated_rig(new_window, data, until):
    window = new_window()
    page = visit(window, window.set_up)

    def do(button):
        button.click()
        until(lambda: not page.jobs.busy)
        return page.jobs.message.text()

    do(page.doctor.begin)
    assert {check.status for check in page.doctor.checks} == {"ok"}
    assert do(page.valve.flush) == "Flushed."
    assert do(page.valve.drop) == "Gave 3 µl."
    (_, first, reading), (_, second, _) = page.valve.readings.rows[:2]
    first.click()
    assert do(page.jobs.stop_button) == "Stopped."
    assert reading.text() == ""
    do(first)
    assert "fewer than two" in do(page.valve.save)
    do(second)
    do(page.valve.save)
    _, play, level = page.speaker.readings.rows[0]
    level.setText("99")
    assert "over the cap" in do(page.speaker.readings.rows[1][1])
    do(play)
    do(page.speaker.save)
    do(page.latency.begin)
    stored = load_calibrations(data, load_rig("sim"))
    assert stored.valve.volume_ul == pytest.approx([valve_volume_ul(0.02), valve_volume_ul(0.04)], rel=0.01)
    assert stored.sound.full_scale_db == pytest.approx([FULL_SCALE_DB], abs=0.2)
    assert len(stored.latency.lick_to_valve_s) > 10
    do(page.sensor.begin)
    assert "A rising threshold" in page.sensor.seen.text()
    assert "Nothing was saved" in do(page.sensor.save)

    page.rigs.list.setCurrentText("example: usb-6001")
    assert page.valve.readings.filled() == []
    page.rigs.list.setCurrentText("example: arduino")
    page.jobs.save(fit_valve([20, 40], [2, 4]))
    assert page.valve.curve.how.text().startswith("measured on")


def test_every_page_fits_a_small_screen_with_no_text_cut_off(new_window, data, until, qtbot):
    add_mouse(data)
    window = new_window()
    window.replay(quick_session(data, FixedWait(Protocol().changed(limits={"trials": 20}), 4), 1))
    until(lambda: window.findChild(Replay))
    view = window.findChild(Replay)
    view.scrubber.setValue(view.scrubber.maximum())
    until(lambda: view.board.frame and len(view.board.frame.moment.traces) == 2)

    def nothing_is_cut_off():
        for widget in window.findChildren((QLabel, QPushButton)):
            if widget.isVisible() and not (isinstance(widget, QLabel) and widget.wordWrap()):
                assert widget.width() >= widget.fontMetrics().size(0, widget.text()).width(), widget.text()
        for field in window.findChildren((QComboBox, QLineEdit)):
            assert not field.isVisible() or field.height() >= field.fontMetrics().height() + 6

    for index in range(window.tabs.count()):
        window.tabs.setCurrentIndex(index)
        qtbot.wait(20)
        qtbot.waitUntil(nothing_is_cut_off)
        assert (window.width(), window.height()) == (1366, 700)
