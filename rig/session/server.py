"""The engine's end of the local connection. It carries JSON alone, to callers that know the session's key."""

import json
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge
from threading import Thread
from typing import Any

from protocols.errors import UserError
from rig.engine.commands import submit
from rig.engine.engine import Engine
from rig.session.running import Address

_LONGEST_MESSAGE = 1_000_000
_OBEYED_WITHIN_S = 15.0


class Server:
    def __init__(self, engine: Engine, touch_spout: Callable[[], None] | None) -> None:
        self._engine, self._touch_spout = engine, touch_spout
        self._listener = Listener(("127.0.0.1", 0), backlog=16)
        self.address = Address(int(self._listener.address[1]), secrets.token_hex(16), os.getpid())
        self._closed = False
        Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.address.port), 1):
            pass  # wakes `accept`
        self._listener.close()

    def _accept(self) -> None:
        while not self._closed:
            with suppress(OSError):
                Thread(target=self._serve, args=[self._listener.accept()], daemon=True).start()

    def _serve(self, connection: "Connection[Any, Any]") -> None:
        with connection, suppress(OSError, EOFError, ValueError, AuthenticationError):
            # Here and not in `accept`, so that a caller that hangs holds up no other.
            deliver_challenge(connection, self.address.key.encode())
            answer_challenge(connection, self.address.key.encode())
            while True:
                message = json.loads(connection.recv_bytes(_LONGEST_MESSAGE))
                try:
                    self._obey(message.pop("command"), message)
                    reply = {"status": asdict(self._engine.status())}
                except UserError as error:
                    reply = {"error": {"message": str(error)}}
                connection.send_bytes(json.dumps(reply).encode())

    def _obey(self, command: str, given: dict[str, Any]) -> None:
        if command == "lick" and self._touch_spout:
            self._touch_spout()
        elif command != "status":
            if self._engine.state == "ended":
                raise UserError("The session has ended.")
            try:
                submit(self._engine, command, **given).result(_OBEYED_WITHIN_S)
            except TimeoutError:
                raise UserError(f"The engine has not yet answered '{command}'. Watch its state.") from None
