"""Point-measure correlations, and the most unexpected responses.

The point-measure correlation is that of an item's scores with the measures B, extreme persons
included. Its expected value is cov(E, B) / sqrt(var(B) (var(E) + mean W)), where, as in Winsteps,
an extreme person is expected to do just as they did.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasch_engine.diagnostics.measured import Measured
from rasch_engine.models.arrays import Bools, Floats, Ints, compiled
from rasch_engine.models.cores import bounds, in_parts
from rasch_engine.models.kernel import Kernel, item_moments
from rasch_engine.models.lanes import prefetch

MOST_UNEXPECTED = 100


@dataclass(frozen=True)
class Correlations:
    items: dict[str, Floats]
    worst: Floats  # by person: the largest squared standardised residual


def correlate(measured: Measured, items: Bools | None = None) -> Correlations:
    """For the `items`, by default all."""
    responses, parameters, measures = measured.responses, measured.parameters, measured.measures
    wanted = ~measured.extreme_items & (True if items is None else items)
    (member_start, members), worst = measured.groups.members, np.zeros(responses.n_persons)
    kernel, arrays, width = parameters.kernel, responses.arrays, parameters.models.width

    def add(part: slice) -> Floats:
        sums = np.zeros((responses.n_items, 9))
        _sum_products(
            kernel, *arrays, member_start[bounds(part)], members,
            measures.measure[part], measures.extreme[part], wanted, width, sums, worst,
        )  # fmt: skip
        return sums

    sums = np.sum(in_parts(add, len(measured.groups), len(responses.values)), axis=0)
    n, b, bb, x, xx, xb, e, ee, eb = sums.T
    columns = {
        "point_measure": correlation(n, x, b, xx, bb, xb),
        "expected_point_measure": correlation(n, e, b, ee, bb, eb),
    }
    return Correlations(columns, worst)


def correlation(n: Floats, a: Floats, b: Floats, aa: Floats, bb: Floats, ab: Floats) -> Floats:
    """Pearson's, from sums over `n` pairs; NaN where a side varies by no more than rounding."""
    spread_a, spread_b = n * aa - a**2, n * bb - b**2
    varies = (spread_a > 1e-10 * n * aa) & (spread_b > 1e-10 * n * bb)
    return (n * ab - a * b) / np.sqrt(np.where(varies, spread_a * spread_b, np.nan))


def unexpected(measured: Measured, worst: Floats, labels: NDArray[Any]) -> dict[str, Any]:
    """The responses with the largest standardised residuals. `labels` name the persons."""
    least = np.sort(worst)[-MOST_UNEXPECTED:][0] if len(worst) else 0.0
    persons = np.flatnonzero((worst >= least) & (worst > 0))
    text = np.array([str(label) for label in labels[persons]], str)
    order = np.lexsort((text, -worst[persons]))[:MOST_UNEXPECTED]
    persons, residuals = persons[order], measured.residuals(persons[order])
    z = np.where(measured.extreme_items[residuals.item], 0.0, residuals.standardised)
    top = np.argsort(-np.abs(z), kind="stable")[:MOST_UNEXPECTED]
    top = top[z[top] != 0]
    return {
        "candidate": labels[persons[residuals.row[top]]],
        "item": measured.parameters.models.names[residuals.item[top]],
        "response": residuals.response[top],
        "expected": residuals.expected[top],
        "z": z[top],
    }


@compiled
def _sum_products(
    kernel: Kernel, set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    member_start: Ints, members: Ints, measures: Floats, extreme: Bools, wanted: Bools,
    width: int, sums: Floats, worst: Floats,
) -> None:  # fmt: skip
    odds, scratch, n_items = kernel[2], np.empty(width), len(wanted)
    means, variances, weights = np.zeros(n_items), np.zeros(n_items), np.zeros(n_items)
    totals, squares, misses = np.zeros(n_items), np.zeros(n_items), np.zeros(n_items)
    bits = misses.view(np.int64)  # in the same order as the floats, and their maximum vectorises
    for group, measure in enumerate(measures):
        if np.isnan(measure):
            continue
        persons = members[member_start[group] : member_start[group + 1]]
        items = set_items[set_start[item_set[persons[0]]] : set_start[item_set[persons[0]] + 1]]
        ability, n = np.exp(measure), len(persons)
        for at, item in enumerate(items):
            totals[at] = squares[at] = weights[at] = 0.0
            if wanted[item]:
                mean = ability / (ability + odds[item])
                variance = mean * (1 - mean)
                if mean != mean:
                    mean, variance = item_moments(kernel, item, measure, scratch)
                means[at], variances[at] = mean, variance
                weights[at] = 0.0 if extreme[group] else 1 / max(variance, 1e-30)
        for place, person in enumerate(persons):
            soon = members[min(member_start[group] + place + 2, len(members) - 1)]
            prefetch(values, start[soon], start[soon + 1])
            mine, largest = values[start[person] : start[person + 1]], 0
            for at in range(len(mine)):
                x = float(mine[at])
                totals[at] += x
                squares[at] += x * x
                misses[at] = (x - means[at]) ** 2 * weights[at]
            for at in range(len(mine)):
                largest = max(largest, bits[at])
            worst[person] = np.int64(largest).view(np.float64)
        for at, item in enumerate(items):
            if wanted[item]:
                total = totals[at]
                mean, variance = (total / n, 0.0) if extreme[group] else (means[at], variances[at])
                terms = (
                    1.0 * n, n * measure, n * measure**2, total, squares[at], total * measure,
                    n * mean, n * (mean**2 + variance), n * mean * measure,
                )  # fmt: skip
                for column in range(9):
                    sums[item, column] += terms[column]
