"""Everything that an engine needs, resolved and checked."""

from collections.abc import Callable
from dataclasses import dataclass

from protocols.spec import Protocol
from rig.devices.calibration import LatencyCalibration, SoundCalibration, ValveCalibration
from rig.devices.config import Rig
from rig.devices.cue_stream import CueStream
from rig.devices.host import Host
from rig.devices.wired import Devices


@dataclass
class Setup:
    protocol: Protocol
    rig: Rig
    seed: int
    host: Host
    valve: ValveCalibration
    sound: SoundCalibration
    latency: LatencyCalibration
    check_protocol: Callable[[Protocol], None]  # raises if the rig cannot run it
    sync_seed: str
    warnings: list[str]
    wait_for_start: bool = False
    end_at_fault: bool = False
    # On a virtual clock: how many batches the disk may fall behind before the engine waits for it.
    disk_lead: int | None = None
    report_valve: Callable[[bool], None] = lambda _: None  # to the supervisor

    def open_devices(self) -> Devices:
        def make_stream(rate_hz: float) -> CueStream:
            return CueStream(self.protocol, self.sound, rate_hz, bool(self.rig.sound.loopback))

        return Devices(
            self.rig, self.host, make_stream, self.latency.video_lag_s, lambda is_open: self.report_valve(is_open)
        )
