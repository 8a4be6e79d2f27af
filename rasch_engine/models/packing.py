"""Turn a table of persons by items into sets of items and their responses."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rasch_engine.models.arrays import Ints, compiled, starts
from rasch_engine.models.cores import in_parts
from rasch_engine.models.item_sets import ItemSets, distinct_rows
from rasch_engine.models.lanes import trailing_zeros

ABSENT = -1  # not administered, in a matrix or a recoding table
LARGEST_VALUE = 32_767

_NOT_A_SCORE = -2
_CELLS = 2**21  # converted at a time, so that they are still in cache when they are packed

Numbers = NDArray[np.number]
Packed = tuple[ItemSets, Ints, Ints]  # the sets, each person's set, and the values
_Tile = tuple[Ints, int, int, int]  # flat cells, persons, and the strides of a person and an item


class NotAScoreError(ValueError):
    """A matrix holds a value that is not a whole number from 0 up."""

    def __init__(self, person: int, item: int) -> None:
        super().__init__(person, item)
        self.person, self.item = person, item


def pack_rows(matrix: Numbers) -> Packed:
    n_persons, n_items = matrix.shape
    height, flat = max(1, _CELLS // max(n_items, 1)), _read_only(matrix.reshape(1, -1))

    def tiles(persons: slice) -> Iterator[_Tile]:
        cells = np.empty((1, min(height, n_persons) * n_items), np.int16)
        for top in range(persons.start, persons.stop, height):
            stop = min(top + height, persons.stop)
            if _narrow(flat, top * n_items, stop * n_items, cells):
                person, item = divmod(int(np.argmax(cells == _NOT_A_SCORE)), n_items)
                raise NotAScoreError(top + person, item)
            yield cells.ravel(), stop - top, n_items, 1

    return _pack(tiles, n_persons, n_items)


def pack_columns(blocks: Sequence[Numbers]) -> Packed:
    """Each block is some items by all the persons."""
    n_persons, blocks = blocks[0].shape[1], [_read_only(block) for block in blocks]
    first_item = starts(np.array([len(block) for block in blocks])).tolist()
    # Not a power of two, or a person's cells would all compete for one line of the cache.
    height = max(1, min(n_persons, 4096 + 32))

    def tiles(persons: slice) -> Iterator[_Tile]:
        cells = np.empty((first_item[-1], height), np.int16)
        for top in range(persons.start, persons.stop, height):
            stop = min(top + height, persons.stop)
            for block, first in zip(blocks, first_item, strict=False):
                if _narrow(block, top, stop, cells[first:]):
                    item, person = np.argwhere(cells[first:, : stop - top] == _NOT_A_SCORE)[0]
                    raise NotAScoreError(top + int(person), first + int(item))
            yield cells.ravel(), stop - top, 1, height

    return _pack(tiles, n_persons, first_item[-1])


def _read_only(values: Numbers) -> Numbers:
    """Numba compiles anew for each layout, and for arrays that can be written."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


def _pack(tiles: Callable[[slice], Iterable[_Tile]], n_persons: int, n_items: int) -> Packed:
    words = (n_items + 31) // 32
    taken = np.zeros((n_persons, words), np.int32)

    def compact(persons: slice) -> Ints:
        # Pages of this buffer that are never written cost no memory.
        values = np.empty((persons.stop - persons.start) * n_items + 1, np.int16)
        top, count = persons.start, 0
        for cells, rows, person_stride, item_stride in tiles(persons):
            mine = taken[top : top + rows]
            count += _compact(cells, person_stride, item_stride, n_items, mine, values[count:])
            top += rows
        return values[:count]

    values = np.concatenate(in_parts(compact, n_persons, n_persons * n_items))
    first, item_set = distinct_rows(np.arange(n_persons + 1) * words, taken.ravel())
    taken = taken[first]
    start = starts(np.bitwise_count(taken.view(np.uint32)).sum(axis=1, dtype=np.int64))
    items = np.empty(start[-1], np.int32)
    in_parts(lambda rows: _unpack(taken[rows], start[rows], items), len(taken), len(items))
    sets, index = ItemSets(start, items).distinct(n_items)
    return sets, index[item_set], values


@compiled
def _narrow(block: Numbers, first: int, stop: int, cells: Ints) -> int:
    """Convert `block[:, first:stop]`; return how many of its values are not scores."""
    faults = 0
    for line in range(len(block)):
        values, out = block[line, first:stop], cells[line]
        for at in range(len(values)):
            x = np.float64(values[at])
            whole = np.int32(x if (x >= 0) & (x <= LARGEST_VALUE) else 0.0)
            missing = x != x
            fault = (whole != x) & ~missing
            out[at] = ABSENT if missing else _NOT_A_SCORE if fault else whole
            faults += fault
    return faults


@compiled
def _compact(
    cells: Ints, person_stride: int, item_stride: int, n_items: int, taken: Ints, out: Ints
) -> int:
    count, stride = np.uint64(0), np.uint64(item_stride)
    for row in range(len(taken)):
        at = np.uint64(row * person_stride)
        for word in range(taken.shape[1]):
            bits = 0
            for bit in range(min(32, n_items - 32 * word)):
                value = cells[at]
                out[count] = value
                count += np.uint64(value >= 0)
                bits |= (value >= 0) << bit
                at += stride
            taken[row, word] = bits
    return int(count)


@compiled
def _unpack(taken: Ints, start: Ints, items: Ints) -> None:
    for row in range(len(taken)):
        to = np.uint64(start[row])
        for word in range(taken.shape[1]):
            bits = np.int64(np.uint32(taken[row, word]))
            while bits:
                items[to] = 32 * word + trailing_zeros(bits)
                bits, to = bits & (bits - 1), to + np.uint64(1)
