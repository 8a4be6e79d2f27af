"""The distinct sets of items that candidates were given."""

from dataclasses import dataclass

import numpy as np

from rasch_engine.models.arrays import Bools, Floats, Ints, compiled, starts
from rasch_engine.models.cores import bounds, in_parts
from rasch_engine.models.lanes import LANES, filled, gather, lane_sum, prefetch


@dataclass(frozen=True)
class ItemSets:
    """Set `s` holds `items[start[s]:start[s + 1]]`, in ascending order."""

    start: Ints  # int64
    items: Ints  # int32

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.items[self.start[index] : self.start[index + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.start)

    def total(self, by_item: Floats | Ints | Bools) -> Floats:
        """Sum a value of each item over each set."""
        by_item = np.array(by_item, np.float64)
        if len(by_item) and by_item[0] in (0, 1) and (by_item == by_item[0]).all():
            return self.lengths * by_item[0]

        def add(rows: slice) -> Floats:
            return _total(self.start[bounds(rows)], self.items, by_item)

        return np.concatenate(in_parts(add, len(self), len(self.items)))

    def spread(self, by_set: Floats | Ints | Bools, n_items: int) -> Floats:
        """For each item, sum a value of each set over the sets that hold the item."""
        by_set = np.ascontiguousarray(by_set, np.float64)

        def add(rows: slice) -> Floats:
            return _spread(self.start[bounds(rows)], self.items, by_set[rows], n_items)

        return np.sum(in_parts(add, len(self), len(self.items)), axis=0)

    def take(self, rows: Ints, keep: Bools) -> "ItemSets":
        """The sets at `rows`, each cut down to the items where `keep` is true."""
        start, first = starts(self.total(keep).astype(np.int64)[rows]), self.start[rows]
        return ItemSets(start, self.kept(self.items, first, rows, keep, start))

    def kept(self, values: Ints, first: Ints, sets: Ints, keep: Bools, start: Ints) -> Ints:
        """Of rows of `values` that begin at `first` and match `sets`, those of the items to `keep`.

        `start` says where each row of the result begins.
        """
        # NumPy asks for huge pages and Numba does not, so large results are allocated here.
        out, first_item = np.empty(start[-1], values.dtype), self.start[sets]
        lengths = self.lengths[sets]

        def fill(rows: slice) -> None:
            source = values, first[rows], self.items, first_item[rows], lengths[rows]
            _keep(*source, keep, start[bounds(rows)], out)

        in_parts(fill, len(sets), int(lengths.sum()))
        return out

    def distinct(self, n_items: int) -> tuple["ItemSets", Ints]:
        """The distinct sets, and the index among them of each of these.

        Their order follows their content, so the order of a file's rows moves no rounding.
        """
        first, index = distinct_rows(self.start, self.items)
        return self.take(first, np.ones(n_items, bool)), index


def distinct_rows(start: Ints, values: Ints) -> tuple[Ints, Ints]:
    """One example of each distinct row of a ragged int32 array, and each row's index among them."""
    parts = in_parts(
        lambda rows: _digests(start[bounds(rows)], values), len(start) - 1, len(values)
    )
    digests = np.concatenate(parts)
    first, index = _distinct_rows(start, values, digests)
    order = np.argsort(digests[first])
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return first[order], rank[index]


@compiled
def _digests(start: Ints, values: Ints) -> Ints:
    out = np.empty(len(start) - 1, np.uint64)
    for row in range(len(out)):
        mine, digest = values[start[row] : start[row + 1]], np.uint64(0)
        for at in range(len(mine)):
            word = (np.uint64(at + 1) << np.uint64(32)) + np.uint64(np.uint32(mine[at]))
            word *= np.uint64(0x9E3779B97F4A7C15)
            digest += (word ^ (word >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        out[row] = digest
    return out


@compiled
def _distinct_rows(start: Ints, values: Ints, digests: Ints) -> tuple[Ints, Ints]:
    n = len(start) - 1
    size = 2
    while size < 2 * n:
        size *= 2
    table = np.full(size, -1, np.int32)
    first, index = np.empty(n, np.int64), np.empty(n, np.int32)
    found = 0
    for row, digest in enumerate(digests):
        slot = np.int64(digest >> np.uint64(32)) & (size - 1)
        while table[slot] >= 0:
            old = first[table[slot]]
            mine, other = values[start[row] : start[row + 1]], values[start[old] : start[old + 1]]
            if digests[old] == digest and len(other) == len(mine):
                differences = 0
                for at in range(len(mine)):
                    differences += mine[at] != other[at]
                if differences == 0:
                    break
            slot = (slot + 1) & (size - 1)
        if table[slot] < 0:
            table[slot], first[found] = found, row
            found += 1
        index[row] = table[slot]
    return first[:found], index


@compiled
def _total(start: Ints, items: Ints, by_item: Floats) -> Floats:
    out = np.zeros(len(start) - 1)
    for s in range(len(out)):
        sums, rest = filled(0.0), start[s + 1] - (start[s + 1] - start[s]) % LANES
        for at in range(start[s], rest, LANES):
            sums += gather(by_item, items, at)
        total = lane_sum(sums)
        for at in range(np.uint64(rest), np.uint64(start[s + 1])):
            total += by_item[np.uint32(items[at])]
        out[s] = total
    return out


@compiled
def _spread(start: Ints, items: Ints, by_set: Floats, n_items: int) -> Floats:
    out = np.zeros(n_items)
    for s in range(len(by_set)):
        for item in items[start[s] : start[s + 1]]:
            out[np.uint32(item)] += by_set[s]
    return out


@compiled
def _keep(
    values: Ints, first: Ints, items: Ints, first_item: Ints, lengths: Ints, keep: Bools,
    start: Ints, out: Ints,
) -> None:  # fmt: skip
    for row in range(len(first)):
        at, item_at = np.uint64(first[row]), np.uint64(first_item[row])
        to, stop = np.uint64(start[row]), np.uint64(start[row + 1])
        soon = min(row + 2, len(first) - 1)
        prefetch(items, first_item[soon], first_item[soon] + lengths[soon])
        if lengths[row] == start[row + 1] - start[row]:
            for each in range(stop - to):
                out[to + each] = values[at + each]
            continue
        step = np.uint64(0)
        while to < stop:
            out[to] = values[at + step]
            to += np.uint64(keep[np.uint32(items[item_at + step])])
            step += np.uint64(1)
