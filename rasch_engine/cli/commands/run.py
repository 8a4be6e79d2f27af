from typing import Annotated

import typer

from rasch_engine.cli.options import HERE, Directory, Exam
from rasch_engine.cli.output import percent, print_table, text


def command(
    context: typer.Context,
    snakemake: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- ARGUMENTS]", help="Passed on to Snakemake.", show_default=False
        ),
    ] = None,
    year: Annotated[
        str | None, typer.Option("--year", metavar="YEAR", help="Only this year and what it needs.")
    ] = None,
    cascade: Annotated[
        bool, typer.Option("--cascade", help="Carry a correction into later years' drafts.")
    ] = False,
    directory: Directory = HERE,
    exam: Exam = None,
) -> None:
    """Bring results and reports up to date."""
    from rasch_engine.programme.input_hashes import hashing_once
    from rasch_engine.programme.layout import Programme
    from rasch_engine.programme.manifest import read_summary
    from rasch_engine.programme.plan import needed_for, plan_programme
    from rasch_engine.releases.cascade import cascade as move_years
    from rasch_engine.workflow.run import is_dry_run, run_programme

    context.with_resource(hashing_once())
    programme, arguments = Programme(directory), snakemake or []
    # A cascade compares every earlier year's draft, so it needs them all.
    worked = run_programme(programme, exam, None if cascade else year, arguments)
    if cascade and arguments and is_dry_run(arguments):
        print("A dry run moves no year. `rasch impact YEAR` shows what a cascade would change.")
    elif cascade:
        moved = move_years(programme, exam, year)
        for plan in moved:
            print(f"{plan.name}: moved onto the draft before it", flush=True)
        if moved:
            worked = run_programme(programme, exam, None, arguments)
        else:
            print("No year needs moving.")

    plans = needed_for(plan_programme(programme, exam), None if cascade else year)
    plans = [plan for plan in plans if plan.draft and plan.report.is_file()]
    if not plans:
        return
    print("" if worked else "Everything is up to date.\n")
    summaries = [read_summary(plan.results) for plan in plans]
    print_table(
        ("Exam", "Year", "Status", "Candidates", "Pass rate", "Drifting", "Flagged", "Report"),
        [
            (
                *(plan.exam, plan.year, summary["status"], f"{summary['n_candidates']:,}"),
                *(percent(summary["pass_rate"]), summary["n_drift"], summary["n_flagged"]),
                plan.report,
            )
            for plan, summary in zip(plans, summaries, strict=True)
        ],
    )
    print()
    for plan, summary in zip(plans, summaries, strict=True):
        for reason in summary["review_reasons"]:
            state = "accepted" if reason["accepted"] else "to review"
            print(text(f"{plan.name}, {state} ({reason['code']}): {reason['message']}"))
        for carried in summary["carried_corrections"]:
            change = f"{carried['item']}, {carried['change']} in {carried['year']}"
            print(text(f"{plan.name} uses the corrected item {change}."))
        if plan.release and plan.differs_from_release:
            print(f"{plan.name} differs from its release: see `rasch diff {plan.year}`.")
    print(f"Open {programme.index.resolve()}")
