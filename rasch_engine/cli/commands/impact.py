from rasch_engine.cli.changes import print_changes
from rasch_engine.cli.options import HERE, AsJson, Directory, Exam, Year
from rasch_engine.cli.years import chosen_years


def command(
    year: Year, as_json: AsJson = False, directory: Directory = HERE, exam: Exam = None
) -> None:
    """Preview the later years as they would be on this year's draft."""
    from rasch_engine.programme.manifest import json_text
    from rasch_engine.releases.impact import impact_of
    from rasch_engine.reporting.changes_page import MOST_ROWS, write_changes_page

    for plan in chosen_years(directory, exam, year, as_json):
        impact = impact_of(plan)
        if as_json:
            print(json_text(impact.as_json()), end="")
            continue
        years = [changes.abridged(MOST_ROWS) for changes in impact.years]
        page = plan.programme.report(plan.exam, f"{year}-impact")
        title = f"{plan.name}: if its draft were carried forward"
        write_changes_page(title, years, impact.notes, page)
        for changes in years:
            print_changes(changes)
        for note in impact.notes + ([] if years else ["There is no later year."]):
            print(note)
        print(f"Open {page.resolve()}")
