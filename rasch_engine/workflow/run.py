"""`rasch run`: bring a programme up to date."""

import json
from collections.abc import Sequence

from rasch_engine.errors import RaschError
from rasch_engine.programme.input_hashes import stamp
from rasch_engine.programme.layout import Programme
from rasch_engine.programme.plan import needed_for, plan_programme
from rasch_engine.workflow.launch import PIPELINE, start_snakemake
from rasch_engine.workflow.pages import all_standings, overview_is_current

_LOOKING = ("dryrun", "summary", "detailed_summary", "dag", "rulegraph", "filegraph", "d3dag")


def run_programme(
    programme: Programme, exam: str | None, year: str | None, arguments: Sequence[str] = ()
) -> bool:
    """Returns whether Snakemake was needed. With `arguments` for it, its own output is shown."""
    plans = plan_programme(programme, exam)
    wanted = needed_for(plans, year)
    idle = not arguments and all(not p.is_stale and p.report.is_file() for p in wanted)
    if idle and overview_is_current(programme, all_standings(programme, plans)):
        return False
    select = {key: value for key, value in (("exam", exam), ("year", year)) if value}
    config = ["--config", f"select={json.dumps(select, ensure_ascii=False)}"] if select else []
    log = None if arguments else programme.work / "snakemake.log"
    logs = [programme.error_log(plan.exam, plan.year) for plan in wanted]
    # An earlier run's messages are still there if Snakemake stops before its first job.
    earlier = {stamp(path) for path in logs if path.is_file()}
    if start_snakemake(PIPELINE / "Snakefile", programme.root, [*arguments, *config], log).wait():
        problems = [p.read_text("utf-8") for p in logs if p.is_file() and stamp(p) not in earlier]
        raise RaschError(*problems or [_unexpected(programme, shown=log is None)])
    return True


def is_dry_run(arguments: Sequence[str]) -> bool:
    """Whether Snakemake would only show the work, however that is spelt: `-np`, `--dry-run`."""
    from snakemake.cli import get_argument_parser

    parsed = get_argument_parser().parse_args(list(arguments))
    return any(getattr(parsed, name) for name in _LOOKING)


def _unexpected(programme: Programme, *, shown: bool) -> str:
    if shown:
        return "Snakemake stopped: see its messages above."
    log = programme.work / "snakemake.log"
    lines = log.read_text("utf-8", "replace").splitlines()
    starts = [n for n, line in enumerate(lines) if "Error" in line and not line.startswith(" ")]
    # The first such line names the rule's file, and the next one gives the cause.
    cause = " ".join(lines[starts[0] + 1 : starts[0] + 2]) if starts else "Is the disk full?"
    return f"the run stopped. {cause} Snakemake's log is {log}."
