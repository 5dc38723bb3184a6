"""Sets up the simulated bench for one session."""

import math
from contextlib import ExitStack

from hardware_sim.bench import Bench
from hardware_sim.faults import parse_fault
from hardware_sim.mice import mouse_kind
from protocols.errors import UserError
from rig.devices.config import Rig, built_in_rigs, load_rig
from rig.folders import sessions_folder
from rig.session.hosts import bench_for
from rig.session.request import SessionRequest

OUTPUTS_FILE = "simulated-outputs.bin"


def make_bench(request: SessionRequest) -> Bench:
    rig, dry_run = request.rig, request.dry_run
    faults = [parse_fault(text) for text in dry_run.faults]
    for fault in faults:
        _check_rig_has(rig, fault.name)
    bench = bench_for(rig, request.seed, dry_run.speed or math.inf, faults)
    if dry_run.lick_times_s is not None:
        bench.lick_times_s = dry_run.lick_times_s
    else:
        home = sessions_folder(request.data, request.subject, simulated=True)
        bench.add_mouse(mouse_kind(dry_run.mouse, request.seed, home), request.protocol)
    return bench


def make_audible(bench: Bench, rig: Rig, stack: ExitStack) -> list[str]:
    """Returns a warning if it cannot."""
    try:
        from hardware_sim.monitor import Monitor

        monitor = Monitor(rig.sound.sample_rate_hz)
    except OSError as error:
        return [f"The cues cannot be played on this PC ({error}). The dry run goes on without."]
    stack.callback(monitor.close)
    bench.card.tap = monitor.hear
    return []


def _check_rig_has(rig: Rig, fault: str) -> None:
    needs = {"serial": "board", "bonsai": "bonsai", "daq": "daq", "second": "daq"}.get(fault.partition("-")[0])
    if needs and needs not in rig.devices():
        example = next(name for name in built_in_rigs() if needs in load_rig(name).devices())
        raise UserError(f"The rig {rig.name} has no device that can suffer {fault}. Try the example rig {example}.")
