from typing import Annotated

import typer

from rasch_engine.cli.changes import print_changes
from rasch_engine.cli.options import HERE, AsJson, Directory, Exam, Year
from rasch_engine.cli.years import chosen_years


def command(
    year: Year,
    before: Annotated[
        int | None, typer.Option("--from", metavar="N", help="From release N, not the latest.")
    ] = None,
    after: Annotated[
        int | None, typer.Option("--to", metavar="N", help="To release N, not the draft.")
    ] = None,
    as_json: AsJson = False,
    directory: Directory = HERE,
    exam: Exam = None,
) -> None:
    """Compare a year's draft with its latest release."""
    from rasch_engine.programme.manifest import json_text
    from rasch_engine.releases.diff import diff_year
    from rasch_engine.reporting.changes_page import MOST_ROWS, write_changes_page

    plans = chosen_years(directory, exam, year, as_json)
    for plan in [plan for plan in plans if plan.release] or plans:
        found = diff_year(plan, before, after)
        if as_json:
            print(json_text(found.as_json()), end="")
            continue
        changes = found.abridged(MOST_ROWS)
        page = plan.programme.report(plan.exam, f"{year}-diff")
        write_changes_page(f"{plan.name}: what changed", [changes], [], page)
        print_changes(changes)
        print(f"Open {page.resolve()}")
