"""Infit and outfit of items and persons, and the person statistics lz and lz*.

A response x has the mean E, the variance W and the fourth central moment C. From Wright and
Masters (1982):

    infit  = sum (x - E)^2 / sum W          q^2 = sum (C - W^2) / (sum W)^2
    outfit = mean of (x - E)^2 / W          q^2 = sum (C / W^2) / N^2 - 1 / N
    z      = (mean square^(1/3) - 1) 3 / q + q / 3,  with q at most sqrt(2)

lz standardises the log likelihood; lz* (Snijders, 2001) allows for the measure being estimated.
Extreme persons and items fit perfectly by construction, and take no part.
"""

from dataclasses import dataclass

import numpy as np

from rasch_engine.models.arrays import Bools, Floats, Ints, compiled
from rasch_engine.models.cores import bounds, in_parts
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemParameters
from rasch_engine.models.kernel import Kernel, mean_and_variance, probabilities
from rasch_engine.models.lanes import LANES, filled, gather, lane_sum, load, prefetch, store
from rasch_engine.models.responses import Responses
from rasch_engine.scoring.measures import Measures

# Columns of the sums. The first six are kept for items too.
_N, _W, _IN_VARIANCE, _OUT_VARIANCE, _SQUARED, _STANDARDISED = range(6)
_LOG, _RESIDUAL, _LOG_VARIANCE, _LOG_COVARIANCE = range(6, 10)


@dataclass(frozen=True)
class FitStatistics:
    """Columns by item and by person; NaN where there is nothing to judge."""

    items: dict[str, Floats]
    persons: dict[str, Floats]
    model_se: Floats  # by item: 1/sqrt(sum W)


def fit_statistics(
    responses: Responses,
    groups: ScoreGroups,
    measures: Measures,
    parameters: ItemParameters,
    extreme_items: Bools,
) -> FitStatistics:
    """`measures` are by group."""
    measure = np.where(measures.extreme, np.nan, measures.measure)
    counted = parameters.models.poisson
    person_sums = np.zeros((responses.n_persons, _LOG_COVARIANCE + 1))
    parameters = parameters.allowing(responses.highest()) if counted.any() else parameters
    kernel, arrays, (member_start, members) = parameters.kernel, responses.arrays, groups.members
    plain = not np.isnan(kernel[2][responses.counts > 0]).any()

    def add(part: slice) -> Floats:
        sums = np.zeros((responses.n_items, _STANDARDISED + 1))
        (_sum_dichotomies if plain else _sum_residuals)(
            kernel, *arrays, member_start[bounds(part)], members,
            measure[part], extreme_items, sums, person_sums,
        )  # fmt: skip
        return sums

    item_sums = np.sum(in_parts(add, len(groups), 3 * len(responses.values)), axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        model_se = np.where(item_sums[:, _W] > 0, item_sums[:, _W] ** -0.5, np.nan)
        persons = _mean_squares(person_sums.T) | _log_likelihood_fit(person_sums.T)
        return FitStatistics(_mean_squares(item_sums.T), persons, model_se)


def _mean_squares(sums: Floats) -> dict[str, Floats]:
    infit, outfit = sums[_SQUARED] / sums[_W], sums[_STANDARDISED] / sums[_N]
    return {
        "infit": infit,
        "outfit": outfit,
        "infit_z": wilson_hilferty(infit, sums[_IN_VARIANCE] / sums[_W] ** 2),
        "outfit_z": wilson_hilferty(outfit, sums[_OUT_VARIANCE] / sums[_N] ** 2 - 1 / sums[_N]),
    }


def wilson_hilferty(mean_square: Floats, variance: Floats) -> Floats:
    q = np.sqrt(np.where(variance > 1e-14, np.minimum(variance, 2.0), np.nan))
    return (np.cbrt(mean_square) - 1) * 3 / q + q / 3


def _log_likelihood_fit(sums: Floats) -> dict[str, Floats]:
    slope = sums[_LOG_COVARIANCE] / sums[_W]

    def standardised(value: Floats, variance: Floats) -> Floats:
        return np.where(np.isfinite(value) & (variance > 1e-10), value / np.sqrt(variance), np.nan)

    return {
        "lz": standardised(sums[_LOG], sums[_LOG_VARIANCE]),
        "lz_star": standardised(
            sums[_LOG] - slope * sums[_RESIDUAL],
            sums[_LOG_VARIANCE] - slope * sums[_LOG_COVARIANCE],
        ),
    }


@compiled
def _sum_residuals(
    kernel: Kernel, set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    member_start: Ints, members: Ints, measures: Floats, skipped: Bools,
    item_sums: Floats, person_sums: Floats,
) -> None:  # fmt: skip
    """Work out each category's residuals once for a group; its members then look them up."""
    first_cell, tau, _, _ = kernel
    table, seen = np.zeros((len(tau), 4)), np.zeros(len(tau), np.int64)
    p, cells = np.empty(len(tau)), np.empty(len(skipped), np.uint32)
    shared = np.zeros(person_sums.shape[1])
    for group, measure in enumerate(measures):
        if np.isnan(measure):
            continue
        persons = members[member_start[group] : member_start[group + 1]]
        items = set_items[set_start[item_set[persons[0]]] : set_start[item_set[persons[0]] + 1]]
        shared[:] = 0.0
        for at, item in enumerate(items):
            cells[at] = first = first_cell[item]
            if skipped[item]:
                continue
            size = first_cell[item + 1] - first
            probabilities(kernel, item, measure, p)
            mean, variance = mean_and_variance(p, size)
            variance = max(variance, 1e-150)
            fourth = mean_log = 0.0
            for k in range(size):
                fourth += p[k] * (k - mean) ** 4
                mean_log += p[k] * (k * measure - tau[first + k]) if p[k] > 0 else 0.0
            for k in range(size):
                log = k * measure - tau[first + k] - mean_log
                table[first + k, 0], table[first + k, 1] = (
                    (k - mean) ** 2,
                    (k - mean) ** 2 / variance,
                )
                table[first + k, 2], table[first + k, 3] = log, k - mean
                if p[k] > 0:
                    shared[_LOG_VARIANCE] += p[k] * log**2
                    shared[_LOG_COVARIANCE] += p[k] * log * (k - mean)
            terms = (1.0, variance, fourth - variance**2, fourth / variance**2)
            for column in range(4):
                shared[column] += terms[column]
                item_sums[item, column] += len(persons) * terms[column]
        for person in persons:
            mine = values[start[person] : start[person + 1]]
            squared = standardised = log = residual = 0.0
            for at in range(len(mine)):
                cell = np.uint64(cells[at] + mine[at])
                seen[cell] += 1
                squared += table[cell, 0]
                standardised += table[cell, 1]
                log += table[cell, 2]
                residual += table[cell, 3]
            shared[_SQUARED], shared[_STANDARDISED] = squared, standardised
            shared[_LOG], shared[_RESIDUAL] = log, residual
            for column in range(len(shared)):
                person_sums[person, column] = shared[column]
        for item in items:
            for c in range(first_cell[item], first_cell[item + 1]):
                item_sums[item, _SQUARED] += seen[c] * table[c, 0]
                item_sums[item, _STANDARDISED] += seen[c] * table[c, 1]
                seen[c] = 0


@compiled
def _sum_dichotomies(
    kernel: Kernel, set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    member_start: Ints, members: Ints, measures: Floats, skipped: Bools,
    item_sums: Floats, person_sums: Floats,
) -> None:  # fmt: skip
    """The same sums, faster: C = W - 3 W^2, and the log likelihood is (x - E)(B - D)."""
    # One more item, which is not judged, fills the last lanes.
    room = len(skipped) + LANES
    odds, difficulty, counts = np.zeros(room), np.zeros(room), np.zeros(room)
    for each, value in enumerate(kernel[2]):
        odds[each], difficulty[each], counts[each] = value, np.log(value), not skipped[each]
    p, w, weight, logit = np.zeros(room), np.zeros(room), np.zeros(room), np.zeros(room)
    judged, miss, right = np.zeros(room), np.zeros(room), np.zeros(room)
    items = np.empty(room, np.int32)
    for group, measure in enumerate(measures):
        if np.isnan(measure):
            continue
        persons = members[member_start[group] : member_start[group + 1]]
        taken = set_items[set_start[item_set[persons[0]]] : set_start[item_set[persons[0]] + 1]]
        inability, length = np.exp(-measure), len(taken)
        for at in range(length):
            items[at], right[at] = taken[at], 0.0
        for at in range(length, length + LANES):
            items[at], miss[at] = len(skipped), 0.0
        n = total = squares = inverses = log_variance = log_covariance = filled(0.0)
        for at in range(0, length, LANES):
            ratio, counted = gather(odds, items, at) * inability, gather(counts, items, at)
            chance, logits = 1 / (1 + ratio), measure - gather(difficulty, items, at)
            variance = chance * chance * ratio + 1e-150
            inverse, variance = counted / variance, counted * variance
            store(p, at, chance)
            store(w, at, variance)
            store(weight, at, inverse)
            store(logit, at, logits)
            store(judged, at, counted)
            n, total, inverses = n + counted, total + variance, inverses + inverse
            squares += variance * variance
            log_covariance += variance * logits
            log_variance += variance * logits * logits
        for place, person in enumerate(persons):
            soon = members[min(member_start[group] + place + 2, len(members) - 1)]
            prefetch(values, start[soon], start[soon + 1])
            mine = values[start[person] : start[person + 1]]
            for at in range(len(mine)):
                right[at] += mine[at]
                miss[at] = (mine[at] - p[at]) * judged[at]
            squared = standardised = log = residual = filled(0.0)
            for at in range(0, length, LANES):
                misses = load(miss, at)
                squared += misses * misses
                standardised += misses * misses * load(weight, at)
                log += misses * load(logit, at)
                residual += misses
            own = person_sums[person]
            own[_N], own[_W] = lane_sum(n), lane_sum(total)
            own[_IN_VARIANCE] = lane_sum(total - 4 * squares)
            own[_OUT_VARIANCE] = lane_sum(inverses - 3 * n)
            own[_SQUARED], own[_STANDARDISED] = lane_sum(squared), lane_sum(standardised)
            own[_LOG], own[_RESIDUAL] = lane_sum(log), lane_sum(residual)
            own[_LOG_VARIANCE] = lane_sum(log_variance)
            own[_LOG_COVARIANCE] = lane_sum(log_covariance)
        size = float(len(persons))
        for at in range(length):
            miss[at] = right[at] * (1 - p[at]) ** 2 + (size - right[at]) * p[at] ** 2
        for at in range(length):
            if judged[at]:
                item, spread, reciprocal, square = np.uint32(items[at]), w[at], weight[at], miss[at]
                item_sums[item, _N] += size
                item_sums[item, _W] += size * spread
                item_sums[item, _IN_VARIANCE] += size * spread * (1 - 4 * spread)
                item_sums[item, _OUT_VARIANCE] += size * (reciprocal - 3)
                item_sums[item, _SQUARED] += square
                item_sums[item, _STANDARDISED] += square * reciprocal
