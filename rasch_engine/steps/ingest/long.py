"""Responses with one row for each candidate and item, in any order."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from rasch_engine.formats.ahead import ahead
from rasch_engine.formats.limits import check_limit
from rasch_engine.formats.problems import quoted
from rasch_engine.formats.table import Block
from rasch_engine.formats.text import Ids
from rasch_engine.formats.vocabulary import look_up
from rasch_engine.models.arrays import Ints, compiled
from rasch_engine.models.item_sets import ItemSets
from rasch_engine.models.responses import Responses
from rasch_engine.steps.ingest.blanks import Blanks
from rasch_engine.steps.ingest.items import Item
from rasch_engine.steps.ingest.labels import EMPTY, OMITTED
from rasch_engine.steps.ingest.reader import Cell, Reader
from rasch_engine.steps.ingest.roster import Names
from rasch_engine.steps.ingest.sheets import Sheet

# Rows wait in bins of this many persons, at six bytes a row, and are sorted a bin at a time.
# With a power of two, the sort writes to places that compete for one part of the cache.
BIN = 4000


class LongReader(Reader):
    def gather(self) -> None:
        """Read the files, which alone say what the items are if there is no items.csv."""
        self.names = Names()
        self._first: list[str] = [""]  # where each item is first named
        self._bins: dict[int, list[list[Ints]]] = defaultdict(list)
        size = 0
        for sheet in self.sheets:
            for block, persons in self.blocks(sheet):
                item = self._name_items(sheet, block)
                codes = self.encode(sheet, block, [sheet.columns["response"]])[0]
                codes[codes == EMPTY] = OMITTED
                size += len(codes)
                check_limit(sheet.name, size, "responses")
                self._put(persons, item, codes)

    def discover(self, banked: Ids) -> list[Item]:
        """Take the items from the files, sorted by id."""
        self.gather()
        spellings: dict[str, str] = {}
        for name, place in zip(self.names.texts[1:], self._first[1:], strict=True):
            name = banked.spelling(name)
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                self.problems.add(
                    "items spelt in two ways",
                    f"{place}: {quoted(name)} is also spelt {quoted(other)}. Use one spelling, "
                    "or if they are two items, list both in items.csv.",
                )
        self.items = [Item(name) for name in sorted(spellings.values())]
        self.ids = Ids(item.id for item in self.items)
        return self.items

    def cells(self, blanks: Blanks) -> Iterator[tuple[Ints, Responses]]:
        if not hasattr(self, "names"):
            self.gather()
        found = [self.ids.find(name) for name in self.names.texts]
        self._item = np.array([-1 if at is None else at for at in found], np.int32)
        for at in np.flatnonzero(self._item < 0)[1:]:
            self.problems.add(
                "unknown items",
                f"{self._first[at]}: {quoted(self.names.texts[at])} is not an item in "
                f"{self.source}. Mend its id, or add it there.",
            )
        repeated: list[Cell] = []
        for persons, cells, twice in ahead(self._sort_bin, sorted(self._bins)):
            repeated += [(int(persons[p]), int(twice[p])) for p in np.flatnonzero(twice >= 0)]
            yield persons, cells
        pa.default_memory_pool().release_unused()
        self._report_repeats(repeated)

    def locate(self, cells: list[Cell]) -> list[str]:
        return [
            sheet.table.where(row, sheet.columns["response"])
            for sheet, row in (rows[0] for rows in self._rows(cells, 1))
        ]

    def _sort_bin(self, number: int) -> tuple[Ints, Responses, Ints]:
        """The bin's persons, their cells, and for each an item that came twice, or -1."""
        person, name, codes = map(np.concatenate, zip(*self._bins.pop(number), strict=True))
        persons = np.arange(number * BIN, min((number + 1) * BIN, self.roster.count))
        item = look_up(self._item, name.astype(np.int32))
        start, items, values, twice = _sort(person, item, codes, len(persons), len(self.ids))
        own = np.arange(len(persons), dtype=np.int32)
        return persons, Responses(len(self.ids), ItemSets(start, items), own, values), twice

    def _name_items(self, sheet: Sheet, block: Block) -> Ints:
        column = sheet.columns["item"]
        item = self.names.encode(block.columns[column])
        check_limit(sheet.name, len(self.names.texts) - 1, "items")
        if len(self.names.texts) > len(self._first):
            new = np.flatnonzero(item >= len(self._first))
            rows = block.rows[new[np.unique(item[new], return_index=True)[1]]]
            self._first += [sheet.table.where(row, column) for row in rows]
        if not item.all():
            # A row with neither item nor response enrols a candidate who answered nothing.
            rest = block.take(item == 0)
            answered = self.encode(sheet, rest, [sheet.columns["response"]])[0] != EMPTY
            for row in self.problems.first("rows with no item", rest.rows[answered].tolist()):
                message = f"{sheet.table.where(row, column)}: give the id of the item answered."
                self.problems.add("rows with no item", message)
        return item

    def _put(self, persons: Ints, item: Ints, codes: Ints) -> None:
        bins = (persons // BIN).astype(np.uint16)
        if (bins[1:] < bins[:-1]).any():
            order = np.argsort(bins, kind="stable")
            bins, persons, item, codes = bins[order], persons[order], item[order], codes[order]
        edges = [0, *(np.flatnonzero(bins[1:] != bins[:-1]) + 1), len(bins)]
        within = (persons - bins * np.int32(BIN)).astype(np.uint16)
        item = item.astype(np.min_scalar_type(len(self.names.texts)))
        for first, stop in pairwise(edges):
            kept = [_in_arrow(column[first:stop]) for column in (within, item, codes)]
            self._bins[int(bins[first])].append(kept)

    def _rows(self, cells: list[Cell], count: int) -> list[list[tuple[Sheet, int]]]:
        """Read the files again to find the first rows of a few cells: too many to remember."""
        found: dict[Cell, list[tuple[Sheet, int]]] = {cell: [] for cell in cells}
        blocks = ((sheet, block) for sheet in self.sheets for block in sheet.table.blocks())
        while any(len(rows) < count for rows in found.values()):
            sheet, block = next(blocks)
            person = self.roster.identify(sheet, block)
            wanted = np.isin(person, [p for p, _ in cells])
            if wanted.any():
                names = self.names.encode(block.columns[sheet.columns["item"]].filter(wanted))
                for p, item, row in zip(
                    person[wanted], self._item[names], block.rows[wanted], strict=True
                ):
                    found.get((p, item), []).append((sheet, row))
        return [found[cell] for cell in cells]

    def _report_repeats(self, repeated: list[Cell]) -> None:
        kind = "candidates with duplicate rows"
        shown = list(self.problems.first(kind, repeated))
        for (person, item), rows in zip(shown, self._rows(shown, 2), strict=True):
            (earlier, first), (sheet, row) = rows[:2]
            self.problems.add(
                kind,
                f"{sheet.table.where(row)}: a duplicate of "
                f"{f'row {first}' if earlier is sheet else earlier.table.where(first)}, for "
                f"candidate {quoted(self.roster.text('candidate', person))} and item "
                f"{self.items[item].id!r}. Delete one, or if it is a retake, give the two "
                "different values in a column 'sitting'.",
            )


def _in_arrow(array: Ints) -> Ints:
    """A copy in Arrow's pool, which gives freed memory back to the system as malloc does not."""
    copy = np.frombuffer(pa.allocate_buffer(array.nbytes), array.dtype)
    copy[:] = array
    return copy


@compiled
def _sort(
    person: Ints, item: Ints, codes: Ints, n_persons: int, n_items: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Ragged rows by two counting sorts, and for each person an item that came twice, or -1."""
    item_start, start = np.zeros(n_items + 1, np.int64), np.zeros(n_persons + 1, np.int64)
    for row in range(len(item)):
        if item[row] >= 0:
            item_start[np.uint32(item[row] + 1)] += 1
            start[person[row] + 1] += 1
    item_start, start = np.cumsum(item_start), np.cumsum(start)
    by_item, to = np.empty(start[-1], np.int32), item_start.copy()
    for row in range(len(item)):
        if item[row] >= 0:
            by_item[to[item[row]]] = (np.int32(person[row]) << 16) | np.uint16(codes[row])
            to[item[row]] += 1
    items, values = np.empty(start[-1], np.int32), np.empty(start[-1], np.int16)
    twice, last = np.full(n_persons, -1, np.int32), np.full(n_persons, -1, np.int32)
    to = start.copy()
    for number in range(n_items):
        for packed in by_item[item_start[number] : item_start[number + 1]]:
            who = np.uint32(packed >> 16)
            if last[who] == number and twice[who] < 0:
                twice[who] = number
            items[to[who]], values[to[who]], last[who] = number, np.int16(packed), number
            to[who] += 1
    return start, items, values, twice
