"""The pages of `rasch diff` and `rasch impact`, drawn from `Changes.abridged`."""

from pathlib import Path

from rasch_engine.programme.manifest import Json
from rasch_engine.reporting.pages import render

MOST_ROWS = 200  # of items and of scores that moved; every changed decision is listed
_ORDER = ["pass_to_fail", "fail_to_pass", "withdrawn", "newly_classified"]


def write_changes_page(title: str, years: list[Json], notes: list[str], target: Path) -> None:
    shown = [
        year
        | {
            "turned": [row for way in _ORDER for row in year["candidates"] if row["change"] == way],
            "scores": [row for row in year["candidates"] if row["change"] == "score"],
        }
        for year in years
    ]
    render("changes.html", target, title=title, years=shown, notes=notes, most=MOST_ROWS)
