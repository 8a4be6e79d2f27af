"""Whether two computations of a year agree, though newer software may write other bytes."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from rasch_engine.models.arrays import Bools, Floats
from rasch_engine.programme.columns import numbers
from rasch_engine.programme.results import read_table

MOVED = 1e-6  # logits; a smaller difference is rounding

_COLUMNS = {
    "items": ["difficulty"],
    "candidates": ["raw_score", "measure", "scale_score", "passed"],
}


def unmoved(before: Floats, after: Floats) -> Bools:
    return np.isclose(before, after, 0, MOVED, equal_nan=True)


def values_checksum(tables: dict[str, pd.DataFrame]) -> str:
    """Of the item values and scores, rounded."""
    digest = hashlib.sha256()
    for values in _values(tables.__getitem__):
        digest.update(np.rint(np.nan_to_num(values, nan=1e9) * 1e6).astype("<i8").tobytes())
    return digest.hexdigest()


def same_values(one: Path, other: Path) -> bool:
    """For folders whose checksums differ: a last bit can tip one of a million roundings."""
    pairs = zip(*(_values(partial(read_table, folder)) for folder in (one, other)), strict=True)
    return all(len(a) == len(b) and unmoved(a, b).all() for a, b in pairs)


def _values(table: Callable[[str], pd.DataFrame]) -> Iterator[Floats]:
    for name, columns in _COLUMNS.items():
        found = table(name)
        yield from (numbers(found[column]) for column in columns)
