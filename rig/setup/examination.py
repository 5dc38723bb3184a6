"""The doctor's full form: the quick checks, and then a few silent seconds with the devices running."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from protocols.errors import CheckFailed
from protocols.spec import Protocol, Sound
from rig.devices.config import Rig
from rig.session.hosts import host_for
from rig.setup.doctor import Check, calibrations_of, device_checks, failure, session_checks
from rig.setup.workbench import Workbench, workbench

_RUNS_FOR_S = 3.0
_LATE_READ_S = 0.05
_LEAST_MARGIN_SIGMAS = 6


def examine(rig: Rig, protocol: Protocol, data: Path) -> list[Check]:
    """It makes no sound and opens no valve."""
    calibrations = calibrations_of(data, rig)
    with host_for(rig) as host:
        checks = list(device_checks(rig, host))
    if all(check.status != "failed" for check in checks):
        lag_s = (calibrations.latency and calibrations.latency.video_lag_s) or 0.0
        try:
            with workbench(rig, data, (Sound(kind="silence"), 0.01, protocol.step_s), lag_s) as bench:
                checks += _live_checks(bench, rig, protocol)
        except CheckFailed as error:
            checks.append(failure(getattr(error, "device", "devices"), str(error)))
    return [*checks, *session_checks(rig, protocol, calibrations, data)]


def _live_checks(bench: Workbench, rig: Rig, protocol: Protocol) -> Iterator[Check]:
    conductor, senses, outputs = bench.conductor, bench.senses, bench.devices.outputs
    assert conductor
    if outputs and outputs.laser and protocol.stimulation.share:
        outputs.laser.arm(protocol.stimulation)
    returned_s, pieces = [], []
    while senses.read_s < _RUNS_FOR_S + 6 * protocol.step_s:
        chunk = bench.read()[1]
        returned_s.append(bench.host.now_s())
        pieces.append(chunk.lick_volts)
        conductor.markers(chunk)
        conductor.check()
    longest_s = float(np.diff(returned_s).max())
    message = f"It samples at {senses.rate_hz:g} Hz; the longest wait for a read was {longest_s * 1000:.0f} ms."
    if longest_s > _LATE_READ_S:
        yield Check("input", "warning", message, "Water would be that late. Use another USB port, without a hub.")
    else:
        yield Check("input", "ok", message)
    if conductor.clock.locked:
        yield Check("sound", "ok", "The stream runs, and its clock is tied to the input's.")
    else:
        yield Check("sound", "failed", "The sound's timing is unsteady.", "Raise sound.latency_s, or use ASIO.")
    yield _sensor_check(np.concatenate(pieces), rig)


def _sensor_check(volts: np.ndarray, rig: Rig) -> Check:
    rest_v, lick = float(np.median(volts)), rig.lick
    margin_v = (lick.threshold_v - rest_v) * (1 if lick.polarity == "rising" else -1)
    message = (
        f"At rest it reads {rest_v:.2f} V, with {volts.std():.3f} V of noise; the threshold is {lick.threshold_v:g} V."
    )
    remedy = "Leave the spout dry and untouched, check its wire, or run `cuerig calibrate lick`."
    if margin_v <= lick.hysteresis_v:
        return Check("lick sensor", "failed", message, remedy)
    if margin_v < _LEAST_MARGIN_SIGMAS * volts.std():
        return Check("lick sensor", "warning", message, remedy)
    return Check("lick sensor", "ok", message)
