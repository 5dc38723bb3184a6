"""Asks a DAQ what it can do, and compares that with the rig file."""

from collections.abc import Callable, Iterator
from typing import Any

from nidaqmx.constants import PowerUpStates
from nidaqmx.errors import DaqError
from nidaqmx.system import PhysicalChannel, System

from protocols.errors import nearest
from rig.devices.config import Daq, Laser, Rig, Valve
from rig.devices.fault import Fault
from rig.devices.ni_errors import ni_faults


def probe(rig: Rig, daq: Daq) -> tuple[str, list[str]]:
    """The product's name, and each reason why this wiring cannot work on it."""
    with ni_faults():
        system = System.local()
        present = system.devices.device_names
        if daq.device.lower() not in map(str.lower, present):
            found = f"Found: {', '.join(present)}. Correct daq.device." if present else "Plug it in."
            raise Fault("daq", f"The DAQ {daq.device} is not connected. {found}")
        device = system.devices[daq.device]
        problems = list(_missing_terminals(rig, device)) or [*_too_slow(rig, daq, device), *_clashes(rig, device)]
        return device.product_type, [*problems, *_opens_at_power_up(rig, system, device)]


def _ask(question: Callable[[], Any], unsupported: Any) -> Any:
    try:
        return question()
    except DaqError:
        return unsupported


def _missing_terminals(rig: Rig, device: Any) -> Iterator[str]:
    lists = {"ai": "ai_physical_chans", "ao": "ao_physical_chans", "ct": "co_physical_chans", "po": "do_lines"}
    for setting, name in rig.terminals().items():
        if name.startswith("pfi"):
            continue
        listing = "di_lines" if setting == "lick.channel" and name.startswith("port") else lists[name[:2]]
        channels = _ask(lambda listing=listing: getattr(device, listing).channel_names, [])  # type: ignore[misc]
        has = [channel.partition("/")[2].lower() for channel in channels if channel]
        if name in has:
            continue
        remedy = f"The nearest is {nearest(name, has)}." if has else "Use another device."
        if not has and setting == "valve.output":
            remedy = "It has no counter output: use a line such as port0/line0."
        elif not has and setting == "laser.output":
            remedy = "It cannot time pulses in hardware: remove [laser], or use a device with counters."
        yield f"{setting} = {name} is not on the {device.product_type}. {remedy}"


def _too_slow(rig: Rig, daq: Daq, device: Any) -> Iterator[str]:
    product = device.product_type
    most_hz = device.ai_max_multi_chan_rate / max(len(rig.analog_inputs()), 1)
    if daq.sample_rate_hz > most_hz:
        yield f"daq.sample_rate_hz is too high for the {product}. The nearest valid value is {most_hz:.0f}."
    if rig.lick.source == "digital":
        line = PhysicalChannel(f"{daq.device}/{rig.lick.channel}")
        if not _ask(lambda: line.di_samp_clk_supported, False):
            yield f'The {product} cannot clock {rig.lick.channel}. Wire the sensor to ai0, with source = "analog".'
    if rig.sound.output != "card" and rig.sound.sample_rate_hz > _ask(lambda: device.ao_max_rate, 0):
        yield f"The {product}'s analog output is too slow for sound.sample_rate_hz. Lower it, or use a sound card."


def _opens_at_power_up(rig: Rig, system: Any, device: Any) -> Iterator[str]:
    if not rig.valve_on_daq:
        return
    # An undriven pin follows its resistor, which pulls up on these two products and down on the others.
    high = any(number in device.product_type for number in ("6008", "6009"))
    pin = rig.valve.output if rig.valve_is_line else _counter_pin(rig.valve, device)
    for line, state in _ask(lambda: system.get_digital_power_up_states(device.name), []):
        if line.lower().endswith(f"/{pin}") and state != PowerUpStates.TRISTATE:
            high = state == PowerUpStates.HIGH
    if high == (rig.valve.active == "high"):
        level, other = ("high", "low") if high else ("low", "high")
        yield (
            f"The valve's pin is {level} when the {device.product_type} powers up, which would open the valve. "
            f'Use a driver that opens on {other}, with valve.active = "{other}".'
        )


def _clashes(rig: Rig, device: Any) -> Iterator[str]:
    """A PFI terminal is also a digital line, so two outputs can meet on one pin under different names."""
    pins = rig.output_lines()
    for setting, output in (("valve.terminal", rig.valve), ("laser.terminal", rig.laser)):
        if output and output.output.startswith("ctr"):
            pin = _counter_pin(output, device)
            if f"{device.name}/{pin}".lower() not in map(str.lower, device.do_lines.channel_names):
                yield f"The {device.product_type} cannot drive the pin of {setting}. Choose a PFI output."
            for other in (other for other, name in pins.items() if name == pin):
                yield f"{setting} and {other} are the same pin, {pin}. Move one."
            pins[setting] = pin


def _counter_pin(output: Valve | Laser, device: Any) -> str:
    """With three ports, PFI 0–15 are ports 1 and 2 and counters start at PFI 12; else ports 0 and 1, and PFI 4."""
    three_ports = any("port2" in name for name in _ask(lambda: device.do_lines.channel_names, []))
    first_port, lines, first_counter = (1, 8, 12) if three_ports else (0, 4, 4)
    pfi = int(output.terminal[3:]) if output.terminal else first_counter + int(output.output[3:])
    return f"port{first_port + pfi // lines}/line{pfi % lines}"
