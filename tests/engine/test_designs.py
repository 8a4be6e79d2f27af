"""The choice of estimator, adaptive tests, sparse banks and pilots."""

import numpy as np
import pandas as pd
import pytest
from engine.simulated import adaptive, at_random, draw, named, right, two_stage
from numpy.testing import assert_allclose
from programmes import Folder, codes

from rasch_engine import calibrate
from rasch_engine.diagnostics.misfit import posterior_z
from rasch_engine.estimation import cml, information
from rasch_engine.estimation.cohort import Cohort

PILOTS = np.linspace(-1.5, 1.5, 40)


def cohort(seed, n, skewed=False):
    rng = np.random.default_rng(seed)
    return rng, rng.gamma(3, 0.55, n) - 1.4 if skewed else rng.normal(0.25, 1, n)


def assert_unbiased(error, difficulty, se):
    """A mean error under 0.02, and a trend that is under 0.02 a logit."""
    assert abs(error.mean()) < 0.02
    assert abs(np.polyfit(difficulty, error, 1)[0]) < 0.02
    assert 0.6 < (error / se).std() < 1.3


@pytest.mark.parametrize(
    ("design", "skewed"),
    [(10, False), (30, False), (10, True), ("two stages", False), ("two stages", True)],
)
def test_adaptive_tests_by_default(programme, design, skewed):
    rng, measure = cohort(1, 20_000, skewed)
    if design == "two stages":
        scores, bank = two_stage(rng, measure)
    else:
        bank = np.linspace(-1.6, 2.1, 100)
        scores = adaptive(rng, measure, bank, design)
    responses = named(np.c_[scores, at_random(rng, right(rng, measure[:, None], PILOTS), 5)])
    scored, pilots = responses.columns[: len(bank)], responses.columns[len(bank) :]
    programme.configure("cut: 0.0, blank: not_administered").bank(pd.Series(bank, scored))
    programme.add(2021, responses[:0], role=dict.fromkeys(pilots, "pilot"))
    (programme.data(2021) / "responses.csv").unlink()
    responses.astype("Int8").reset_index().to_parquet(programme.data(2021) / "responses.parquet")

    items, summary = programme.compute().table(2021, "items"), programme.summary(2021)
    assert summary["estimator"] == "mml" and summary["distribution"]["normal"] != skewed
    assert summary["distribution"]["mean"] == pytest.approx(measure.mean(), abs=0.02)
    assert_unbiased(items["difficulty"][pilots] - PILOTS, PILOTS, items["se"][pilots])
    assert_unbiased(items["displacement"][scored], bank, items["displacement_se"][scored])
    assert items["drift"][scored].mean() <= 0.01
    assert not any("misfit" in codes(flags) for flags in items["flags"])


def test_a_short_adaptive_test_flags_a_reversed_item_and_no_sound_one():
    rng, bank = np.random.default_rng(10), np.linspace(-3, 3, 300)
    measure = rng.normal(0, 1.2, 10_000)
    scores = named(adaptive(rng, measure, bank, 10))
    anchors = dict(zip(scores, bank, strict=True))

    def flagged():
        items = calibrate(scores, anchors).items
        assert ((items["infit"] > 1.3) & (items["infit_z"] > 2)).sum() > 5
        return [item for item, flags in items["flags"].items() if "misfit" in codes(flags)]

    assert flagged() == []
    scores.loc[scores["i150"].notna(), "i150"] = right(rng, -2 * measure, 0)[scores["i150"].notna()]
    assert flagged() == ["i150"]


def test_posterior_fit_is_standardised_infit_when_the_measure_is_certain():
    rng = np.random.default_rng(4)
    steps = [[d - 0.5, d + 0.5] for d in np.linspace(-1, 1, 12)]
    scores = named(draw(rng, np.full(400, 0.3), steps))
    measured = calibrate(scores)._scored
    certain = Cohort.normal(0.3, 1e-9, 1.0)
    p = measured.parameters.probabilities(np.array([5]), np.array([0.3]))[0]
    distance = np.arange(3) - p @ np.arange(3)
    w = p @ distance**2
    infit, q = np.mean(distance[scores["i005"].astype(int)] ** 2) / w, p @ distance**4 / w**2 - 1
    q = np.sqrt(q / 400)
    z = posterior_z(measured, np.arange(12) == 5, certain)
    assert_allclose(z, [[(infit ** (1 / 3) - 1) * 3 / q + q / 3] * 2], atol=1e-6)


def test_conditioning_would_bias_a_two_stage_test():
    rng, measure = cohort(2, 5000)
    scores, difficulty = two_stage(rng, measure)
    errors = {
        estimator: calibrate(scores, dict(enumerate(difficulty[:15])), estimator).items[
            "difficulty"
        ]
        - difficulty
        for estimator in ("auto", "cml")
    }
    assert abs(errors["auto"][45:].mean()) < 0.04 < 0.1 < abs(errors["cml"][45:].mean())


@pytest.mark.parametrize(("panels", "anchored"), [(1, True), (1, False), (2, True)])
def test_new_items_given_at_random_do_not_hide_routing(panels, anchored):
    rng, measure = cohort(6, 8000)
    scores, difficulty = two_stage(rng, measure)
    panel = rng.integers(panels, size=(len(measure), 1))
    scores = np.hstack([np.where(panel == own, scores, np.nan) for own in range(panels)])
    blocks = rng.integers(40, size=(len(measure), 1)) == np.arange(40)
    new = np.where(blocks, right(rng, measure[:, None], PILOTS), np.nan)
    anchors = dict(enumerate(np.tile(difficulty, panels))) if anchored else None
    assert calibrate(np.c_[scores, new], anchors).estimator == "mml"
    assert calibrate(np.c_[right(rng, measure[:, None], PILOTS), new]).estimator == "cml"


def test_auto_tells_unequal_groups_from_routing():
    rng, measure = cohort(3, 4000)
    scores = right(rng, measure[:, None] + np.repeat([-1, 1], 2000)[:, None], np.zeros(40))
    first = np.arange(4000) < 2000
    routed = scores[:, :15].sum(axis=1) < 8
    for takes_easy, expected in ((first, "cml"), (routed, "mml")):
        given = scores.copy()
        given[takes_easy, 30:], given[~takes_easy, 20:30] = np.nan, np.nan
        assert calibrate(given).estimator == expected
    # A router of six items, among twenty that everyone takes.
    low = scores[:, 7:13].sum(axis=1) < 3
    hidden = np.where(np.arange(40) // 10 == 2 + low[:, None], np.nan, scores)
    assert calibrate(hidden).estimator == "mml"
    assert calibrate(at_random(rng, scores, 15)).estimator == "mml"


def test_random_pilots_beside_shared_anchors_are_conditioned_on_and_targeted_ones_are_not():
    rng, measure = cohort(4, 4000)
    core, pilots = (right(rng, measure[:, None], d) for d in (PILOTS[::2], PILOTS))
    anchors = dict(enumerate(PILOTS[::2]))
    fit = calibrate(np.c_[core, at_random(rng, pilots, 5)], anchors)
    assert fit.estimator == "cml" and fit.persons["n_items"].eq(25).all()
    assert ((fit.items["difficulty"][20:] - PILOTS) / fit.items["se"][20:]).abs().max() < 3.5
    aim = (core.sum(axis=1, keepdims=True) - 10) / 5 + rng.normal(0, 0.5, pilots.shape)
    near = np.abs(aim - PILOTS).argsort(axis=1).argsort(axis=1) < 5
    assert calibrate(np.c_[core, np.where(near, pilots, np.nan)], anchors).estimator == "mml"


def test_a_bank_from_joint_estimation_makes_auto_joint(programme):
    rng, measure = cohort(5, 300)
    for year in (2021, 2022):
        programme.add(year, named(right(rng, measure[:, None], PILOTS[::2])).astype(int))
    programme.configure("estimator: jml, years: {2022: {estimator: auto}}").compute()
    assert programme.summary(2022)["estimator"] == "jml"
    assert programme.table(2022, "items")["winsteps_displacement"].notna().sum() > 15


@pytest.mark.parametrize("estimator", ["auto", "jml", "mml"])
def test_no_pilot_moves_a_scored_item_or_a_measure(tmp_path, estimator):
    rng, measure = cohort(6, 400)
    scores = named(draw(rng, measure, PILOTS[::3, None] + [-0.5, 0.5])).astype(int)
    spoiled = scores.assign(i012=rng.permutation(scores["i012"]), i013=2 - scores["i013"])
    tables = []
    for name, responses in (("sound", scores), ("spoiled", spoiled)):
        programme = Folder(tmp_path / name).configure(f"estimator: {estimator}")
        roles = {"i012": "pilot", "i013": "pilot"}
        programme.add(2021, responses, role=roles, model="rating_scale", max_score=2).compute()
        items = programme.table(2021, "items")
        assert items["difficulty"].notna().all()
        tables.append(
            (items[["difficulty", "se", "infit"]][:12], programme.table(2021, "candidates"))
        )
    assert all(sound.equals(other) for sound, other in zip(*tables, strict=True))


def test_a_bank_too_large_for_a_whole_covariance():
    rng, measure = cohort(7, 8000)
    difficulty = rng.normal(0, 0.8, 4000)
    item = (rng.integers(100, size=(8000, 40)) + 100 * np.arange(40)).ravel()
    candidate = np.arange(8000).repeat(40)
    response = right(rng, measure[candidate], difficulty[item])
    table = pd.DataFrame({"candidate": candidate, "item": item, "response": response})
    fit = calibrate(table, dict(enumerate(difficulty[:800])))
    z = ((fit.items["difficulty"] - difficulty) / fit.items["se"])[800:]
    assert fit.estimator == "mml" and abs(z.mean()) < 0.1 and 0.95 < z.std() < 1.05
    z = (fit.items["displacement"] / fit.items["displacement_se"])[:800]
    assert abs(z.mean()) < 0.1 and 0.9 < z.std() < 1.1


@pytest.mark.parametrize("estimator", ["cml", "mml"])
def test_blocks_of_the_information_stand_in_for_all_of_it(monkeypatch, estimator):
    rng, measure = cohort(8, 600)
    scores = at_random(rng, draw(rng, measure, PILOTS[:, None] + [-0.5, 0.5]), 25)
    anchors = pd.DataFrame({"difficulty": PILOTS, "thresholds": "-0.5|0.5"})[::8]
    whole = calibrate(scores, anchors, estimator)
    for module in (cml, information):
        monkeypatch.setattr(module, "LARGEST_WHOLE", 10)
    blocks = calibrate(scores, anchors, estimator)
    assert_allclose(blocks.items["difficulty"], whole.items["difficulty"], atol=1e-4)
    assert_allclose(blocks.items["se"], whole.items["se"], rtol=0.08)
    assert_allclose(blocks.categories["threshold_se"], whole.categories["threshold_se"], rtol=0.08)


@pytest.mark.parametrize("estimator", ["cml", "mml"])
def test_new_items_are_unbiased_on_a_short_test_and_intervals_cover(estimator):
    anchors, new = np.linspace(-1.5, 1.5, 15), np.linspace(-2, 2, 5)
    rng, errors, ses = np.random.default_rng(9), [], []
    for _ in range(6):
        # Many short tests side by side: each block of candidates has five new items of its own.
        block = np.arange(30).repeat(600)
        responses = right(rng, rng.normal(0.3, 1, (len(block), 1)), np.append(anchors, new))
        scores = np.full((len(block), 15 + 150), np.nan)
        scores[:, :15] = responses[:, :15]
        np.put_along_axis(scores, 15 + 5 * block[:, None] + np.arange(5), responses[:, 15:], 1)
        items = calibrate(scores, dict(enumerate(anchors)), estimator).items
        assert list(items["difficulty"][:15]) == list(anchors)
        errors.append(items["difficulty"][15:] - np.tile(new, 30))
        ses.append(items["se"][15:])
    assert np.abs(np.reshape(errors, (-1, 5)).mean(axis=0)).max() < 0.03
    assert 0.93 <= np.mean(np.abs(errors) < 1.96 * np.array(ses)) <= 0.97
