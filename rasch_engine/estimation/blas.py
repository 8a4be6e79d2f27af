"""Hold BLAS to one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import scipy.linalg  # noqa: F401  (it loads a BLAS of its own, which the controller must find)
from threadpoolctl import ThreadpoolController

_blas = ThreadpoolController().select(user_api="blas")
_limits: list[Any] = []
_lock = Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads round by the number of cores, and spin on those that our loops need."""
    # A stack, so that whichever thread leaves last restores what the first one found.
    with _lock:
        _limits.append(_blas.limit(limits=1))
        _give_up_control()
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()
            _give_up_control()


def _give_up_control() -> None:
    """Once a thread has set a limit, threadpoolctl ignores the others until it leaves a `with`."""
    with _blas.limit():
        pass
