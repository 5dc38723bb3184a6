"""A session through real PortAudio onto a PulseAudio null device, recorded back and decoded. Linux only.

The DAQ is simulated, on the wall clock. Exits 1 unless every cue is as logged and every interval exact to the sample.
Usage: python benchmarks/real_audio.py [SECONDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from analysis.session import load_session
from hardware_sim.bench import Bench
from rig.devices.host import ThisPc
from rig.session.request import DryRun, SessionRequest
from rig.session.run import run_session
from tests.rig.harness import short, simulated

RATE_HZ, STEP_FRAMES = 48_000, 9_600


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(process.terminate)


def play_and_record(folder, seconds):
    os.environ |= {"XDG_RUNTIME_DIR": str(folder), "PULSE_SERVER": f"unix:{folder}/socket"}
    with ExitStack() as stack:
        start(
            stack,
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1"),
            *("-L", f"module-native-protocol-unix socket={folder}/socket auth-anonymous=1"),
            *("-L", f"module-null-sink sink_name=rig rate={RATE_HZ} channels=2 format=float32le norewinds=1"),
            env=os.environ | {"HOME": str(folder)},
            stderr=subprocess.DEVNULL,
        )
        for _ in range(200):
            if subprocess.run(["pactl", "info"], capture_output=True).returncode == 0:
                break
            time.sleep(0.05)
        recording = stack.enter_context((folder / "heard.raw").open("wb"))
        formats = ("--format=float32le", f"--rate={RATE_HZ}", "--channels=2", "--latency-msec=50")
        start(stack, "parec", "--device=rig.monitor", *formats, stdout=recording)
        pc = ThisPc()
        real = {name: staticmethod(getattr(pc, name)) for name in ("now_s", "wait_until", "sounddevice")}
        stack.enter_context(patch.multiple(Bench, **real))
        request = SessionRequest(
            subject="audio",
            protocol=short(
                999, limits={"time_s": seconds}, trial={"timeout_s": 1, "window_steps": 10, "iti_max_steps": 8}
            ),
            rig=simulated(sound={"device": "pulse", "loopback": "", "latency_s": 0.15}),
            data=folder,
            dry_run=DryRun(lick_times_s=np.arange(3, seconds, 2.37).tolist()),
        )
        started = []
        status = run_session(request, started.append)
        time.sleep(0.5)
    heard = np.fromfile(folder / "heard.raw", np.float32)
    return status, load_session(started[0].folder), heard[: len(heard) // 2 * 2 : 2]


def decode(heard):
    """Onsets in samples, and whether each cue is nearer 12 kHz than 6 kHz."""
    sounding = np.flatnonzero(heard)
    onsets = sounding[np.diff(sounding, prepend=-RATE_HZ) > 1000]
    peaks_hz = [np.abs(np.fft.rfft(heard[onset : onset + 4800], 4800)).argmax() * 10 for onset in onsets]
    return onsets, [int(peak_hz > 9000) for peak_hz in peaks_hz]


def main(seconds):
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            status, session, heard = play_and_record(Path(folder), seconds)
        if not status.faulted:
            break
        # The engine reported this itself, so no cue was logged wrongly. A busy machine can cause it.
        print(f"The session ended at a fault, so it is run again: {status.message}")
    onsets, cues = decode(heard)
    intervals, logged = np.diff(onsets), session.steps
    print(f"{len(logged)} cues logged ({logged.kept.sum()} kept after a lick), {len(cues)} heard")
    print(f"as logged: {cues == logged.cue.tolist()}; intervals {intervals.min()} to {intervals.max()} samples")
    return not status.faulted and cues == logged.cue.tolist() and set(intervals) == {STEP_FRAMES}


sys.exit(not main(float(sys.argv[1]) if sys.argv[1:] else 120))
