"""Times the window's start and its redraws, and watches its memory over ten simulated hours.

    python benchmarks/window.py FOLDER [--hours 10]

The first run follows a real engine, at full speed, in the real window, and keeps that session in FOLDER. Later
runs reuse it and skip the memory. With no display, set QT_QPA_PLATFORM=offscreen: Qt still paints every pixel.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from PyQt6.QtCore import QEventLoop, QTimer
from PyQt6.QtWidgets import QApplication

from analysis.live.session import LiveSession
from analysis.record import find_sessions
from protocols.spec import load_protocol
from rig.devices.config import load_rig
from rig.gui import theme
from rig.gui.background import collect_garbage_here
from rig.gui.session.board import Board
from rig.gui.window import MainWindow
from rig.session.request import DryRun, SessionRequest

SIZES = (1366, 700), (1920, 1010)
FRAME_S, FRAMES, ROUNDS = 0.1, 100, 6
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


def wait(until: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: until() and loop.quit())
    timer.start(20)
    loop.exec()


def long_session(data: Path, hours: float) -> None:
    """The mouse licks in bouts at random times, since the virtual mice are sated long before."""
    bouts_s = np.cumsum(np.random.default_rng(1).uniform(4, 12, int(hours * 600)))
    licks_s = (bouts_s[:, None] + np.arange(8) / 7).ravel()
    limits = {"trials": 100_000, "time_s": hours * 3600, "water_ul": 100_000}
    window = MainWindow(data)
    window.resize(*SIZES[1])
    window.show()
    window.launch(
        SessionRequest(
            subject="long",
            protocol=load_protocol().changed(limits=limits),
            rig=load_rig("sim"),
            data=data,
            seed=1,
            dry_run=DryRun(speed=None, lick_times_s=tuple(licks_s)),
        )
    )
    wait(lambda: window.running)
    (view,), peaks_mb = window.running.values(), defaultdict(float)

    def watch() -> bool:
        hour = min(int(view.link.status.time_s // 3600) + 1, int(np.ceil(hours)))
        peaks_mb[hour] = max(peaks_mb[hour], psutil.Process().memory_info().rss / 1e6)
        return view.link.status.over

    wait(watch)
    print(f"{view.link.status.scored} trials, with {', '.join(view.board.frame.moment.traces)} beside the mouse")
    print("Peak resident memory in each hour (MB):", *(f"{peak_mb:.0f}" for peak_mb in peaks_mb.values()))
    window.close()


def start_times(data: Path, session: Path) -> None:
    runs = {
        "a bare Qt window": [BARE],
        "cuerig, to its window": [WINDOW, "--data", data],
        "cuerig replay of the long session, to its plots": [PLOTS, "replay", session, "--data", data],
    }
    times_s = defaultdict(list)
    for _ in range(5):
        for name, (code, *arguments) in runs.items():
            began_s = time.perf_counter()
            subprocess.run([sys.executable, "-c", f"import os{code}", *arguments], check=True, capture_output=True)
            times_s[name].append(time.perf_counter() - began_s)
    bare_s = statistics.median(times_s["a bare Qt window"])
    for name, each in times_s.items():
        print(f"{name}: median {statistics.median(each):.2f} s, {statistics.median(each) / bare_s:.0f}× bare")


def redraws(session: Path) -> None:
    """A redraw is making the frame, setting the plots and painting them. Early and late rounds alternate."""
    live = LiveSession(session)
    live.run_models()
    ends_s = live.history.trials.rows["end_s"]
    starts_s = {trial: ends_s[trial - 1] for trial in (30, min(3000, len(ends_s) - 10))}
    for size in SIZES:
        board = Board(live)
        board.resize(*size)
        board.show()
        times_ms, with_trial_ms = defaultdict(list), defaultdict(list)
        for round_number in range(ROUNDS):
            for trial, start_s in starts_s.items():
                for index in range(-3, FRAMES):
                    before, began_s = board.frame, time.perf_counter()
                    board.draw(live.frame(start_s + (round_number * FRAMES + index) * FRAME_S))
                    for _ in range(3):  # pyqtgraph's updates reach the screen by a chain of events
                        QApplication.processEvents()
                    if index >= 0:
                        times_ms[trial].append(1000 * (time.perf_counter() - began_s))
                        with_trial_ms[trial] += times_ms[trial][-1:] * (board.frame.progress is not before.progress)
        for trial, each in times_ms.items():
            print(
                f"{size[0]}×{size[1]}, trial {trial}: median {np.median(each):.1f} ms, "
                f"p95 {np.percentile(each, 95):.1f} ms; all ten panels at once {np.median(with_trial_ms[trial]):.1f} ms"
            )
        board.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, default=10)
    options = parser.parse_args()
    app, data = QApplication([]), options.folder.absolute()
    app.setQuitOnLastWindowClosed(False)
    collect_garbage_here(app)
    theme.apply(app)
    if not find_sessions(data):
        long_session(data, options.hours)
    start_times(data, find_sessions(data)[0])
    redraws(find_sessions(data)[0])
