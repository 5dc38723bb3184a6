"""All of a rig's devices, opened together and closed together."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from rig.devices.card import Card
from rig.devices.config import Rig
from rig.devices.cue_stream import CueStream
from rig.devices.host import Host
from rig.devices.ni_input import DaqInput
from rig.devices.ni_outputs import DaqOutputs
from rig.devices.ni_sound import AnalogSound

if TYPE_CHECKING:
    from rig.devices.bonsai import Bonsai


class Input(Protocol):
    rate_hz: float
    rows: dict[str, int]

    def start(self) -> None: ...
    def read(self) -> NDArray[np.float64]: ...


class Valve(Protocol):
    """Call `finish` soon after each `open`, and `arm` while idle."""

    free_at_s: float  # on the host's clock; `open` waits until then

    def arm(self, duration_s: float) -> None: ...
    def open(self, duration_s: float) -> None: ...
    def finish(self) -> None: ...


class Devices:
    """Raises a Fault, with everything closed again, if a device cannot be opened."""

    input: Input
    valve: Valve
    sound: Card | AnalogSound | None = None
    outputs: DaqOutputs | None = None
    video: "Bonsai | None" = None

    def __init__(
        self,
        rig: Rig,
        host: Host,
        make_stream: Callable[[float], CueStream] | None = None,
        video_lag_s: float | None = None,
        on_valve: Callable[[bool], None] = lambda _: None,
    ) -> None:
        """With no `make_stream` there is no sound, and with no `video_lag_s` no Bonsai."""
        with ExitStack() as stack:
            # The outputs close first, on a stack of their own, since a sound card may be slow to.
            outputs = ExitStack()
            try:
                if rig.daq:
                    self.outputs = DaqOutputs(rig, rig.daq, host, outputs, on_valve)
                if rig.daq and self.outputs and self.outputs.valve:
                    self.valve, self.input = self.outputs.valve, DaqInput(rig, rig.daq, stack)
                else:
                    from rig.devices.board import Board

                    self.valve = self.input = Board(rig.board, host, outputs)
                if make_stream and rig.daq and rig.sound.output != "card":
                    self.sound = AnalogSound(rig.sound, rig.daq, make_stream, stack)
                elif make_stream:
                    self.sound = Card(rig.sound, host, make_stream, stack)
                if rig.lick.source == "bonsai" and video_lag_s is not None:
                    from rig.devices.bonsai import Bonsai

                    self.video = Bonsai(rig.bonsai, video_lag_s, self.input.rate_hz, stack)
            finally:
                stack.push(outputs)
            self._stack = stack.pop_all()

    def start(self) -> None:
        if self.sound:
            self.sound.start()
        self.input.start()

    def close(self) -> None:
        if self.sound:
            self.sound.stream.plan = {}
        self._stack.close()
