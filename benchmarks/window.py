"""Times the window's actions and redraws on a usual input and on ten times it, and watches its memory.

    python benchmarks/window.py [--hours 10]

The larger input is a session of that many simulated hours, which the window follows from a real engine at full
speed, among 300 stored sessions and 30 protocol files. It prints the table in docs/window.md, in about ten minutes.
With no display, set QT_QPA_PLATFORM=offscreen: Qt still paints every pixel.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from PyQt6.QtCore import QEventLoop, QTimer
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QApplication, QFileDialog

from analysis.live.session import LiveSession
from analysis.models.waiting import FixedWait
from hardware_sim.quick_session import quick_session
from protocols.spec import load_protocol
from rig.devices.config import load_rig
from rig.folders import sessions_folder
from rig.gui import theme
from rig.gui.background import collect_garbage_here
from rig.gui.editor.page import ChangeDialog
from rig.gui.session.board import Board
from rig.gui.session.replay import Replay
from rig.gui.window import MainWindow
from rig.session.request import DryRun, SessionRequest
from rig.setup import rig_file

SIZES = (1366, 700), (1920, 1010)
FRAME_S, FRAMES, ROUNDS = 0.1, 100, 12
# Each ends its process at the first paint of a widget: a bare Qt window, the application, and a replay's plots.
BARE = """
from PyQt6.QtWidgets import QApplication, QWidget
app, window = QApplication([]), type("Bare", (QWidget,), {"paintEvent": lambda *_: os._exit(0)})
(shown := window()).show(); app.exec()"""
WINDOW = """
from rig.cli import main; from rig.gui.window import MainWindow
MainWindow.paintEvent = lambda *_: os._exit(0); main()"""
PLOTS = """
from rig.cli import main; from rig.gui.session.board import Board
Board.paintEvent = lambda board, _: os._exit(0) if board.frame else board.update(); main()"""

GIVE_UP_S = 3600
table: dict[str, list[str]] = defaultdict(list)


def wait(until: Callable[[], object]) -> None:
    loop, timer, began_s = QEventLoop(), QTimer(), time.monotonic()
    timer.timeout.connect(lambda: (until() or time.monotonic() - began_s > GIVE_UP_S) and loop.quit())
    timer.start(5)
    loop.exec()
    assert until(), "The window never got there."


def timed(name: str, action: Callable[[], object], until: Callable[[], object] = lambda: True) -> None:
    """From the press until its result has been drawn."""
    print(f"{name}…", file=sys.stderr)
    began_s = time.perf_counter()
    action()
    wait(until)
    QApplication.processEvents()
    table[f"{name} (s)"].append(f"{time.perf_counter() - began_s:.2f}")


def opened(data: Path) -> MainWindow:
    window = MainWindow(data)
    window.resize(*SIZES[1])
    window.show()
    return window


def close(window: MainWindow) -> None:
    window.hide()
    window.close_records()
    window.deleteLater()


def fill(data: Path, times: int) -> None:
    stored = quick_session(data / "source", FixedWait(load_protocol().changed(limits={"trials": 300}), 4), 1)
    for number in range(30 * times):
        shutil.copytree(stored, sessions_folder(data, f"m{number % 8}", True) / f"2020-01-01_{number:06}")
    (data / "protocols").mkdir()
    for number in range(3 * times):
        (data / "protocols" / f"p{number}.toml").write_text(f"trial.timeout_s = {number}", encoding="utf-8")
    rig_file.copy_example("usb-621x", rig_file.new_rig_path(data, "box1"))
    times_s = np.arange(20_000 * times) / 2000
    taps = np.column_stack([times_s, 0.5 + 4 * (times_s % 0.5 < 0.05)])
    np.savetxt(data / "taps.csv", taps, "%.4f", ",", header="time_s,volts", comments="")


def live_session(data: Path, hours: float) -> Path:
    """The mouse licks in bouts at random times, since the virtual mice are sated long before."""
    bouts_s = np.cumsum(np.random.default_rng(1).uniform(4, 12, int(hours * 600)))
    request = SessionRequest(
        subject="long",
        protocol=load_protocol().changed(limits={"trials": 100_000, "time_s": 86_400, "water_ul": 100_000}),
        rig=load_rig("sim"),
        data=data,
        seed=1,
        dry_run=DryRun(speed=None, lick_times_s=tuple((bouts_s[:, None] + np.arange(8) / 7).ravel())),
    )
    window, resident_mb = opened(data), []
    timed("Start a dry run", lambda: window.launch(request), lambda: window.running)
    (view,) = window.running.values()

    def has_run() -> bool:
        resident_mb.append(psutil.Process().memory_info().rss / 1e6)
        frame = view.board.frame
        return view.link.status.time_s > hours * 3600 and frame is not None and len(frame.moment.traces) == 2

    wait(has_run)
    table["Trials in the session"].append(f"{view.link.status.scored:,}")
    table["Peak resident memory while following it (MB; target 500)"].append(f"{max(resident_mb):.0f}")
    timed("Pause", view.proceed.click, lambda: view.link.status.state == "paused")
    water_ul = view.link.status.water_ul
    timed("Give water", view.water.click, lambda: view.link.status.water_ul > water_ul)
    view.note.setText("moved the spout")
    timed("Note", view.note.returnPressed.emit, lambda: "the spout" in view.board.tables.log.item(0).text())
    timed("Open Change protocol", view.change.click)
    dialog = view.findChild(ChangeDialog)
    dialog.editor.form.fields["trial.timeout_s"].setText("5")
    timed("Apply the change", dialog.apply.click, view.change.isEnabled)
    timed("Resume", view.proceed.click, lambda: view.link.status.state == "running")
    timed("Show Boxes", lambda: window.tabs.setCurrentWidget(window.overview))
    close(window)
    again = MainWindow(data)
    timed("Attach a new window", again.show, lambda: any(each.board.frame for each in again.running.values()))
    (view,) = again.running.values()
    timed("Stop", lambda: view.link.send("stop"), lambda: view.link.status.over)
    close(again)
    return view.folder


def pages(data: Path, session: Path) -> None:
    window = MainWindow(data)
    window.resize(*SIZES[1])
    timed("List recent sessions", window.show, window.home.recent.table.rowCount)
    timed("Show Protocols", lambda: window.tabs.setCurrentWidget(window.protocols))
    editor = window.protocols.page
    timed("Edit a setting, with its preview", lambda: editor.editor.form.fields["trial.timeout_s"].setText("3"))
    with patch.object(QFileDialog, "getSaveFileName", return_value=(str(data / "protocols" / "new.toml"), "")):
        timed("Save a protocol", editor.save.click)
    timed("Show Rig set-up", lambda: window.tabs.setCurrentWidget(window.set_up))
    set_up = window.set_up.page

    def job(name: str, *buttons: Callable[[], object]) -> None:
        timed(name, lambda: [(press(), wait(lambda: not set_up.jobs.busy)) for press in buttons])
        assert set_up.jobs.message.property("role") != "bad", set_up.jobs.message.text()

    set_up.wiring.form.fields["daq.device"].setText("Dev2")
    job("Save the wiring", set_up.wiring.save.click)
    with patch.object(QFileDialog, "getOpenFileName", return_value=(str(data / "taps.csv"), "")):
        job("Lick threshold from 10 s or 100 s of table", set_up.sensor.table.click, set_up.sensor.save.click)
    set_up.rigs.dry_run.setChecked(True)
    job("Doctor, simulated", set_up.doctor.begin.click)
    job("Flush, simulated", set_up.valve.flush.click)
    for name, tool in (("valve", set_up.valve), ("speaker", set_up.speaker)):
        job(f"Calibrate the {name}, simulated", *(row[1].click for row in tool.readings.rows[:4]), tool.save.click)
    job("Measure latency, simulated", set_up.latency.begin.click)

    def replay() -> Replay | None:
        return window.findChild(Replay)

    timed("Replay, to its plots", lambda: window.replay(session), lambda: replay() and replay().board.frame)
    view, board = replay(), replay().board
    timed("Then its two models", lambda: None, lambda: len(board.frame.moment.traces) == 2)
    end = view.scrubber.maximum()
    timed("Scrub to the end", lambda: view.scrubber.setValue(end), lambda: board.frame.moment.time_s > end / 10 - 1)
    timed("Add a model", lambda: board.legend.toggle("naive"), lambda: "naive" in board.frame.moment.traces)
    with patch.object(QDesktopServices, "openUrl") as browser:
        timed("Open report", view.report.click, view.report.isEnabled)
    assert browser.called, view.problem.text.text()
    close(window)


def start_times(data: Path, session: Path) -> None:
    runs = {
        "Baseline: a bare Qt window (s)": [BARE],
        "`cuerig`, to its first paint (s; target 3)": [WINDOW, "--data", data],
        "`cuerig replay`, to its plots (s)": [PLOTS, "replay", session, "--data", data],
    }
    times_s = defaultdict(list)
    for _ in range(5):
        for name, (code, *arguments) in runs.items():
            began_s = time.perf_counter()
            subprocess.run([sys.executable, "-c", f"import os{code}", *arguments], check=True, capture_output=True)
            times_s[name].append(time.perf_counter() - began_s)
    for name, each in times_s.items():
        table[name].append(f"{statistics.median(each):.2f}")


def redraws(session: Path) -> None:
    """A redraw is making the frame, setting the plots and painting them. Early and late rounds alternate."""
    live = LiveSession(session)
    live.run_models()
    ends_s = live.history.trials.rows["end_s"]
    starts_s = {trial: ends_s[trial - 1] for trial in (30, min(3000, len(ends_s) - 20))}
    for size in SIZES:
        board = Board(live)
        board.resize(*size)
        board.show()
        times_ms = defaultdict(list)
        for round_number in range(ROUNDS):
            for trial, start_s in starts_s.items():
                for index in range(-3, FRAMES):
                    before, began_s = board.frame, time.perf_counter()
                    board.draw(live.frame(start_s + (round_number * FRAMES + index) * FRAME_S))
                    for _ in range(3):  # pyqtgraph's updates reach the screen by a chain of events
                        QApplication.processEvents()
                    if index >= 0:
                        times_ms[trial, "any"].append(took_ms := 1000 * (time.perf_counter() - began_s))
                        if (after := board.frame.progress) is not before.progress:
                            scored = len(after.outcomes) > len(before.progress.outcomes)
                            times_ms[trial, "is scored" if scored else "ends"].append(took_ms)
        for trial in starts_s:
            at = f"Redraw at {size[0]}×{size[1]}"
            table[f"{at}, median (ms)"].append(f"{np.median(times_ms[trial, 'any']):.1f}")
            table[f"{at}, p95 (ms; target 33)"].append(f"{np.percentile(times_ms[trial, 'any'], 95):.1f}")
            for when in ("is scored", "ends"):
                table[f"{at} as a trial {when}, median (ms)"].append(f"{np.median(times_ms[trial, when]):.1f}")
        board.close()
    table["Redraws are measured from trial"] += [f"{trial:,}" for trial in starts_s]
    live.close()


def measure(times: int, hours: float) -> dict[str, list[str]]:
    app = QApplication([])
    app.setQuitOnLastWindowClosed(False)
    collect_garbage_here(app)
    theme.apply(app)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        fill(data := Path(folder), times)
        session = live_session(data, hours * times / 10)
        pages(data, session)
        start_times(data, session)
        if times > 1:
            redraws(session)
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=10)
    # A process for each size, so that neither has the other's libraries or memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        usual, large = pool.map(measure, (1, 10), [parser.parse_args().hours] * 2)
    print("| | Usual | Ten times |\n|---|---|---|")
    for name, figures in large.items():
        print(f"| {' | '.join([name, *usual[name], *figures])} |")
