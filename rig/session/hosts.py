"""Chooses what lies beneath the drivers: this PC, or a simulated bench wired as the rig file says."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hardware_sim.faults import Injection
from hardware_sim.settings import Wiring
from rig.devices.config import Rig
from rig.devices.host import Host, ThisPc

if TYPE_CHECKING:
    from hardware_sim.bench import Bench


@contextmanager
def host_for(rig: Rig, outputs: Path | None = None) -> Iterator[Host]:
    """`outputs` is the file in which a real-time dry run keeps its output levels."""
    if not rig.simulated:
        yield ThisPc()
        return
    with bench_for(rig).installed() as bench:
        if outputs:
            bench.pins.keep_in(outputs)
        yield bench


def bench_for(rig: Rig, seed: int = 0, speed: float = math.inf, faults: Sequence[Injection] = ()) -> "Bench":
    from hardware_sim.bench import Bench
    from hardware_sim.pins import BOARD_VALVE

    lick, board, video = rig.lick, rig.board, rig.lick.source == "bonsai"
    swing_v = (lick.hysteresis_v + 1.5) * (1 if lick.polarity == "rising" else -1)
    wiring = Wiring(
        device=rig.daq.device if rig.daq else "",
        model=rig.daq.model if rig.daq else "x-series",
        lick="" if video else lick.channel,
        rest_v=lick.threshold_v - swing_v,
        touch_v=lick.threshold_v + swing_v,
        valve=BOARD_VALVE if rig.uses_board else rig.valve.output,
        valve_active_high=rig.valve.active == "high" or not rig.valve_is_line,
        valve_echo=rig.valve.echo,
        loopback=rig.sound.loopback,
        strobe=rig.bonsai.strobe,
        board_id=(board.vid, board.pid, board.serial_number) if rig.uses_board else None,
        bonsai_port=rig.bonsai.port if video else None,
        card_name=rig.sound.device,
        host_api=rig.sound.host_api,
    )
    return Bench(wiring, rig.simulation, seed, speed, faults)
