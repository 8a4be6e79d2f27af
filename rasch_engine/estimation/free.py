"""A year's free item estimates, as linking takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rasch_engine.models.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from rasch_engine.estimation.estimates import Estimates


@dataclass(frozen=True)
class FreeEstimates:
    """Difficulties with no anchor held, one for each item of the year; NaN if not estimated.

    Forms that share no item fall into separate components, each centred on its own mean, and each
    needs its own shift onto the bank's scale.
    """

    difficulty: Floats
    se: Floats
    covariance: Floats | None  # items by items; None where it is not known or too large to hold
    component: Ints  # from 0; -1 if not estimated
    extreme: Bools  # all right or all wrong: the value is a convention, with a wide SE
    parts: Sequence["Estimates"] = ()  # of each component, with its thresholds

    @classmethod
    def of(cls, parts: list["Estimates"], n: int) -> "FreeEstimates":
        """From the estimates of each component, for `n` items."""
        difficulty, se, extreme = np.full(n, np.nan), np.full(n, np.nan), np.zeros(n, bool)
        component = np.full(n, -1)
        for number, part in enumerate(parts):
            new, values = part.parameters.known & (component < 0), part.parameters.difficulty
            difficulty[new] = values[new] - values[new & ~part.extreme].mean()
            se[new], component[new], extreme[new] = part.se[new], number, part.extreme[new]
        covariances = [part.covariance for part in parts if part.covariance is not None]
        covariance = None
        if parts and len(covariances) == len(parts):
            covariance = sum(covariances[1:], covariances[0].copy())
            covariance[np.diag_indices(n)] = np.nan_to_num(se) ** 2
        return cls(difficulty, se, covariance, component, extreme, parts)
