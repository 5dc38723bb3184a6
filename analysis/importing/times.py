"""Lists of times from other programs: Bonsai's CsvWriter, or plain seconds."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.tables import Table, read_numbers, read_text
from protocols.errors import UserError

_SAME_PULSE_S = 0.25  # half of the sync train's shortest interval
_STAMP = r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)"


def read_times_s(path: Path, matching: str = "") -> NDArray[np.float64]:
    """Bonsai's timestamps as seconds from the file's first, or else one number a line, as it stands.

    CsvWriter's columns, separator and header vary with its version and the workflow, so each line's timestamp is
    found by its form. `matching` keeps the lines that have those whole fields, such as "Lick True".
    """
    lines = pd.Series(read_text(path).splitlines(), dtype="str")
    lines.index += 1
    stamps = lines.str.extract(_STAMP, expand=False)
    if stamps.isna().all() and not matching:
        return read_numbers(path, "s")
    table = Table(path, lines.to_frame("row"))
    # CsvWriter does not flush each row, so a stopped workflow leaves its last one cut; a header repeats on append.
    cut = lines.index == lines.index.max()
    zoned = stamps.str.contains(r"(?:Z|[+-]\d\d:\d\d)$", na=False)
    stamps = stamps.where(zoned | (not zoned.any()))
    is_data = stamps.notna().cummax() & lines.str.contains(r"\d{4}") & ~cut
    times = pd.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce")
    table.refuse(
        "row", is_data & times.isna(), "has no timestamp like 2024-03-05T14:07:09.123+01:00. Mend or remove it."
    )
    fields = (
        " " + lines.str.replace(_STAMP, " ", regex=True).str.replace(r'[\s,;"]+', " ", regex=True).str.lower() + " "
    )
    wanted = " ".join(["", *re.findall(r'[^\s,;"]+', matching.lower()), ""])
    chosen = times.notna() & fields.str.contains(wanted, regex=False)
    if not chosen.any():
        raise UserError(
            f"{path} has no line with a timestamp and '{matching}'. Give whole fields of the lines to keep."
        )
    return np.asarray((times[chosen] - times.min()).dt.total_seconds(), float)


def read_pulses_s(path: Path, matching: str = "") -> NDArray[np.float64]:
    """The first time of each sync pulse. A camera sees one in several frames, and a log may have both its edges."""
    times_s = np.sort(read_times_s(path, matching))
    pulses_s = times_s[np.diff(times_s, prepend=-np.inf) > _SAME_PULSE_S]
    if len(pulses_s) < len(times_s) / 100:
        raise UserError(
            f"{path} has times all through, not sync pulses. Keep the lines in which the sync line is high, "
            'as with --matching "Sync True".'
        )
    return pulses_s
