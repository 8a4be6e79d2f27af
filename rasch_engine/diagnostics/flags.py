"""Reasons to look at an item. Each reads `code: a sentence`."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rasch_engine.estimation.estimates import Estimates
from rasch_engine.models.arrays import Bools, Ints
from rasch_engine.models.items import ItemParameters


@dataclass(frozen=True)
class Flag:
    item: int
    code: str
    message: str


def flag(items: Bools, code: str, message: str) -> list[Flag]:
    return [Flag(item, code, message) for item in np.flatnonzero(items).tolist()]


def flag_lists(flags: Iterable[Flag], n_items: int) -> list[list[str]]:
    lists: list[list[str]] = [[] for _ in range(n_items)]
    for found in flags:
        lists[found.item].append(f"{found.code}: {found.message}")
    return lists


def estimation_flags(
    estimates: Estimates, banked: ItemParameters, counts: Ints, tried: Bools
) -> list[Flag]:
    """What could not be estimated in the usual way, among the items that were `tried`."""
    parameters, models = estimates.parameters, banked.models
    taken = counts > 0
    flags = flag(tried & ~taken, "no_responses", "No candidate in the calibration sample took it.")
    flags += flag(
        tried & taken & ~parameters.known,
        "not_estimable",
        "It is isolated: its responses allow no comparison with the other items.",
    )
    flags += flag(
        estimates.extreme,
        "extreme",
        "Everyone had the same end score on it, so its total was moved 0.3 inward to give a value.",
    )
    # Ties, and ranks that start at 1, leave categories unused as a matter of course.
    polytomous = (parameters.known & models.rated)[models.item]
    for category in np.flatnonzero(polytomous & ~parameters.in_use).tolist():
        message = (
            f"Category {models.score[category]} was not used (extreme scores aside). It keeps its "
            "number, and the thresholds next to it have no estimate."
        )
        flags.append(Flag(int(models.item[category]), "unused_category", message))
    first_used = polytomous & parameters.in_use & ~banked.in_use
    for category in np.flatnonzero(first_used & banked.has_thresholds[models.item]).tolist():
        message = (
            f"Category {models.score[category]} is used for the first time, so the thresholds "
            "next to it are new estimates."
        )
        flags.append(Flag(int(models.item[category]), "new_category", message))
    return flags
