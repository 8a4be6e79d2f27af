"""Anchors whose thresholds have moved, which their difficulty need not show."""

import numpy as np

from rasch_engine.diagnostics.flags import Flag
from rasch_engine.estimation.estimates import Estimates
from rasch_engine.models.arrays import Bools, Floats
from rasch_engine.models.items import ItemParameters

_MATTERS, _LEAST_Z = 0.5, 3.0  # logits, and standard errors


def threshold_flags(
    free: Estimates, banked: ItemParameters, bank_se: Floats, holds: Bools
) -> list[Flag]:
    """Compare the thresholds that both calibrations have, each about the mean of its item's.

    The bank keeps no errors of thresholds. They are taken to stand to this year's as the error of
    the item's difficulty does.
    """
    models = banked.models
    with np.errstate(invalid="ignore"):
        move = np.diff(free.parameters.cumulative - banked.cumulative, prepend=np.nan)
    compared = (holds & models.rated)[models.item] & (models.score > 0) & np.isfinite(move)
    compared &= free.step_se > 0
    move = np.where(compared, move, 0.0)
    move -= (models.total(move) / np.maximum(models.total(compared), 1))[models.item]
    se = free.step_se * np.hypot(1, np.nan_to_num(bank_se / free.se))[models.item]
    size = np.where(compared & (np.abs(move) > np.maximum(_MATTERS, _LEAST_Z * se)), abs(move), 0)
    flags = []
    for item in np.unique(models.item[size > 0]).tolist():
        at = models.start[item] + size[models.start[item] : models.start[item + 1]].argmax()
        message = (
            f"Its threshold from {models.score[at] - 1} to {models.score[at]} points came out "
            f"{size[at]:.2f} logits {'higher' if move[at] > 0 else 'lower'} than in the bank "
            f"(standard error {se[at]:.2f}). It is still scored with the bank's thresholds."
        )
        flags.append(Flag(item, "threshold_drift", message))
    return flags
