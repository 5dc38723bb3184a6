"""What every command that writes results needs."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


def as_json(summary: dict[str, Any]) -> str:
    """Standard JSON, in which what is unknown is null."""

    def known(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: known(each) for key, each in value.items()}
        if isinstance(value, list):
            return [known(each) for each in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(known(summary), indent=1, ensure_ascii=False, allow_nan=False)
