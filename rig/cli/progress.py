"""Reports on a headless session from a thread of its own: on Windows, selecting console text blocks `print`."""

import sys
from collections.abc import Callable
from datetime import timedelta
from threading import Event, Thread

from protocols.words import counted
from rig.engine.status import Status

_EVERY_S = 0.25
_LINE_LETTERS = 70


class Progress:
    def __init__(self) -> None:
        self._finished = Event()
        self._warned: set[str] = set()
        self._thread: Thread | None = None

    def follow(self, status: Callable[[], Status]) -> None:
        def report() -> None:
            while not self._finished.wait(_EVERY_S):
                self._show(now := status())
                if sys.stderr.isatty():
                    print(f"{now.state}: {_summary(now)}".ljust(_LINE_LETTERS), end="\r", file=sys.stderr)

        self._thread = Thread(target=report, daemon=True)
        self._thread.start()

    def finish(self, status: Status, simulated: bool) -> None:
        self._finished.set()
        if self._thread:
            self._thread.join()
        self._show(status)
        why = "a fault" if status.faulted else status.message
        print(f"{'Dry run' if simulated else 'Session'} ended ({why}): {_summary(status)}.", file=sys.stderr)
        if status.faulted:
            print(status.message, file=sys.stderr)

    def _show(self, status: Status) -> None:
        for warning in status.warnings:
            if warning not in self._warned and warning != status.message:
                self._warned.add(warning)
                print(f"Warning: {warning}", file=sys.stderr)


def _summary(status: Status) -> str:
    return f"{counted(status.scored, 'trial')}, {status.water_ul:.0f} µl, {timedelta(seconds=round(status.time_s))}"
