"""Faults that a dry run can inject."""

import re
from typing import NamedTuple

from protocols.errors import UserError, unknown

# Each with how long it lasts by default, in seconds, before the cause is mended and a resume can work.
LASTS_S = {
    "daq-unplug": 5.0,
    "daq-overflow": 0.5,
    "audio-stop": 5.0,
    "audio-underflow": 0.5,
    "serial-unplug": 5.0,
    "serial-garble": 0.5,
    "bonsai-silent": 5.0,
    "lick-stuck": 10.0,
    "lick-chatter": 10.0,
    "disk-full": 5.0,
    "disk-stall": 5.0,
    "engine-kill": 1e9,
    "ctrl-c": 1e9,
    "second-program": 5.0,
    "clock-step": 1e9,
}


class Injection(NamedTuple):
    name: str
    start_s: float
    end_s: float


def parse_fault(text: str) -> Injection:
    """NAME@SECONDS, or NAME@SECONDS+DURATION."""
    found = re.fullmatch(r"(.+)@(\d+\.?\d*)(?:\+(\d+\.?\d*))?", text.strip().lower())
    if not found:
        raise UserError(f"--fault {text} is not NAME@SECONDS. Write it like daq-unplug@30.")
    name, start_s = found[1], float(found[2])
    if name not in LASTS_S:
        raise unknown("fault", name, LASTS_S)
    return Injection(name, start_s, start_s + float(found[3] or LASTS_S[name]))


class Faults:
    def __init__(self, injections: list[Injection]) -> None:
        self.injections = injections
        self._fired: set[Injection] = set()

    def active(self, name: str, time_s: float) -> bool:
        return any(each.name == name and each.start_s <= time_s < each.end_s for each in self.injections)

    def fires(self, name: str, time_s: float) -> Injection | None:
        """Returns each injection once, at the first call after its start."""
        for each in self.injections:
            if each.name == name and each.start_s <= time_s and each not in self._fired:
                self._fired.add(each)
                return each
        return None
