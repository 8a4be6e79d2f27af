"""Unused categories, extreme scores, data with no finite estimate, and wrong arguments."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from engine.simulated import draw, named, right
from numpy.testing import assert_allclose
from programmes import codes
from scipy import sparse

from rasch_engine import EstimationError, InputError, calibrate

pytestmark = pytest.mark.filterwarnings("error")
each_estimator = pytest.mark.parametrize("estimator", ["cml", "jml", "mml"])
STEPS = np.array([-1.0, 0.0, 1.3])


def exam(seed, n=2000, mean=0.0):
    rng = np.random.default_rng(seed)
    return named(draw(rng, rng.normal(mean, 1, n), [*np.linspace(-1.5, 1.5, 30), STEPS]))


@each_estimator
@pytest.mark.parametrize(("unused", "no_estimate"), [(0, [0]), (1, [0, 1]), (3, [2])])
def test_an_unused_category_keeps_its_number_until_it_is_used(estimator, unused, no_estimate):
    scores, model = exam(1).query(f"i030 != {unused}"), pd.DataFrame({"max_score": 3}, ["i030"])
    first = calibrate(scores, None, estimator, model)
    essay = first.items.loc["i030"]
    assert (
        codes(essay["flags"]) == ["unused_category"] and f"Category {unused} " in essay["flags"][0]
    )
    assert list(np.flatnonzero(np.isnan(essay["thresholds"]))) == no_estimate
    assert list(first.persons["raw_score"]) == list(scores.sum(axis=1))

    essay = calibrate(exam(2), first.items, estimator, model).items.loc["i030"]
    assert codes(essay["flags"]) == ["new_category"]
    assert_allclose(essay["difficulty"] + essay["thresholds"], STEPS, atol=0.3)


@each_estimator
def test_a_rating_scale_item_may_skip_categories_that_others_use(estimator):
    rng = np.random.default_rng(3)
    scores = draw(rng, rng.normal(size=300), np.linspace(-1, 1, 8)[:, None] + STEPS)
    scores[:, 0], scores[:, 1], scores[:, 2] = 3, 1, np.minimum(scores[:, 2], 2)
    items = calibrate(scores, None, estimator, "rating_scale").items
    assert list(items["extreme"]) == [True] + [False] * 7
    assert items["difficulty"].idxmin() == 0 and items["se"].notna().all()
    assert len({tuple(steps) for steps in items["thresholds"]}) == 1


@each_estimator
def test_extreme_and_empty_rows_and_columns(estimator):
    scores = exam(4, n=200).iloc[:, :30].assign(easy=1.0, unseen=np.nan)
    scores.iloc[0, :31], scores.iloc[1] = 1, np.nan
    fit = calibrate(scores, None, estimator)
    assert codes(fit.items.loc["easy", "flags"]) == ["extreme"]
    assert codes(fit.items.loc["unseen", "flags"]) == ["no_responses"]
    assert fit.items["difficulty"][:30].mean() == pytest.approx(0, abs=1e-9)
    assert np.isnan(fit.items.loc["unseen", "difficulty"]) and np.isnan(
        fit.persons["measure"].iloc[1]
    )
    counted = fit.items["difficulty"][: 30 if estimator == "jml" else 31]
    lost = 1 / (1 + np.exp(fit.persons["measure"].iloc[0] - counted))
    assert lost.sum() == pytest.approx(0.3) and fit.persons["extreme"].iloc[0]


@each_estimator
def test_a_far_abler_cohort_displaces_no_anchor(estimator):
    items = calibrate(
        exam(5, mean=3), calibrate(exam(6), None, estimator).items[:25], estimator
    ).items
    assert (items["displacement"] / items["displacement_se"]).abs().max() < 4.5


@each_estimator
def test_forms_with_no_shared_item_are_not_linked_by_assumption(estimator):
    scores = exam(7, n=400)
    scores.iloc[:200, :15], scores.iloc[200:, 15:] = np.nan, np.nan
    with pytest.raises(EstimationError, match=r"'i015'.* have no path to the anchors"):
        calibrate(scores, {"i000": 0.0}, estimator)
    both = calibrate(scores, {"i000": -1.5, "i001": -1.4, "i015": 0.05, "i016": 0.15}, estimator)
    assert both.items["difficulty"].notna().all() and both.items["displacement"].count() == 4


@each_estimator
def test_too_few_iterations_are_an_error(estimator):
    with pytest.raises(EstimationError, match=r"did not converge.*max_iterations \(1\)"):
        calibrate(exam(8, n=300), None, estimator, max_iterations=1)


@each_estimator
@pytest.mark.parametrize("n", [30, 1000])
def test_responses_in_perfect_order_have_no_estimate(estimator, n):
    scores = np.random.default_rng(n).normal(size=(n, 1)) > np.linspace(-1, 1, 8)
    with pytest.raises(EstimationError, match=r"no item can be estimated|did not converge"):
        calibrate(scores, None, estimator)


def test_a_threshold_with_no_finite_estimate_is_an_error_not_a_number():
    rng = np.random.default_rng(9)
    others = right(rng, rng.normal(size=(200, 1)), np.zeros(3))
    # Whoever has a total that allows the top category is in it.
    total = others.sum(axis=1)
    essay = np.where(total >= 2, 2, rng.integers(2, size=200) * (total == 0))
    for anchors in (None, {0: 0.0, 1: 0.0, 2: 0.0}):
        with pytest.raises(EstimationError, match=r"did not converge for '3'\. "):
            calibrate(np.c_[others, essay], anchors)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [1, 0, 1]}, "a row a candidate and a column an item"),
        ({"scores": [[1, 0.5], [0, 1]]}, "candidate 0, item 1: 0.5 is not a score"),
        ({"scores": pd.DataFrame({"a": [1, -1]})}, "candidate 1, item a: -1 is not a score"),
        ({"scores": pd.DataFrame({"a": ["A", "B"]})}, "the column 'a' holds text"),
        ({"scores": pd.DataFrame({"id": [2001, 2002]})}, "candidate ids belong in the index"),
        ({"scores": pd.DataFrame({"a": [0, 1] * 20}).reset_index()}, "'index' do not look like"),
        ({"scores": [[0, 1], [1, 9], [1, 0]] * 10}, "'1' have the score 9, far above the rest"),
        ({"scores": sparse.csr_array(np.eye(3))}, "stores no zero"),
        (
            {"scores": pd.DataFrame({"candidate": ["p", "q", "q"], "item": "a", "score": 1})},
            "candidate q has two responses to item a",
        ),
        ({"anchors": {"x": 0.0}}, "no anchor is among the items"),
        ({"anchors": {0: "hard"}}, "must be numbers"),
        ({"anchors": {0: 500.0}}, "Give them in logits"),
        ({"anchors": pd.DataFrame({"b": [0.0]})}, "needs the column 'difficulty'"),
        ({"estimator": "pairwise"}, "unknown estimator 'pairwise'"),
        ({"model": "partial credit"}, "Did you mean 'partial_credit'"),
        ({"model": "dichotomous"}, "the items '1' have scores above their max_score"),
        ({"model": pd.DataFrame({"max_score": ["two"]})}, "is not a whole number"),
        ({"model": pd.DataFrame({"model": "rank"}, ["x"])}, "has none of the items"),
        ({"person_anchors": {7: 0.0}}, "'7' must each be in the scores' index"),
        ({"person_anchors": 0.5}, "person_anchors must be a mapping"),
        ({"max_iterations": None}, "max_iterations must be a number"),
    ],
)
def test_a_wrong_argument_is_named(change, message):
    with pytest.raises(InputError, match=message):
        calibrate(**{"scores": [[1, 0], [0, 2], [1, 1]]} | change)


def test_an_unstacked_table_is_calibrated():
    scores = exam(10, n=100).iloc[:, :10]
    unstacked = calibrate(scores.stack().to_frame("score").unstack())
    assert_allclose(unstacked.items["difficulty"], calibrate(scores).items["difficulty"])


def test_the_manuals_examples_run(capsys):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "displacement" in capsys.readouterr().out


def test_a_retired_item_still_counts_when_too_few_candidates_calibrate(programme):
    scores = exam(10, n=20).iloc[:, :30].astype(int)
    bank = pd.Series(np.linspace(-1.5, 1.5, 30), scores.columns)
    programme.bank(bank).add(2021, scores).decide(2021, "retire,i003,", "unanchor,i020,").compute()
    measures = programme.table(2021, "candidates")["measure"]
    assert_allclose(measures, calibrate(scores, bank).persons["measure"], atol=1e-9)
    assert programme.table(2021, "items")["anchored"].sum() == 28
