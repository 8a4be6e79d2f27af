"""Responses, held so that an item which a person was not given costs no memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from rasch_engine.models.arrays import Bools, Ints, compiled, spans, starts
from rasch_engine.models.cores import in_parts
from rasch_engine.models.item_sets import ItemSets
from rasch_engine.models.lanes import prefetch
from rasch_engine.models.packing import ABSENT, pack_columns, pack_rows

__all__ = ["ABSENT", "Responses"]

_BLOCK = 2**22  # responses


@dataclass(frozen=True)
class Responses:
    """Small whole numbers (scores, or codes for options) of persons on items.

    Person `p` took the items `sets[item_set[p]]`, and `values[start[p]:start[p + 1]]` are their
    responses in that order. Persons who took the same items share one set.
    """

    n_items: int
    sets: ItemSets
    item_set: Ints  # int32
    values: Ints  # int16

    @property
    def n_persons(self) -> int:
        return len(self.item_set)

    @cached_property
    def start(self) -> Ints:
        return starts(self.sets.lengths[self.item_set])

    @cached_property
    def raw_scores(self) -> Ints:
        return _row_sums(self.start, self.values)

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints, Ints, Ints]:
        """What a compiled loop needs: set_start, set_items, item_set, start, values."""
        return self.sets.start, self.sets.items, self.item_set, self.start, self.values

    @classmethod
    def from_matrix(cls, matrix: NDArray[np.number]) -> "Responses":
        """From persons by items, where NaN means not administered."""
        if matrix.flags.c_contiguous:
            return cls(matrix.shape[1], *pack_rows(matrix))
        return cls(matrix.shape[1], *pack_columns([matrix.T]))

    @classmethod
    def from_columns(cls, columns: Sequence[NDArray[np.number]]) -> "Responses":
        """As `from_matrix`, from one array for each item."""
        return cls(len(columns), *pack_columns([column[None] for column in columns]))

    @classmethod
    def from_rows(cls, n_items: int, start: Ints, items: Ints, values: Ints) -> "Responses":
        """From a ragged array with one row a person, whose items ascend within each row."""
        rows = ItemSets(np.asarray(start, np.int64), np.ascontiguousarray(items, np.int32))
        return cls(n_items, *rows.distinct(n_items), np.ascontiguousarray(values, np.int16))

    @classmethod
    def from_cells(
        cls, shape: tuple[int, int], persons: Ints, items: Ints, values: Ints
    ) -> "Responses":
        """From responses in any order, at most one for each person and item."""
        order = np.argsort(persons.astype(np.int64) * shape[1] + items, kind="stable")
        start = starts(np.bincount(persons, minlength=shape[0]))
        return cls.from_rows(shape[1], start, items[order], values[order])

    @classmethod
    def stack(cls, parts: Sequence["Responses"]) -> "Responses":
        """The persons of several containers with the same items, one after another."""
        lengths = np.concatenate([part.sets.lengths for part in parts])
        sets = ItemSets(starts(lengths), np.concatenate([part.sets.items for part in parts]))
        shifts = starts(np.array([len(part.sets) for part in parts]))
        item_set = np.concatenate([p.item_set + s for p, s in zip(parts, shifts, strict=False)])
        sets, index = sets.distinct(parts[0].n_items)
        values = np.concatenate([part.values for part in parts])
        return cls(parts[0].n_items, sets, index[item_set], values)

    def select(self, *, persons: Bools | None = None, items: Bools | None = None) -> "Responses":
        """Keep some persons, and the responses to some items. Items keep their numbers."""
        keep = np.ones(self.n_items, bool) if items is None else np.array(items, bool)
        rows = np.arange(self.n_persons) if persons is None else np.flatnonzero(persons)
        if len(rows) == self.n_persons and keep[self.counts > 0].all():
            return self
        used = np.bincount(self.item_set[rows], minlength=len(self.sets)) > 0
        sets, index = self.sets.take(np.flatnonzero(used), keep).distinct(self.n_items)
        item_set = index[(np.cumsum(used) - 1)[self.item_set[rows]]]
        start = starts(sets.lengths[item_set])
        values = self.sets.kept(self.values, self.start[rows], self.item_set[rows], keep, start)
        return Responses(self.n_items, sets, item_set, values)

    def recode(self, table: Ints, variant: Ints, form: Ints) -> "Responses":
        """Replace each value `v` by `table[variant[form[person], item], v]`; drop it if ABSENT."""
        table = np.ascontiguousarray(table, np.int16)
        variant, form = np.ascontiguousarray(variant, np.int32), np.asarray(form, np.int32)
        values = np.empty(len(self.values), np.int16)
        if not _recode(*self.arrays, table, variant, form, values):
            return replace(self, values=values)
        return replace(self, values=values)._without_absent()

    def _without_absent(self) -> "Responses":
        return self.rewritten(self.n_items, partial(_present, *self.arrays))

    def rewritten(
        self, n_items: int, rows: Callable[[int, int], tuple[Ints, Ints, Ints]]
    ) -> "Responses":
        """Stack `rows(first, stop)`, the new ragged rows of each block of persons.

        Taking a block at a time bounds the memory.
        """
        n, height = self.n_persons, max(1, _BLOCK // max(1, int(self.sets.lengths.max())))
        blocks = (rows(first, min(first + height, n)) for first in range(0, n, height))
        return Responses.stack([Responses.from_rows(n_items, *block) for block in blocks])

    @cached_property
    def counts(self) -> Ints:
        """How many persons took each item."""
        persons = np.bincount(self.item_set, minlength=len(self.sets))
        return self.sets.spread(persons, self.n_items).astype(np.int64)

    def tally(self, first_cell: Ints, persons: Bools | None = None) -> Ints:
        """Count each value `v` of each item in the cell `first_cell[item] + v`.

        The last element of `first_cell` is the number of cells; values must fit in them.
        """
        rows = np.arange(self.n_persons) if persons is None else np.flatnonzero(persons)
        arrays, steps = self.arrays, len(self.values) * len(rows) // max(self.n_persons, 1)
        parts = in_parts(lambda part: _tally(*arrays, rows[part], first_cell), len(rows), steps)
        return np.sum(parts, axis=0)

    def highest(self) -> Ints:
        """The highest value of each item, or ABSENT if nobody took it."""
        return _highest(*self.arrays, self.n_items)

    def cells(self, persons: Ints) -> tuple[Ints, Ints, Ints]:
        """Each response of the `persons`: the place of its person among them, item and value."""
        row = np.repeat(np.arange(len(persons)), np.diff(self.start)[persons])
        items = self.sets.items[spans(self.sets.start, self.item_set[persons])]
        return row, items, self.values[spans(self.start, persons)]

    def to_matrix(self) -> Ints:
        """Persons by items, with ABSENT for not administered."""
        matrix = np.full((self.n_persons, self.n_items), ABSENT, np.int16)
        person, item, value = self.cells(np.arange(self.n_persons))
        matrix[person, item] = value
        return matrix


@compiled
def _row_sums(start: Ints, values: Ints) -> Ints:
    out = np.empty(len(start) - 1, np.int64)
    for row in range(len(out)):
        out[row] = values[start[row] : start[row + 1]].sum()
    return out


@compiled
def _recode(
    set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    table: Ints, variant: Ints, form: Ints, out: Ints,
) -> int:  # fmt: skip
    dropped = 0
    for person in range(len(item_set)):
        items, variants = set_items[set_start[item_set[person]] :], variant[form[person]]
        mine, new = values[start[person] :], out[start[person] :]
        for at in range(start[person + 1] - start[person]):
            value = table[np.uint32(variants[np.uint32(items[at])]), np.uint16(mine[at])]
            new[at] = value
            dropped += value < 0
    return dropped


@compiled
def _present(
    set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    first: int, stop: int,
) -> tuple[Ints, Ints, Ints]:  # fmt: skip
    new_start = np.zeros(stop - first + 1, np.int64)
    size = start[stop] - start[first] + 1
    new_items, new_values = np.empty(size, np.int32), np.empty(size, np.int16)
    to = 0
    for person in range(first, stop):
        items, mine = set_items[set_start[item_set[person]] :], values[start[person] :]
        for at in range(start[person + 1] - start[person]):
            new_items[to], new_values[to] = items[at], mine[at]
            to += mine[at] >= 0
        new_start[person - first + 1] = to
    return new_start, new_items[:to], new_values[:to]


@compiled
def _tally(
    set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    rows: Ints, first_cell: Ints,
) -> Ints:  # fmt: skip
    out = np.zeros(first_cell[-1], np.int64)
    for row, person in enumerate(rows):
        soon = item_set[rows[min(row + 2, len(rows) - 1)]]
        prefetch(set_items, set_start[soon], set_start[soon + 1])
        items, mine = set_items[set_start[item_set[person]] :], values[start[person] :]
        for at in range(start[person + 1] - start[person]):
            out[np.uint64(first_cell[np.uint32(items[at])] + mine[at])] += 1
    return out


@compiled
def _highest(
    set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints, n_items: int
) -> Ints:
    out = np.full(n_items, ABSENT, np.int64)
    for person in range(len(item_set)):
        items, mine = set_items[set_start[item_set[person]] :], values[start[person] :]
        for at in range(start[person + 1] - start[person]):
            out[np.uint32(items[at])] = max(out[np.uint32(items[at])], mine[at])
    return out
