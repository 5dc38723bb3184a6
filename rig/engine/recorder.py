"""Writes the record on threads of its own, so that the engine never waits for the disk."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from analysis.record import Rows, Writer
from rig.devices.fault import Fault

BATCH_S = 0.05
_SLOW_S, _STALLED_S = 0.5, 60.0
_RESERVE_BYTES = 8_000_000
_RETRY_S = 0.05
_CHECKPOINT_S = 2.0
_CLOSES_WITHIN_S = 20.0


class Recorder:
    """Rows that could not be written stay queued and are tried again.

    `reserve` is a file that takes up room, to be given up when the disk fills so that the record can be finished.
    """

    def __init__(self, folder: Path, reserve: Path, before_write: Callable[[], None]) -> None:
        self._folder, self._reserve, self._before_write = folder, reserve, before_write
        self._queue: deque[Rows] = deque()
        self._failure: str | None = None
        self._work, self._written, self._closing = Event(), Event(), Event()
        self.mend()
        self._threads = [Thread(target=job, daemon=True) for job in (self._write, self._checkpoint)]
        for thread in self._threads:
            thread.start()

    @property
    def slow(self) -> bool:
        return len(self._queue) * BATCH_S > _SLOW_S

    def trouble(self) -> Fault | None:
        if self._failure:
            return Fault("disk", f"The record cannot be written: {self._failure}. Free some disk space, then resume.")
        if len(self._queue) * BATCH_S > _STALLED_S:
            return Fault("disk", "The disk has taken no data for a minute. Stop what else uses it, then resume.")
        return None

    def put(self, rows: Rows) -> None:
        if self.trouble():
            # The raw signal is all that grows without a mouse doing anything.
            rows.signal.clear()
            if not any(vars(rows).values()):
                return
        self._queue.append(rows)
        self._work.set()

    def catch_up(self, to_batches: int) -> None:
        """For a virtual clock alone, which would otherwise outrun any disk."""
        while len(self._queue) > to_batches and not self._failure:
            self._written.wait(_RETRY_S)
            self._written.clear()

    def mend(self) -> None:
        """Takes the reserve again, which shows that there is room."""
        try:
            self._reserve.write_bytes(bytes(_RESERVE_BYTES))
        except OSError as error:
            self._reserve.unlink(missing_ok=True)
            raise Fault("disk", f"The disk has no room for the record ({error.strerror}). Free some space.") from None
        self._failure = None

    def close(self) -> bool:
        """Returns whether everything was written."""
        self._reserve.unlink(missing_ok=True)
        self._closing.set()
        self._work.set()
        for thread in self._threads:
            thread.join(_CLOSES_WITHIN_S)
        return not self._queue

    def _write(self) -> None:
        writer, last_tries = None, 20
        while (self._queue or not self._closing.is_set()) and last_tries:
            self._work.wait()
            if not self._closing.is_set():
                self._work.clear()
            batches, rows = len(self._queue), Rows()
            for index in range(batches):
                rows.extend(self._queue[index])
            try:
                self._before_write()
                writer = writer or Writer(self._folder)
                writer.append(rows)
            except (OSError, sqlite3.Error) as error:
                self._failure, batches = str(error), 0
                last_tries -= self._closing.is_set()
                with suppress(OSError):
                    self._reserve.unlink()
                self._work.set()
            for _ in range(batches):
                self._queue.popleft()
            self._written.set()
            if not batches:
                time.sleep(_RETRY_S)
        if writer:
            writer.close()

    def _checkpoint(self) -> None:
        # On its own connection: forcing data onto the disk can take longer than an append may wait.
        with suppress(sqlite3.Error), Writer(self._folder) as writer:
            while not self._closing.wait(_CHECKPOINT_S):
                with suppress(sqlite3.Error):
                    writer.checkpoint()
