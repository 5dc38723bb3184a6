"""Runs slow work off the window's thread."""

import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from PyQt6.QtCore import QObject, pyqtSignal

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


def explain(error: BaseException) -> str:
    """The text to show. An error that is not the user's also goes to standard error in full."""
    if isinstance(error, UserError):
        return str(error)
    traceback.print_exception(error)
    return f"Unexpected {type(error).__name__}: {error}"
