"""Quality control: did the rig do what the record says?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.session import Session
from protocols.events import Follows, Kind

# Mice lick at about 7 Hz, and never twice this close together.
CHATTER_S = 0.06
_MOST_CHATTER_SHARE, _MOST_ONSET_ERROR_MS = 0.05, 5.0


class Quality(NamedTuple):
    duration_s: float
    ended: str
    measured_cues: int  # whose onset was timed by the loopback
    onset_error_median_ms: float
    onset_error_p99_ms: float  # this and the next are absolute
    onset_error_max_ms: float
    dropouts: int  # gaps in the cues that no pause, stop or fault explains
    interruptions: int
    faults: int
    warnings: int
    late_licks: int
    licks: int
    chatter_share: float
    water_ul: float
    manual_water_ul: float
    automatic_water_ul: float
    concerns: str


def check_quality(session: Session) -> Quality:
    steps, events = session.step_array, session.rows.events
    errors_ms = onset_errors_ms(session)[1]
    timed_ms = errors_ms if len(errors_ms) else np.array([np.nan])
    p99_ms = float(np.percentile(abs(timed_ms), 99))
    kinds = [event.kind for event in events]
    water = [event for event in events if event.kind == Kind.VALVE]
    step_s = max(protocol.step_s for _, protocol in session.rows.protocols)
    resumed = steps["follows"][1:] == Follows.GAP
    dropouts = int((~resumed & (np.diff(steps["onset_s"]) > 1.1 * step_s)).sum())
    intervals_s = np.diff(session.rows.licks)
    chatter = float(np.mean(intervals_s < CHATTER_S)) if len(intervals_s) else 0.0
    concerns = {
        "cut short": session.ended is None,
        "fault": Kind.FAULT in kinds,
        "no licks": not session.rows.licks,
        "stopped licking early": Kind.STOPPED_EARLY in kinds and bool(session.rows.licks),
        "gaps in the cues": dropouts > 0,
        "cues off time": p99_ms > _MOST_ONSET_ERROR_MS,
        "licks scored too late": Kind.LATE_LICK in kinds,
        "sensor chatter": chatter > _MOST_CHATTER_SHARE,
    }
    return Quality(
        duration_s=float(steps["onset_s"][-1] + step_s) if len(steps) else 0.0,
        ended=session.ended or "cut short, or still running",
        measured_cues=len(errors_ms),
        onset_error_median_ms=float(np.median(timed_ms)),
        onset_error_p99_ms=p99_ms,
        onset_error_max_ms=float(abs(timed_ms).max()),
        dropouts=dropouts,
        interruptions=int(resumed.sum()),
        faults=kinds.count(Kind.FAULT),
        warnings=kinds.count(Kind.WARNING),
        late_licks=kinds.count(Kind.LATE_LICK),
        licks=len(session.rows.licks),
        chatter_share=chatter,
        water_ul=session.water_ul,
        manual_water_ul=sum(event.value or 0.0 for event in water if event.detail == "manual"),
        automatic_water_ul=sum(event.value or 0.0 for event in water if event.detail == "auto"),
        concerns=", ".join(name for name, found in concerns.items() if found),
    )


def onset_errors_ms(session: Session) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each cue that the loopback timed: its predicted onset in s, and how much later it really came."""
    step, measured_s = np.array(session.rows.onsets, float).reshape(-1, 2).T
    heard = step < len(session.step_array)
    predicted_s = session.step_array["onset_s"][step[heard].astype(int)]
    return predicted_s, (measured_s[heard] - predicted_s) * 1000
