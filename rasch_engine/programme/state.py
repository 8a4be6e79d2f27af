"""What state/ keeps about an exam.

<exam>.json lists the years that `--cascade` has moved onto the draft of the year before.
<exam>.head has the ledger's last hash, so that even the loss of the whole ledger is noticed.
"""

from pathlib import Path

from rasch_engine.errors import InputError
from rasch_engine.programme.durable import replacing, sync
from rasch_engine.programme.layout import Programme
from rasch_engine.programme.ledger import Ledger
from rasch_engine.programme.manifest import FORMAT_VERSION, read_json, write_json


def moved_years(programme: Programme, exam: str, ledger: Ledger) -> set[str]:
    """Each is stored with its number of releases, so a new release ends the move by itself."""
    path = _path(programme, exam)
    moved = read_json(path).get("moved") if path.exists() else {}
    if not isinstance(moved, dict):
        raise InputError(f"state/{path.name} is damaged. Delete it, and run with --cascade again.")
    return {year for year, releases in moved.items() if releases == len(ledger.of(year))}


def store_moved_years(programme: Programme, exam: str, ledger: Ledger, years: set[str]) -> None:
    path = _path(programme, exam)
    if years or path.exists():
        moved = {year: len(ledger.of(year)) for year in sorted(years)}
        with replacing(path) as partial:
            write_json(partial, {"format_version": FORMAT_VERSION, "moved": moved})
            sync(partial)


def note_ledger_head(programme: Programme, exam: str, ledger: Ledger) -> None:
    with replacing(programme.root / "state" / f"{exam}.head") as partial:
        partial.write_text(f"{ledger.head}\n")


def noted_ledger_heads(programme: Programme) -> dict[str, str]:
    paths = programme.root.glob("state/[!.]*.head")
    return {path.stem: path.read_text("ascii", "replace").strip() for path in paths}


def lost_releases(ledger: Ledger, noted_head: str | None) -> list[str]:
    """The fault, if the ledger lacks the line that was once its last."""
    if noted_head is None or noted_head in ledger.line_hashes:
        return []
    exam = ledger.folder.name
    return [
        f"{ledger.label} lacks the last release that state/{exam}.head records, so releases are "
        f"missing or were sealed again. Restore releases/{exam} from a backup. If they were only "
        f"a trial, delete state/{exam}.head."
    ]


def _path(programme: Programme, exam: str) -> Path:
    return programme.root / "state" / f"{exam}.json"
