"""What a rig file may say."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from hardware_sim.settings import DaqModel, Simulation
from protocols.errors import unknown
from protocols.settings import Settings, load_named, names_in

BUILT_IN = Path(__file__).parent / "rigs"
MAX_VALVE_S = 0.5


def _terminal(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        name = re.sub(r"^p(\d)\.(\d+)$", r"port\1/line\2", text.strip().lower())
        if not re.fullmatch(pattern, name):
            raise ValueError(f"'{text}' is not a possible terminal. Write it like {example}, without the device.")
        return name

    return AfterValidator(check)


_LINE = r"port\d+/line\d+"
AnalogInput = Annotated[str, _terminal(r"(ai\d+)?", "ai1")]
Line = Annotated[str, _terminal(f"({_LINE})?", "port0/line1")]
Pfi = Annotated[str, _terminal(r"(pfi\d+)?", "PFI12")]


class Daq(Settings):
    device: str = Field("Dev1", min_length=1, description="Its name in NI MAX")
    model: DaqModel = Field("x-series", description="What a dry run simulates; a real device is probed")
    sample_rate_hz: float = Field(2_000, ge=1_000, le=20_000, description="Of each input")
    read_s: float = Field(0.01, ge=0.001, le=0.05, description="Input taken at each read")
    wiring: Literal["rse", "nrse", "diff"] = Field("rse", description="How analog inputs are referenced")


class Lick(Settings):
    source: Literal["analog", "digital", "serial", "bonsai"] = Field(
        "analog", description="A DAQ input, the Arduino board (serial) or video"
    )
    channel: Annotated[str, _terminal(rf"ai\d+|{_LINE}", "ai0 or port0/line0")] = Field(
        "ai0", description="The input that the sensor is wired to"
    )
    threshold_v: float = Field(2.5, ge=-10, le=10, description="A lick begins where the signal passes this")
    hysteresis_v: float = Field(0.5, ge=0, le=10, description="It ends this far back from the threshold")
    polarity: Literal["rising", "falling"] = Field("rising", description="Which way a touch moves the signal")
    debounce_s: float = Field(0.045, ge=0, le=0.1, description="Least time from one lick to the next")
    release_s: float = Field(0.004, ge=0, le=0.05, description="Least time off the spout that ends a contact")
    stuck_s: float = Field(3.0, ge=0.5, le=60, description="A contact this long is a fault")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if (self.source == "digital") != self.channel.startswith("port"):
            raise ValueError("source and channel disagree. Use digital with a port0 line, or analog with ai0.")
        if self.source != "analog" and not 0 < self.threshold_v - self.hysteresis_v <= self.threshold_v < 5:
            raise ValueError(
                "this source reads 0 to 5 V. The nearest valid values are threshold_v 2.5, hysteresis_v 0.5."
            )
        return self


class Valve(Settings):
    output: Annotated[str, _terminal(rf"ctr\d|{_LINE}|serial", "ctr0, port0/line0 or serial")] = Field(
        "ctr0", description="A counter (ctr0), a line, or serial for the board"
    )
    terminal: Pfi = Field("", description="Where a counter's pulse comes out, if not at its usual pin")
    active: Literal["high", "low"] = Field("high", description="The level that opens the valve")
    echo: AnalogInput = Field("", description="An input wired to the valve's output, to measure latency")


class SoundOutput(Settings):
    output: Annotated[str, _terminal(r"card|ao\d", "card or ao0")] = Field(
        "card", description="card, or an analog output (ao0)"
    )
    device: str = Field("", description="Part of the card's name")
    host_api: str = Field("", description="Part of the host API's name, such as WASAPI or ASIO")
    exclusive: bool = Field(True, description="On WASAPI, keeps other programs and the mixer off the card")
    sample_rate_hz: float = Field(48_000, ge=20_000, le=500_000, description="Over twice the highest tone")
    latency_s: float = Field(0.03, ge=0.002, le=0.25, description="Sound queued ahead")
    loopback: AnalogInput = Field("", description="An input wired to the card's right channel")
    loopback_threshold_v: float = Field(0.15, ge=0.01, le=5, description="Under half of the marker's height")

    @property
    def highest_tone_hz(self) -> float:
        """A little under half the rate, where a card's output filter begins to cut."""
        return 0.46 * self.sample_rate_hz


class Ttl(Settings):
    trial: Line = Field("", description="The line that marks each trial's start")
    reward: Line = Field("", description="The line that marks each drop")
    sync: Line = Field("", description="The line for the train that aligns other recorders")
    pulse_s: float = Field(0.02, ge=0.001, le=0.2, description="Length of each mark")
    baseline_before_s: float = Field(0, ge=0, le=3_600, description="Silence before the task")
    baseline_after_s: float = Field(0, ge=0, le=3_600, description="Silence after the task")


class Laser(Settings):
    output: Annotated[str, _terminal(r"ctr\d", "ctr1")] = Field("ctr1", description="The counter that times the pulses")
    terminal: Pfi = Field("", description="Where they come out, if not at its usual pin")
    mask: Line = Field("", description="The masking light, lit for stimulation and sham alike")


class Board(Settings):
    vid: int = Field(0x2341, ge=0, le=0xFFFF, description="USB vendor; hexadecimal may be typed as 0x2341")
    pid: int = Field(0x0043, ge=0, le=0xFFFF, description="USB product")
    serial_number: str = Field("", description="Needed where several boards are plugged in")
    port: str = Field("", description="Such as COM5, for boards that have no serial number")


class Bonsai(Settings):
    host: str = Field("127.0.0.1", description="The address to listen on")
    port: int = Field(5_005, ge=1_024, le=65_535, description="The UDP port that Bonsai sends to")
    strobe: AnalogInput = Field("", description="An input wired to the camera's strobe")
    longest_lag_s: float = Field(0.15, ge=0.02, le=0.5, description="Scoring waits this long for a frame")


class Rig(Settings):
    name: str = Field("rig", min_length=1, max_length=60)
    simulated: bool = False
    daq: Daq | None = None
    lick: Lick = Lick()
    valve: Valve = Valve()
    sound: SoundOutput = SoundOutput()
    ttl: Ttl = Ttl()
    laser: Laser | None = None
    board: Board = Board()
    bonsai: Bonsai = Bonsai()
    simulation: Simulation = Simulation()

    @property
    def uses_board(self) -> bool:
        return self.lick.source == "serial"

    @property
    def valve_is_line(self) -> bool:
        return self.valve.output.startswith("port")

    @property
    def valve_on_daq(self) -> bool:
        return self.valve.output.startswith(("ctr", "port"))

    def devices(self) -> dict[str, str]:
        """By the name that its faults carry, each device that one session alone may use."""
        wanted = {
            "daq": f"DAQ {self.daq.device}" if self.daq else "",
            "board": f"board {self.board.port or self.board.serial_number}" if self.uses_board else "",
            "bonsai": f"Bonsai port {self.bonsai.port}" if self.lick.source == "bonsai" else "",
            "sound": f"sound card {self.sound.device}" if self.sound.output == "card" else "",
        }
        return {kind: device.strip() for kind, device in wanted.items() if device}

    def analog_inputs(self) -> dict[str, str]:
        """By setting, in the order of the DAQ's one input task."""
        if self.uses_board:
            return {}
        wanted = {
            "lick.channel": self.lick.channel if self.lick.source == "analog" else "",
            "sound.loopback": self.sound.loopback,
            "bonsai.strobe": self.bonsai.strobe if self.lick.source == "bonsai" else "",
            "valve.echo": self.valve.echo,
        }
        return {setting: name for setting, name in wanted.items() if name}

    def output_lines(self) -> dict[str, str]:
        wanted = {
            "valve.output": self.valve.output if self.valve_is_line else "",
            "ttl.trial": self.ttl.trial,
            "ttl.reward": self.ttl.reward,
            "ttl.sync": self.ttl.sync,
            "laser.mask": self.laser.mask if self.laser else "",
        }
        return {setting: name for setting, name in wanted.items() if name}

    def terminals(self) -> dict[str, str]:
        """Every DAQ terminal in use, by its setting."""
        wanted = {
            "lick.channel": self.lick.channel if self.lick.source == "digital" else "",
            "valve.output": self.valve.output if self.valve_on_daq else "",
            "valve.terminal": self.valve.terminal,
            "sound.output": "" if self.sound.output == "card" else self.sound.output,
            "laser.output": self.laser.output if self.laser else "",
            "laser.terminal": self.laser.terminal if self.laser else "",
        }
        return {setting: name for setting, name in wanted.items() if name} | self.analog_inputs() | self.output_lines()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.uses_board != (self.valve.output == "serial"):
            raise ValueError('the board is lickometer and valve in one. Set lick.source and valve.output to "serial".')
        if self.uses_board and self.valve.active == "low":
            raise ValueError(
                "the board's pin is low at power-up, which would open the valve. Use an active-high driver."
            )
        if self.daq is None and self.terminals():
            raise ValueError(
                f"{next(iter(self.terminals()))} needs a DAQ. Add a [daq] with its device name, or unwire it."
            )
        if self.sound.output != "card" and (self.uses_board or self.valve_is_line or self.sound.loopback):
            raise ValueError(
                "sound by analog output needs licks on the DAQ, the valve on a counter and no loopback. Use a card."
            )
        if self.sound.output != "card" and self.sound.latency_s < 0.08:
            raise ValueError("sound.latency_s is too short for an analog output. The nearest valid value is 0.08.")
        used: dict[str, str] = {}
        for setting, name in self.terminals().items():
            if used.setdefault(name, setting) != setting:
                raise ValueError(f"{used[name]} and {setting} are both on {name}. Move one.")
        return self


def load_rig(name_or_file: str | Path = "sim") -> Rig:
    return load_named(Rig, "rig", name_or_file, BUILT_IN)


def rigs_folder(data: Path) -> Path:
    return data / "rigs"


def find_rig(name_or_file: str, data: Path) -> str | Path:
    """A bare name may also be one of the user's rigs in the data folder."""
    if Path(name_or_file).suffix or Path(name_or_file).is_file() or name_or_file.lower() in built_in_rigs():
        return name_or_file
    own = {path.stem.lower(): path for path in sorted(rigs_folder(data).glob("*.toml"))}
    if name_or_file.lower() not in own:
        raise unknown("file or rig", name_or_file, [*(path.stem for path in own.values()), *built_in_rigs()])
    return own[name_or_file.lower()]


def built_in_rigs() -> list[str]:
    return names_in(BUILT_IN)
