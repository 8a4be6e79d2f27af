from datetime import UTC, datetime
from typing import Annotated

import typer

from rasch_engine.cli.options import HERE, Directory, Exam
from rasch_engine.cli.output import print_table, text
from rasch_engine.errors import RaschError, describe


def command(
    year: Annotated[str | None, typer.Argument(metavar="[YEAR]", help="Only this year.")] = None,
    directory: Directory = HERE,
    exam: Exam = None,
) -> None:
    """Check every release's hashes, and compute it again from its own copies."""
    from rasch_engine.programme.layout import Programme
    from rasch_engine.programme.values import MOVED
    from rasch_engine.releases.audit import audit_programme
    from rasch_engine.reporting.pages import render
    from rasch_engine.steps.draft import versions

    programme = Programme(directory)
    exams = audit_programme(programme, exam, year)
    if not exams:
        print("Nothing has been released, so there is nothing to audit.")
        return
    audits = [audit for one in exams for audit in one.releases]
    print_table(
        ("Exam", "Year", "Release", "Verdict", "Recomputed"),
        [
            (a.release.exam, a.release.year, a.release.number, a.verdict, a.recomputed)
            for a in audits
        ],
    )
    for audit in audits:
        for note in audit.notes:
            print(text(f"{audit.release.label}: {note}"))
    for one in exams:
        print(text(f"The ledger of {one.exam} ends with the hash {one.head}."))
    page, time = programme.index.with_name("audit.html"), f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    try:
        render(
            "audit.html",
            page,
            exams=exams,
            year=year,
            time=time,
            versions=versions(),
            tolerance=MOVED,
        )
        print(f"Open {page.resolve()}", flush=True)
    except OSError as error:  # auditors are often given a read-only copy
        print(f"The page was not written. {describe(error)}", flush=True)
    if faults := [fault for one in exams for fault in one.all_faults]:
        raise RaschError(*faults)
