"""Which sessions a test drop vouches for. A blockage splits a rig's day, and each part needs a drop."""

from collections import defaultdict
from datetime import date, datetime

from rig.care.history import Run
from rig.care.register import Entry, Logged, Register, key_of, standing


class Spouts:
    def __init__(self, register: Register) -> None:
        self._checks: dict[tuple[date, str], list[Entry]] = defaultdict(list)
        for entry in standing(register.entries("")):
            self._checks[entry.day, key_of(entry.about)].append(entry)

    def tested_now(self, rig: str) -> bool:
        checks = self._checks[date.today(), key_of(rig)]
        return bool(checks) and checks[-1].kind == Logged.TEST_DROP

    def doubt(self, run: Run) -> str:
        """Empty if a drop was seen with no blockage between it and the session."""
        rig, started, tested, when = run.rig or "its rig", _time(run.started_at), False, "that day"
        for check in self._checks[run.day, key_of(run.rig)]:
            if check.kind == Logged.TEST_DROP:
                tested = True
            elif started < _time(check.note):
                when = "before it was found blocked"
                break
            elif started < _time(check.written_at):
                return f"{rig} was found blocked"
            else:
                tested, when = False, "after it was found blocked"
        return "" if tested else f"no test drop was confirmed on {rig} {when}"


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone()
