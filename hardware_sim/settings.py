"""How the simulated devices behave, and what is wired to what."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from protocols.settings import Settings

DaqModel = Literal["x-series", "usb-621x", "usb-6001", "usb-6009"]


class Simulation(Settings):
    """The imperfections of the simulated devices. No driver reads these."""

    input_latency_s: float = Field(0.002, ge=0, le=0.1, description="From a sample to its being readable")
    input_jitter_s: float = Field(0.001, ge=0, le=0.05, description="Added to that at random")
    output_latency_s: float = Field(0.0005, ge=0, le=0.01, description="From a write to the pin")
    audio_unreported_s: float = Field(0.003, ge=0, le=0.08, description="Card latency that its stamps leave out")
    audio_jitter_s: float = Field(0.0005, ge=0, le=0.005, description="Noise on the card's time stamps")
    audio_drift_ppm: float = Field(30, ge=-1000, le=1000, description="The card's clock against the DAQ's")
    host_drift_ppm: float = Field(-20, ge=-1000, le=1000, description="The PC's clock against the DAQ's")
    flags_underflow: bool = Field(True, description="WASAPI never does")
    camera_hz: float = Field(100, ge=10, le=400, description="Frames a second")
    camera_lag_s: float = Field(0.03, ge=0, le=0.45, description="From a frame to its message")
    stall_tolerance_s: float = Field(
        1.0, ge=0, le=10, description="In real time, lateness that the card forgives on top of its buffer"
    )


@dataclass(frozen=True)
class Wiring:
    """Terminals are named as on the DAQ (ai0, ctr0, port0/line0); an empty name is not connected."""

    device: str = "Dev1"
    model: DaqModel = "x-series"
    lick: str = "ai0"
    rest_v: float = 0.0
    touch_v: float = 5.0
    valve: str = "ctr0"
    valve_active_high: bool = True
    valve_echo: str = ""
    loopback: str = ""
    strobe: str = ""
    board_id: tuple[int, int, str] | None = None  # USB vendor, product and serial number
    bonsai_port: int | None = None
    card_name: str = ""
    host_api: str = ""
