"""A small process that makes the DAQ's outputs safe if the engine dies, or hangs with the valve open.

A digital line keeps its level when its process is killed. The supervisor holds the other end of a pipe from the
engine, and the system closes that pipe however the engine ends.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from rig.devices.config import MAX_VALVE_S, Rig
from rig.devices.fault import Fault
from rig.devices.ni_outputs import DaqOutputs
from rig.devices.ni_probe import probe
from rig.session.hosts import host_for
from rig.session.processes import awake_and_prompt, start_detached

_OPEN, _CLOSED, _DONE, _GONE = b"o", b"c", b"d", b""
_HUNG_AFTER_S = 4 * MAX_VALVE_S
_TRIES_FOR_S = 30.0


@contextmanager
def supervised(rig: Rig, simulated_outputs: Path | None) -> Iterator[Callable[[bool], None]]:
    """Yields the function that reports the valve open or closed. It raises a Fault if the supervisor is gone."""
    process = start_detached(__name__)
    assert process.stdin and process.stdout
    pipe = process.stdin.fileno()
    orders = {"rig": rig.model_dump(), "pid": os.getpid(), "outputs": simulated_outputs and str(simulated_outputs)}
    gone = Fault("engine", "The valve's supervisor is not running. Stop this session and start a new one.")

    def report(is_open: bool) -> None:
        try:
            os.write(pipe, _OPEN if is_open else _CLOSED)
        except OSError:
            if is_open:
                raise gone from None

    with process.stdin, process.stdout:
        os.write(pipe, json.dumps(orders).encode() + b"\n")
        if not process.stdout.readline():
            raise gone
        yield report
        with suppress(OSError):
            os.write(pipe, _DONE)
    process.wait()


def _watch() -> None:
    orders = json.loads(sys.stdin.buffer.readline())
    rig, news = Rig.model_validate(orders["rig"]), SimpleQueue[bytes]()

    def listen() -> None:
        while byte := os.read(sys.stdin.fileno(), 1):
            news.put(byte)
        news.put(_GONE)

    with ExitStack() as lifetime:
        host = lifetime.enter_context(host_for(rig, outputs=orders["outputs"] and Path(orders["outputs"])))
        if rig.daq:
            probe(rig, rig.daq)  # loads NI's driver now, not while a valve stands open
        lifetime.enter_context(awake_and_prompt())
        Thread(target=listen, daemon=True).start()
        print("ready", flush=True)
        latest = _CLOSED
        while latest in (_OPEN, _CLOSED):
            try:
                latest = news.get(timeout=_HUNG_AFTER_S if latest == _OPEN else None)
            except Empty:
                # The hung engine has the line reserved, so it must go before the valve can close.
                with suppress(OSError):
                    os.kill(orders["pid"], getattr(signal, "SIGKILL", signal.SIGTERM))
                latest = _GONE
        gives_up_s = time.perf_counter() + _TRIES_FOR_S
        while latest == _GONE and rig.daq and time.perf_counter() < gives_up_s:
            with suppress(Fault), ExitStack() as stack:
                DaqOutputs(rig, rig.daq, host, stack)
                return
            time.sleep(0.02)


if __name__ == "__main__":
    _watch()
