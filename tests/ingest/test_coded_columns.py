"""With no items.csv, a column of codes under any heading is told from a partial credit item."""

import numpy as np
import pytest
from ingest.years import bank
from programmes import scores, spread

from rasch_engine.steps.ingest import plausible

MARKS = spread("a", 20)
MIXED = MARKS | {"essay": [-1, 0, 1]}


def with_codes(items, n, highest):
    codes = np.random.default_rng(n).integers(1, highest + 1, n)
    return scores(items, n, 1).assign(Geschlecht=codes)


@pytest.mark.parametrize(
    ("items", "n", "highest"), [(MARKS, 30, 2), (MIXED, 500, 2), (MARKS, 500, 4)]
)
def test_codes_stop_the_year_and_each_mend_works(read, refusal, items, n, highest):
    text = with_codes(items, n, highest).to_csv()
    message = refusal(text)
    assert len(message.splitlines()) == 1
    assert f"responses.csv: the column 'Geschlecht' holds 1 to {highest} and never 0" in message
    for setting in ("attributes", "ignore_columns"):
        assert setting in message
        assert read(text, **{setting: ["Geschlecht"]}).items["item"].tolist() == list(items)
    listing = "item,max_score\n" + "".join(f"{item},4\n" for item in [*items, "Geschlecht"])
    assert len(read(text, items=listing).items) == len(items) + 1


def test_two_codes_stop_the_year_though_they_follow_ability(refusal):
    table = scores(MARKS, 300, 2)
    assert "'Lauf'" in refusal(table.assign(Lauf=1 + (table.sum(axis=1) > 9)).to_csv())


@pytest.mark.parametrize("n", [40, 250, 2000])
@pytest.mark.parametrize(
    ("steps", "others"),
    [([-1, 1], MARKS), ([-30, -1, 0, 1], MARKS), ([-30, 0], MIXED), ([-30, -4], MIXED)],
    ids=["0 to 2", "an essay marked from 1", "no 0, among essays", "nearly all at the top"],
)
def test_partial_credit_items_pass(read, n, steps, others):
    year = read(scores(others | {"q": steps}, n, 3).to_csv())
    assert year.items["max_score"].iloc[-1] == len(steps)


def test_what_the_bank_a_form_or_a_long_file_calls_an_item_is_one(read):
    table = with_codes(MARKS, 50, 2)
    long = table.melt(var_name="item", value_name="response", ignore_index=False)
    for year in (
        read(table.to_csv(), bank=bank(("Geschlecht", None, None, None))),
        read(table.to_csv(), forms="form,item\n" + "".join(f"F,{item}\n" for item in table)),
        read(long.to_csv()),
    ):
        assert year.items.set_index("item")["max_score"]["Geschlecht"] == 2


def test_a_release_that_scored_codes_stands_until_it_is_corrected(programme, monkeypatch):
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(plausible, "_FEWEST_CODES", 10**9)
        programme.add(2021, with_codes(MARKS, 100, 2)).compute().release(2021)
    assert "verified" in programme.rasch("audit").out
    (programme.results(2021) / "manifest.json").unlink()
    programme.rasch("check")
    assert programme.compute().standings() == {"2021": "released"}
    programme.decide(2021, "unscore,a01,")
    assert "'Geschlecht' holds 1 to 2" in programme.rasch("run", status=1).err
    programme.decide(2021, "unscore,Geschlecht,").compute()
    assert programme.table(2021, "candidates")["n_items"].max() == len(MARKS)
