"""The reduction to sufficient statistics.

The model sees no more of a person than their items and their total, so estimation works on groups
that share both, however many persons are in them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rasch_engine.models.arrays import Floats, Ints, compiled, starts
from rasch_engine.models.item_sets import ItemSets
from rasch_engine.models.responses import Responses


@dataclass(frozen=True)
class ScoreGroups:
    """The distinct pairs of an item set and a raw score, sorted by set and then by score."""

    sets: ItemSets
    item_set: Ints  # int32
    raw_score: Ints
    size: Ints
    of_person: Ints

    def __len__(self) -> int:
        return len(self.size)

    @classmethod
    def of(cls, responses: Responses) -> "ScoreGroups":
        return cls.of_scores(responses.sets, responses.item_set, responses.raw_scores)

    @classmethod
    def of_scores(cls, sets: ItemSets, item_set: Ints, raw_score: Ints) -> "ScoreGroups":
        span = int(raw_score.max(initial=0)) + 1
        keys = item_set.astype(np.int64) * span + raw_score
        if len(sets) * span <= 4 * len(keys):  # counting beats sorting
            size = np.bincount(keys)
            key, of_person = np.flatnonzero(size), (np.cumsum(size > 0) - 1)[keys]
            size = size[key]
        else:
            key, of_person, size = np.unique(keys, return_inverse=True, return_counts=True)
        return cls(sets, (key // span).astype(np.int32), key % span, size, of_person)

    def split(self, label: Floats) -> tuple["ScoreGroups", Floats]:
        """Keep persons with different labels apart (NaN is one label); and each group's label."""
        labels, code = np.unique(label, return_inverse=True)
        key, of_person, size = np.unique(
            self.of_person * len(labels) + code, return_inverse=True, return_counts=True
        )
        old = key // len(labels)
        groups = ScoreGroups(self.sets, self.item_set[old], self.raw_score[old], size, of_person)
        return groups, labels[key % len(labels)]

    @cached_property
    def cells(self) -> int:
        """How many pairs of a group and one of its items there are."""
        return int(self.sets.lengths[self.item_set].sum())

    @cached_property
    def members(self) -> tuple[Ints, Ints]:
        """Persons by group, as a ragged array: where each group starts, and the persons."""
        start = starts(self.size)
        return start, _members(start, self.of_person)

    def tally(self, responses: Responses, first_cell: Ints) -> tuple[Ints, Ints, Ints]:
        """Count the same persons' `responses` by group and by cell, as in `Responses.tally`.

        Returns the group, the cell and the count wherever that is not zero, sorted.
        """
        most = min(len(responses.values), len(self) * int(first_cell[-1]))
        if most < min(len(responses.values), 2**24):  # a whole table is smaller, and faster
            table = np.zeros((len(self), first_cell[-1]), np.int32)
            _tally_whole(*responses.arrays, self.of_person, first_cell, table)
            group, cell = (index.astype(np.int32) for index in np.nonzero(table))
            return group, cell, table[group, cell]
        return _tally(*responses.arrays, *self.members, first_cell, most)


@compiled
def _members(start: Ints, of_person: Ints) -> Ints:
    members, free = np.empty(len(of_person), np.int64), start[:-1].copy()
    for person, group in enumerate(of_person):
        members[free[group]] = person
        free[group] += 1
    return members


@compiled
def _tally_whole(
    set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    of_person: Ints, first_cell: Ints, out: Ints,
) -> None:  # fmt: skip
    for person, group in enumerate(of_person):
        items, mine = set_items[set_start[item_set[person]] :], values[start[person] :]
        for at in range(start[person + 1] - start[person]):
            out[np.uint64(group), np.uint64(first_cell[np.uint32(items[at])] + mine[at])] += 1


@compiled
def _tally(
    set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    member_start: Ints, members: Ints, first_cell: Ints, most: int,
) -> tuple[Ints, Ints, Ints]:  # fmt: skip
    groups, cells = np.empty(most, np.int32), np.empty(most, np.int32)
    counts, seen = np.empty(most, np.int32), np.zeros(first_cell[-1], np.int32)
    found = 0
    for group in range(len(member_start) - 1):
        first = found
        for person in members[member_start[group] : member_start[group + 1]]:
            items, mine = set_items[set_start[item_set[person]] :], values[start[person] :]
            for at in range(start[person + 1] - start[person]):
                cell = first_cell[items[at]] + mine[at]
                if seen[cell] == 0:
                    cells[found] = cell
                    found += 1
                seen[cell] += 1
        # In order, so that sums over them do not depend on the order of the persons.
        if member_start[group + 1] - member_start[group] > 1:
            found = first
            for cell in range(len(seen)):
                if seen[cell]:
                    cells[found] = cell
                    found += 1
        for at in range(first, found):
            groups[at], counts[at] = group, seen[cells[at]]
            seen[cells[at]] = 0
    return groups[:found], cells[:found], counts[:found]
