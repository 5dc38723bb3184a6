"""The real window on real engines."""

import subprocess
import sys
from pathlib import Path

import pytest
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QApplication, QLabel, QMessageBox

from analysis.session import load_session
from analysis.verify import verify
from protocols.events import STOPPED_EARLY
from protocols.spec import Protocol
from rig.devices.config import load_rig
from rig.gui import theme
from rig.gui.boxes import Alarm
from rig.gui.editor.page import ChangeDialog
from rig.gui.window import LEAVE_RUNNING, STOP_ALL
from rig.session.remote import Remote
from rig.session.request import DryRun, SessionRequest
from rig.session.running import running_sessions
from tests.rig.gui.person import press


@pytest.fixture
def start(data, until):
    def launch(window, subject, protocol=None, **dry_run):
        before = set(window.running)
        rig = load_rig("sim")
        window.launch(
            SessionRequest(
                subject=subject, protocol=protocol or Protocol(), rig=rig, data=data, dry_run=DryRun(**dry_run)
            )
        )
        until(lambda: set(window.running) - before)
        (folder,) = set(window.running) - before
        return window.running[folder]

    return launch


def state(view):
    return view.headline.badge.text()


def events(view, kind):
    return [event.detail for event in load_session(view.folder).rows.events if event.kind == kind]


def test_a_dry_run_from_the_start_page_to_its_report(new_window, until, person, qtbot, monkeypatch):
    window = new_window()
    form = window.home.form
    form.name.setText("<b>x</b>")
    form.dry_run.speed.setCurrentText("16× real time")
    form.plan.position_spout.setChecked(True)
    form.start.click()
    until(lambda: window.running)
    (view,) = window.running.values()
    assert window.tabs.currentWidget() is view
    assert view.headline.simulated.isVisible()
    assert view.headline.subject.textFormat() == Qt.TextFormat.PlainText
    until(
        lambda: (
            state(view) == "READY" and view.board.frame and list(view.board.frame.moment.traces) == ["bayes", "lstm"]
        )
    )

    view.water.click()
    until(lambda: view.headline.figures["Water (µl)"].text() == "3")
    press(view, "Start")
    until(lambda: view.board.tables.rows.rowCount() >= 3)
    view.note.setFocus()
    qtbot.keyClicks(view.note, "=1+1 and more")
    qtbot.keyClick(view.note, Qt.Key.Key_Return)
    until(lambda: "note: =1+1 and more" in view.board.tables.log.item(0).text())

    view.change.click()
    dialog = view.findChild(ChangeDialog)
    assert not {"step_s", "sounds.go.frequency_hz"} & dialog.editor.form.fields.keys()
    dialog.editor.form.fields["trial.timeout_s"].setText("2")
    dialog.apply.click()
    until(lambda: "trained on another task: time-out" in view.board.legend.remark.text())

    press(view, "Pause")
    until(lambda: state(view) == "PAUSED")
    press(view, "Resume")
    until(lambda: state(view) == "RUNNING")
    person.will(("End the session of <b>x</b>", {}, "Stop the session"))
    view.stop.click()
    until(lambda: state(view) == "ENDED" and view.live.history.ended)
    session = load_session(view.folder)
    assert verify(view.folder) == []
    assert events(view, "command") == ["water", "start", "change", "pause", "resume", "stop"]
    until(lambda: view.board.tables.rows.rowCount() == len(session.trials))
    assert view.headline.figures["Water (µl)"].text() == f"{session.water_ul:.0f}"
    assert len(view.board.timeline.signal.trace.yData)
    assert set(view.board.timeline.p_lick.curves.items) == {"bayes", "lstm"}

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(Path(url.toLocalFile())) or True)
    view.report.click()
    until(view.report.isEnabled)
    assert "&lt;b&gt;x&lt;/b&gt;" in opened[0].read_text(encoding="utf-8")
    assert str(opened[0]) in view.problem.text.text()
    assert new_window().home.form.dry_run.speed.currentData() == 16


def test_the_space_bar_licks_and_presses_no_button(new_window, start, until, qtbot):
    window = new_window()
    view = start(window, "person", mouse="silent", speed=4)
    until(lambda: state(view) == "RUNNING")
    for licks, button in enumerate((view.stop, view.water, view.proceed), 1):
        button.setFocus()
        qtbot.keyClick(button, Qt.Key.Key_Space)
        until(lambda licks=licks: len(view.live.history.licks_s.rows) == licks)
        until(lambda: view.live.history.end_s > view.live.history.licks_s.rows[-1] + 0.3)
    assert events(view, "command") == []


def test_a_fault_in_one_box_shows_on_every_page_and_touches_no_other(new_window, start, until, person):
    window = new_window()
    sound = start(window, "sound", speed=4)
    broken = start(window, "broken", speed=8, faults=("daq-unplug@4+1",))
    for _ in range(12):
        window.bars.rows.insertWidget(0, theme.button("another box's bar", print))
    window.tabs.setCurrentWidget(window.overview)
    until(lambda: state(broken) == "FAULT" and broken.link.status.time_s > 6)
    (alarm,) = (each for each in window.findChildren(Alarm) if each.isVisible())
    assert all(words in alarm.text.text() for words in ("broken", "DAQ was unplugged", "Check its cable"))
    assert [box.badge.text() for box in window.overview.boxes.values()] == ["RUNNING", "FAULT"]
    assert "✕ DAQ: fault" in [label.text() for label in broken.headline.findChildren(QLabel)]
    assert (window.width(), window.height()) == (1366, 700)
    assert alarm.visibleRegion().boundingRect() == alarm.rect()
    alarm.resume.click()
    until(lambda: state(broken) == "RUNNING")
    assert not alarm.isVisible()
    assert events(sound, "interrupt") == []

    for answer, closes in (("Cancel", False), (LEAVE_RUNNING, True)):
        person.will(("Still in a session: sound on sim, broken on sim", {}, answer))
        assert window.close() == closes
        assert len(running_sessions(window.data)) == 2
    window = new_window()
    until(lambda: len(window.running) == 2)
    person.will(("Still in a session", {}, STOP_ALL))
    assert window.close()
    until(lambda: not running_sessions(window.data))


def test_a_mouse_that_stops_licking_early_raises_an_alarm_that_can_be_dismissed(new_window, start, until):
    window = new_window()
    view = start(window, "m1", mouse="silent", speed=64, protocol=Protocol().changed(limits={"satiation_misses": 0}))
    window.tabs.setCurrentWidget(window.today)
    alarm = window.findChild(Alarm)
    until(alarm.isVisible)
    assert STOPPED_EARLY in alarm.text.text()
    alarm.dismiss.click()
    seen_s = view.link.status.time_s
    until(lambda: view.link.status.time_s > seen_s)
    assert not alarm.isVisible()
    assert STOPPED_EARLY in view.hint.text()


def test_open_questions_hold_up_no_stop(new_window, start, until, person):
    window = new_window()
    view = start(window, "m1", speed=4)
    until(lambda: state(view) == "RUNNING")
    person.timer.stop()
    view.note.setText("left paw")
    view.stop.click()
    stop_question, seen = view.findChild(QMessageBox), []

    def meanwhile():
        seen.append((QApplication.activeModalWidget(), view.stop.isEnabled(), window.home.form.isEnabled()))
        press(stop_question, "Stop the session")
        until(lambda: state(view) == "ENDED")
        press(window.home.form.findChild(QMessageBox), "Yes")

    QTimer.singleShot(0, meanwhile)
    assert theme.confirm(window.home.form, "Is this the right mouse?", "Yes")
    assert seen == [(None, True, False)]
    assert window.home.form.isEnabled()
    assert view.problem.text.text().endswith("before this note was stored: left paw")
    assert not window.findChild(Alarm).isVisible()


def test_a_session_that_ends_by_itself_says_so_on_every_page(new_window, start, until):
    window = new_window()
    start(window, "m1", speed=16, protocol=Protocol().changed(limits={"trials": 1}))
    window.tabs.setCurrentWidget(window.today)
    alarm = window.findChild(Alarm)
    until(lambda: alarm.isVisible() and alarm.text.text() == "ENDED, m1 on sim: trial limit.")


def test_an_engine_that_dies_raises_an_alarm(new_window, start, until):
    window = new_window()
    view = start(window, "m1", speed=8, faults=("engine-kill@3",))
    until(lambda: state(view) == "LOST")
    alarm = window.findChild(Alarm)
    assert alarm.isVisible()
    assert "Check the valve" in alarm.text.text()
    assert not alarm.resume.isVisible()
    view.close_button.click()
    until(lambda: not window.findChildren(Alarm))
    assert window.close()


def test_killing_the_window_leaves_the_session_running_and_a_new_window_attaches(new_window, until):
    command = [sys.executable, "-P", "-m", "rig", "demo", "--speed", "8"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as first:
        folder = Path(first.stdout.readline().strip())
        first.kill()
    scored = Remote(folder).status().scored
    window = new_window()
    until(lambda: folder in window.running)
    view = window.running[folder]
    until(lambda: view.board.tables.rows.rowCount() > scored + 1)
    assert state(view) == "RUNNING"
    assert events(view, "interrupt") == []


def test_a_session_that_cannot_start_closes_the_window_and_says_why(cuerig):
    result = cuerig("run", "--rig", "sim", "--subject", "m1", "--mouse", "bays")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Did you mean 'bayes'" in result.stderr
    assert "Traceback" not in result.stderr
