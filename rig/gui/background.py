"""Runs slow work off the window's thread."""

import gc
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

from PyQt6 import sip
from PyQt6.QtCore import QCoreApplication, QObject, QTimer, pyqtSignal

from protocols.errors import UserError

T = TypeVar("T")
_FULL_COLLECTION_S = 120


class _Messenger(QObject):
    """Calls what it is sent on the window's thread. It outlives every widget, so no thread emits on a deleted one."""

    sent = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())
        self.sent.connect(lambda call: call())


_messenger = cache(_Messenger)


def in_background(
    owner: QObject, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]
) -> None:
    """Calls `done` with the result, or `failed` with the error's text, on the window's thread if `owner` lives."""
    messenger = _messenger()

    def run() -> None:
        try:
            reply = partial(done, work())
        except Exception as error:
            reply = partial(failed, explain(error))
        with suppress(RuntimeError):  # the application has quit
            messenger.sent.emit(lambda: sip.isdeleted(owner) or reply())

    threading.Thread(target=run, daemon=True).start()


def collect_garbage_here(owner: QObject) -> None:
    """Python collects on whichever thread is running, and Qt may crash if a widget dies on any but its own."""
    gc.disable()
    timer = QTimer(owner)
    timer.timeout.connect(lambda: gc.collect(2 if gc.get_count()[2] >= _FULL_COLLECTION_S else 1))
    timer.start(1000)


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
