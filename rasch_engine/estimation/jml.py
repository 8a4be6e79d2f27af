"""Joint maximum likelihood, as Winsteps does it: no bias correction, and SE = 1/sqrt(sum W).

The persons' measures are solved afresh for each set of item values, which leaves a likelihood in
the items alone. Its maximum is the joint one.
"""

from dataclasses import dataclass

import numpy as np

from rasch_engine.estimation import information
from rasch_engine.estimation.design import Design
from rasch_engine.models.arrays import Floats, Ints, compiled, owners, sum_by
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemParameters
from rasch_engine.models.kernel import Kernel, mean_and_variance, probabilities
from rasch_engine.models.responses import Responses
from rasch_engine.models.score_curve import EXTREME_ADJUSTMENT, invert_score_curve, measure_limits


@dataclass
class JointLikelihood:
    groups: ScoreGroups
    weight: Floats  # persons in each group; zero for a group that is set aside
    design: Design
    anchors: Floats | float = np.nan  # by group: a measure that is held
    products: float = 2e8  # that the whole information may cost
    _last: Floats | None = None

    def expected(self, parameters: ItemParameters) -> Floats:
        measure, _ = self._measures(parameters)
        counts, _ = expected_counts(self.groups, self.weight, measure, parameters)
        return self.design.statistics(counts)

    def with_information(self, parameters: ItemParameters) -> tuple[Floats, Floats]:
        """The statistics' covariance, less the part that estimating each measure takes."""
        design, groups = self.design, self.groups
        measure, precision = self._measures(parameters)
        counts, _ = expected_counts(groups, self.weight, measure, parameters)
        whole = information.affordable(design, groups, self.products)
        matrix = information.empty(design, whole=whole)
        information.add_squares(matrix, design, counts)
        chosen = np.flatnonzero(self.weight)
        for rows, vectors in information.batches(design, groups, chosen, 2):
            some = chosen[rows]
            _means_and_slopes(
                parameters.kernel, groups.sets.start, groups.sets.items, groups.item_set[some],
                self.weight[some], measure[some], precision[some],
                design.column, design.value, vectors.columns, vectors.values,
            )  # fmt: skip
            for row, across in enumerate((False, True)):
                one = information.Vectors(vectors.start, vectors.columns, vectors.values[[row]])
                information.subtract_products(matrix, design, one, across_items=across)
        return design.statistics(counts), matrix

    def _measures(self, parameters: ItemParameters) -> tuple[Floats, Floats]:
        free = (self.weight > 0) & np.isnan(self.anchors)
        score = np.where(free, self.groups.raw_score, np.nan)
        self._last, precision = invert_score_curve(self.groups, score, parameters, self._last)
        return np.where(free, self._last, self.anchors), np.where(free, precision, np.inf)


def expected_counts(
    groups: ScoreGroups, weight: Floats, measure: Floats, parameters: ItemParameters
) -> tuple[Floats, Floats]:
    """For `weight` persons at each group's measure: counts by category, and sum W by item."""
    sets = groups.sets
    return _expected(parameters.kernel, sets.start, sets.items, groups.item_set, weight, measure)


def winsteps_displacement(
    observed: Floats, here: Floats, a_logit_on: Floats, lowest: Floats, highest: Floats
) -> Floats:
    """Winsteps' DISPL: how far an anchor would move, with the other side of the data held.

    With g the log odds of a total score between its limits, it is (g(observed) - g(T(0))) /
    (g(T(1)) - g(T(0))), where T is the expected total `here` and `a_logit_on`.
    """

    def log_odds(score: Floats) -> Floats:
        return np.log((score - lowest) / np.where(np.isinf(highest), 1.0, highest - score))

    with np.errstate(divide="ignore", invalid="ignore"):
        inside = np.clip(observed, lowest + EXTREME_ADJUSTMENT, highest - EXTREME_ADJUSTMENT)
        return (log_odds(inside) - log_odds(here)) / (log_odds(a_logit_on) - log_odds(here))


def item_displacement(
    responses: Responses, groups: ScoreGroups, measure: Floats, parameters: ItemParameters
) -> Floats:
    """DISPL of each item. `measure` is by group, and NaN for those set aside."""
    counts = responses.tally(parameters.models.start, ~np.isnan(measure[groups.of_person]))
    models, weight = parameters.models, np.where(np.isnan(measure), 0.0, groups.size)
    totals = [
        models.total(models.score * expected_counts(groups, weight, measure - on, parameters)[0])
        for on in (0, 1)
    ]
    n, (lowest, highest) = models.total(counts), parameters.score_range
    most = np.where(models.poisson, np.inf, n * highest)
    observed = models.total(models.score * counts)
    return winsteps_displacement(observed, totals[0], totals[1], n * lowest, most)


def person_displacement(
    groups: ScoreGroups, measure: Floats, parameters: ItemParameters
) -> tuple[Floats, Floats]:
    """DISPL and the model SE of each group at a `measure` that is held, or NaN."""
    chosen = np.flatnonzero(~np.isnan(measure))
    taken = groups.sets.take(groups.item_set[chosen], parameters.known)
    group = chosen[owners(taken.start)]
    here, variance, further, _ = (
        sum_by(group, moment, len(groups))
        for on in (0, 1)
        for moment in parameters.moments(taken.items, measure[group] + on)
    )
    limits = measure_limits(groups, parameters)
    moved = winsteps_displacement(groups.raw_score.astype(float), here, further, *limits)
    return np.where(variance > 0, moved, np.nan), np.where(variance > 0, variance, np.nan) ** -0.5


@compiled
def _expected(
    kernel: Kernel, set_start: Ints, set_items: Ints, item_set: Ints,
    weight: Floats, measures: Floats,
) -> tuple[Floats, Floats]:  # fmt: skip
    start, tau, odds, _ = kernel
    counts, p, variances = np.zeros(len(tau)), np.empty(len(tau)), np.zeros(len(odds))
    for group, n in enumerate(weight):
        if n == 0:
            continue
        ability = np.exp(measures[group])
        for item in set_items[set_start[item_set[group]] : set_start[item_set[group] + 1]]:
            first, right = start[item], ability / (ability + odds[item])
            if right == right:
                counts[first] += n * (1 - right)
                counts[first + 1] += n * right
                variances[item] += n * right * (1 - right)
                continue
            probabilities(kernel, item, measures[group], p)
            variances[item] += n * mean_and_variance(p, start[item + 1] - first)[1]
            for k in range(start[item + 1] - first):
                counts[first + k] += n * p[k]
    return counts, variances


@compiled
def _means_and_slopes(
    kernel: Kernel, set_start: Ints, set_items: Ints, item_set: Ints,
    weight: Floats, measures: Floats, precision: Floats,
    column: Ints, value: Floats, columns: Ints, out: Floats,
) -> None:  # fmt: skip
    """Each statistic's mean, and its slope in the measure over the measure's root information."""
    start, p, at = kernel[0], np.empty(len(column)), -1
    for group, measure in enumerate(measures):
        root, scale = np.sqrt(weight[group]), precision[group] ** -0.5
        for item in set_items[set_start[item_set[group]] : set_start[item_set[group] + 1]]:
            last, mean = -1, 0.0
            for k in range(start[item + 1] - start[item]):
                c = start[item] + k
                if column[c] < 0:
                    continue
                if last < 0:
                    probabilities(kernel, item, measure, p)
                    mean = mean_and_variance(p, start[item + 1] - start[item])[0]
                at += column[c] != last
                columns[at] = last = column[c]
                out[0, at] += root * value[c] * p[k]
                out[1, at] += root * value[c] * p[k] * (k - mean) * scale
