"""What differs between operating systems: detached processes, priority and keeping the PC awake."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any


def start_detached(module: str, stderr: IO[Any] | int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
    """A process that outlives this one and its console. `-P` keeps a user's `analysis.py` from shadowing ours."""
    command, pipe = [sys.executable, "-P", "-m", module], subprocess.PIPE
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, creationflags=flags)
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, start_new_session=True)


@contextmanager
def awake_and_prompt() -> Iterator[None]:
    """On Windows: no standby, high priority and 1 ms timers. On Linux: ahead of ordinary programs, if allowed."""
    if sys.platform == "win32":
        continuous, system_required, high_priority = 0x80000000, 0x1, 0x80
        kernel32, winmm = ctypes.windll.kernel32, ctypes.windll.winmm
        kernel32.SetThreadExecutionState(ctypes.c_uint(continuous | system_required))
        kernel32.SetPriorityClass(ctypes.c_void_p(-1), high_priority)  # -1 is this process
        winmm.timeBeginPeriod(1)
        try:
            yield
        finally:
            winmm.timeEndPeriod(1)
            kernel32.SetThreadExecutionState(ctypes.c_uint(continuous))
    elif sys.platform == "linux":
        policy, priority = os.sched_getscheduler(0), os.sched_getparam(0)
        with suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(1))
        try:
            yield
        finally:
            os.sched_setscheduler(0, policy, priority)
    else:
        yield
