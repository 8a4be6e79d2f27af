"""Elementary symmetric functions, and the probabilities of responses given a raw score.

For any measure B, gamma[r] = P(r | B) exp(-r B) Z(B), where Z is the product of the items'
normalisers. P(r | B) is read off the raw score's characteristic function, a product over items, by
a discrete Fourier transform. Taking B near the score's own measure keeps every number of modest
size, so nothing overflows at any test length, and one B serves a run of neighbouring scores.
Leaving out one item's factor, or two, gives the first and second derivatives.

The transform's length and highest frequency follow from tail bounds, with errors under exp(-30).
"""

from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from rasch_engine.models.arrays import Floats, Ints, compiled
from rasch_engine.models.cores import in_parts
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemParameters
from rasch_engine.models.kernel import Kernel, expected_score, measure_for_score, probabilities

_TAIL = 30.0
_REACH = 3.5  # how many SDs from its expected score a measure serves
_FAINT = 1e-4  # a score less likely than this gets a measure of its own
_IMPOSSIBLE = 1e-12


@dataclass(frozen=True)
class Conditional:
    log_gamma: Floats  # by group; minus infinity for a score that cannot occur
    expected: Floats  # by column: the expected statistic, given the raw scores
    information: Floats  # columns by columns: the covariance of the statistics


def conditional(
    groups: ScoreGroups,
    weight: Floats,
    parameters: ItemParameters,
    column: Ints,
    value: Floats,
    *,
    information: bool = False,
) -> Conditional:
    """Sum over the groups with a `weight`.

    A response in a category adds its `value` to the statistic in its `column`, unless that is -1.
    """
    chosen = np.flatnonzero(weight)
    n_columns = int(column.max(initial=-1)) + 1
    kernel, score_range, sets = parameters.kernel, parameters.score_range, groups.sets
    logs = np.full(len(groups), -np.inf)

    def add(part: slice) -> tuple[Floats, Floats]:
        some = chosen[part]
        sums = np.zeros(n_columns), np.zeros((n_columns, n_columns) if information else (0, 0))
        logs[some] = _sweep(
            kernel, *score_range, sets.start, sets.items, groups.item_set[some],
            groups.raw_score[some], weight[some], column, value, parameters.models.width, *sums,
        )  # fmt: skip
        return sums

    # Of the groups' own items alone: a pilot's categories must not move the parts, and so the sums.
    steps = 10 * (groups.cells + int(sets.total(parameters.models.top)[groups.item_set].sum()))
    expected, matrices = zip(*in_parts(add, len(chosen), steps), strict=True)
    return Conditional(logs, reduce(iadd, expected), reduce(iadd, matrices))


def log_gamma(groups: ScoreGroups, parameters: ItemParameters) -> Floats:
    """The log of the elementary symmetric function of each group's items at its raw score."""
    size = len(parameters.cumulative)
    no_column, no_value = np.full(size, -1), np.zeros(size)
    return conditional(groups, np.ones(len(groups)), parameters, no_column, no_value).log_gamma


@compiled
def _sweep(
    kernel: Kernel, lowest: Ints, highest: Ints, set_start: Ints, set_items: Ints,
    item_set: Ints, raw_score: Ints, weight: Floats, column: Ints, value: Floats, width: int,
    expected: Floats, information: Floats,
) -> Floats:  # fmt: skip
    start = kernel[0]
    logs, scratch = np.full(len(weight), -np.inf), np.empty(width)
    p = np.empty(start[-1])
    g, measure, look_ahead = 0, 0.0, True
    while g < len(weight):
        items = set_items[set_start[item_set[g]] : set_start[item_set[g] + 1]]
        low = high = jump = 0
        for item in items:
            low, high = low + lowest[item], high + highest[item]
            jump = max(jump, highest[item] - lowest[item])
        if not low <= raw_score[g] <= high:
            g += 1
            continue
        stop = g + 1
        while stop < len(weight) and item_set[stop] == item_set[g] and raw_score[stop] <= high:
            stop += 1

        centre, variance = float(raw_score[g]), 0.0
        for ahead in range(0 if low == high else 2 if look_ahead and stop > g + 1 else 1):
            centre = min(centre + ahead * 2.5 * np.sqrt(variance), raw_score[stop - 1])
            centre = min(max(centre, low + 0.3), high - 0.3)
            measure, variance = measure_for_score(kernel, items, centre, measure, 1e-3, scratch)
        reach = max(_REACH * np.sqrt(variance) + 1, centre - raw_score[g])
        while raw_score[stop - 1] > centre + reach:
            stop -= 1

        log_normaliser = 0.0
        for item in items:
            log_normaliser += probabilities(kernel, item, measure, p[start[item] :])
        tail = _tail(kernel, items, measure, log_normaliser, variance, int(jump), scratch)
        # An odd length avoids w = pi, where an item with even chances has a factor of zero.
        period = min(high - low + 1, int(tail + reach) + 1) | 1
        turns = _turns(period, _highest_frequency(start, items, p), width)
        shares = _score_shares(start, items, p, turns, period, raw_score[g:stop])

        served = 0
        for row in range(stop - g):
            chance = shares[row, 0].sum()
            if chance < _FAINT and (row > 0 or look_ahead):
                break
            if chance > _IMPOSSIBLE:
                logs[g + row] = np.log(chance) + log_normaliser - raw_score[g + row] * measure
            for part in range(2):
                for q in range(shares.shape[2]):
                    shares[row, part, q] /= max(chance, _IMPOSSIBLE)
            served += 1
        if served and len(expected):
            mine = weight[g : g + served]
            _accumulate(start, items, p, turns, shares, mine, column, value, expected, information)
        g, look_ahead = g + served, served > 0
    return logs


@compiled
def _tail(
    kernel: Kernel, items: Ints, measure: float, log_normaliser: float, variance: float, jump: int,
    scratch: Floats,
) -> float:  # fmt: skip
    """How far from its mean a raw score must be, to fold onto the others without harm."""
    linear = _TAIL * jump / 3
    bernstein = linear + np.sqrt(linear**2 + 2 * _TAIL * variance)
    if jump <= 1 or linear**2 < _TAIL * variance:
        return bernstein
    # Where one item's range is large beside the SD, Chernoff's bound is much closer.
    tilt, above, below = min(np.sqrt(2 * _TAIL / variance), 1.0), 0.0, 0.0
    for item in items:
        above += probabilities(kernel, item, measure + tilt, scratch)
        below += probabilities(kernel, item, measure - tilt, scratch)
    shift = tilt * expected_score(kernel, items, measure, scratch)[0]
    return min(bernstein, (_TAIL + max(above - shift, below + shift) - log_normaliser) / tilt)


@compiled
def _highest_frequency(start: Ints, items: Ints, p: Floats) -> float:
    """Above it the product of the items' factors is negligible, even with two of them left out."""
    adjacent = variation = 0.0
    for item in items:
        variation += p[start[item]] + p[start[item + 1] - 1]
        for c in range(start[item] + 1, start[item + 1]):
            adjacent += p[c - 1] * p[c]
            variation += abs(p[c] - p[c - 1])
    # With s = sin(w / 2), a factor's size is at most exp(-2 s^2 sum P[k-1] P[k]),
    sine = np.sqrt(_TAIL / max(2 * adjacent - 1, 1e-9))
    # and at most sum |P[k] - P[k-1]| / 2 s, which is the closer bound for many categories.
    others = len(items) - 2
    if others > 0:
        sine = min(sine, variation / (2 * others) * np.exp(_TAIL / others))
    return 2 * np.arcsin(min(sine, 1.0))


@compiled
def _turns(period: int, top: float, width: int) -> Floats:
    """Cos and sin of k w, for each category k and each frequency w up to `top`."""
    turns = np.empty((width, 2, min(period // 2, int(top * period / (2 * np.pi))) + 1))
    circle = np.empty((2, min(period, width * turns.shape[2])))
    for at in range(circle.shape[1]):
        angle = 2 * np.pi * at / period
        circle[0, at], circle[1, at] = np.cos(angle), np.sin(angle)
    for k in range(width):
        for q in range(turns.shape[2]):
            at = k * q % period
            turns[k, 0, q], turns[k, 1, q] = circle[0, at], circle[1, at]
    return turns


@compiled
def _factor(p: Floats, first: int, size: int, turns: Floats, out: Floats) -> None:
    """One item's characteristic function, as real and imaginary parts."""
    for part in range(2):
        for q in range(out.shape[1]):
            out[part, q] = p[first] * turns[0, part, q] + p[first + 1] * turns[1, part, q]
        for k in range(2, size):
            for q in range(out.shape[1]):
                out[part, q] += p[first + k] * turns[k, part, q]


@compiled
def _score_shares(
    start: Ints, items: Ints, p: Floats, turns: Floats, period: int, scores: Ints
) -> Floats:
    """Each frequency's share of P(r | B), for each score r; the real parts sum to P(r | B)."""
    n = turns.shape[2]
    real, imaginary, factor = np.ones(n), np.zeros(n), np.empty((2, n))
    for item in items:
        _factor(p, start[item], start[item + 1] - start[item], turns, factor)
        for q in range(n):
            a, b = real[q], imaginary[q]
            real[q] = a * factor[0, q] - b * factor[1, q]
            imaginary[q] = a * factor[1, q] + b * factor[0, q]
    shares = np.empty((len(scores), 2, n))
    for row, score in enumerate(scores):
        angle = -2 * np.pi * (score % period) / period
        turn, phase = complex(np.cos(angle), np.sin(angle)), complex(1 / period, 0)
        for q in range(n):
            # Negative frequencies mirror the positive ones, which therefore count twice.
            share = complex(real[q], imaginary[q]) * phase * (2 if q else 1)
            shares[row, 0, q], shares[row, 1, q] = share.real, share.imag
            phase *= turn
    return shares


@compiled
def _accumulate(
    start: Ints, items: Ints, p: Floats, turns: Floats, shares: Floats, weight: Floats,
    column: Ints, value: Floats, expected: Floats, information: Floats,
) -> None:  # fmt: skip
    """Add one run of scores to the expected counts and their covariance.

    With u = a category's term over its item's factor, P(category | r) = Re sum(share u), and for
    categories of two items P(both | r) = Re sum(share u u').
    """
    n, size = turns.shape[2], 0
    total, factor, terms = np.zeros((2, n)), np.empty((2, n)), np.empty(n)
    for row in range(len(weight)):
        for part in range(2):
            for q in range(n):
                total[part, q] += weight[row] * shares[row, part, q]
    last = -1
    for item in items:
        for c in range(start[item], start[item + 1]):
            size += column[c] > last
            last = max(last, column[c])
    u, weighted = np.zeros((size, 2 * n)), np.empty((size if len(information) else 0, 2 * n))
    columns, owner = np.empty(size, np.int64), np.empty(size, np.int64)
    a = -1
    for item in items:
        before = a
        for k in range(start[item + 1] - start[item]):
            c = start[item] + k
            if column[c] < 0:
                continue
            if a == before:
                _factor(p, start[item], start[item + 1] - start[item], turns, factor)
            if a == before or columns[a] != column[c]:
                a += 1
                columns[a], owner[a] = column[c], item
            count = 0.0
            for q in range(n):
                scale = value[c] * p[c] / (factor[0, q] ** 2 + factor[1, q] ** 2)
                re = scale * (turns[k, 0, q] * factor[0, q] + turns[k, 1, q] * factor[1, q])
                im = scale * (turns[k, 1, q] * factor[0, q] - turns[k, 0, q] * factor[1, q])
                u[a, q] += re
                u[a, n + q] -= im
                terms[q] = total[0, q] * re - total[1, q] * im
            for q in range(n):
                count += terms[q]
            expected[column[c]] += count
            if len(information):
                information[column[c], column[c]] += value[c] * count
    if len(weighted) == 0:
        return
    for a in range(size):
        for q in range(n):
            weighted[a, q] = total[0, q] * u[a, q] + total[1, q] * u[a, n + q]
            weighted[a, n + q] = total[1, q] * u[a, q] - total[0, q] * u[a, n + q]
    given = np.dot(u, shares[: len(weight)].reshape(len(weight), 2 * n).T)
    for a in range(size):
        for row in range(len(weight)):
            given[a, row] *= np.sqrt(weight[row])
    both, product = np.dot(u, weighted.T), np.dot(given, given.T)
    for a in range(size):
        line = information[columns[a]]
        for b in range(size):
            line[np.uint64(columns[b])] += (owner[a] != owner[b]) * both[a, b] - product[a, b]
