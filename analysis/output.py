"""What every command that writes results needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from protocols.errors import UserError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes the folder for the file `path`, and explains a failure to write it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. Close it if it is open, or choose another place."
        ) from None
