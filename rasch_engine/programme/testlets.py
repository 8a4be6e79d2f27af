"""A testlet is one partial credit item, scored as the sum of its members."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np

from rasch_engine.formats.limits import HIGHEST_SCORE
from rasch_engine.models.arrays import Ints, compiled
from rasch_engine.models.responses import Responses

MARK = 1024  # the bits of a value from here up are no part of its score


def faults_of(
    testlet: object, items: Collection[object], models: Iterable[str | None], top: float
) -> Iterator[str]:
    """Each completes "The testlet ...". `models` are its members', and `top` is their sum's."""
    if testlet in items:
        yield "is also the id of an item. Give the testlet an id of its own."
    if {"poisson", "rank"} & set(models):
        yield "has a Poisson or rank item, which has no place in a sum. Take it out."
    elif top > HIGHEST_SCORE:
        yield f"goes above {HIGHEST_SCORE:,} points, which is the limit. Split it."


def sum_testlets(responses: Responses, joined: Ints) -> tuple[Responses, Ints]:
    """Item `i` goes into the item `joined[i]`. These are numbered in order of first member.

    A sum keeps each mark that any member has. A testlet that a person was given only in part is
    left out; the second result names one such for each person, or is -1.
    """
    joined, size = joined.astype(np.int32), np.bincount(joined)
    partial = np.full(responses.n_persons, -1, np.int32)

    def rows(first: int, stop: int) -> tuple[Ints, Ints, Ints]:
        return _sum(*responses.arrays, first, stop, joined, size, partial)

    return responses.rewritten(len(size), rows), partial


@compiled
def _sum(
    set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    first: int, stop: int, joined: Ints, size: Ints, partial: Ints,
) -> tuple[Ints, Ints, Ints]:  # fmt: skip
    new_start, room = np.zeros(stop - first + 1, np.int64), start[stop] - start[first]
    new_items, new_values = np.empty(room, np.int32), np.empty(room, np.int16)
    given, total = np.zeros(len(size), np.int64), np.zeros(len(size), np.int64)
    to = 0
    for person in range(first, stop):
        mine = values[start[person] : start[person + 1]]
        items = set_items[set_start[item_set[person]] :][: len(mine)]
        for at, value in enumerate(mine):
            new = joined[items[at]]
            given[new] += 1
            total[new] = (total[new] + (value & (MARK - 1))) | (value & -MARK)
        for item in items:
            new = joined[item]
            if given[new] == size[new]:
                new_items[to], new_values[to] = new, total[new]
                to += 1
            elif given[new]:
                partial[person] = new
            given[new] = total[new] = 0
        new_start[person - first + 1] = to
    return new_start, new_items[:to], new_values[:to]
