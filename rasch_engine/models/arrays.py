"""Array types, ragged-array helpers and the decorator for compiled loops."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]

Loop = TypeVar("Loop", bound=Callable[..., object])

_SHARED = zlib.crc32(
    b"".join(Path(__file__).with_name(name).read_bytes() for name in ("kernel.py", "lanes.py"))
)


def compiled(loop: Loop) -> Loop:
    """Compile a loop once and keep it on disk.

    There is no fastmath: with it, a fresh compilation and its cached copy differ in the last bits.
    A loop may call loops in its own file, `kernel` and `lanes`, and no others: Numba's cache
    notices changes to the loop's own file only, so their checksum goes into the cached name.
    """
    loop.__qualname__ += f"_{_SHARED:x}"
    options = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Loop, numba.njit(**options)(loop))  # type: ignore


def starts(lengths: Ints) -> Ints:
    """Where each row of a ragged array begins, followed by the total length."""
    start = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=start[1:])
    return start


def owners(start: Ints) -> Ints:
    """The row of each element of a ragged array."""
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))


def sum_by(index: Ints, values: Floats | Ints | Bools, size: int = 0) -> Floats:
    """The sum of the `values` at each `index`."""
    return np.asarray(np.bincount(index, values, size), np.float64)


def spans(start: Ints, rows: Ints) -> Ints:
    """The positions of the elements of `rows` in a ragged array, row after row."""
    lengths = start[rows + 1] - start[rows]
    new_start = starts(lengths)
    return np.arange(new_start[-1]) + np.repeat(start[rows] - new_start[:-1], lengths)
