"""Turns NI-DAQmx errors into sentences."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import nidaqmx
from nidaqmx.errors import DaqNotFoundError, DaqNotSupportedError
from nidaqmx.errors import Error as NiError

from rig.devices.fault import Fault

_OVERFLOW = "The DAQ's input overflowed, so licks were lost. Close other programs, then resume."
_UNDERFLOW = "The DAQ ran out of sound (underflow). Close other programs or raise sound.latency_s, then resume."
_MESSAGES = {
    -200279: _OVERFLOW,
    -200361: _OVERFLOW,
    -200290: _UNDERFLOW,
    -200621: _UNDERFLOW,
    -200018: _UNDERFLOW,
    -200284: "The DAQ stopped sending samples. Check its cable, then resume.",
    -50103: "The DAQ is reserved by another program or output. Close NI MAX and any other program that uses it.",
    -200220: "The DAQ is not connected. Plug it in, and check that daq.device is its name in NI MAX.",
}


def as_fault(error: Exception) -> Fault:
    if isinstance(error, DaqNotFoundError | DaqNotSupportedError):
        return Fault("daq", "The NI-DAQmx driver is not installed. Install it from ni.com, or do a dry run.")
    code = getattr(error, "error_code", 0)
    # The codes of an unplugged device vary, so every unknown one is fatal.
    unknown = f"The DAQ was unplugged or failed: {str(error).splitlines()[0]} Check its cable, then resume."
    return Fault("daq", f"{_MESSAGES.get(code, unknown)} (NI error {code})")


@contextmanager
def ni_faults() -> Iterator[None]:
    try:
        yield
    except NiError as error:
        raise as_fault(error) from None


def owned(stack: ExitStack, task: Any = None) -> Any:
    """A new task, or the one given, that `stack` closes even if the device is gone by then."""
    task = nidaqmx.Task() if task is None else task

    def close() -> None:
        with suppress(NiError):
            task.close()

    stack.callback(close)
    return task
