"""`rasch release`: seal a draft, with all that it was made from, as the year's next release."""

import shutil
import stat
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rasch_engine.errors import InputError
from rasch_engine.programme.durable import remove, sync
from rasch_engine.programme.layout import Programme
from rasch_engine.programme.manifest import MANIFEST, Json, hash_folder, read_summary, write_json
from rasch_engine.programme.plan import (
    AsReleased,
    FromRelease,
    StartingBank,
    YearPlan,
    of_year,
    plan_programme,
    same_bank,
)
from rasch_engine.programme.state import moved_years, note_ledger_head, store_moved_years
from rasch_engine.releases.cascade import end_needless_moves
from rasch_engine.releases.changes import Changes
from rasch_engine.releases.diff import diff_year
from rasch_engine.reporting.year_page import write_year_page

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@dataclass(frozen=True)
class Outcome:
    plan: YearPlan
    number: int  # of the year's latest release, afterwards
    is_new: bool
    changes: Changes | None  # from the release that it supersedes


def release_year(
    programme: Programme,
    year: str,
    exam: str | None,
    *,
    by: str,
    reason: str,
    accept_changes: int | None = None,
) -> list[Outcome]:
    """Release that year of each exam. If any is refused, none is sealed. Hold the lock."""
    if not by.strip() or not reason.strip():
        raise InputError("a release needs a name after --by and a reason after --reason.")
    outcomes: list[Outcome] = []
    problems: list[str] = []
    for plan in of_year(plan_programme(programme, exam), year):
        try:
            outcomes.append(_consider(plan))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    if any(outcome.is_new for outcome in outcomes):
        _require_acceptance([o.changes for o in outcomes if o.changes], accept_changes, year)
    for outcome in outcomes:
        plan = outcome.plan
        if outcome.is_new:
            _seal(outcome, by.strip(), reason.strip())
        ledger = programme.ledger(plan.exam)
        moved = moved_years(programme, plan.exam, ledger) - {year}
        store_moved_years(programme, plan.exam, ledger, moved)
        note_ledger_head(programme, plan.exam, ledger)
        end_needless_moves(programme, plan.exam)
    return outcomes


def _consider(plan: YearPlan) -> Outcome:
    draft = plan.require_draft()
    if plan.release and not plan.differs_from_release:
        # A moved year can rest only on a release of the very bank that it started from.
        moved = moved_years(plan.programme, plan.exam, plan.programme.ledger(plan.exam))
        needed = max(moved, default="") > plan.year
        if not needed or same_bank(draft["outputs"], plan.release.manifest["outputs"]):
            return Outcome(plan, plan.release.number, False, None)
    _rests_on(plan)
    waiting = [r for r in read_summary(plan.results)["review_reasons"] if not r["accepted"]]
    if waiting:
        raise InputError(
            *(
                f"{plan.name} is in review ({reason['code']}): {reason['message']} Mend the "
                f"cause, or add the line `accept_review,{reason['code']},,NAME,REASON` to "
                f"data/{plan.exam}/{plan.year}/decisions.csv. Then run again."
                for reason in waiting
            )
        )
    return Outcome(plan, len(plan.releases) + 1, True, diff_year(plan) if plan.release else None)


def _rests_on(plan: YearPlan) -> list[Json]:
    """The releases that the draft's bank came from."""
    source, previous = plan.source, plan.previous
    if isinstance(source, AsReleased):
        return list(source.release.manifest["release"]["rests_on"])
    if previous is None:
        return []
    if not previous.release or not same_bank(source.hashes(), previous.release.manifest["outputs"]):
        raise InputError(
            f"{plan.name} rests on an unreleased draft of {previous.year}. "
            f"Release {previous.year} first."
        )
    corrected = source.corrected if isinstance(source, FromRelease) else []
    return [*(releases[-1].reference for releases in corrected), previous.release.reference]


def _require_acceptance(changes: list[Changes], accepted: int | None, year: str) -> None:
    total = sum(change.n_reversed for change in changes)
    if total == (accepted or 0):
        return
    counts = [sum(len(c.going(way)) for c in changes) for way in ("pass_to_fail", "fail_to_pass")]
    raise InputError(
        f"this release changes {total} released pass or fail "
        f"{'decision' if total == 1 else 'decisions'}"
        + ("" if accepted is None else f", not {accepted}")
        + f" ({counts[0]} from pass to fail, {counts[1]} from fail to pass, "
        f"{total - sum(counts)} withdrawn). `rasch diff {year}` lists who. "
        f"To go ahead, give --accept-changes {total}."
    )


def _seal(outcome: Outcome, by: str, reason: str) -> None:
    plan, draft = outcome.plan, outcome.plan.require_draft()
    ledger = plan.programme.ledger(plan.exam)
    ledger.folder.mkdir(parents=True, exist_ok=True)
    # A rename is atomic only within one file system, and releases/ may be on another.
    beside = plan.programme.work.stat().st_dev == ledger.folder.stat().st_dev
    staged = (plan.programme.work if beside else ledger.folder.parent) / ".sealing"
    remove(staged)
    try:
        files = _stage(plan, draft, staged)
        release = {
            "number": outcome.number,
            "by": by,
            "reason": reason,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "rests_on": _rests_on(plan),
            "supersedes": plan.release.reference if plan.release else None,
            "decisions_changed": outcome.changes.n_reversed if outcome.changes else 0,
        }
        write_json(staged / MANIFEST, draft | {"release": release, "files": files})
        for path in [*staged.rglob("*"), staged]:
            sync(path)
            if path.is_file():
                path.chmod(path.stat().st_mode & ~_WRITABLE)
        ledger.add(staged, plan.year, outcome.number)
    finally:
        remove(staged)


def _stage(plan: YearPlan, draft: Json, staged: Path) -> dict[str, str]:
    """Copy everything in, and check that the copies are what the draft was made from."""
    sources = {name: (plan.results / name, digest) for name, digest in draft["outputs"].items()}
    for name, digest in draft["inputs"].items():
        sources[f"inputs/{name}"] = plan.data[0] / name, digest
    for path in plan.source.files if isinstance(plan.source, StartingBank) else ():
        sources[f"starting_bank/{path.name}"] = path, draft["incoming"][path.name]
    for name, (path, _) in sources.items():
        (staged / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, staged / name)
    write_year_page(plan.exam, plan.results, staged / "report.html")
    files = hash_folder(staged)
    for name, (path, digest) in sources.items():
        if files[name] != digest:
            raise InputError(f"{path} changed during the release. Run `rasch run`, and try again.")
    return files
