"""Opens a rig outside a session, for checks and calibrations, with a session's own safeguards."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hardware_sim.bench import Bench
from protocols.scoring import Scorer
from protocols.spec import Protocol, Sound
from rig.devices.calibration import NOISE_HZ, SoundCalibration
from rig.devices.config import Rig
from rig.devices.cue_stream import CueStream
from rig.devices.host import Host
from rig.devices.wired import Devices
from rig.engine.conductor import Conductor
from rig.engine.licks import LickDetector
from rig.engine.senses import Chunk, Senses
from rig.session.hosts import host_for
from rig.session.running import rig_to_ourselves
from rig.session.supervisor import supervised
from rig.setup import doctor

# Is given the share that is done, and returns False to stop early.
OnProgress = Callable[[float], bool | None]


@dataclass
class Workbench:
    host: Host
    devices: Devices
    senses: Senses
    conductor: Conductor | None

    @property
    def simulated(self) -> Bench | None:
        return self.host if isinstance(self.host, Bench) else None

    def read(self) -> tuple[list[float], Chunk]:
        """One read, with the sound kept going."""
        licks = self.senses.read()
        return licks, self.after_read()

    def after_read(self) -> Chunk:
        self.senses.keep()
        chunk = self.senses.take_chunk()
        assert chunk
        if self.conductor and self.devices.sound:
            self.devices.sound.pump(self.senses.read_s)
            self.conductor.catch_up()
        return chunk

    def wait(self, duration_s: float) -> None:
        until_s = self.senses.read_s + duration_s
        while self.senses.read_s < until_s:
            self.read()


@contextmanager
def workbench(
    rig: Rig, data: Path, sound: tuple[Sound, float, float] | None = None, video_lag_s: float | None = None
) -> Iterator[Workbench]:
    """`sound` is a go cue, its amplitude and its step in seconds. It stays silent until it is put in the plan."""
    with ExitStack() as stack:
        stack.enter_context(rig_to_ourselves(rig, data))
        host = stack.enter_context(host_for(rig))
        doctor.require(doctor.device_checks(rig, host, sound is not None))
        report_valve = stack.enter_context(supervised(rig, None)) if rig.output_lines() and not rig.simulated else None
        LickDetector(rig.lick, 1.0).detect(np.zeros(1))  # compiles
        scorer = Scorer(Protocol(), 0, lambda *_: None)
        devices = Devices(rig, host, sound and _stream_of(rig, *sound), video_lag_s, report_valve or (lambda _: None))
        stack.callback(devices.close)
        devices.start()
        senses = Senses(rig, devices, host, 0.0)
        conductor = Conductor(rig.sound, devices.sound.stream, senses, scorer, 0.0) if devices.sound else None
        yield Workbench(host, devices, senses, conductor)


def _stream_of(rig: Rig, sound: Sound, amplitude: float, step_s: float) -> Callable[[float], CueStream]:
    other = Sound(kind="noise" if sound.kind == "silence" else "silence")
    sounds = {"duration_s": step_s, "go": sound.model_dump(), "nogo": other.model_dump()}
    protocol = Protocol().changed(step_s=step_s, sounds=sounds)
    full_scale_db = sound.level_db - 20 * float(np.log10(amplitude))
    flat = SoundCalibration(frequency_hz=[NOISE_HZ, sound.frequency_hz], full_scale_db=[full_scale_db] * 2)
    return lambda rate_hz: CueStream(protocol, flat, rate_hz, bool(rig.sound.loopback))
