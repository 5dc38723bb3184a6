"""Random numbers addressed by (seed, stream, index).

A draw depends on no earlier draw, so the task can be planned ahead, rewound after a lick and re-scored
years later with the same result. Changing this function would make stored sessions fail `verify`.
"""

from enum import IntEnum

import numpy as np

from protocols.kernels import kernel

MAX_SEED = 2**63 - 1


class Stream(IntEnum):
    CUE = 1
    UNSAFE = 2
    ITI = 3
    BLOCK_THETA = 4
    BLOCK_LENGTH = 5
    PROBE = 6
    AUTO_WATER = 7
    ACTION = 8
    STIMULATION = 9
    SHAM = 10


@kernel
def _scramble(word: np.uint64) -> np.uint64:
    # The constants are those of the SplitMix64 generator.
    word = word + np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def uniform(seed: int, stream: Stream, index: int) -> float:
    """Uniform on [0, 1)."""
    key = _scramble(_scramble(np.uint64(seed)) ^ np.uint64(stream.value))
    return float(_scramble(key ^ _scramble(np.uint64(index))) >> np.uint64(11)) * 2.0**-53


@kernel
def is_armed(seed: int, trial: int, share: float) -> bool:
    """Whether the trial is among the `share` that get a stimulation or a sham, should its trigger come."""
    return uniform(seed, Stream.STIMULATION, trial) < share


@kernel
def integer(seed: int, stream: Stream, index: int, low: int, high: int) -> int:
    """Uniform on low…high inclusive."""
    return low + int(uniform(seed, stream, index) * (high - low + 1))
