"""Correcting one year: what moves, what stays, and carrying it forward."""

import json
import shutil
from functools import partial

import pandas as pd
import pyarrow.parquet as pq
import pytest
from programmes import Folder, options, scores
from released import ANCHORS, NEW, add_year, five_years, flips

import rasch_engine
from rasch_engine.programme.layout import Programme
from rasch_engine.releases.cascade import cascade, end_needless_moves
from rasch_engine.steps.year import run_year

CORRECTION = ("rekey,n01,B", "rekey,p,A", "accept_review,miskey,")
LATER = (2023, 2024, 2025)


def release_correction(folder, year):
    changes = folder.rasch("diff", year, "--json").json
    n = sum(len(changes[way]) for way in ("pass_to_fail", "fail_to_pass", "withdrawn"))
    folder.release(year, more=("--accept-changes", n))


def test_a_rekey_from_draft_to_cascade(released, tmp_path):
    released.rasch("run")
    before = {year: released.table(year, "candidates") for year in (2022, *LATER)}
    sealed = released.hashes("releases")
    others = {year: released.hashes("results", "x", str(year)) for year in (2021, *LATER)}

    assert released.decide(2022, *CORRECTION).rasch("run").calibrated == ["2022"]
    assert released.hashes("releases") == sealed
    assert others == {year: released.hashes("results", "x", str(year)) for year in others}
    turned = flips(before[2022], released.table(2022, "candidates"))
    changes = released.rasch("diff", 2022, "--json").json
    assert any(turned.values()) and {way: changes[way] for way in turned} == turned
    assert changes["inputs"] == [{"file": "decisions.csv", "change": "added"}]
    assert changes["items"][0]["item"] == "n01" and changes["raw_cuts"]
    shown = released.rasch("diff", 2022).out
    page = (released.root / "reports" / "x" / "2022-diff.html").read_text()
    assert all(name in shown and name in page for names in turned.values() for name in names)
    assert released.standings()["2022"] == "differs from its release"

    n = sum(map(len, turned.values()))
    for more in ((), ("--accept-changes", n + 1)):
        refusal = released.rasch("release", 2022, "--by", "B", "--reason", "R", *more, status=1)
        assert f"--accept-changes {n}" in refusal.err
    released.release(2022, more=("--accept-changes", n))
    superseded = dict.fromkeys(map(str, LATER), "resting on a superseded bank")
    assert released.standings() == {"2021": "released", "2022": "released"} | superseded
    between = released.rasch("diff", 2022, "--from", 1, "--to", 2, "--json").json
    assert between == changes | {"after": "release 2"}
    assert released.rasch("run").calibrated == []

    results = released.hashes("results")
    predicted = released.rasch("impact", 2022, "--json").json["years"]
    assert released.hashes("results") == results
    assert released.rasch("run", "--cascade").calibrated == ["2023", "2024", "2025"]
    assert released.rasch("run").calibrated == []
    scratch = five_years(Folder(tmp_path / "scratch")).decide(2022, *CORRECTION).compute()
    for year, prediction in zip(LATER, predicted, strict=True):
        actual = released.rasch("diff", year, "--json").json
        assert actual["candidates"] and prediction == actual | {"after": prediction["after"]}
        assert flips(before[year], released.table(year, "candidates")).items() <= actual.items()
        assert released.hashes("results", "x", str(year)) == scratch.hashes(
            "results", "x", str(year)
        )

    refusal = released.rasch("release", 2024, "--by", "B", "--reason", "R", status=1)
    assert "rests on an unreleased draft of 2023" in refusal.err
    released.decide(2023, "accept_review,changed_item,").compute()
    for year in LATER:
        release_correction(released, year)
    assert set(released.standings().values()) == {"released"}
    assert json.loads((released.root / "state" / "x.json").read_text())["moved"] == {}
    assert sealed.items() - released.hashes("releases").items() == {
        ("x/ledger.jsonl", sealed["x/ledger.jsonl"])
    }
    released.rasch("audit")


def test_a_cascade_ends_with_its_correction(released):
    add_year(released, 2026, ANCHORS | NEW).compute()
    results = released.hashes("results")
    released.decide(2022, *CORRECTION).rasch("run", "--cascade")
    (released.data(2022) / "decisions.csv").unlink()
    assert "x 2026: no longer moved" in released.rasch("run").out
    assert released.hashes("results") == results
    assert released.decide(2022, "unscore,a01,").rasch("run").calibrated == ["2022"]


def test_a_dry_run_neither_starts_nor_ends_a_cascade(released):
    def dry_run(*words):
        kept = ("state", "results", "reports", "releases", ".rasch/errors")
        before = [released.hashes(name) for name in kept]
        outcome = released.rasch("run", *words)
        assert [released.hashes(name) for name in kept] == before
        return outcome.out + outcome.err

    released.decide(2022, *CORRECTION).compute()
    assert "moves no year" in dry_run("--cascade", "--", "-np")
    cascade(Programme(released.root), None, None)
    (released.compute().data(2022) / "decisions.csv").unlink()
    shown = dry_run("--", "-n")
    assert "output: results/x/2023/" in shown

    released.decide(2022, "rekey,nothing,B").rasch("run", status=1)
    dry_run("--", "-n")
    assert released.standings()["2022"] == "failed"
    assert "'nothing'" not in released.rasch("run", "--", "--misspelt", status=1).err


def test_a_cascade_goes_no_further_than_the_year_that_is_named(released):
    def moved(until):
        return [plan.year for plan in cascade(Programme(released.compute().root), None, until)]

    released.decide(2022, *CORRECTION)
    with pytest.raises(rasch_engine.InputError, match="there is no year '2032'"):
        moved("2032")
    assert moved("2021") == []
    assert moved("2023") == ["2023"]
    assert moved("2023") == []
    assert moved("2022") == ["2024", "2025"]


def test_a_cascade_lasts_while_it_carries_something(released):
    programme = Programme(released.root)
    cascade(Programme(released.decide(2022, *CORRECTION).compute().root), None, None)
    assert end_needless_moves(programme, "x") == []
    released.decide(2022, "unscore,a01,").decide(2024, "unscore,a02,")
    assert end_needless_moves(programme, "x") == []
    (released.data(2022) / "decisions.csv").unlink()
    assert end_needless_moves(programme, "x") == ["x 2023", "x 2024"]
    release_correction(released.compute(), 2024)
    assert end_needless_moves(Programme(released.root), "x") == []
    assert released.standings()["2025"] == "differs from its release"


def test_without_a_cascade_a_new_year_still_uses_corrected_and_retired_items(released):
    released.decide(2022, "rekey,p,A", "retire,a01,", "accept_review,retired_item,").compute()
    release_correction(released, 2022)
    add_year(released, 2026, ANCHORS | NEW | {"p": 0.0}).compute()
    items, corrected = released.table(2026, "items"), released.table(2022, "bank")
    assert items["anchored"]["p"] and items["difficulty"]["p"] == corrected["difficulty"]["p"]
    assert released.table(2025, "bank")["difficulty"]["p"] > corrected["difficulty"]["p"] + 1
    assert (
        not items["anchored"]["a01"] and released.table(2026, "bank")["status"]["a01"] == "retired"
    )
    carried = {(c["item"], c["change"]) for c in released.summary(2026)["carried_corrections"]}
    assert carried == {("p", "rekeyed"), ("a01", "retired")}
    released.decide(2026, "accept_review,retired_item,").compute().release(2026)
    assert released.rasch("run").calibrated == []
    released.rasch("audit", 2026)


@pytest.mark.parametrize("by_decision", [True, False])
def test_correcting_the_base_year_leaves_the_origin(programme, by_decision):
    marked = scores(ANCHORS, 500, 1)
    if by_decision:
        programme.add(2021, options(marked, 1), key="A")
    else:
        programme.add(2021, marked)
    before = programme.compute().release(2021).table(2021, "items")["difficulty"]
    if by_decision:
        programme.decide(2021, "rekey,a16,A|B|C")
    else:
        programme.add(2021, marked.assign(a16=marked["a16"] | marked["a01"]))
    after = programme.compute().table(2021, "items")["difficulty"]
    assert after["a16"] < before["a16"] - 1
    assert after.drop("a16").mean() == pytest.approx(before.drop("a16").mean(), abs=1e-9)
    release_correction(programme, 2021)
    assert programme.standings() == {"2021": "released"}
    assert programme.rasch("run").calibrated == []
    programme.rasch("audit")


def test_excluding_a_candidate_from_the_base_year_touches_no_item(released):
    weak = released.table(2021, "candidates").query("raw_score == 4").index[0]
    items = released.decide(2021, f"exclude,{weak},").compute().table(2021, "items")
    assert items["difficulty"].mean() == pytest.approx(0, abs=1e-9)


def test_a_second_release_of_another_year_does_not_undo_a_carried_rekey(released):
    release_correction(released.decide(2021, "rekey,a16,A|B").compute(), 2021)
    release_correction(released.decide(2023, "exclude,c0001,").compute(), 2023)
    add_year(released, 2026, ANCHORS | NEW, a16="A|B").compute()
    assert (
        released.table(2026, "items")["anchor"]["a16"]
        == released.table(2021, "bank")["difficulty"]["a16"]
    )
    assert released.summary(2026)["carried_corrections"] == [
        {"item": "a16", "year": "2021", "change": "rekeyed"}
    ]


def test_a_rekey_of_one_form_keeps_the_master_key_and_is_carried(programme):
    for year, key in ((2021, "C"), (2022, "C"), (2023, "B")):
        raw = options(scores(ANCHORS, 400, year), year)
        raw.loc[raw.index[::2], "a03"] = raw["a03"].replace({"A": "B", "B": "A"})
        programme.add(year, raw, key="A").add(year, raw.assign(form=["G", "F"] * 200))
        forms = [(f, i, key if (f, i) == ("G", "a03") else "") for f in "FG" for i in ANCHORS]
        pd.DataFrame(forms, columns=["form", "item", "key"]).to_csv(
            programme.data(year) / "forms.csv", index=False
        )
        programme.decide(year, "accept_review,miskey,")
    programme.compute().release(2021, 2022)
    release_correction(programme.decide(2021, "rekey,a03,G=B").compute(), 2021)
    item = programme.compute().table(2023, "items").loc["a03"]
    assert item["anchored"] and item["anchor"] == pytest.approx(ANCHORS["a03"], abs=0.35)


def test_an_unreleased_year_follows_a_draft_only_until_it_is_released(released):
    add_year(released, 2026, ANCHORS | NEW).decide(2025, "unanchor,a01,").compute()
    assert [plan.year for plan in cascade(Programme(released.root), None, None)] == ["2026"]
    release_correction(released.compute(), 2025)
    released.decide(2025, "unanchor,a02,")
    assert released.standings()["2026"] == "draft"


def test_marking_an_item_again_with_other_candidates_leaves_the_origin(programme):
    marked = scores(ANCHORS, 400, 1)
    before = programme.add(2021, marked).compute().release(2021).table(2021, "items")["difficulty"]
    programme.add(2021, marked.assign(a16=1 - marked["a16"])[5:])
    after = programme.compute().table(2021, "items")["difficulty"]
    assert after.drop("a16").mean() == pytest.approx(before.drop("a16").mean(), abs=1e-9)


def test_options_in_place_of_marked_responses_change_nothing(programme):
    for year in (2021, 2022):
        programme.add(year, scores(ANCHORS, 300, year))
    programme.compute().release(2021, 2022).add(
        2021, options(scores(ANCHORS, 300, 2021), 1), key="A"
    )
    assert programme.compute().rasch("diff", 2021, "--json").json["candidates"] == []
    programme.release(2021).add(2023, scores(ANCHORS, 300, 3)).compute()
    assert programme.summary(2023)["carried_corrections"] == []


@pytest.mark.parametrize("action", ["unscore", "credit_all"])
def test_a_withdrawn_items_value_anchors_no_new_year(released, action):
    release_correction(released.decide(2022, f"{action},n01,").compute(), 2022)
    item = add_year(released, 2026, ANCHORS | NEW).compute().table(2026, "items").loc["n01"]
    assert pd.isna(item["anchor"]) and item["difficulty"] == pytest.approx(NEW["n01"], abs=0.4)
    assert [c["change"] for c in released.summary(2026)["carried_corrections"]] == ["withdrawn"]


def test_diff_knows_candidates_when_a_retake_brings_a_sitting_column(programme):
    first = scores(ANCHORS, 60, 1)
    programme.bank(ANCHORS).add(2021, first).compute().release(2021)
    programme.add(2021, pd.concat([first[:1].assign(sitting=2), first.assign(sitting=1)]))
    changes = programme.compute().rasch("diff", 2021, "--json").json
    assert (changes["newly_classified"], changes["withdrawn"]) == (["c0000"], [])
    assert not changes["incoming_bank_changed"]
    programme.bank(ANCHORS | {"a01": -1.4}).compute()
    assert programme.rasch("diff", 2021, "--json").json["incoming_bank_changed"]


def test_a_new_cut_in_the_base_year_supersedes_no_bank(released):
    released.configure("cut: 0.9, scale: {cut: 75, per_logit: 10}, years: {2022: {cut: 0.3}}")
    changes = released.compute().rasch("diff", 2021, "--json").json
    assert changes["settings"] == [{"setting": "cut", "before": 0.3, "after": 0.9}]
    assert changes["pass_to_fail"] and not changes["items"]
    release_correction(released, 2021)
    assert set(released.standings().values()) == {"released"}


def test_late_candidates_move_nobody(released):
    items, before = released.table(2023, "items"), released.table(2023, "candidates")
    late = options(scores(ANCHORS | NEW, 40, 99, mean=2), 99).rename(index=lambda c: f"late {c}")
    late.to_csv(released.data(2023) / "late.csv")
    after = released.compute().table(2023, "candidates")
    pd.testing.assert_frame_equal(after.loc[before.index], before, check_exact=True)
    assert released.table(2023, "items")["difficulty"].equals(items["difficulty"])
    changes = released.rasch("diff", 2023, "--json").json
    assert changes["newly_classified"] == list(late.index) and len(changes["candidates"]) == 40
    assert set(released.release(2023).standings().values()) == {"released"}


def test_each_action_does_what_it_says(released):
    before, raw = (
        released.table(2023, "candidates"),
        pd.read_csv(released.data(2023) / "responses.csv", index_col=0),
    )
    released.decide(2023, "credit_all,a02,", "unscore,a03,", "unanchor,a04,", "exclude,c0007,")
    after, items = released.compute().table(2023, "candidates"), released.table(2023, "items")
    expected = before["raw_score"] + (raw["a02"] != "A") - (raw["a03"] == "A")
    assert (after["raw_score"] == expected).drop("c0007").all() and pd.isna(
        after["passed"]["c0007"]
    )
    assert released.table(2023, "score_tables")["raw_score"].max() == 21
    assert not items["anchored"][["a02", "a03", "a04"]].any() and not items["drift"].any()
    record, bank = (
        released.table(2023, "calibrations").query("year == '2023'"),
        released.table(2023, "bank"),
    )
    assert "a02" not in record.index and "Minuted" in record["decisions"]["a04"][0]
    assert bank["difficulty"]["a02"] == released.table(2022, "bank")["difficulty"]["a02"]
    assert bank["difficulty"]["a04"] == items["difficulty"]["a04"] != items["anchor"]["a04"]
    assert released.rasch("diff", 2023, "--json").json["withdrawn"] == ["c0007"]


def test_crediting_an_item_fails_nobody(released):
    changes = released.decide(2023, "credit_all,a16,").compute().rasch("diff", 2023, "--json").json
    assert changes["fail_to_pass"] and not changes["pass_to_fail"]


def test_keep_anchor_holds_a_drifter(programme):
    programme.bank(ANCHORS).add(2021, scores(ANCHORS | {"a05": 1.0}, 1000, 1))
    item = programme.decide(2021, "keep_anchor,a05,").compute().table(2021, "items").loc["a05"]
    assert item["drift"] and item["anchored"] and item["difficulty"] == ANCHORS["a05"]


def test_history_lists_every_calibration_flag_and_decision(released):
    released.decide(2022, *CORRECTION).compute()
    rows = released.rasch("history", "n01", "--json").json["history"]
    assert [(row["year"], row["version"], row["key"]) for row in rows] == [
        ("2022", "release 1", "A"),
        ("2022", "draft", "B"),
        *((str(year), "release 1", "A") for year in LATER),
    ]
    assert rows[-1]["estimate"] == released.table(2025, "calibrations")["estimate"]["n01"].iloc[-1]
    assert "rekey B, by Committee: Minuted" in released.rasch("history", "n01").out
    assert "Did you mean 'n01'" in released.rasch("history", "N01", status=1).err


def test_the_bank_as_of_any_year_and_release(released):
    release_correction(released.decide(2022, "rekey,p,A").compute(), 2022)

    def key(*arguments):
        return (
            rasch_engine.load_bank(released.root, "x", *arguments).set_index("item")["key"].get("p")
        )

    assert [key(2021), key(2022, 1), key(2022), key(2022, "draft"), key(2025)] == [None, *"BAAB"]
    with pytest.raises(rasch_engine.InputError, match="no release 3: its latest is 2"):
        key(2022, 3)


def test_newer_software_alone_changes_no_standing_and_moves_no_year(released, monkeypatch):
    monkeypatch.setattr("rasch_engine.programme.plan.engine_checksum", lambda: "newer")
    monkeypatch.setattr(pq, "write_table", partial(pq.write_table, compression="gzip"))
    results, sealed = released.hashes("results"), released.hashes("releases")
    assert released.compute().hashes("results") != results
    assert set(released.standings().values()) == {"released"}
    assert released.release(2022).hashes("releases") == sealed
    released.decide(2023, "unscore,a01,").compute()
    assert [plan.year for plan in cascade(Programme(released.root), None, None)] == ["2024", "2025"]


@pytest.mark.parametrize(
    ("shift", "standing"), [(4e-7, "released"), (3e-6, "differs from its release")]
)
def test_newer_software_differs_only_beyond_rounding(released, monkeypatch, shift, standing):
    def shifted(*arguments, **options):
        result = run_year(*arguments, **options)
        result.tables["candidates"]["measure"] += shift
        return result

    monkeypatch.setattr("rasch_engine.programme.plan.engine_checksum", lambda: "newer")
    monkeypatch.setattr("rasch_engine.steps.draft.run_year", shifted)
    assert set(released.compute().standings().values()) == {standing}


def test_pages_for_outsiders_are_no_correction(released):
    released.configure("cut: 0.3, scale: {cut: 75, per_logit: 10}, report: {show_keys: false}")
    assert set(released.compute().standings().values()) == {"released"}


def test_archived_years_still_count(released):
    results = released.hashes("results")
    for folder in (released.data(2021), released.data(2022), released.root / "results"):
        shutil.rmtree(folder)
    released.data(2021)  # an empty folder is left
    assert released.compute().hashes("results") == results
    assert set(released.standings().values()) == {"released"}
    error = released.decide(2022, "unscore,a01,").rasch("status").out
    assert "first copy all of releases/x/2022/1/inputs/" in error


def test_the_diff_page_counts_every_move_and_lists_the_largest(released):
    changes = released.decide(2022, *CORRECTION).compute().rasch("diff", 2022, "--json").json
    moved = changes["candidates"]
    others = [row["candidate"] for row in moved if row["change"] == "score"]
    assert 200 < len(others) < len(moved)
    assert f"Scores: {len(moved)}." in released.rasch("diff", 2022).out
    page = (released.root / "reports/x/2022-diff.html").read_text("utf-8")
    assert f"{len(others)} other scores moved; the 200 largest" in page
    unlisted = [row["candidate"] for row in moved if f"<td>{row['candidate']}<" not in page]
    assert unlisted == others[200:]
