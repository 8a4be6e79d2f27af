"""The expected raw score as a function of the measure, and its inverse."""

import numpy as np

from rasch_engine.models.arrays import Floats, Ints, compiled
from rasch_engine.models.cores import in_parts
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemParameters
from rasch_engine.models.kernel import Kernel, measure_for_score

EXTREME_ADJUSTMENT = 0.3


def score_limits(
    groups: ScoreGroups, score_range: tuple[Ints, Ints | Floats]
) -> tuple[Floats, Floats]:
    """The lowest and highest raw score on each group's items, given each item's own range."""
    lowest, highest = (groups.sets.total(limit)[groups.item_set] for limit in score_range)
    return lowest, highest


def measure_limits(groups: ScoreGroups, parameters: ItemParameters) -> tuple[Floats, Floats]:
    """As `score_limits`, where a count has no highest score."""
    lowest, highest = parameters.score_range
    open_ended = parameters.models.poisson & (lowest < highest)
    return score_limits(groups, (lowest, np.where(open_ended, np.inf, highest)))


def invert_score_curve(
    groups: ScoreGroups, score: Floats, parameters: ItemParameters, guess: Floats | None = None
) -> tuple[Floats, Floats]:
    """For each group, the measure whose expected score is `score`, and the information there.

    Each depends on its own items and score alone, to the bit, whoever else is measured.
    """
    sets = groups.sets
    if guess is None:
        lowest, highest = measure_limits(groups, parameters)
        centre = sets.total(np.nan_to_num(parameters.difficulty)) / np.maximum(sets.lengths, 1)
        room = np.where(np.isinf(highest), sets.lengths[groups.item_set], highest - score)
        guess = centre[groups.item_set] + np.log((score - lowest) / room)
    kernel, (measure, information) = parameters.kernel, np.full((2, len(score)), np.nan)

    def fill(part: slice) -> None:
        _invert(
            kernel, sets.start, sets.items, groups.item_set[part], score[part], guess[part],
            np.empty(parameters.models.width), measure[part], information[part],
        )  # fmt: skip

    in_parts(fill, len(score), 2 * groups.cells)
    return measure, information


@compiled
def _invert(
    kernel: Kernel, set_start: Ints, set_items: Ints, item_set: Ints,
    score: Floats, guess: Floats, scratch: Floats, measure: Floats, information: Floats,
) -> None:  # fmt: skip
    for g in range(len(score)):
        if not np.isnan(score[g]):
            items = set_items[set_start[item_set[g]] : set_start[item_set[g] + 1]]
            measure[g], information[g] = measure_for_score(
                kernel, items, score[g], guess[g], 1e-7, scratch
            )
