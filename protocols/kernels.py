"""Compiles step kernels with numba, into a cache that an edit to any kernel invalidates."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

# A numpy record. Kernels reach its fields as attributes, plain Python by name.
Record = Any


@cache
def _cache_folder() -> Path:
    # numba checks only the file that defines a kernel, not the files of the kernels that it calls.
    root = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for package in ("protocols", "analysis", "hardware_sim", "rig"):
        for path in sorted((root / package).rglob("*.py")):
            source = path.read_bytes()
            if b"@kernel" in source or b"IntEnum" in source:
                digest.update(source)
    return platformdirs.user_cache_path("cuerig", appauthor=False) / "kernels" / digest.hexdigest()[:16]


def kernel(function: F) -> F:
    """Compiles `function`. Sums may be reordered so that loops vectorise; NaN and inf keep their meaning."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder())
    try:
        options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
        return cast(F, numba.njit(**options)(function))
    finally:
        numba.config.CACHE_DIR = users_folder
