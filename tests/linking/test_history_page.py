import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest

from rasch_engine.programme.manifest import write_summary
from rasch_engine.programme.results import write_table
from rasch_engine.programme.settings import Settings
from rasch_engine.reporting.history_page import write_history
from rasch_engine.simulation.memory import first_bank, simulated_years
from rasch_engine.simulation.scenario import Scenario
from rasch_engine.simulation.world import build_world
from rasch_engine.steps.year import run_year

SMALL = {"candidates": 3000, "starting_items": 80, "scored_items": 60, "pilots": 30}


def history(folder, world, reset=None, **settings):
    """Run a simulated programme, and return its history page and that page's text."""
    bank, folders = first_bank(world), {}
    for year in simulated_years(world):
        in_force = Settings(cut=0.8, new_scale=year.year == reset, **settings)
        result = run_year(year.year, year.administration, in_force, bank)
        bank, folders[year.year] = result.bank, folder / year.year
        folders[year.year].mkdir()
        write_summary(folders[year.year], result.summary)
        write_table(folders[year.year], "calibrations", bank.calibrations)
    write_history("exam", folders, folder / "history.html")
    page = (folder / "history.html").read_text(encoding="utf-8")
    text = unescape(re.sub(r"<[^>]+>", " ", page.split("</style>")[1]))
    assert not re.search(r"\b(nan|None|inf)\b", text)
    return page, " ".join(text.split())


def world_with(**scenario):
    return build_world(Scenario(**SMALL | scenario), seed=3)


def test_a_healthy_scale_gets_no_date(tmp_path):
    _, text = history(tmp_path, world_with(years=6, pilots=1))
    assert "no trend points to a reset" in text
    assert "items tested, 0 have moved" in text


def test_a_changing_trait_calls_for_a_reset(tmp_path):
    _, text = history(tmp_path, world_with(years=9, trait_change="30/30"))
    assert "has passed a limit" in text
    assert "The limit that decides is on the likeness to the base year's trait" in text


def test_moved_items_are_listed_and_their_names_stay_text(tmp_path):
    world = world_with(years=5, pilots=1, share_drifting=0.1)
    world = replace(world, names=world.names + "<b>")
    page, text = history(tmp_path, world)
    assert "<b>" not in page
    drifters = world.difficulty[-1] != world.difficulty[0]
    listed = np.array([name in text for name in world.names])
    assert listed[:80][drifters[:80]].all() and listed[~drifters].sum() <= 1


def test_a_reset_shows_both_scales(tmp_path):
    _, text = history(tmp_path, world_with(years=6), reset="2004")
    assert "The present scale dates from 2004" in text and "replaced the scale of 2001" in text
    assert "Scale of 2001" in text and "Scale of 2004" in text
    assert "too early to forecast" in text


@pytest.mark.parametrize(
    ("scenario", "reset", "expected"),
    [
        ({"years": 1}, None, "No year has been linked yet"),
        ({"years": 3}, "2003", "No later year has been linked to this scale yet"),
        ({"years": 2, "starting_bank": True}, None, "too early to forecast"),
        ({"years": 2, "starting_bank": True, "candidates": 5}, None, "anchors held untested"),
    ],
)
def test_short_histories_say_what_is_missing(tmp_path, scenario, reset, expected):
    assert expected in history(tmp_path, world_with(**scenario), reset)[1]
