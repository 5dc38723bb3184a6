"""Runs whole dry runs in this process, at full speed, with things done at set times."""

import socket
from dataclasses import dataclass, field

import numpy as np

from analysis.session import load_session
from analysis.verify import verify
from protocols.spec import load_protocol
from rig.devices.config import load_rig
from rig.engine.commands import submit
from rig.session.request import DryRun, SessionRequest
from rig.session.run import run_session


def simulated(example="sim", **changes):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    return load_rig(example).changed(simulated=True, bonsai={"port": port}).changed(**changes)


def short(trials=6, **changes):
    return load_protocol().changed(limits={"trials": trials}).changed(**changes)


@dataclass
class Run:
    answers: list = field(default_factory=list)  # to the script's commands, as futures
    statuses: list = field(default_factory=list)  # (time, status), at each change of state

    def events(self, kind):
        return self.session.events[self.session.events.kind == kind]

    def pulses(self, output):
        """(rise, fall) of each, on the session's clock, as the simulator knows them."""
        return np.array(self.bench.pins.pulses[output]).reshape(-1, 2) - self.bench.origin_s

    def true_onsets_s(self, step_s=0.2):
        """Of the logged steps, for a session whose sound never restarted."""
        speaker = self.bench.speaker
        slot_s = round(step_s * speaker.nominal_hz) / speaker.rate_hz
        first_s = speaker.origin_s - self.bench.origin_s
        return first_s + np.rint((self.session.steps.onset_s.to_numpy() - first_s) / slot_s) * slot_s


def dry_run(data, rig=None, protocol=None, script=(), each_read=None, seed=1, wait_for_start=False, **options):
    """`script` has (time, command) or (time, command, arguments). Every run must verify, and end with outputs low."""
    run, waiting = Run(), sorted(script, key=lambda line: line[0])

    def on_start(started):
        run.folder, run.engine, run.bench = started
        advance = run.bench.clock.on_advance

        def on_advance(time_s):
            while waiting and waiting[0][0] <= time_s:
                _, command, *arguments = waiting.pop(0)
                run.answers.append(submit(run.engine, command, **(arguments[0] if arguments else {})))
            if not run.statuses or run.statuses[-1][1].state != run.engine.state:
                run.statuses.append((time_s, run.engine.status()))
            if each_read:
                each_read(run, time_s)
            advance(time_s)

        run.bench.clock.on_advance = on_advance

    request = SessionRequest(
        subject="m1",
        protocol=protocol or short(),
        rig=rig or simulated(),
        data=data,
        seed=seed,
        wait_for_start=wait_for_start,
        dry_run=DryRun(**{"speed": None} | options),
    )
    run.status = run_session(request, on_start, end_at_fault=not script)
    run.session = load_session(run.folder)
    assert verify(run.folder) == []
    if request.rig.valve.active == "high":
        end_s = run.bench.clock.now_s + 0.011
        assert not [name for name in list(run.bench.pins.pulses) if run.bench.pins.high_at(name, end_s)]
    return run
