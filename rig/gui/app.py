"""Opens the application."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication

from protocols.errors import UserError
from rig.gui import theme
from rig.gui.background import collect_garbage_here, explain
from rig.gui.window import MainWindow
from rig.session.request import SessionRequest


def open_window(data: Path, session: Path | None = None, request: SessionRequest | None = None) -> NoReturn:
    """Replays `session`, or launches `request` and prints its folder. Running engines are attached in any case.

    Ends the process with the window: with 1 if a fault ended the requested session, or as any error if it never began.
    """
    app = QApplication(["cuerig"])
    collect_garbage_here(app)
    theme.apply(app)
    window = MainWindow(data)
    # PyQt's default is to abort, which would leave a mouse in a session with nobody watching.
    sys.excepthook = lambda _, error, __: window.problem.tell(explain(error))
    signal.signal(signal.SIGINT, lambda *_: _interrupt(window))
    if screen := app.primaryScreen():
        window.resize(screen.availableSize() * 0.9)
    window.showMaximized()
    results: list[Path | UserError] = []

    def hear(result: Path | UserError) -> None:
        results.append(result)
        if len(results) == 1 and isinstance(result, Path):
            print(result, flush=True)
        elif len(results) == 1:
            app.exit()

    if request:
        window.launched.connect(hear)
        window.not_launched.connect(hear)
        window.launch(request)
    if session:
        window.replay(session)
    app.exec()
    window.close_records()
    if results and isinstance(results[0], UserError):
        print(results[0], file=sys.stderr, flush=True)
        code = results[0].exit_code
    else:
        code = int(bool(results) and results[0] in window.ended_by_fault)
    # Python's usual exit takes Qt and numba's compiler apart under workers that still use them, which can crash.
    os._exit(code)


def _interrupt(window: MainWindow) -> None:
    """Ctrl-C is like closing the window. A second one does not ask."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    QTimer.singleShot(0, window.close)
