"""Share a long compiled loop among the cores."""

from collections.abc import Callable
from concurrent.futures import Future
from itertools import pairwise
from threading import Thread
from typing import TypeVar

import numba

Result = TypeVar("Result")

_WORTH_A_THREAD = 1_500_000  # steps
_MOST_PARTS = 4


def in_parts(work: Callable[[slice], Result], n_rows: int, steps: int) -> list[Result]:
    """`work` on consecutive slices of the rows, which take so many `steps` in all.

    A step is about one visit to a response. The slices do not depend on the machine, so neither
    does a sum of the results.
    """
    n_parts = min(_MOST_PARTS, steps // _WORTH_A_THREAD, n_rows) // 2 * 2
    if not n_parts:
        return [work(slice(0, n_rows))]
    edges = [n_rows * part // n_parts for part in range(n_parts + 1)]
    parts = [slice(*pair) for pair in pairwise(edges)]
    results: list[Future[Result]] = [Future() for _ in parts]
    waiting = iter(list(zip(parts, results, strict=True)))

    def take() -> None:
        for part, result in waiting:
            try:
                result.set_result(work(part))
            except Exception as error:
                result.set_exception(error)

    # Not a pool, which refuses work once the main thread has ended, and does not survive a fork.
    for _ in range(min(numba.config.NUMBA_NUM_THREADS, n_parts) - 1):  # type: ignore
        Thread(target=take).start()
    take()
    return [result.result() for result in results]


def bounds(rows: slice) -> slice:
    """The part of a ragged array's `start` that holds both ends of each of the `rows`."""
    return slice(rows.start, rows.stop + 1)
