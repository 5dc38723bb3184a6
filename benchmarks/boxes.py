"""Several simulated boxes in real time, with the window open. The card forgives no lateness beyond its buffer.

Usage: python benchmarks/boxes.py [--boxes 4] [--minutes 10] [--latency-s 0.03]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from analysis.session import load_session
from analysis.verify import verify
from rig.session.launch import launch
from rig.session.remote import Remote
from rig.session.request import SessionRequest
from rig.session.running import running_sessions
from tests.rig.harness import short, simulated

parser = argparse.ArgumentParser()
parser.add_argument("--boxes", type=int, default=4)
parser.add_argument("--minutes", type=float, default=10)
parser.add_argument("--latency-s", type=float, default=0.03)
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    data, remotes = Path(folder), []
    window = subprocess.Popen([sys.executable, "-m", "rig", "--data", data])
    for box in range(options.boxes):
        rig = simulated(name=f"box{box}", sound={"latency_s": options.latency_s}, simulation={"stall_tolerance_s": 0})
        protocol = short(9999, limits={"time_s": 60 * options.minutes})
        remotes.append(Remote(launch(SessionRequest(subject=f"m{box}", protocol=protocol, rig=rig, data=data))))
    while running_sessions(data):
        time.sleep(1)
        for remote in remotes:
            if remote.status().state == "fault":
                remote.send("resume")
    window.kill()
    faults = 0
    for remote in remotes:
        session = load_session(remote.session)
        own = session.events.query("kind == 'fault'")
        faults += len(own)
        gaps = (session.steps.onset_s.diff() > 0.201).sum()
        print(f"{len(session.steps)} cues, {gaps} gaps, {len(own)} faults, verifies: {not verify(remote.session)}")
        print(*(f"  {fault.time_s:.0f} s: {fault.detail}\n" for fault in own.itertuples()), sep="", end="")
    sys.exit(bool(faults))
