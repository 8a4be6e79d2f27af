"""Each of the six models, alone and mixed, in the library and over two years."""

import numpy as np
import pandas as pd
import pytest
from engine.simulated import draw, named, right
from numpy.testing import assert_allclose
from programmes import codes

from rasch_engine import InputError, calibrate

SCALE = np.array([-1.0, 0.1, 0.9])
DIFFICULTY = np.linspace(-1.2, 1.2, 16)
TOP = {"dichotomous": 1, "rating_scale": 3, "partial_credit": 3, "binomial": 6, "rank": 3}


def thresholds(model, n):
    """A ranker's, like a partial credit item's, are their own."""
    own = np.outer(np.resize([0.5, 1.0, 1.5], n), SCALE)
    return np.tile(SCALE, (n, 1)) if model == "rating_scale" else own


def simulate(model, difficulty, seed, n=3000, mean=0.0):
    rng = np.random.default_rng(seed)
    measure = rng.normal(mean, 0.8, n)
    logit = measure[:, None] - difficulty
    if model == "dichotomous":
        return named(right(rng, logit, 0))
    if model == "binomial":
        return named(rng.binomial(6, 1 / (1 + np.exp(-logit))))
    if model == "poisson":
        return named(rng.poisson(np.exp(logit)))
    return named(draw(rng, measure, difficulty[:, None] + thresholds(model, len(difficulty))))


@pytest.mark.parametrize("estimator", ["auto", "mml"])
@pytest.mark.parametrize("model", [*TOP, "poisson"])
def test_parameters_are_recovered(model, estimator):
    fits = [
        calibrate(simulate(model, DIFFICULTY, seed), None, estimator, model) for seed in range(4)
    ]
    z = np.array([(fit.items["difficulty"] - DIFFICULTY) / fit.items["se"] for fit in fits])
    items = fits[0].items
    assert np.abs(z).max() < 3.8 and 0.7 < z.std() < 1.3 and items["se"].max() < 0.08
    if TOP.get(model) == 3:
        assert_allclose(list(items["thresholds"]), thresholds(model, 16), atol=0.3)
    assert_allclose(items["infit"], 15 / 16, atol=0.1)


@pytest.mark.parametrize("model", [*TOP, "poisson"])
def test_a_programme_carries_its_bank_and_flags_a_drifter(programme, model):
    later = np.append(DIFFICULTY + 0.8 * (np.arange(16) == 5), [0.3, -0.4])
    declared = {"model": model, "max_score": TOP.get(model)}
    programme.add(2021, simulate(model, DIFFICULTY, 2).astype(int), **declared)
    second = simulate(model, later, 3, mean=0.4).astype(int)
    programme.add(2022, second, role={"i017": "pilot"}, **declared).compute()

    bank, items = programme.table(2021, "bank"), programme.table(2022, "items")
    assert list(items.index[items["drift"]]) == ["i005"]
    assert items.loc["i005", "displacement"] == pytest.approx(0.8, abs=0.15)
    held = items.index[items["anchored"]]
    assert len(held) >= 13 and items["difficulty"][held].equals(bank["difficulty"][held])
    assert_allclose(items["difficulty"][-2:], [0.3, -0.4], atol=0.12)
    assert len(programme.table(2022, "bank")) == 18
    assert programme.table(2022, "candidates")["measure"].mean() == pytest.approx(0.4, abs=0.12)
    if model == "rating_scale":
        for new in ("i005", "i016", "i017"):
            assert list(items.loc[new, "thresholds"]) == list(bank.loc["i000", "thresholds"])


def test_binomial_trials_are_so_many_dichotomies():
    rng = np.random.default_rng(4)
    anchors = DIFFICULTY[::4]
    trials = right(rng, rng.normal(size=(50, 1)), anchors.repeat(5))
    apart = calibrate(trials, dict(enumerate(anchors.repeat(5)))).persons
    model = pd.DataFrame({"model": ["binomial"] * 4, "max_score": 5})
    summed = calibrate(trials.reshape(50, 4, 5).sum(2), dict(enumerate(anchors)), model=model)
    assert_allclose(summed.persons[["measure", "se"]], apart[["measure", "se"]], atol=1e-6)


@pytest.mark.parametrize("estimator", ["cml", "jml"])
def test_poisson_counts_have_a_closed_form(estimator):
    counts = simulate("poisson", DIFFICULTY[::3], 5, n=100, mean=2).to_numpy().copy()
    counts[0, 0] = 400
    fit = calibrate(counts, None, estimator, "poisson")
    logs = np.log(counts.sum(axis=0))
    assert_allclose(fit.items["difficulty"], logs.mean() - logs, atol=1e-6)
    variance = 1 / counts.sum(axis=0)
    centred = variance * (1 - 2 / 6) + variance.sum() / 6**2
    assert_allclose(fit.items["se"] ** 2, centred if estimator == "cml" else variance, rtol=1e-4)
    rate = np.exp(logs - logs.mean()).sum()
    assert_allclose(fit.persons["measure"], np.log(counts.sum(axis=1) / rate), atol=1e-6)
    assert_allclose(fit.persons["se"], counts.sum(axis=1) ** -0.5, rtol=1e-6)


def test_a_late_candidate_may_count_far_beyond_the_cohort(programme):
    counts = simulate("poisson", DIFFICULTY[::3], 6, n=200, mean=1)
    before = programme.add(2021, counts, model="poisson").compute().table(2021, "candidates")
    named(np.full((1, 6), 900)).set_axis(["late"]).rename_axis("candidate").to_csv(
        programme.data(2021) / "late.csv"
    )
    after, items = programme.compute().table(2021, "candidates"), programme.table(2021, "items")
    assert after["measure"][before.index].equals(before["measure"])
    expected = np.exp(after.loc["late", "measure"] - items["difficulty"]).sum()
    assert expected == pytest.approx(5400) and after.loc["late", "infit"] > 100


@pytest.mark.parametrize("estimator", ["auto", "jml"])
def test_rankings_with_ties_and_gaps_order_the_objects(estimator):
    rng = np.random.default_rng(7)
    quality = np.linspace(-2, 2, 15)
    seen = pd.DataFrame((quality[:, None] + rng.normal(size=(15, 30))).round(1))
    ranks = seen.mask(rng.random(seen.shape) < 0.2).rank(method="min")
    fit = calibrate(ranks, None, estimator, "rank")
    assert np.corrcoef(fit.persons["measure"], quality)[0, 1] > 0.95
    assert not any("unused_category" in codes(flags) for flags in fit.items["flags"])


def test_models_mix_in_one_test():
    models = ["dichotomous", "rating_scale", "partial_credit", "binomial", "poisson"]
    own = DIFFICULTY[::5]
    scores = named(np.hstack([simulate(model, own, 8) for model in models]))
    table = pd.DataFrame({"item": scores.columns, "model": np.repeat(models, 4)})
    fit = calibrate(scores, model=table)
    assert fit.estimator == "mml"
    assert_allclose(fit.items["difficulty"], np.tile(own, 5), atol=0.15)
    bounded = calibrate(scores.iloc[:, :16], model=table)
    assert bounded.estimator == "cml"
    assert_allclose(bounded.items["difficulty"], np.tile(own, 4), atol=0.15)
    with pytest.raises(InputError, match="cml cannot serve a test that mixes Poisson"):
        calibrate(scores, None, "cml", table)


def test_a_new_item_takes_its_scales_thresholds_from_an_item_that_is_not_given():
    scores = simulate("rating_scale", DIFFICULTY[::3], 9, n=300)
    scores["i000"] = (scores["i000"] > 1) * 1
    bank = pd.DataFrame(
        {
            "difficulty": [-1.2, 0.0],
            "thresholds": [None, SCALE],
            "model": ["dichotomous", "rating_scale"],
            "scale": [None, "agree"],
        },
        ["i000", "retired"],
    )
    items = calibrate(
        scores, bank, model=pd.DataFrame({"scale": "agree"}, scores.columns[1:])
    ).items
    assert_allclose(list(items["thresholds"][1:]), np.tile(SCALE, (5, 1)), atol=1e-12)


def test_a_testlet_is_one_partial_credit_item():
    scores = simulate("dichotomous", DIFFICULTY, 10, n=400)
    table = pd.DataFrame({"testlet": "passage"}, scores.columns[:3])
    by_hand = scores.iloc[:, 2:].assign(i002=scores.iloc[:, :3].sum(axis=1))
    items = calibrate(scores, model=table).items
    assert (items.index[0], items["max_score"].iloc[0]) == ("passage", 3)
    assert list(items["difficulty"]) == list(calibrate(by_hand).items["difficulty"])
    scores.iloc[4, 1] = np.nan
    with pytest.raises(InputError, match="c00004 has only part of the testlet 'passage'"):
        calibrate(scores, model=table)


@pytest.mark.parametrize(
    ("columns", "fault"),
    [
        ({"testlet": "i000"}, "'i000' is also the id of an item"),
        ({"testlet": "T", "model": "poisson"}, "'T' has a Poisson or rank item"),
        ({"testlet": "T", "max_score": 600}, "'T' goes above 1,000 points"),
    ],
)
def test_what_cannot_be_a_testlet(columns, fault):
    scores = simulate("dichotomous", DIFFICULTY, 10, n=50)
    with pytest.raises(InputError, match=fault):
        calibrate(scores, model=pd.DataFrame(columns, scores.columns[1:3]))


@pytest.mark.parametrize("estimator", ["cml", "jml", "mml"])
def test_thresholds_can_be_anchored_alone(estimator):
    scores = simulate("partial_credit", DIFFICULTY, 11, n=500)
    anchors = pd.DataFrame({"difficulty": np.nan, "thresholds": ["-1|0|1.3"]}, ["i003"])
    items = calibrate(scores, anchors, estimator).items
    assert_allclose(items.loc["i003", "thresholds"], [-1, 0, 1.3])
    assert items["difficulty"].mean() == pytest.approx(0, abs=1e-9) and not items["anchored"].any()


def test_anchored_persons_fix_the_scale():
    scores = simulate("partial_credit", DIFFICULTY, 12, n=200)
    free = calibrate(scores, estimator="jml")
    held = free.persons["measure"][:20] + 2
    fit = calibrate(scores, person_anchors=held)
    assert fit.estimator == "jml" and fit.persons["measure"][:20].equals(held)
    assert_allclose(fit.items["difficulty"], free.items["difficulty"] + 2, atol=1e-5)
    assert_allclose(fit.persons["displacement"][:20], 0, atol=1e-5)

    held.iloc[0] += 0.5
    moved = calibrate(scores, person_anchors=held).persons["displacement"]
    assert moved.iloc[0] == pytest.approx(-0.5, abs=0.06)
    with pytest.raises(InputError, match="Use jml for person_anchors"):
        calibrate(scores, estimator="cml", person_anchors=held)
