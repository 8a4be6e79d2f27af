"""A year's results against simulated truth, and the hard cases that must work."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from programmes import codes, options, scores, spread

from rasch_engine import EstimationError, InputError
from rasch_engine.programme.settings import parse_settings

ANCHORS = spread("a", 20)
PILOTS = spread("p", 8, -2, 2)
AS_PILOTS = dict.fromkeys(PILOTS, "pilot")


def test_outputs_have_the_promised_columns_and_a_format_version(programme):
    programme.configure("cut: 0.0, scale: {cut: 75, per_logit: 10, min: 1, max: 99}")
    programme.add(2021, scores(ANCHORS | PILOTS, 300, 1), role=AS_PILOTS).compute()
    promised = {
        "items": "item role n difficulty se thresholds anchor anchored displacement "
        "displacement_se drift infit outfit infit_z outfit_z flags",
        "bank": "item difficulty se thresholds key max_score model status first_year "
        "first_difficulty last_year",
        "calibrations": "item year n estimate se anchored drift",
        "candidates": "candidate raw_score measure se scale_score passed infit outfit lz lz_star",
        "score_tables": "form raw_score measure se scale_score passed",
    }
    for name, columns in promised.items():
        schema = pq.read_schema(programme.results(2021) / f"{name}.parquet")
        assert set(columns.split()) <= set(schema.names), name
        assert schema.metadata[b"rasch_engine.format_version"] == b"1"
    items, people = programme.table(2021, "items"), programme.table(2021, "candidates")
    assert items["difficulty"][list(ANCHORS)].mean() == pytest.approx(0, abs=1e-12)
    assert (people["passed"] == (people["measure"] >= 0)).all()
    assert (people["passed"] == (people["scale_score"] >= 75)).all()
    assert programme.summary(2021)["pass_rate"] == people["passed"].mean()


def test_no_attribute_can_take_the_name_of_a_result(programme):
    programme.configure("warm: true").add(2021, scores(ANCHORS, 50, 1)).compute()
    for name in programme.table(2021, "candidates").columns.drop(["form", "sitting"]):
        with pytest.raises(InputError, match="cannot name an attribute"):
            parse_settings({"attributes": [name]})


def test_a_measure_is_where_the_expected_score_equals_the_raw_score(programme):
    programme.bank(ANCHORS).add(2021, scores(ANCHORS, 300, 2)).compute()
    people = programme.table(2021, "candidates").query("not extreme")
    difficulty = programme.table(2021, "items")["difficulty"].to_numpy()
    p = 1 / (1 + np.exp(difficulty - people["measure"].to_numpy()[:, None]))
    np.testing.assert_allclose(p.sum(1), people["raw_score"].astype(float), atol=1e-7)
    np.testing.assert_allclose((p * (1 - p)).sum(1) ** -0.5, people["se"], rtol=1e-6)


def test_pilots_are_unbiased_on_a_short_test_and_intervals_cover(programme):
    pilots = spread("p", 99, -2, 2) | spread("q", 99, -2, 2)
    errors, ses = [], []
    for seed in range(8):
        programme.bank(ANCHORS).add(
            2021, scores(ANCHORS | pilots, 1500, seed), role=dict.fromkeys(pilots, "pilot")
        )
        items = programme.compute().table(2021, "items").loc[list(pilots)]
        errors.append(items["difficulty"] - pd.Series(pilots))
        ses.append(items["se"])
    errors, ses, truth = np.array(errors), np.array(ses), np.array(list(pilots.values()))
    assert abs(errors.mean()) < 0.01
    # Joint estimation would stretch the scale by about 1 part in 20.
    assert abs(np.polyfit(truth, errors.mean(0), 1)[0]) < 0.01
    assert 0.93 <= (np.abs(errors) < 1.96 * ses).mean() <= 0.97


def test_stable_anchors_keep_their_bank_values_to_the_bit_and_a_drifter_does_not(programme):
    programme.add(2021, scores(ANCHORS, 2000, 3))
    programme.add(2022, scores(ANCHORS | {"a05": ANCHORS["a05"] + 1}, 2000, 4)).compute()
    before, after = programme.table(2021, "bank"), programme.table(2022, "bank")
    items = programme.table(2022, "items")
    assert list(items.index[items["drift"]]) == ["a05"]
    stable = items.index.drop("a05")
    assert items["anchored"][stable].all() and not items["anchored"]["a05"]
    for table in (items, after):
        assert (table["difficulty"][stable] == before["difficulty"][stable]).all()
    assert items["displacement"]["a05"] == pytest.approx(1, abs=0.25)
    assert after["difficulty"]["a05"] == items["difficulty"]["a05"]
    assert after["first_difficulty"]["a05"] == before["difficulty"]["a05"]
    assert len(programme.table(2022, "calibrations")) == 40


@pytest.mark.parametrize("base_year", [True, False])
def test_scrambled_pilots_change_no_measure(programme, base_year):
    if not base_year:
        programme.bank(ANCHORS)
    responses = scores(ANCHORS | spread("n", 5) | PILOTS, 500, 5)
    before = programme.add(2021, responses, role=AS_PILOTS).compute().table(2021, "candidates")
    responses[list(PILOTS)] = np.random.default_rng(0).integers(0, 2, (500, len(PILOTS)))
    after = programme.add(2021, responses, role=AS_PILOTS).compute().table(2021, "candidates")
    pd.testing.assert_frame_equal(before, after, check_exact=True)


def test_a_pilot_never_holds_the_link_but_anchors_once_it_is_scored(programme):
    for seed, year in enumerate((2021, 2022)):
        programme.add(year, scores(ANCHORS | PILOTS, 400, seed), role=AS_PILOTS)
    programme.add(2023, scores(ANCHORS | PILOTS, 400, 9)).compute()
    again, scored = (programme.table(year, "items").loc[list(PILOTS)] for year in (2022, 2023))
    assert not again["anchored"].any() and again["anchor"].notna().all()
    assert scored["anchored"].all()
    assert set(programme.table(2022, "bank")["status"][list(PILOTS)]) == {"pilot"}
    assert set(programme.table(2023, "bank")["status"]) == {"operational"}


def test_a_value_from_a_few_responses_neither_replaces_a_good_one_nor_anchors(programme):
    def seen_by(n, seed, items):
        responses = scores(ANCHORS | items, 1500, seed).astype("Int64")
        responses.loc[responses.index[n:], list(items)] = pd.NA
        return responses

    programme.configure("blank: not_administered")
    programme.add(2021, seen_by(1500, 1, {"p": 1.2}), role={"p": "pilot"})
    programme.add(2022, seen_by(8, 2, {"p": 1.2, "q": 0.5}), role={"p": "pilot", "q": "pilot"})
    programme.add(2023, seen_by(1500, 3, {"p": 1.2, "q": 0.5})).compute()
    items, bank = programme.table(2023, "items"), programme.table(2023, "bank")
    assert items["anchored"]["p"] and bank["calibrated_year"]["p"] == "2021"
    assert codes(items["flags"]["q"]) == ["weak_anchor"] and not items["anchored"]["q"]
    assert bank["difficulty"]["q"] == pytest.approx(0.5, abs=0.2)


def test_one_candidate_is_scored_from_the_bank(programme):
    responses = pd.DataFrame([[1] * 10 + [0] * 10], pd.Index(["007"], name="candidate"), ANCHORS)
    programme.bank(ANCHORS).add(2021, responses).compute()
    assert programme.table(2021, "candidates")["measure"]["007"] == 0
    assert programme.table(2021, "candidates")["passed"]["007"]
    assert programme.table(2021, "items")["difficulty"].to_dict() == ANCHORS
    assert programme.summary(2021)["status"] == "ok"
    programme.release(2021)


def test_a_new_scored_item_with_too_few_candidates_has_no_value_and_needs_review(programme):
    programme.bank(ANCHORS).add(2021, scores(ANCHORS | {"new": 0}, 10, 1)).compute()
    item = programme.table(2021, "items").loc["new"]
    assert np.isnan(item["difficulty"]) and "not_calibrated" in codes(item["flags"])
    assert programme.reasons(2021) == ["item_without_value"]
    assert "new" not in programme.table(2021, "bank").index


def test_the_review_counts_who_fails_on_a_passing_raw_score_and_both_mends_work(programme):
    responses = scores(ANCHORS | {"new": 0}, 25, 3, mean=0)
    responses[:2] = [[1] * 10 + [0] * 11, [1] * 9 + [0] * 11 + [1]]
    programme.configure("cut: -0.01").bank(ANCHORS).add(2021, responses)

    def wronged():
        people = programme.compute().table(2021, "candidates")
        lowest_pass = people["raw_score"][people["passed"]].min()
        return (people["raw_score"][~people["passed"]] >= lowest_pass).sum()

    assert (n := wronged()) > 0
    message = programme.summary(2021)["review_reasons"][0]["message"]
    assert f"So {n} fail" in message and "min_calibration_n to 25" in message
    passed = programme.table(2021, "candidates")["passed"]
    programme.decide(2021, "unscore,new,")
    assert not wronged() and programme.table(2021, "candidates")["passed"].equals(passed)
    programme.decide(2021).configure("cut: -0.01, min_calibration_n: 25")
    assert not wronged() and programme.reasons(2021) == []


def test_a_retake_gets_a_row_of_its_own(programme):
    responses = scores(ANCHORS, 100, 6).assign(sitting=1)
    responses = pd.concat([responses, responses[:3].assign(sitting=2, a20=1, a19=1)])
    people = programme.add(2021, responses).compute().table(2021, "candidates")
    assert list(people["sitting"]["c0000"]) == ["1", "2"]
    assert list(people["raw_score"]) == list(responses[list(ANCHORS)].sum(axis=1))


def test_a_key_that_differs_by_form_gives_the_same_results(programme):
    raw = options(scores(ANCHORS, 400, 7), 7)
    plain = programme.add(2021, raw, key="A").compute().table(2021, "candidates")["measure"]
    raw.insert(0, "form", ["F", "G"] * 200)
    raw.loc[raw["form"] == "G", "a03"] = raw["a03"].map({"A": "B", "B": "A", "C": "C", "D": "D"})
    forms = [(f, i, "B" if (f, i) == ("G", "a03") else "") for f in "FG" for i in ANCHORS]
    pd.DataFrame(forms, columns=["form", "item", "key"]).to_csv(
        programme.data(2021) / "forms.csv", index=False
    )
    by_form = programme.add(2021, raw).compute().table(2021, "candidates")["measure"]
    assert (plain == by_form).all()
    assert set(programme.table(2021, "score_tables").index) == {"F", "G"}


def test_an_item_whose_key_changed_is_estimated_as_new_and_needs_review(programme):
    programme.add(2021, options(scores(ANCHORS, 500, 1), 1), key="A")
    raw = options(scores(ANCHORS, 500, 2), 2)
    raw["a10"] = raw["a10"].map({"A": "B", "B": "A", "C": "C", "D": "D"})
    programme.add(2022, raw, key=dict.fromkeys(ANCHORS, "A") | {"a10": "B"}).compute()
    item = programme.table(2022, "items").loc["a10"]
    assert not item["anchored"] and "changed" in codes(item["flags"])
    assert item["difficulty"] == pytest.approx(ANCHORS["a10"], abs=0.35)
    assert programme.reasons(2022) == ["changed_item"]
    assert programme.table(2022, "bank")["key"]["a10"] == "B"


def test_an_empty_row_and_an_item_nobody_answered_are_null_with_a_reason(programme):
    responses = scores(ANCHORS, 200, 8).astype("Int64").assign(unseen=pd.NA)
    responses.loc["absent"] = pd.NA
    programme.configure("cut: 0.0, blank: not_administered").add(2021, responses).compute()
    item, people = programme.table(2021, "items").loc["unseen"], programme.table(2021, "candidates")
    assert np.isnan(item["difficulty"]) and codes(item["flags"]) == ["no_responses"]
    assert people.loc["absent", ["measure", "passed", "raw_score"]].isna().all()
    assert programme.summary(2021)["pass_rate"] == people["passed"][:200].mean()


def test_extreme_items_and_candidates_are_moved_inward_and_flagged(programme):
    responses = scores(ANCHORS | PILOTS, 300, 9).assign(easy=1, p01=0)
    responses.loc["top"], responses.loc["bottom"] = 1, 0
    responses["p01"], responses["easy"] = 0, 1
    programme.add(2021, responses, role=AS_PILOTS).add(2022, scores(ANCHORS | {"easy": -3}, 900, 1))
    items, people = programme.compute().table(2021, "items"), programme.table(2021, "candidates")
    assert all("extreme" in codes(items["flags"][item]) for item in ("easy", "p01"))
    assert -9 < items["difficulty"]["easy"] < -5 and 5 < items["difficulty"]["p01"] < 10
    scored = items.query("role == 'scored'")["difficulty"]
    expected = (1 / (1 + np.exp(scored - people["measure"]["top"]))).sum()
    assert people["extreme"]["top"] and expected == pytest.approx(21 - 0.3)
    # The conventional value does not anchor the next year, which replaces it.
    assert not programme.table(2022, "items")["drift"].any()
    assert programme.table(2022, "bank")["difficulty"]["easy"] == pytest.approx(-3, abs=0.5)


def test_a_far_abler_cohort_moves_no_item(programme):
    programme.bank(ANCHORS).add(2021, scores(ANCHORS | PILOTS, 4000, 10, mean=3.5), role=AS_PILOTS)
    items = programme.compute().table(2021, "items")
    assert not items["drift"].any() and programme.summary(2021)["status"] == "ok"
    z = (items["difficulty"] - pd.Series(PILOTS)) / items["se"]
    assert z.abs().max() < 3


@pytest.mark.parametrize(("unused", "missing_steps"), [(1, [0, 1]), (0, [0])])
def test_an_unused_category_is_named_and_later_estimated(programme, unused, missing_steps):
    steps, first = [-1.0, 0.0, 1.3], scores(ANCHORS | {"essay": [-1.0, 0.0, 1.3]}, 4000, 11)
    kept = first[first["essay"] != unused]
    programme.add(2021, kept, max_score={"essay": 3})
    programme.add(2022, scores(ANCHORS | {"essay": steps}, 4000, 12), max_score={"essay": 3})
    item = programme.compute().table(2021, "items").loc["essay"]
    assert any(f"Category {unused} was not used" in flag for flag in item["flags"])
    assert list(np.flatnonzero(np.isnan(item["thresholds"]))) == missing_steps
    assert item["difficulty"] + item["thresholds"][2] == pytest.approx(steps[2], abs=0.2)
    assert list(programme.table(2021, "candidates")["raw_score"]) == list(kept.sum(axis=1))

    item, banked = (programme.table(2022, name).loc["essay"] for name in ("items", "bank"))
    assert "new_category" in codes(item["flags"]) and not item["drift"]
    np.testing.assert_allclose(banked["difficulty"] + banked["thresholds"], steps, atol=0.2)
    assert banked["thresholds"].sum() == pytest.approx(0, abs=1e-9)


def test_too_few_anchors_put_the_year_in_review_with_its_results(programme):
    programme.bank(spread("a", 5)).add(2021, scores(spread("a", 5) | spread("n", 25), 500, 1))
    assert programme.compute().reasons(2021) == ["few_anchors", "low_anchor_share"]
    assert programme.table(2021, "candidates")["measure"].notna().all()


def test_a_new_scale_starts_afresh_and_old_values_anchor_nothing(programme):
    programme.configure("cut: 0.0, years: {2022: {new_scale: true, cut: 0.4}}")
    harder = spread("a", 20, 0, 3)
    programme.add(2021, scores(ANCHORS | {"old": 1}, 400, 1)).add(2022, scores(harder, 400, 2))
    programme.add(2023, scores(harder | {"old": 1}, 400, 3)).compute()
    assert programme.table(2022, "items")["difficulty"].mean() == pytest.approx(0, abs=1e-12)
    assert programme.table(2022, "bank")["status"]["old"] == "old_scale"
    items = programme.table(2023, "items")
    assert np.isnan(items["anchor"]["old"]) and items["anchored"].sum() == 20
    assert programme.summary(2023)["cut"] == 0.4


def test_our_own_bank_can_start_another_programme(programme):
    programme.add(2021, scores(ANCHORS | {"essay": [0, 1]}, 400, 1))
    programme.add(2022, scores(ANCHORS | {"essay": [0, 1]}, 400, 2)).compute()
    expected = programme.table(2022, "candidates")["measure"]
    (programme.results(2021) / "bank.parquet").rename(programme.data() / "bank.parquet")
    programme.data(2021).rename(programme.root / "archive")
    assert (programme.compute().table(2022, "candidates")["measure"] == expected).all()


def stops(programme, match):
    with pytest.raises(EstimationError, match=match):
        programme.compute()
    assert not programme.results(2021).exists()


def test_a_year_that_shares_no_item_stops(programme):
    programme.bank(ANCHORS).add(2021, scores(spread("b", 20), 100, 1))
    stops(programme, "data/x/2021: .*shares no scored item with the bank")


def test_scored_items_with_no_path_to_the_anchors_stop(programme):
    apart = scores(spread("b", 5), 100, 2).rename(index=lambda name: f"other {name}")
    responses = pd.concat([scores(ANCHORS, 100, 1), apart]).astype("Int64")
    programme.configure("blank: not_administered").bank(ANCHORS).add(2021, responses)
    stops(programme, "'b01'.* have no path to the anchors")


def test_shared_candidates_are_no_path_without_successes_and_failures_both_ways(programme):
    responses = scores(ANCHORS, 300, 1).assign(b1=0, b2=0)
    responses.loc["u"], responses.loc["v"] = [1] * 21 + [0], [1] * 20 + [0, 1]
    programme.bank(ANCHORS).add(2021, responses)
    stops(programme, "'b1', 'b2' have no path")


def test_an_isolated_pilot_does_not_stop_the_year(programme):
    apart = scores(PILOTS, 50, 2).rename(index=lambda name: f"other {name}")
    responses = pd.concat([scores(ANCHORS, 100, 1), apart]).astype("Int64")
    programme.configure("blank: not_administered").add(2021, responses, role=AS_PILOTS).compute()
    pilots = programme.table(2021, "items").loc[list(PILOTS)]
    assert pilots["difficulty"].isna().all()
    assert all("not_estimable" in codes(flags) for flags in pilots["flags"])


def test_no_convergence_stops(programme):
    # A total of 2 is never made of two middle scores, so their thresholds run off for ever.
    rows = [[2, 0], [0, 2], [1, 0], [0, 1], [2, 1], [1, 2]] * 10
    programme.add(2021, pd.DataFrame(rows, columns=["i", "j"]).rename_axis("candidate"))
    stops(programme, "did not converge for 'i', 'j'")


@pytest.mark.parametrize("cut, reasons", [(70, ["far_cut"]), (-20, ["far_cut"]), (5, [])])
def test_a_cut_that_is_not_in_logits_holds_up_the_year(programme, cut, reasons):
    programme.configure(f"cut: {cut}").add(2021, scores(spread("a", 20), 200, 1)).compute()
    assert programme.summary(2021)["pass_rate"] == (cut < 0)
    assert programme.reasons(2021) == reasons
