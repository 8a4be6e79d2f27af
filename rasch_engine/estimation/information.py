"""Information matrices over a design's columns, and their inverses.

A matrix is held whole, columns by columns, or as blocks: row c then holds the entries of column c
with the columns of its own item. Blocks cost nothing for a bank of any size.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from rasch_engine.estimation.design import Design
from rasch_engine.models.arrays import Floats, Ints, compiled, starts
from rasch_engine.models.cores import in_parts
from rasch_engine.models.groups import ScoreGroups

LARGEST_WHOLE = 3_000  # rows of a matrix that is held whole
_BATCH = 2**20  # entries of `Vectors`
_SOLVES = 256  # right-hand sides at a time
_RIDGE = 1e-9  # far below any real information; it lets a flat direction show as a huge SE


@dataclass(frozen=True)
class Vectors:
    """A ragged array: for each group, some columns in ascending order, and values for each."""

    start: Ints
    columns: Ints
    values: Floats  # vectors by entries


@dataclass(frozen=True)
class Inverse:
    solve: Callable[[Floats], Floats]
    entries: Callable[[Ints, Ints], Floats]  # for pairs of parameters of one item
    whole: Floats | None = None


def empty(design: Design, *, whole: bool) -> Floats:
    n = len(design.owner)
    return np.zeros((n, n if whole else int(np.diff(design.column_start).max())))


def is_whole(information: Floats) -> bool:
    return information.shape[0] == information.shape[1]


def affordable(design: Design, groups: ScoreGroups, products: float) -> bool:
    """Whether the whole matrix is small enough, and takes no more than so many `products`."""
    lengths = groups.sets.total(np.diff(design.column_start))[groups.item_set]
    return len(design.owner) <= LARGEST_WHOLE and bool(lengths @ lengths <= products)


def batches(
    design: Design, groups: ScoreGroups, chosen: Ints, depth: int
) -> Iterator[tuple[slice, Vectors]]:
    """Slices of the `chosen` groups, with room for `depth` vectors over their columns."""
    lengths = groups.sets.total(np.diff(design.column_start)).astype(np.int64)[groups.item_set]
    height = max(1, _BATCH // max(1, int(lengths.max())))
    for first in range(0, len(chosen), height):
        rows = slice(first, first + height)
        start = starts(lengths[chosen[rows]])
        yield rows, Vectors(start, np.empty(start[-1], np.int64), np.zeros((depth, start[-1])))


def add_squares(information: Floats, design: Design, counts: Floats) -> None:
    """Add each statistic's sum of squares, given the counts by category."""
    rows = np.arange(len(design.owner))
    place = rows if is_whole(information) else rows - design.column_start[design.owner]
    information[rows, place] += design.statistics(design.value * counts)


def subtract_products(
    information: Floats, design: Design, vectors: Vectors, *, across_items: bool
) -> None:
    """Subtract each vector's outer product: within each item, or also `across_items`."""
    arguments = information, vectors.start, vectors.columns, np.ascontiguousarray(vectors.values)
    if across_items and is_whole(information):
        products = int(np.square(np.diff(vectors.start)).sum()) // 2
        in_parts(
            lambda rows: _subtract_across(*arguments, rows.start, rows.stop),
            len(information),
            products,
        )
        _mirror(information)
    else:
        offset = design.column_start[design.owner] * (not is_whole(information))
        _subtract_within(*arguments, design.owner, offset)


def invert(information: Floats, design: Design, *, centred: bool) -> Inverse:
    """The covariance of the free parameters; if `centred`, given difficulties that sum to zero."""
    origin = np.where(design.is_difficulty, float(centred), 0.0)
    weights = origin / max(origin.sum(), 1)
    if is_whole(information):
        matrix = design.by_parameter(design.by_parameter(information).T).copy("F")
        whole = _invert_whole(matrix, origin, weights)
        return Inverse(lambda slope: whole @ slope, lambda a, b: whole[a, b], whole)
    blocks = _invert_blocks(information, design)

    def solve(slope: Floats) -> Floats:
        step = blocks.solve(slope - origin * (weights @ slope))
        return step - origin * (weights @ step)

    return Inverse(solve, blocks.entries)


def _invert_whole(information: Floats, origin: Floats, weights: Floats) -> Floats:
    """`information` is overwritten."""

    def projected(matrix: Floats) -> Floats:
        if origin.any():
            matrix -= np.outer(origin, weights @ matrix)
            matrix -= np.outer(matrix @ weights, origin)
        return matrix

    scale = np.abs(np.diag(information)).mean()
    matrix = projected(information)
    if origin.any():
        matrix += scale * np.outer(origin, weights)
    matrix[np.diag_indices_from(matrix)] += _RIDGE + 1e-13 * scale
    factor, failed = linalg.lapack.dpotrf(matrix, lower=True)
    if failed:
        sizes, axes = linalg.eigh(matrix)
        return projected((axes / np.maximum(np.abs(sizes), _RIDGE)) @ axes.T)
    upper = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    _mirror(upper)
    return projected(upper)


def _invert_blocks(blocks: Floats, design: Design) -> Inverse:
    if design.matrix is None:
        variance = 1 / (np.abs(blocks[:, 0]) + _RIDGE)
        return Inverse(lambda slope: variance * slope, lambda a, b: variance[a] * (a == b))
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import splu

    row, place = np.nonzero(blocks)
    shape, column = (len(blocks),) * 2, design.column_start[design.owner[row]] + place
    matrix = sparse.csr_array((blocks[row, place], (row, column)), shape=shape)
    ridge = _RIDGE * sparse.eye_array(design.size)
    by_parameter = (design.matrix @ matrix @ design.matrix.T + ridge).tocsc()
    solve = splu(by_parameter).solve

    def entries(a: Ints, b: Ints) -> Floats:
        # Blocks do not touch, so one solve finds the same column of every block's inverse.
        block = connected_components(by_parameter, directed=False)[1]
        order, place, found = (
            np.argsort(block, kind="stable"),
            np.empty_like(block),
            np.empty(len(b)),
        )
        place[order] = np.arange(design.size) - starts(np.bincount(block))[block[order]]
        for first in range(0, place[b].max(initial=-1) + 1, _SOLVES):
            mine = place[b] // _SOLVES == first // _SOLVES
            units = place[:, None] == np.arange(first, min(first + _SOLVES, place.max() + 1))
            found[mine] = solve(units.astype(float))[a[mine], place[b[mine]] - first]
        return found * (block[a] == block[b])

    return Inverse(solve, entries)


@compiled
def _subtract_within(
    information: Floats, start: Ints, columns: Ints, values: Floats, owner: Ints, offset: Ints
) -> None:
    for group in range(len(start) - 1):
        first = start[group]
        for a in range(start[group], start[group + 1]):
            mine = columns[a]
            if owner[mine] != owner[columns[first]]:
                first = a
            for b in range(first, start[group + 1]):
                if owner[columns[b]] != owner[mine]:
                    break
                for vector in range(len(values)):
                    product = values[vector, a] * values[vector, b]
                    information[mine, columns[b] - offset[mine]] -= product


@compiled
def _subtract_across(
    information: Floats, start: Ints, columns: Ints, values: Floats, first_row: int, stop_row: int
) -> None:
    """In some rows of the upper triangle; for one vector a group, or two."""
    one, two, twice = values[0], values[-1], len(values) - 1
    for group in range(len(start) - 1):
        for a in range(np.uint64(start[group]), np.uint64(start[group + 1])):
            if first_row <= columns[a] < stop_row:
                line, x, y = information[columns[a]], one[a], two[a] * twice
                for b in range(a, np.uint64(start[group + 1])):
                    line[np.uint64(columns[b])] -= x * one[b] + y * two[b]


@compiled
def _mirror(matrix: Floats) -> None:
    """Copy the upper triangle onto the lower."""
    for row in range(len(matrix)):
        for column in range(row):
            matrix[row, column] = matrix[column, row]
