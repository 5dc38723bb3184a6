"""Sets cuerig up in `.venv`, then opens the demo or runs the tests. Needs only Python 3.11 or later."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# On Windows and macOS the wheels carry Qt's libraries and PortAudio; on Linux they come from the system.
DEBIAN_PACKAGES = (
    "fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libportaudio2 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 libxcb-xinerama0 "
    "libxkbcommon-x11-0 libxkbcommon0 python3-venv"
)


def install_system_libraries(packages: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    plan = subprocess.run(["apt-get", "install", "--simulate", "--no-upgrade", *packages], capture_output=True)
    if plan.returncode == 0 and b"\nInst " not in plan.stdout:
        return
    apt = [
        *([] if os.geteuid() == 0 else ["sudo"]),
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-qq",
    ]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "--yes", "--no-install-recommends", *packages], check=True)


def install_cuerig(target: str) -> None:
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = VENV / f"installed-{hashlib.sha256(wanted + target.encode()).hexdigest()[:16]}"
    if done.exists():
        return
    print("Installing cuerig into .venv; the first time takes a few minutes.", file=sys.stderr)
    if not shutil.which("pip", path=str(PYTHON.parent)):
        venv.create(VENV, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    subprocess.run([*pip, "--editable", target], check=True, cwd=ROOT)
    done.touch()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["demo", "test"])
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed on to `cuerig demo` or pytest")
    arguments = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks the version
        parser.error("cuerig needs Python 3.11 or later; install it from python.org and run this again.")
    testing = arguments.action == "test"
    try:
        install_system_libraries(DEBIAN_PACKAGES.split())
        install_cuerig(".[dev]" if testing else ".")
    except subprocess.CalledProcessError:
        print("Set-up stopped at the error above. Mend it and run this command again.", file=sys.stderr)
        return 1
    command = ["pytest", "-n", "2"] if testing else ["rig", "demo"]
    return subprocess.run([PYTHON, "-m", *command, *arguments.options], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
