"""What the rules in workflow/rules/ ask about the programme, and the jobs that they run.

Snakemake judges staleness by modification times, which copies and restored files defeat. So real
inputs are `ancient`, and each job has one marker file instead, dated now if its content is
stale and long ago if it is not.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake_interface_common.exceptions import WorkflowError

from rasch_engine.errors import RaschError, describe
from rasch_engine.programme.durable import remove, replacing
from rasch_engine.programme.input_hashes import hashing_once
from rasch_engine.programme.layout import Programme, subfolders
from rasch_engine.programme.manifest import MANIFEST
from rasch_engine.programme.plan import FromDraft, YearPlan, needed_for, plan_programme
from rasch_engine.programme.years import is_year
from rasch_engine.releases.cascade import end_needless_moves
from rasch_engine.workflow.launch import collect_less_garbage
from rasch_engine.workflow.pages import all_standings, overview_is_current, write_overview

_LONG_AGO = 1e9


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake prints a WorkflowError without a traceback."""
    try:
        yield
    except (RaschError, OSError) as error:
        raise WorkflowError(describe(error)) from None


class Dag:
    """The programme in the working directory, or the `exam` and `year` chosen in `select`."""

    def __init__(self, select: dict[str, str], *, is_main_process: bool) -> None:
        collect_less_garbage()
        self.programme, self._held = Programme(Path()), ExitStack()
        with plain_errors():
            if is_main_process:
                self._held.enter_context(self.programme.locked())
                self._held.enter_context(hashing_once())
            self._all = plan_programme(self.programme, select.get("exam"))
            self._plans = {(plan.exam, plan.year): plan for plan in self._all}
            self._wanted = needed_for(self._all, select.get("year"))
            if is_main_process:
                self._mark()

    def start(self) -> None:
        """Before the first job, and so never in a dry run, which writes markers alone."""
        with plain_errors():
            for exam in dict.fromkeys(plan.exam for plan in self._all):
                self.programme.ledger(exam).settle()
                for name in end_needless_moves(self.programme, exam):
                    _say(f"{name}: no longer moved, as there is no correction left to carry")
            for plan in self._wanted:
                remove(self.programme.error_log(plan.exam, plan.year))

    def reports(self, _: Any) -> list[str]:
        return [str(plan.report) for plan in self._wanted]

    def marker(self, wildcards: Any) -> str:
        return str(self._marker(self._plan(wildcards)))

    def overview_marker(self, _: Any) -> str:
        return str(self.programme.work / "markers" / "overview")

    def inputs(self, wildcards: Any) -> list[str]:
        with suppress(RaschError):  # the job reports it
            return [str(path) for path in self._plan(wildcards).files]
        return []

    def incoming_draft(self, wildcards: Any) -> list[str]:
        """No rule makes a release, so only a draft is an edge of the DAG."""
        plan = self._plan(wildcards)
        if not isinstance(plan.source, FromDraft):
            return []
        files = [str(plan.source.folder / name) for name in ("bank.parquet", MANIFEST)]
        # Downstream of a job that will run, Snakemake looks at no dates, the marker's included:
        # it reruns exactly those jobs whose edge is not ancient.
        return files if plan.is_stale else [ancient(file) for file in files]

    def memory_mb(self, wildcards: Any) -> int:
        """Compressed files hold many more responses for their size than text does."""
        sizes = (
            os.path.getsize(path) * (1 if path.lower().endswith(("csv", "tsv", "txt")) else 10)
            for path in self.inputs(wildcards)
        )
        return 1000 + 6 * sum(sizes) // 10**6

    def threads(self, wildcards: Any) -> int:
        """Only the reading of a large file gains from a second core."""
        return 2 if self.memory_mb(wildcards) > 1300 else 1

    def runtime_minutes(self, wildcards: Any) -> int:
        return 10 + self.memory_mb(wildcards) // 500

    def calibrate(self, wildcards: Any) -> None:
        from rasch_engine.steps.draft import write_draft

        plan = self._plan(wildcards)
        with self._job(plan):
            plan.discard_draft()
            summary = write_draft(plan, plan.results).summary
        _say(f"{plan.name}: calibrated, {summary['n_candidates']:,} candidates read")

    def report(self, wildcards: Any) -> None:
        from rasch_engine.reporting.year_page import write_year_page

        plan = self._plan(wildcards)
        with plain_errors():
            write_year_page(plan.exam, plan.results, plan.report)

    def overview(self) -> None:
        with plain_errors():
            # The draft of a year whose data are gone would otherwise look current for ever.
            for exam, plan in {plan.exam: plan for plan in self._all}.items():
                for year in filter(is_year, subfolders(plan.results.parent)):
                    if (exam, year) not in self._plans:
                        replace(plan, year=year).discard_draft()
            write_overview(self.programme)

    @contextmanager
    def _job(self, plan: YearPlan) -> Iterator[None]:
        """On failure, keep the message, and take down every draft that started from this one."""
        with plain_errors():
            try:
                yield
            except BaseException as error:
                for later in self._all[self._all.index(self._plans[plan.exam, plan.year]) + 1 :]:
                    if not isinstance(later.source, FromDraft):
                        break
                    later.discard_draft()
                if isinstance(error, RaschError | OSError):
                    with replacing(self.programme.error_log(plan.exam, plan.year)) as log:
                        log.write_text(describe(error), "utf-8")
                raise

    def _plan(self, wildcards: Any) -> YearPlan:
        return self._plans[wildcards.exam, wildcards.year]

    def _marker(self, plan: YearPlan) -> Path:
        return self.programme.work / "markers" / plan.exam / plan.year

    def _mark(self) -> None:
        for plan in self._all:
            _date(self._marker(plan), stale=plan.is_stale)
        current = overview_is_current(self.programme, all_standings(self.programme, self._all))
        _date(Path(self.overview_marker(None)), stale=not current)


def _say(line: str) -> None:
    """In one write, so that the lines of years in other threads do not run into this one."""
    with suppress(BrokenPipeError):  # as under `| head`, which must not fail the year
        os.write(1, f"{line}\n".encode())


def _date(marker: Path, *, stale: bool) -> None:
    marker.parent.mkdir(parents=True, exist_ok=True)
    # New content too: Snakemake passes over a newer file whose checksum it has seen.
    marker.write_text(str(time.time_ns()) if stale else "current")
    if not stale:
        os.utime(marker, (_LONG_AGO, _LONG_AGO))
