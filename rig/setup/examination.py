"""The doctor's full form: the quick checks, and then a few silent seconds with the devices running."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from protocols.errors import CheckFailed, UserError
from protocols.spec import Protocol, Sound, load_protocol
from rig.care.shaping import lab_curriculum
from rig.devices.calibration import Calibrations
from rig.devices.config import Rig
from rig.session.hosts import host_for
from rig.setup.doctor import Check, calibrations_of, device_checks, failure, protocol_checks, session_checks
from rig.setup.threshold import has_threshold
from rig.setup.workbench import Workbench, workbench

_RUNS_FOR_S = 3.0
_LATE_READ_S = 0.05
_LEAST_MARGIN_SIGMAS = 6


def examine(rig: Rig, only: Protocol | None, data: Path) -> list[Check]:
    """It makes no sound and opens no valve. With no protocol given, it checks for all that the lab may run."""
    calibrations, protocol = calibrations_of(data, rig), only or load_protocol()
    with host_for(rig) as host:
        checks = list(device_checks(rig, host))
    if all(check.status != "failed" for check in checks):
        lag_s = (calibrations.latency and calibrations.latency.video_lag_s) or 0.0
        try:
            with workbench(rig, data, (Sound(kind="silence"), 0.01, protocol.step_s), lag_s) as bench:
                checks += _live_checks(bench, rig, protocol)
        except CheckFailed as error:
            checks.append(failure(getattr(error, "device", "devices"), str(error)))
    checks += session_checks(rig, protocol, calibrations, data)
    return checks if only else [*checks, *_other_protocols(rig, calibrations, data, checks)]


def _other_protocols(rig: Rig, calibrations: Calibrations, data: Path, known: list[Check]) -> Iterator[Check]:
    """Warns of each shaping stage, and each file in the data folder, that would not start for a reason of its own."""
    protocols: list[Protocol] = []
    try:
        curriculum = lab_curriculum(data)
        protocols += map(curriculum.protocol_of, curriculum.stages)
    except UserError as error:
        yield Check("protocols", "warning", str(error))
    for path in sorted((data / "protocols").glob("*.toml")):
        try:
            protocols.append(load_protocol(path))
        except UserError as error:
            yield Check("protocols", "warning", str(error))
    stopped = defaultdict[Check, list[str]](list)
    for protocol in protocols:
        for check in protocol_checks(rig, protocol, calibrations):
            if check.status == "failed" and check not in known:
                stopped[check].append(protocol.name)
    for check, names in stopped.items():
        yield check._replace(status="warning", message=f"{', '.join(names)} would not start. {check.message}")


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
    if not has_threshold(rig):
        if (rest_v > lick.threshold_v) == (lick.polarity == "rising"):
            remedy = "Leave the spout dry and untouched, and check lick.polarity."
            return Check("lick input", "failed", "At rest it reports a lick.", remedy)
        return Check("lick input", "ok", "At rest it reports no lick.")
    margin_v = (lick.threshold_v - rest_v) * (1 if lick.polarity == "rising" else -1)
    message = (
        f"At rest it reads {rest_v:.2f} V, with {volts.std():.3f} V of noise; the threshold is {lick.threshold_v:g} V."
    )
    remedy = "Leave the spout dry and untouched, check its wire, or calibrate the lick threshold."
    if margin_v <= lick.hysteresis_v:
        return Check("lick sensor", "failed", message, remedy)
    if margin_v < _LEAST_MARGIN_SIGMAS * volts.std():
        return Check("lick sensor", "warning", message, remedy)
    return Check("lick sensor", "ok", message)
