"""Runs one session in this process."""

import gc
import hashlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from analysis import record
from analysis.models.weights import shipped_weights, training_note
from hardware_sim.bench import Bench
from hardware_sim.learning import Learner
from protocols.spec import Protocol
from rig.care.copying import start_copying
from rig.devices.calibration import Calibrations, LatencyCalibration
from rig.devices.host import Host, ThisPc
from rig.engine.engine import Engine
from rig.engine.recorder import Recorder
from rig.engine.setup import Setup
from rig.engine.status import Status
from rig.folders import sessions_folder
from rig.session import dry_run
from rig.session.prepare import prepare
from rig.session.processes import awake_and_prompt
from rig.session.request import SessionRequest
from rig.session.running import RESERVE_FILE, announced, rig_to_ourselves
from rig.session.server import Server
from rig.session.supervisor import supervised
from rig.setup import doctor

_DISK_LEAD_BATCHES = 400
# The longest that the record's or a viewer's thread may keep the engine's waiting.
_SWITCH_INTERVAL_S = 0.0002


class Started(NamedTuple):
    folder: Path
    engine: Engine
    bench: Bench | None


def run_session(
    request: SessionRequest, on_start: Callable[[Started], None] = lambda _: None, end_at_fault: bool = True
) -> Status:
    """Returns when the session is over. `on_start` is called once its record exists, before the devices start."""
    request = prepare(request)
    rig = request.rig
    with ExitStack() as stack:
        stack.callback(start_copying, request.data)  # last of all, once the record is closed
        stack.enter_context(rig_to_ourselves(rig, request.data))
        bench = stack.enter_context(dry_run.make_bench(request).installed()) if rig.simulated else None
        setup, calibrations = _check(request, bench or ThisPc(), end_at_fault)
        real_time = bench is None or bench.clock.real_time
        if bench and not real_time:
            disk_fault = any(fault.name == "disk-full" for fault in bench.faults.injections)
            setup.disk_lead = 0 if disk_fault else _DISK_LEAD_BATCHES
        elif bench and request.dry_run.audible:
            setup.warnings += dry_run.make_audible(bench, rig, stack)
        engine = Engine(setup)
        if bench and bench.mouse:
            bench.mouse.true_theta = lambda: float(engine.scorer.task["theta"])
        devices = setup.open_devices()
        stack.callback(devices.close)
        folder = _create_record(request, calibrations, devices.input.rate_hz)
        if bench and bench.mouse and isinstance(bench.mouse.mind, Learner):
            stack.callback(bench.mouse.mind.remember)
        if bench and real_time:
            bench.pins.keep_in(folder / dry_run.OUTPUTS_FILE)
        if real_time and (rig.output_lines() or rig.laser):
            setup.report_valve = stack.enter_context(supervised(rig, folder / dry_run.OUTPUTS_FILE if bench else None))
        # After the slow start-up, which would hold up other boxes; before any thread starts, since one of lower
        # priority that held the GIL would keep the engine waiting.
        stack.enter_context(_undisturbed(real_time))
        server = Server(engine, bench.touch_spout if bench else None)
        stack.callback(server.close)
        stack.enter_context(announced(request.data, folder, server.address))
        recorder = Recorder(folder, folder / RESERVE_FILE, setup.host.before_disk_write)
        try:
            with _aborting_on_signals(engine):
                on_start(Started(folder, engine, bench))
                engine.run(devices, recorder)
        finally:
            whole = recorder.close()
    status = engine.status()
    lost = f"{status.message} The last moments of the session could not be written to the disk."
    return status if whole else replace(status, faulted=True, message=lost)


def _check(request: SessionRequest, host: Host, end_at_fault: bool) -> tuple[Setup, Calibrations]:
    rig, calibrations = request.rig, doctor.calibrations_of(request.data, request.rig)
    warnings = doctor.require(
        [*doctor.device_checks(rig, host), *doctor.session_checks(rig, request.protocol, calibrations, request.data)]
    )
    assert calibrations.valve and calibrations.sound

    def check_protocol(protocol: Protocol) -> None:
        doctor.require(doctor.protocol_checks(rig, protocol, calibrations))

    # A real session's sync train must match no other's, even where a lab reuses a seed.
    sync_seed = f"{request.seed} {'' if rig.simulated else host.calendar_s()}"
    latency = calibrations.latency or LatencyCalibration()
    parts = (calibrations.valve, calibrations.sound, latency, check_protocol, sync_seed, warnings)
    setup = Setup(request.protocol, rig, request.seed, host, *parts, request.wait_for_start, end_at_fault)
    return setup, calibrations


def _create_record(request: SessionRequest, calibrations: Calibrations, rate_hz: float) -> Path:
    rig, protocol, scripted = request.rig, request.protocol, request.dry_run.lick_times_s is not None
    weights_file = request.weights or shipped_weights(protocol)
    note, weights = training_note(weights_file, protocol), weights_file.read_bytes()
    header = record.Header(
        request.subject,
        request.seed,
        rig.simulated,
        sample_rate_hz=rate_hz,
        lick_threshold_v=rig.lick.threshold_v,
        rig=rig.model_dump(mode="json", exclude=None if rig.simulated else {"simulation"}),
        calibrations=calibrations.model_dump(mode="json"),
        weights_sha256=hashlib.sha256(weights).hexdigest(),
        weights_note=note,
        virtual_mouse=("scripted" if scripted else request.dry_run.mouse) if rig.simulated else "",
        subject_details=request.subject_details,
    )
    parent = sessions_folder(request.data, request.subject, rig.simulated)
    return record.create(parent, header, protocol, {record.WEIGHTS_FILE: weights})


@contextmanager
def _aborting_on_signals(engine: Engine) -> Iterator[None]:
    causes = {"SIGINT": "Ctrl-C", "SIGBREAK": "Ctrl-Break", "SIGTERM": "the system", "SIGHUP": "its terminal closing"}
    with ExitStack() as stack:
        for name, cause in causes.items() if threading.current_thread() is threading.main_thread() else ():
            if number := getattr(signal, name, None):
                message = f"The session was interrupted by {cause}."
                before = signal.signal(number, lambda *_, message=message: engine.abort(message))
                stack.callback(signal.signal, number, before)
        yield


@contextmanager
def _undisturbed(real_time: bool) -> Iterator[None]:
    with ExitStack() as stack:
        # A full collection over all that was imported would hold up the audio thread.
        gc.freeze()
        stack.callback(gc.unfreeze)
        if real_time:
            stack.enter_context(awake_and_prompt())
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_INTERVAL_S)
        yield
