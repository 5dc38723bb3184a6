"""Where cuerig keeps things."""

import os
from pathlib import Path

import platformdirs


def data_folder(chosen: Path | None = None) -> Path:
    """`chosen`, else $CUERIG_DATA, else the user's own. That is local: a record must not be on a synced drive."""
    default = os.environ.get("CUERIG_DATA") or platformdirs.user_data_path("cuerig", appauthor=False)
    return Path(chosen or default).expanduser().absolute()


def sessions_folder(data: Path, subject: str, simulated: bool) -> Path:
    """Dry runs are kept apart, so that a mouse's folder holds only what the mouse did."""
    from analysis.record import folder_name

    return data / ("dry-runs" if simulated else "sessions") / folder_name(subject)
