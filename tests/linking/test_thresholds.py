"""Anchors whose thresholds move while their difficulty stays."""

import numpy as np
import pytest
from programmes import codes, scores, spread

from rasch_engine.reporting.year.flags import flag_groups
from rasch_engine.reporting.year.results import read_year

THRESHOLDS = np.array([-0.8, 0.0, 0.8])
STEPS = {item: difficulty + THRESHOLDS for item, difficulty in spread("a", 14, -1, 1).items()}


def flagged(programme):
    flags = programme.compute().table(2022, "items")["flags"]
    return [item for item, own in flags.items() if "threshold_drift" in codes(own)]


def lines(programme):
    groups = flag_groups(read_year(programme.results(2022)))
    return {
        case.line for group in groups if group.code == "threshold_drift" for case in group.cases
    }


@pytest.mark.parametrize("estimator", ["cml", "mml", "jml"])
def test_wider_thresholds_are_flagged_and_unanchoring_banks_them(programme, estimator):
    programme.configure(f"cut: 0.0, estimator: {estimator}")
    programme.add(2021, scores(STEPS, 2000, 1), max_score=3)
    wider = {"a07": STEPS["a07"] + THRESHOLDS}
    programme.add(2022, scores(STEPS | wider, 2000, 2), max_score=3)
    assert flagged(programme) == ["a07"]
    item = programme.table(2022, "items").loc["a07"]
    assert item["anchored"] and not item["drift"]
    assert [line[:13] for line in lines(programme)] == ["unanchor,a07,"]

    assert flagged(programme.decide(2022, "unanchor,a07,")) == []
    banked = programme.table(2022, "bank")["thresholds"]["a07"]
    assert banked == pytest.approx(2 * THRESHOLDS, abs=0.3)


def test_a_rating_scale_is_flagged_on_each_item_with_no_line(programme):
    wider = {item: steps + THRESHOLDS for item, steps in STEPS.items()}
    for year, steps in ((2021, STEPS), (2022, wider)):
        programme.add(year, scores(steps, 1000, year), max_score=3, model="rating_scale")
    assert flagged(programme) == list(STEPS)
    assert lines(programme) == {""}


def test_the_error_of_a_small_first_cohort_is_no_drift(programme):
    programme.add(2021, scores(STEPS, 80, 1), max_score=3)
    assert flagged(programme.add(2022, scores(STEPS, 5000, 2), max_score=3)) == []
    moves = np.stack(programme.table(2021, "bank")["thresholds"]) - THRESHOLDS
    assert (np.abs(moves) > 0.5).any()
