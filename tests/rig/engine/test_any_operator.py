"""Commands, faults and stalls of the PC at random, aimed at the moments when they are most awkward."""

import random

import numpy as np
import pytest

from rig.session.remote import Remote
from tests.rig.harness import dry_run, short, simulated

SESSION_S = 60
DEVICE_FAULTS = ["daq-unplug", "daq-overflow", "audio-stop", "audio-underflow", "lick-stuck", "disk-full"]


def session_at_random(data, seed):
    chance = random.Random(seed)
    example = chance.choice(["sim", "sim", "x-series", "usb-6001", "arduino", "bonsai"])
    rig = simulated(example, ttl={"baseline_after_s": chance.choice([0, 2])})
    trigger = chance.choice(["trial_start", "safe_onset", "reward", "belief"])
    protocol = short(
        99,
        trial={"hazard_per_step": 0.4, "iti_min_steps": 1, "iti_max_steps": 3, "timeout_s": 0.4, "drinking_s": 0},
        limits={"water_ul": chance.choice([30, 900]), "time_s": SESSION_S},
        aids={"auto_water_share": 0.2},
        stimulation={"share": 1 if rig.laser else 0, "trigger": trigger, "power_mw": 5, "site": "mPFC"},
    )
    script, time_s = [(SESSION_S + 20, "stop")], 0
    while (time_s := time_s + chance.expovariate(1.0)) < SESSION_S:
        command = chance.choice(["pause", "resume", "resume", "resume", "water", "change"])
        changes = {"trial": {"reward_ul": chance.choice([2, 5])}, "stimulation": {"pulses": chance.choice([1, 4, 20])}}
        script.append((time_s, command, {"protocol": protocol.changed(**changes)} if command == "change" else {}))
    possible = [fault for fault in DEVICE_FAULTS if rig.daq or not fault.startswith("daq")]
    faults = [f"{fault}@{chance.uniform(0, SESSION_S):.2f}" for fault in chance.sample(possible, chance.randrange(3))]
    licks_s = np.cumsum([0.1 + chance.expovariate(0.8) for _ in range(80)]).tolist()
    stalls_s = sorted(chance.uniform(3, SESSION_S) for _ in range(chance.choice([0, 8])))

    def stall(run, time_s):
        if stalls_s and stalls_s[0] < time_s:
            run.bench.clock.run_until(stalls_s.pop(0) + chance.uniform(0.05, 1.5))

    return rig, protocol, dry_run(data, rig, protocol, script, stall, seed=seed, faults=faults, lick_times_s=licks_s)


@pytest.mark.parametrize("seed", range(12))
def test_the_record_says_what_the_outputs_did(data, seed):
    rig, protocol, run = session_at_random(data, seed)
    session = run.session
    assert len(run.bench.valve_openings_s) == len(run.events("valve"))
    assert run.status.water_ul == pytest.approx(session.water_ul) and session.water_ul <= protocol.limits.water_ul
    afterwards = Remote(run.folder).status()
    assert run.status.scored == afterwards.scored == (session.trials.outcome != "aborted").sum()
    if run.events("fault").empty and rig.ttl.trial:
        assert len(run.pulses(rig.ttl.trial)) == len(session.trials)
    if run.events("fault").empty and rig.laser:
        laser, trains = run.pulses(rig.laser.output), run.events("stimulation")
        assert trains.trial.is_unique and trains.trial.isin(session.trials.trial).all()
        for train in trains.query("detail == 'stim'").itertuples():
            own = laser[(laser[:, 0] > train.time_s - 0.005) & (laser[:, 0] < train.time_s + train.value + 0.004)]
            assert own[:, 1].max(initial=train.time_s) == pytest.approx(train.time_s + train.value, abs=0.05)
