"""Numba kernels: arrays in, arrays out.

What callers need to lay out their arrays is here, where it can be had without loading numba.
"""

import math
from functools import cache
from types import ModuleType

import numpy as np

from causalnb.errors import load_module

PACK = 8  # float64 values that are worked on at once
STRIP = 3 * PACK  # rows of a table that lie side by side in memory
LANES = 16  # Boltzmann machines that train side by side


@cache
def compiled(name: str) -> ModuleType:
    """A file of kernels, loaded on first use: a small question about blocks needs none."""
    return load_module(f"causalnb.kernels.{name}")


def aligned(shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no pack straddles two."""
    size = math.prod(shape)
    room: np.ndarray = np.zeros(size + LANES, dtype)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + size].reshape(shape)
