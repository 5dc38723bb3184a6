"""Kills real-time engines, half of them mid-pulse, and looks at the simulated outputs and the records they leave.

Usage: python benchmarks/kills.py [KILLS]
"""

import contextlib
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from analysis.record import Reader
from analysis.verify import verify
from hardware_sim.pins import high_outputs
from rig.session import run
from rig.session.dry_run import OUTPUTS_FILE
from rig.session.remote import Remote
from rig.session.request import DryRun, SessionRequest
from tests.rig.harness import short, simulated

RIGS = ["usb-6001", "usb-621x", "usb-6001", "x-series", "arduino"]
VALVES = {"port0/line0", "ctr0", "board"}
QUICK = {"hazard_per_step": 1, "min_unsafe_steps": 0, "iti_min_steps": 1, "iti_max_steps": 2, "drinking_s": 0}
PROTOCOL = short(999, trial=QUICK | {"reward_ul": 15})


def be_the_engine(rig, data, supervised):
    if not supervised:
        run.supervised = lambda *_: contextlib.nullcontext(lambda _: None)
    dry_run = DryRun(lick_times_s=[0.7 * lick for lick in range(2, 200)])
    request = SessionRequest(subject="kill", protocol=PROTOCOL, rig=simulated(rig), data=data, dry_run=dry_run)
    run.run_session(request, lambda started: print(started.folder, flush=True))


def kill(rig, mid_pulse, supervised=True):
    """Returns whether the valve was open at the kill, how long outputs stayed high, the time lost, and the verdict."""
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, __file__, rig, data, str(int(supervised))]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as engine:
            session = Path(engine.stdout.readline().strip())
            remote, outputs = Remote(session), session / OUTPUTS_FILE
            while not remote.status().water_ul:
                time.sleep(0.05)
            time.sleep(random.uniform(0.2, 1.2))
            while bool(VALVES & set(high_outputs(outputs))) != mid_pulse:
                time.sleep(0.002)
            time_s, asked = remote.status().time_s, time.perf_counter()
            engine.kill()
            killed, was_open = time.perf_counter(), bool(VALVES & set(high_outputs(outputs)))
        while high_outputs(outputs) and time.perf_counter() < killed + 5:
            time.sleep(0.001)
        high_s = float("inf") if high_outputs(outputs) else time.perf_counter() - killed
        with Reader(session) as reader:
            lost_s = time_s + killed - asked - reader.signal_end_s()
        return was_open, high_s, lost_s, verify(session) == []


if len(sys.argv) == 4:
    be_the_engine(sys.argv[1], Path(sys.argv[2]), sys.argv[3] == "1")
else:
    kills = int(sys.argv[1]) if sys.argv[1:] else 100
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda number: kill(RIGS[number % 5], number % 2 == 0), range(kills)))
    was_open, high_s, lost_s, verified = zip(*results, strict=True)
    print(f"{kills} kills, {sum(was_open)} with the valve open; {sum(verified)} records verify")
    print(f"every output low in {sum(each < 5 for each in high_s)}, after at most {max(high_s) * 1000:.0f} ms")
    print(f"the records lack at most their last {max(lost_s) * 1000:.0f} ms")
    unsupervised = kill("usb-6001", True, supervised=False)[1]
    print(f"USB-6001 with the supervisor disabled: the valve {'stays open' if unsupervised > 5 else 'closed'}")
    sys.exit(not (all(verified) and max(high_s) < 5 < unsupervised))
