"""Share a long compiled loop among the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numba

Result = TypeVar("Result")

_WORTH_A_THREAD = 1_500_000  # steps
_MOST_PARTS = 4


def in_parts(work: Callable[[slice], Result], n_rows: int, steps: int) -> list[Result]:
    """`work` on consecutive slices of the rows, which take so many `steps` in all.

    A step is about one visit to a response. The slices do not depend on the machine, so neither
    does a sum of the results. `work` must not call `in_parts` itself.
    """
    n_parts = min(_MOST_PARTS, steps // _WORTH_A_THREAD, n_rows) // 2 * 2
    if not n_parts:
        return [work(slice(0, n_rows))]
    edges = [n_rows * part // n_parts for part in range(n_parts + 1)]
    pool = _pool(os.getpid(), numba.config.NUMBA_NUM_THREADS)  # type: ignore
    return list(pool.map(work, (slice(*pair) for pair in pairwise(edges))))


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, because a fork inherits a pool without its threads."""
    return ThreadPoolExecutor(threads)


def bounds(rows: slice) -> slice:
    """The part of a ragged array's `start` that holds both ends of each of the `rows`."""
    return slice(rows.start, rows.stop + 1)
