"""What each family of NI devices has. The figures come from NI's documents, not from measurement."""

from dataclasses import dataclass


def _lines(port: int, count: int) -> tuple[str, ...]:
    return tuple(f"port{port}/line{line}" for line in range(count))


@dataclass(frozen=True)
class Model:
    product: str
    analog_inputs: int
    input_rate_hz: float  # shared between channels
    clocked_output_hz: float
    counters: int
    input_lines: tuple[str, ...]
    output_lines: tuple[str, ...]
    clocked_lines: tuple[str, ...] = ()
    watchdog: bool = False  # and programmable power-up states
    train_takes_both_counters: bool = False

    def terminals(self, kind: str) -> tuple[str, ...]:
        numbered = {"ai": ("ai", self.analog_inputs), "ao": ("ao", 2), "co": ("ctr", self.counters)}
        if kind in numbered:
            return tuple(f"{numbered[kind][0]}{number}" for number in range(numbered[kind][1]))
        return self.input_lines if kind == "di" else self.output_lines


_LOW_COST = _lines(0, 8) + _lines(1, 4)
_X_SERIES = _lines(0, 8) + _lines(1, 8) + _lines(2, 8)
MODELS = {
    "usb-6009": Model("USB-6009", 8, 48_000, 0, 0, _LOW_COST, _LOW_COST),
    "usb-6001": Model("USB-6001", 8, 20_000, 5_000, 0, _LOW_COST, _LOW_COST),
    "usb-621x": Model("USB-6211", 16, 250_000, 250_000, 2, _lines(0, 4), _lines(1, 4), train_takes_both_counters=True),
    "x-series": Model("PCIe-6321", 16, 250_000, 900_000, 4, _X_SERIES, _X_SERIES, _lines(0, 8), watchdog=True),
}
