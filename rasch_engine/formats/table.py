"""A table in any file format: a header, then blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rasch_engine.errors import InputError, listed
from rasch_engine.formats.text import Conventions, cell_text, clean

HEADER_WITHIN = 50  # rows; those above the header are a title
BLOCK_CELLS = 2**21

Row = tuple[int, list[str]]  # its number, as a spreadsheet shows it, and its cells


@dataclass(frozen=True)
class Block:
    columns: list[pa.Array]
    rows: NDArray[np.int64]  # as a spreadsheet numbers them

    def take(self, keep: NDArray[np.bool_]) -> "Block":
        if keep.all():
            return self
        mask = pa.array(keep)
        return Block([column.filter(mask) for column in self.columns], self.rows[keep])


class Table(ABC):
    """`name` is how messages name the file. `header` is as typed, less stray spaces."""

    name: str
    header: list[str]

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The rows below the header, with one array for each heading. May be called again."""

    def rows(self) -> Iterator[Row]:
        """The same as text, for small tables. A row may be shorter or longer than the header."""
        for block in self.blocks():
            columns = [map(cell_text, column.to_pylist()) for column in block.columns]
            yield from zip(block.rows.tolist(), map(list, zip(*columns, strict=True)), strict=True)

    def least_rows(self, beyond: int) -> int:
        """A quick count of the rows if there may be more than `beyond`, and otherwise 0."""
        return 0

    def where(self, row: int, column: int | None = None) -> str:
        place = f"{self.name}, row {row}"
        return place if column is None else f"{place}, column {self.header[column]!r}"


def find_header(
    name: str, readings: Sequence[list[list[str]]], required: Sequence[str], style: Conventions
) -> tuple[int, int]:
    """Which reading of a file's top (one for each separator, say) holds the header, and where.

    It is the first of the fullest rows that name every required column.
    """
    wanted, best = set(required), None
    fullest: list[str] = []
    for which, rows in enumerate(readings):
        for at, cells in enumerate(rows):
            filled = [cell for cell in cells if cell.strip()]
            # Headings differ from each other, while responses repeat.
            if len(set(filled)) > len(set(fullest)):
                fullest = filled
            # Only a row with words in it can be a header, and most rows of responses have few.
            words = {cell for cell in filled if len(cell) > 1 or style.columns}
            if wanted <= set(style.ours(words)) and (best is None or len(filled) > best[0]):
                best = (len(filled), which, at)
    if best is not None:
        return best[1:]
    if not fullest:
        raise InputError(f"{name} is empty. It needs a header with {listed(required)}.")
    missing = [column for column in required if column not in style.ours(fullest)]
    raise InputError(
        f"{name}: no column is headed {listed(missing)}. The header seems to be "
        f"{listed(clean(cell)[:40] for cell in fullest)}. Rename the column, or give its name in "
        f"config.yaml, as in columns: {{{missing[0]}: Their heading}}."
    )
