"""Category probabilities, for all six models.

Every model of Wright and Mok (2004) is ln(P[k] / P[k-1]) = B - D - F[k], so that

    P[k] is proportional to exp(k B - tau[k]),   tau[k] = k D + F[1] + ... + F[k].

The loops here take items as `(start, tau, odds, count_difficulty)`. Item i's categories are
`tau[start[i]:start[i + 1]]`, infinite for a category out of use. Two models have closed forms,
marked by values that are NaN for other items: `odds` is exp(D) for a plain dichotomy, and
`count_difficulty` is D for a Poisson count, whose mean and variance are both exp(B - D).
"""

import numpy as np

from rasch_engine.models.arrays import Floats, Ints, compiled
from rasch_engine.models.lanes import LANES, filled, gather, lane_sum

Kernel = tuple[Ints, Floats, Floats, Floats]


@compiled
def probabilities(kernel: Kernel, item: int, measure: float, out: Floats) -> float:
    """Put the item's category probabilities in `out`; return the log of their normaliser."""
    start, tau = kernel[0], kernel[1]
    first, size = start[item], start[item + 1] - start[item]
    top = -np.inf
    for k in range(size):
        out[k] = k * measure - tau[first + k]
        top = max(top, out[k])
    total = 0.0
    for k in range(size):
        out[k] = 1.0 if out[k] == top else np.exp(out[k] - top)
        total += out[k]
    for k in range(size):
        out[k] /= total
    return top + np.log(total)


@compiled
def mean_and_variance(probability: Floats, size: int) -> tuple[float, float]:
    mean = variance = 0.0
    for k in range(size):
        mean += k * probability[k]
    for k in range(size):
        variance += (k - mean) ** 2 * probability[k]
    return mean, variance


@compiled
def item_moments(kernel: Kernel, item: int, measure: float, scratch: Floats) -> tuple[float, float]:
    """The mean and variance of the score on one item."""
    start, count_difficulty = kernel[0], kernel[3][item]
    if count_difficulty == count_difficulty:
        rate = np.exp(min(measure - count_difficulty, 700.0))
        return rate, rate
    probabilities(kernel, item, measure, scratch)
    return mean_and_variance(scratch, start[item + 1] - start[item])


@compiled
def expected_score(
    kernel: Kernel, items: Ints, measure: float, scratch: Floats
) -> tuple[float, float]:
    """The mean and variance of the raw score on `items`."""
    odds = kernel[2]
    # Dichotomies need no exponential each, which is ten times faster; NaN tells of other items.
    ability = np.exp(measure)
    means = variances = filled(0.0)
    rest = len(items) // LANES * LANES
    for at in range(0, rest, LANES):
        chances = ability / (ability + gather(odds, items, at))
        means += chances
        variances += chances * (1 - chances)
    mean, variance = lane_sum(means), lane_sum(variances)
    for at in range(rest, len(items)):
        p = ability / (ability + odds[np.uint32(items[at])])
        mean += p
        variance += p * (1 - p)
    if mean == mean:
        return mean, variance
    mean = variance = 0.0
    for item in items:
        p = ability / (ability + odds[item])
        item_mean, item_variance = p, p * (1 - p)
        if p != p:
            item_mean, item_variance = item_moments(kernel, item, measure, scratch)
        mean += item_mean
        variance += item_variance
    return mean, variance


@compiled
def measure_for_score(
    kernel: Kernel, items: Ints, score: float, guess: float, tolerance: float, scratch: Floats
) -> tuple[float, float]:
    """The measure whose expected score on `items` is `score`, and the information there."""
    measure, below, above, reach = guess, -np.inf, np.inf, 1.0
    for _ in range(200):
        mean, variance = expected_score(kernel, items, measure, scratch)
        step = (score - mean) / max(variance, 1e-300)
        if abs(step) < tolerance or above - below < tolerance:
            return measure + max(-tolerance, min(tolerance, step)), variance
        if step > 0:
            below = measure
        else:
            above = measure
        if abs(step) > reach:
            step = reach if step > 0 else -reach
            reach *= 2
        measure += step
        if not below < measure < above:
            measure = (below + above) / 2
    return np.nan, np.nan


@compiled
def probability_table(kernel: Kernel, items: Ints, measures: Floats, width: int) -> Floats:
    """One row of category probabilities for each pair of an item and a measure."""
    out = np.zeros((len(items), width))
    for pair in range(len(items)):
        probabilities(kernel, items[pair], measures[pair], out[pair])
    return out


@compiled
def moments(kernel: Kernel, items: Ints, measures: Floats, width: int) -> tuple[Floats, Floats]:
    """The expected score and its variance for each pair of an item and a measure."""
    mean, variance, scratch = np.empty(len(items)), np.empty(len(items)), np.empty(width)
    odds, ability = kernel[2], 0.0
    for pair, item in enumerate(items):
        if pair == 0 or measures[pair] != measures[pair - 1]:
            ability = np.exp(measures[pair])
        p, q = ability / (ability + odds[item]), odds[item] / (ability + odds[item])
        mean[pair], variance[pair] = p, p * q
        if p != p:
            mean[pair], variance[pair] = item_moments(kernel, item, measures[pair], scratch)
    return mean, variance
