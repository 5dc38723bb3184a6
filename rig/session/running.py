"""The list of live engines, and the locks that keep two programs off one rig. A lock dies with its process."""

import json
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs
from filelock import FileLock, Timeout

from protocols.errors import CheckFailed

if TYPE_CHECKING:
    from rig.devices.config import Rig

_ADDRESS_FILE = "engine.json"
_LOCK_FILE = "engine.lock"
RESERVE_FILE = "engine.reserve"


class Address(NamedTuple):
    port: int
    key: str
    pid: int


@contextmanager
def announced(data: Path, session: Path, address: Address) -> Iterator[None]:
    """While this is open, `running_sessions` lists the session and `address_of` finds its engine."""
    listing = data / "running" / secrets.token_hex(8)
    listing.parent.mkdir(exist_ok=True)
    try:
        with FileLock(session / _LOCK_FILE):
            # Only this user may read the key.
            (session / _ADDRESS_FILE).touch(0o600)
            (session / _ADDRESS_FILE).write_text(json.dumps(address), encoding="utf-8")
            listing.with_suffix(".new").write_text(str(session), encoding="utf-8")
            listing.with_suffix(".new").replace(listing.with_suffix(".txt"))
            yield
    finally:
        _tidy(listing.with_suffix(".txt"), session)


def address_of(session: Path) -> Address | None:
    """None unless an engine is running the session."""
    if not (session / _ADDRESS_FILE).exists():
        return None
    try:
        # The wait outlasts another window's look at the same lock.
        with FileLock(session / _LOCK_FILE, timeout=0.02, poll_interval=0.005):
            return None
    except Timeout:
        with suppress(OSError, ValueError):
            return Address(*json.loads((session / _ADDRESS_FILE).read_bytes()))
    except OSError:
        pass
    return None


def running_sessions(data: Path) -> list[Path]:
    found = []
    for listing in (data / "running").glob("*.txt"):
        with suppress(OSError):
            session = Path(listing.read_text(encoding="utf-8"))
            if address_of(session):
                found.append(session)
            else:
                _tidy(listing, session)
    return sorted(found, key=lambda session: session.name)


def _tidy(listing: Path, session: Path) -> None:
    for path in (session / _ADDRESS_FILE, session / RESERVE_FILE, session / _LOCK_FILE, listing):
        with suppress(OSError):
            path.unlink()


@contextmanager
def rig_to_ourselves(rig: "Rig", data: Path) -> Iterator[None]:
    """Locks each of the rig's devices. The built-in `sim` is a new bench each time, so it has no lock."""
    from analysis.record import folder_name

    devices, folder = list(rig.devices().values()), platformdirs.user_state_path("cuerig", appauthor=False)
    if rig.simulated:
        devices, folder = [] if rig.name == "sim" else [f"simulated rig {rig.name}"], data / "running"
    with ExitStack() as stack:
        for device in devices:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / f"{folder_name(device.lower())}.lock", timeout=0.5))
            except Timeout:
                remedy = "Choose another rig, or wait for that to end."
                raise CheckFailed(f"The {device} is in use by a session or a set-up job. {remedy}") from None
        yield
