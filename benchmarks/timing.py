"""Logged cue onsets and laser pulses against the simulator's true times, which no driver can read."""

import tempfile
from pathlib import Path

import numpy as np

from analysis.models.bayes import JointBayes
from analysis.models.play import YokedPlayer
from rig.devices.calibration import save_calibration
from rig.setup.latency import measure_latency
from tests.rig.harness import dry_run, short, simulated

TWO_HOURS = short(100_000, limits={"time_s": 7200, "satiation_misses": 0})


def onsets(title, data, rig):
    run = dry_run(data, rig, TWO_HOURS, mouse="silent")
    logged_s, true_s = run.session.steps.onset_s.to_numpy(), run.true_onsets_s()
    exact = np.mean(np.rint(logged_s * 2000) == np.ceil(true_s * 2000 - 1e-4))
    worst_ms = np.abs(logged_s - true_s).max() * 1000
    print(f"{title}: {len(true_s)} onsets, worst error {worst_ms:.2f} ms, {exact:.1%} on the very sample")


def laser(data):
    train = {"share": 1, "trigger": "belief", "power_mw": 5, "site": "test", "pulses": 1}
    run = dry_run(data, protocol=short(300, stimulation=train))
    steps = run.session.steps.assign(true_s=run.true_onsets_s())
    steps["p_safe"] = YokedPlayer(JointBayes(run.session.protocol)).hear(run.session.step_array)["p_safe"]
    crossings_s = steps.query("p_safe >= 0.5 and phase in ('unsafe', 'safe')").groupby("trial").true_s.first()
    stimulated = run.session.trials.query("stimulation == 'stim'").trial
    errors_ms = 1000 * (run.pulses("ctr1")[:, 0] - crossings_s[stimulated] - 0.02)
    print(
        f"belief-triggered pulses: {len(errors_ms)}, {errors_ms.min():+.2f} to {errors_ms.max():+.2f} ms from intended"
    )


with tempfile.TemporaryDirectory() as folder:
    data, rig = Path(folder), simulated(simulation={"audio_drift_ppm": 100, "audio_unreported_s": 0.00313})
    onsets("loopback", data, rig)
    onsets("no loopback, uncalibrated", data, rig.changed(sound={"loopback": ""}))
    laser(data)
    save_calibration(data, rig, measure_latency(rig, data))
    onsets("no loopback, after `calibrate latency`", data, rig.changed(sound={"loopback": ""}))
    laser(data)
