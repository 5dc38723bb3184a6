"""Runs slow work off the window's thread."""

import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from protocols.errors import UserError

T = TypeVar("T")


class _Messenger(QObject):
    done = pyqtSignal(object)
    failed = pyqtSignal(str)


def in_background(
    owner: QObject, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]
) -> None:
    """Calls `done` with the result, or `failed` with the error's text, on the window's thread if `owner` lives."""
    messenger = _Messenger(owner)
    for signal, receiver in ((messenger.done, done), (messenger.failed, failed)):
        signal.connect(receiver)
        signal.connect(messenger.deleteLater)

    def run() -> None:
        try:
            name, result = "done", work()
        except Exception as error:
            name, result = "failed", explain(error)  # type: ignore[assignment]
        with suppress(RuntimeError):  # the owner was closed meanwhile
            getattr(messenger, name).emit(result)

    threading.Thread(target=run, daemon=True).start()


def repeatedly(
    owner: QObject,
    every_ms: int,
    work: Callable[[], T],
    done: Callable[[T], object],
    failed: Callable[[str], object],
    when: Callable[[], bool] = lambda: True,
) -> None:
    """`in_background` again and again while `owner` lives. A slow turn delays the next, so none pile up."""
    timer = QTimer(owner)
    timer.setSingleShot(True)

    def then(receiver: Callable[[Any], object]) -> Callable[[Any], None]:
        def receive(result: Any) -> None:
            timer.start(every_ms)
            receiver(result)

        return receive

    def turn() -> None:
        if when():
            in_background(owner, work, then(done), then(failed))
        else:
            timer.start(every_ms)

    timer.timeout.connect(turn)
    timer.start(0)


def explain(error: BaseException) -> str:
    """The text to show. An error that is not the user's also goes to standard error in full."""
    if isinstance(error, UserError):
        return str(error)
    traceback.print_exception(error)
    return f"Unexpected {type(error).__name__}: {error}"
