"""A viewer's end of the connection to an engine."""

import json
from contextlib import suppress
from dataclasses import replace
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path
from threading import Lock
from typing import Any

from protocols.errors import UserError
from rig.engine.status import Status
from rig.session.running import address_of

_STATUS_WITHIN_S = 1.0
_COMMAND_WITHIN_S = 20.0


class Remote:
    """Its calls block, so a window makes them off its own thread. Any thread may call them."""

    def __init__(self, session: Path) -> None:
        self.session = session
        self._idle: list[Any] = []  # open connections
        self._lock = Lock()
        self._last = Status("starting")

    def status(self) -> Status:
        if self._last.over:
            return self._last
        try:
            self._last = Status(**self._ask({"command": "status"}, _STATUS_WITHIN_S))
        except UserError as error:
            if address_of(self.session):
                return replace(self._last, warnings=[*self._last.warnings, str(error)])
            self._last = self._from_record()
        return self._last

    def send(self, command: str, **arguments: Any) -> None:
        """start, pause, resume, stop, water(volume_ul=), note(text=), change(protocol=) or, in a dry run, lick.

        Returns once it is carried out, and raises UserError if it is refused.
        """
        self._ask({"command": command, **arguments}, _COMMAND_WITHIN_S)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _ask(self, message: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        with self._lock:
            connection = self._idle.pop() if self._idle else None
        with suppress(OSError, EOFError, AuthenticationError):
            if connection is None:
                if not (address := address_of(self.session)):
                    raise UserError("The session has ended.")
                connection = Client(("127.0.0.1", address.port), authkey=address.key.encode())
            connection.send_bytes(json.dumps(message, default=lambda model: model.model_dump(mode="json")).encode())
            if connection.poll(timeout_s):
                reply = json.loads(connection.recv_bytes())
                with self._lock:
                    self._idle.append(connection)
                if "error" in reply:
                    raise UserError(reply["error"]["message"])
                return dict(reply["status"])
        if connection:
            connection.close()
        raise UserError("The engine does not answer.")

    def _from_record(self) -> Status:
        from analysis.record import Reader
        from protocols.events import Kind

        details: dict[str, str] = {}
        last = replace(self._last, warnings=[], health={})
        with suppress(UserError), Reader(self.session) as reader:
            rows = reader.read_new("trials", "events")
            details = {event.kind: event.detail for event in rows.events}
            last = replace(
                last,
                time_s=max(last.time_s, reader.signal_end_s()),
                trial=max(last.trial, rows.trials[-1].trial if rows.trials else 0),
                scored=rows.scored,
                water_ul=rows.water_ul,
            )
        if Kind.END not in details:
            message = "The engine stopped without ending the session. Check the valve. The record holds what was done."
            return replace(last, state="lost", faulted=True, message=message)
        faulted = details[Kind.END] == "fault"
        return replace(last, state="ended", faulted=faulted, message=details[Kind.FAULT if faulted else Kind.END])
