"""Turn columns of text into whole numbers, interpreting each distinct text once."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from rasch_engine.formats.text import cell_text
from rasch_engine.models.arrays import Ints, compiled

_WORD = 8  # strings are read this many bytes at a time, so as many must follow the last one


def with_room(array: Ints, size: int) -> Ints:
    """The array itself if it has `size` elements, else a longer copy that ends in zeros."""
    if size <= len(array):
        return array
    longer = np.zeros(max(size, 2 * len(array)), array.dtype)
    longer[: len(array)] = array
    return longer


class Numbering:
    """Numbers byte strings in the order in which they are first met, across calls.

    Arrow's dictionaries start afresh with each block, which would cost a Python look-up for each
    row of a long file that is sorted by item.
    """

    def __init__(self) -> None:
        self.count = 0
        self._slots: Ints = np.full(2048, -1, np.int32)
        self._single = np.full(257, -1, np.int32)  # each one-byte string, and the empty one
        self._start: Ints = np.zeros(1025, np.int64)
        self._bytes: Ints = np.zeros(4096, np.uint8)

    def number(self, start: Ints, data: Ints) -> Ints:
        """The number of each string `data[start[i]:start[i + 1]]`."""
        data = np.concatenate([data[start[0] : start[-1]], np.zeros(_WORD, np.uint8)])
        start, numbers = start - start[0], np.empty(len(start) - 1, np.int32)
        done = 0
        while True:
            state = self._slots, self._single, self._start, self._bytes
            done, self.count = _number(start, data, done, numbers, *state, self.count)
            if done == len(numbers):
                return numbers
            needed = self._start[self.count] + start[done + 1] - start[done] + _WORD
            self._bytes = with_room(self._bytes, int(needed))
            if self.count + 1 == len(self._start):
                self._start = with_room(self._start, 4 * self.count + 1)
                self._slots = np.full(8 * self.count, -1, np.int32)
                _refill(self._slots, self._start, self._bytes, self.count)

    def number_pairs(self, first: Ints, second: Ints) -> Ints:
        """The number of each pair of int32 values."""
        data = np.column_stack([first, second]).astype(np.int32, copy=False).view(np.uint8).ravel()
        return self.number(np.arange(0, len(data) + 1, 8, dtype=np.int32), data)

    def texts(self, since: int) -> list[str]:
        buffers = [None, pa.py_buffer(self._start), pa.py_buffer(self._bytes)]
        return pa.Array.from_buffers(pa.large_string(), self.count, buffers)[since:].to_pylist()


class Vocabulary:
    """`interpret` gives the code of a text. It is called once a text, in order of appearance."""

    def __init__(self, interpret: Callable[[str], int], dtype: type = np.int32) -> None:
        self._interpret, self._numbering = interpret, Numbering()
        self._codes: Ints = np.zeros(256, dtype)

    def encode(self, column: pa.Array) -> Ints:
        """The code of each cell. A null cell counts as empty text."""
        if column.type not in (pa.string(), pa.large_string()):
            return self._encode_typed(column)
        column = (column.fill_null("") if column.null_count else column).cast(pa.string())
        _, offsets, data = column.buffers()
        start = np.frombuffer(offsets, np.int32)[column.offset : column.offset + len(column) + 1]
        known = self._numbering.count
        numbers = self._numbering.number(start, np.frombuffer(data or b"", np.uint8))
        if self._numbering.count > known:
            self._codes = with_room(self._codes, self._numbering.count)
            texts = self._numbering.texts(known)
            self._codes[known : self._numbering.count] = list(map(self._interpret, texts))
        return look_up(self._codes, numbers)

    def _encode_typed(self, column: pa.Array) -> Ints:
        if pa.types.is_dictionary(column.type):
            # Decoded, because categories may be unused, or in another order than the rows.
            return self.encode(column.dictionary_decode())
        if pa.types.is_null(column.type) or pa.types.is_nested(column.type):
            return self.encode(_as_text(column))
        encoded = column.dictionary_encode(null_encoding="encode")
        return look_up(self.encode(_as_text(encoded.dictionary)), encoded.indices.to_numpy())


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_integer(values.type):
        return values.cast(pa.string())
    return pa.array(map(cell_text, values.to_pylist()), pa.string())


@compiled
def look_up(table: Ints, index: Ints) -> Ints:
    """As `table[index]`, which would first copy a narrow index to 64 bits."""
    found = np.empty(len(index), table.dtype)
    for at in range(len(index)):
        found[at] = table[np.uint32(index[at])]
    return found


@compiled
def _word(data: Ints, first: np.int64, stop: np.int64) -> np.uint64:
    """The first few bytes of `data[first:stop]`, as one number. This compiles to a single load."""
    word = np.uint64(0)
    for at in range(_WORD):
        word |= np.uint64(data[np.uint64(first + at)]) << np.uint64(8 * at)
    return word << np.uint64(8 * np.maximum(0, first + _WORD - stop))


@compiled
def _slot(data: Ints, first: np.int64, stop: np.int64, mask: int) -> np.int64:
    digest = np.uint64(0xCBF29CE484222325)
    while first < stop:
        digest = (digest ^ _word(data, first, stop)) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(32)
        first += _WORD
    return np.int64(digest * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)) & mask


@compiled
def _refill(slots: Ints, start: Ints, data: Ints, count: int) -> None:
    for number in range(count):
        slot = _slot(data, start[number], start[number + 1], len(slots) - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number


@compiled
def _number(
    start: Ints, data: Ints, done: int, numbers: Ints,
    slots: Ints, single: Ints, kept_start: Ints, kept: Ints, count: int,
) -> tuple[int, int]:  # fmt: skip
    """Number the strings from `done` on, until one does not fit. Returns `done` and `count`."""
    mask, number = len(slots) - 1, np.int32(-1)
    last = (np.int64(0), np.uint64(0), np.uint64(0))  # its length, first word and last word
    for row in range(done, len(numbers)):
        first, stop = np.int64(start[np.uint64(row)]), np.int64(start[np.uint64(row + 1)])
        length = stop - first
        if length <= 1:
            slot = np.int64(data[np.uint64(first)]) if length else np.int64(256)
            number = single[np.uint64(slot)]
            last = (length, last[1], last[2])
        else:
            # A long file repeats a candidate row after row, which spares the search.
            this = (length, _word(data, first, stop), _word(data, max(first, stop - _WORD), stop))
            if length <= 2 * _WORD and this == last:
                numbers[np.uint64(row)] = number
                continue
            last = this
            slot = _slot(data, first, stop, mask)
            while True:
                number = slots[np.uint64(slot)]
                if number < 0:
                    break
                other, end = kept_start[np.uint32(number)], kept_start[np.uint32(number + 1)]
                differs, at = end - other != length, 0
                while at < length and not differs:
                    differs = _word(kept, other + at, end) != _word(data, first + at, stop)
                    at += _WORD
                if not differs:
                    break
                slot = (slot + 1) & mask
        if number < 0:
            end = kept_start[count]
            if count + 1 == len(kept_start) or end + length + _WORD > len(kept):
                return row, count
            for at in range(length):
                kept[end + at] = data[first + at]
            kept_start[count + 1], number = end + length, np.int32(count)
            if length <= 1:
                single[slot] = number
            else:
                slots[slot] = number
            count += 1
        numbers[np.uint64(row)] = number
    return len(numbers), count
