"""The loops of marginal estimation. Every table has one column for each node of the grid.

Under the Rasch model a group's likelihood at the measure B is exp(r B) over the product of its
items' normalisers, whatever its responses, so the loops visit item sets and never responses.
"""

from dataclasses import dataclass, replace

import numpy as np

from rasch_engine.models.arrays import Bools, Floats, Ints, compiled
from rasch_engine.models.cores import in_parts
from rasch_engine.models.item_sets import ItemSets
from rasch_engine.models.kernel import Kernel, probabilities
from rasch_engine.models.lanes import LANES, aligned_zeros, filled, lane_sum, load, store

_NEGLIGIBLE = -25.0  # in a log likelihood, below its maximum


def tabulate(kernel: Kernel, nodes: Floats) -> tuple[Floats, Floats]:
    """The chance of each category, and each item's log normaliser."""
    start, tau = kernel[0], kernel[1]
    chances, logs = np.zeros((len(tau), len(nodes))), aligned_zeros(len(start) - 1, len(nodes))

    def fill(items: slice) -> None:
        _tabulate(kernel, nodes, items.start, items.stop, chances, logs)

    in_parts(fill, len(logs), 24 * chances.size)
    return chances, logs


@dataclass(frozen=True)
class Likelihoods:
    """Each group's likelihood over its own maximum, at the nodes where that is not negligible.

    A row of `windows` is (low, high, offset): the group's value at node q is `values[offset + q]`
    from low up to high, which are multiples of LANES.
    """

    sets: ItemSets
    item_set: Ints
    n_nodes: int
    windows: Ints
    values: Floats

    @classmethod
    def at(
        cls, sets: ItemSets, item_set: Ints, raw_score: Ints, log_normaliser: Floats,
        nodes: Floats, last: "Likelihoods | None",
    ) -> "Likelihoods":  # fmt: skip
        """The windows of the `last` are tried first."""
        n, n_groups = len(nodes), len(item_set)
        if last and last.n_nodes == n:
            windows = last.windows.copy()
        else:
            windows = np.tile([0, n, 0], (n_groups, 1))
        # Pages that are never written cost no memory.
        found = cls(sets, item_set, n, windows, np.empty(n_groups * n))

        def fill(part: slice) -> None:
            _likelihoods(
                sets.start, sets.items, item_set[part], raw_score[part], log_normaliser, nodes,
                windows[part], found.values, part.start * n,
            )  # fmt: skip

        in_parts(fill, n_groups, 4 * len(sets.items))
        return found

    def against(self, functions: Floats) -> Floats:
        """Functions by groups: the sum over the nodes of the function times the likelihood."""
        return _against(self.windows, self.values, np.ascontiguousarray(functions))

    def weighted_sum(self, weight: Floats) -> Floats:
        """By node."""
        return _weighted_sum(self.windows, self.values, weight, self.n_nodes)

    def takers(self, weight: Floats, wanted: Bools) -> Floats:
        """Items by nodes: the weighted sum over those who took each `wanted` item."""

        def add(part: slice) -> Floats:
            out = aligned_zeros(len(wanted), self.n_nodes)
            _add_takers(
                self.sets.start, self.sets.items, self.item_set[part], self.windows[part],
                self.values, weight[part], wanted, out,
            )  # fmt: skip
            return out

        first, *others = in_parts(add, len(weight), 4 * len(self.sets.items))
        return sum(others, first)

    def by_cell(self, group: Ints, cell: Ints, weight: Floats, n_cells: int) -> Floats:
        """Cells by nodes: the weighted sum over entries, each of a `group` and a `cell`."""
        alone, each = ItemSets(np.arange(len(cell) + 1), cell), np.arange(len(cell), dtype=np.int32)
        entries = replace(self, sets=alone, item_set=each, windows=self.windows[group])
        return entries.takers(weight, np.ones(n_cells, bool))


@compiled
def _tabulate(
    kernel: Kernel, nodes: Floats, first: int, stop: int, chances: Floats, logs: Floats
) -> None:
    start, tau = kernel[0], kernel[1]
    p = np.empty(len(tau))
    for item in range(first, stop):
        in_use = False
        for c in range(start[item], start[item + 1]):
            in_use |= tau[c] < np.inf
        for q in range(len(nodes) if in_use else 0):
            logs[item, q] = probabilities(kernel, item, nodes[q], p)
            for k in range(start[item + 1] - start[item]):
                chances[start[item] + k, q] = p[k]


@compiled
def _sum_rows(table: Floats, items: Ints, low: int, high: int, out: Floats) -> None:
    for q in range(low, high, LANES):
        sums = filled(0.0)
        for at in range(len(items)):
            sums += load(table, items[at] * len(out) + q)
        store(out, q, sums)


@compiled
def _likelihoods(
    set_start: Ints, set_items: Ints, item_set: Ints, raw_score: Ints,
    log_normaliser: Floats, nodes: Floats, windows: Ints, out: Floats, end: int,
) -> None:  # fmt: skip
    """Fill `out` from position `end` on, and put each group's new window in `windows`.

    A log likelihood is concave, so if it is negligible at both ends of the old window, it is so
    beyond them. Otherwise the whole grid is searched, as it is once for a set of several groups.
    """
    n, sums, logs, summed = len(nodes), np.empty(len(nodes)), np.empty(len(nodes)), -1
    for group, own in enumerate(item_set):
        items = set_items[set_start[own] : set_start[own + 1]]
        low, high = windows[group, 0], windows[group, 1]
        if group + 1 < len(item_set) and item_set[group + 1] == own:
            low, high = 0, n
        while True:
            if summed == own:
                low, high = 0, n
            else:
                _sum_rows(log_normaliser, items, low, high, sums)
                summed = own if high - low == n else -1
            top = -np.inf
            for q in range(np.uint64(low), np.uint64(high)):
                logs[q] = raw_score[group] * nodes[q] - sums[q]
                top = max(top, logs[q])
            first, last = low, high - 1
            while first < last and logs[first] - top <= _NEGLIGIBLE:
                first += 1
            while first < last and logs[last] - top <= _NEGLIGIBLE:
                last -= 1
            if (first > low or low == 0) and (last < high - 1 or high == n):
                break
            low, high = 0, n
        low, high = max(first - 1, 0) // LANES * LANES, min(n, ((last + 1) // LANES + 1) * LANES)
        windows[group, 0], windows[group, 1], windows[group, 2] = low, high, end - low
        for q in range(low, high, LANES):
            store(out, end - low + q, filled(0.0))
        for q in range(first, last + 1):
            out[np.uint64(end - low + q)] = np.exp(logs[np.uint64(q)] - top)
        end += high - low


@compiled
def _against(windows: Ints, values: Floats, functions: Floats) -> Floats:
    out, n = np.empty((len(functions), len(windows))), functions.shape[1]
    for group in range(len(windows)):
        for row in range(len(functions)):
            sums = filled(0.0)
            for q in range(windows[group, 0], windows[group, 1], LANES):
                sums += load(values, windows[group, 2] + q) * load(functions, row * n + q)
            out[row, group] = lane_sum(sums)
    return out


@compiled
def _weighted_sum(windows: Ints, values: Floats, weight: Floats, n: int) -> Floats:
    out = np.zeros(n)
    for group in range(len(windows)):
        for q in range(windows[group, 0], windows[group, 1], LANES):
            store(out, q, load(out, q) + weight[group] * load(values, windows[group, 2] + q))
    return out


@compiled
def _add_takers(
    set_start: Ints, set_items: Ints, item_set: Ints, windows: Ints, values: Floats,
    weight: Floats, wanted: Bools, out: Floats,
) -> None:  # fmt: skip
    n, sums, rows = out.shape[1], np.zeros(out.shape[1]), np.empty(len(wanted) + 1, np.int64)
    low, high = n, 0
    for group, own in enumerate(item_set):
        low, high = min(low, windows[group, 0]), max(high, windows[group, 1])
        for q in range(windows[group, 0], windows[group, 1], LANES):
            store(sums, q, load(sums, q) + weight[group] * load(values, windows[group, 2] + q))
        if group + 1 < len(item_set) and item_set[group + 1] == own:
            continue
        found = np.uint64(0)
        for at in range(np.uint64(set_start[own]), np.uint64(set_start[own + 1])):
            rows[found] = set_items[at] * n
            found += np.uint64(wanted[np.uint32(set_items[at])])
        for q in range(low, high, LANES):
            more = load(sums, q)
            for at in range(found):
                store(out, rows[at] + q, load(out, rows[at] + q) + more)
            store(sums, q, filled(0.0))
        low, high = n, 0


@compiled
def project(
    set_start: Ints, set_items: Ints, item_set: Ints, windows: Ints, values: Floats,
    prior: Floats, marginal: Floats, persons: Floats, scores: Floats, curves: Floats,
    column_start: Ints, start: Ints, columns: Ints, out: Floats,
) -> None:  # fmt: skip
    """Each curve's posterior total, and two vectors whose products give the curves' covariance.

    They are its covariances with the expected raw score and with that score's square, made
    orthonormal. Item curves are so smooth across a posterior that next to nothing is left over.
    """
    n = len(prior)
    p, raw, one, two = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for group, own in enumerate(item_set):
        items = set_items[set_start[own] : set_start[own + 1]]
        low, high, at = windows[group, 0], windows[group, 1], np.uint64(start[group])
        _sum_rows(scores, items, low, high, raw)
        mean = variance = third = fourth = 0.0
        for q in range(low, high):
            p[q] = values[windows[group, 2] + q] * prior[q] / marginal[group]
            mean += p[q] * raw[q]
        for q in range(low, high):
            d = raw[q] - mean
            variance += p[q] * d * d
            third += p[q] * d * d * d
            fourth += p[q] * d * d * d * d
        variance = max(variance, 1e-12)
        rest = max(fourth - third * third / variance - variance * variance, 1e-12)
        first, second = np.sqrt(persons[group] / variance), np.sqrt(persons[group] / rest)
        for q in range(low, high, LANES):
            gap = load(raw, q) - mean
            store(one, q, load(p, q) * gap * first)
            store(two, q, load(p, q) * (gap * gap - third / variance * gap - variance) * second)
        for item in items:
            for column in range(column_start[item], column_start[item + 1]):
                whole = along_one = along_two = filled(0.0)
                for q in range(low, high, LANES):
                    curve = load(curves, column * n + q)
                    whole += load(p, q) * curve
                    along_one += load(one, q) * curve
                    along_two += load(two, q) * curve
                columns[at], out[0, at] = column, persons[group] * lane_sum(whole)
                out[1, at], out[2, at] = lane_sum(along_one), lane_sum(along_two)
                at += np.uint64(1)


@compiled
def posterior_chances(
    windows: Ints, values: Floats, prior: Floats, chances: Floats, observed: Ints, start: Ints,
    category: Ints,
) -> Floats:  # fmt: skip
    """For each entry's categories: the mean chance, given its window and `observed` category."""
    out, n = np.empty(len(category)), len(prior)
    for entry in range(len(windows)):
        both = 0.0
        for term in range(start[entry], start[entry + 1]):
            sums = filled(0.0)
            for q in range(windows[entry, 0], windows[entry, 1], LANES):
                posterior = load(values, windows[entry, 2] + q) * load(prior, q)
                seen = posterior * load(chances, observed[entry] * n + q)
                sums += seen * load(chances, category[term] * n + q)
            out[term] = lane_sum(sums) + 1e-300
            both += out[term]
        for term in range(start[entry], start[entry + 1]):
            out[term] /= both
    return out
