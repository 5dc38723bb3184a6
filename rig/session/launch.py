"""Starts a session in an engine process of its own, which outlives the window."""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Thread

from protocols.errors import CheckFailed, UserError
from rig.session.processes import start_detached
from rig.session.request import SessionRequest


def launch(request: SessionRequest) -> Path:
    """Blocks until the session's record exists, and returns its folder. Raises UserError if it cannot start."""
    with tempfile.TemporaryFile() as errors:
        process = start_detached("rig.session.launch", errors)
        assert process.stdin and process.stdout
        with process.stdin:
            process.stdin.write(request.model_dump_json().encode())
        with process.stdout:
            line = process.stdout.readline()
        Thread(target=process.wait, daemon=True).start()
        if not line:
            errors.seek(0)
            raise CheckFailed(f"The engine did not start:\n{errors.read().decode(errors='replace')[-2000:]}")
    reply = json.loads(line)
    if "error" in reply:
        raise (CheckFailed if reply["exit_code"] == CheckFailed.exit_code else UserError)(reply["error"])
    return Path(reply["session"])


def _serve() -> None:
    from rig.session.run import run_session

    def tell(**reply: object) -> None:
        with suppress(OSError):  # the window may be gone already
            print(json.dumps(reply), flush=True)

    request = SessionRequest.model_validate_json(sys.stdin.buffer.read())
    try:
        run_session(request, lambda started: tell(session=str(started.folder)), end_at_fault=False)
    except UserError as error:
        tell(error=str(error), exit_code=error.exit_code)


if __name__ == "__main__":
    _serve()
