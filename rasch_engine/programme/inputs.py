"""Which files in a data folder are inputs. The Snakefile imports this, so it stays light."""

import re
from difflib import get_close_matches
from pathlib import Path

from rasch_engine.errors import InputError, listed
from rasch_engine.formats.endings import TABLES
from rasch_engine.programme.winsteps_inputs import Claim, first_anchors, winsteps_bank, year_control
from rasch_engine.programme.years import is_year

YEAR_INPUTS = ("responses", "items", "forms", "decisions", "late")
IN_PARTS = ("responses", "late")  # these may come as responses_north.csv, responses_south.csv
# A table under one of these endings is data that would be passed over, not a note.
_UNREAD = ("", ".gz", ".zip", ".json", ".dat", ".tab", ".dta", ".rds", ".numbers", ".feather")


class NoResponsesError(InputError):
    """A year's folder lacks the one file that it must have."""


def year_files(folder: Path, label: str) -> list[Path]:
    """Every file that the year's results depend on. Messages call the folder `label`."""
    return [path for paths in year_inputs(folder, label).values() for path in paths]


def year_inputs(folder: Path, label: str) -> dict[str, list[Path]]:
    """The files of each of `YEAR_INPUTS`, by name; an empty list where there is none.

    Under `control` is any Winsteps control file that gives the responses, and then its files.
    """
    control = year_control(_files(folder), label)
    found, problems = _sort_files(folder, label, YEAR_INPUTS, control)
    found["control"] = control.inputs
    if problems:
        raise InputError(*problems)
    if not found["responses"] and not control.inputs:
        raise NoResponsesError(
            f"{label} has no responses.csv (or .tsv, .txt, .xlsx, .parquet). Add it."
        )
    return found


def starting_bank_files(exam_folder: Path, label: str) -> list[Path]:
    """The files of the exam's starting bank, if it has one."""
    winsteps = winsteps_bank(_files(exam_folder), label)
    found, problems = _sort_files(exam_folder, label, ("bank",), winsteps)
    problems += [
        f"{label}/{path.name} would be ignored here. Move it into the folder of each year "
        "that it is for."
        for path in _files(exam_folder)
        if path.stem.lower() in YEAR_INPUTS
        and path.suffix.lower() in TABLES
        and path not in winsteps
    ]
    if problems:
        raise InputError(*problems)
    first = min((path for path in exam_folder.glob("*") if is_year(path.name)), default=None)
    return (
        winsteps.inputs or found["bank"] or (first_anchors(_files(first), label) if first else [])
    )


def _files(folder: Path) -> list[Path]:
    """Hidden files, and the lock and backup files of editors, are nobody's input."""
    paths = folder.iterdir() if folder.is_dir() else ()
    shown = [p for p in paths if not p.name.startswith((".", "~$")) and not p.name.endswith("~")]
    return sorted((p for p in shown if not p.is_dir()), key=lambda p: (p.name.lower(), p.name))


def _sort_files(
    folder: Path, label: str, kinds: tuple[str, ...], claimed: Claim
) -> tuple[dict[str, list[Path]], list[str]]:
    found: dict[str, list[Path]] = {kind: [] for kind in kinds}
    problems = []
    for path in (path for path in _files(folder) if path not in claimed):
        stem, ending = path.stem.lower(), path.suffix.lower()
        kind, *part = re.split("[_-]", stem, maxsplit=1)
        if ending in TABLES and kind in kinds and (not part or kind in IN_PARTS):
            found[kind].append(path)
            if not path.exists():
                problems.append(f"{label}/{path.name} is a link to nothing. Restore its target.")
        elif ending in TABLES + _UNREAD and (meant := _resembles(stem, kinds)):
            name = meant + (ending if ending in TABLES else ".csv")
            problems.append(
                f"{label}/{path.name} would be ignored. If it is an input, save it as {name}; "
                "if not, move it out of this folder."
            )
        elif ending in TABLES and stem == "bank":
            problems.append(f"{label}/{path.name}: a starting bank belongs one folder up. Move it.")
    for kind, paths in found.items():
        stems = [path.stem.lower() for path in paths]
        if len(paths) > 1 and (kind in stems or len(set(stems)) < len(stems)):
            parts = f", or if they are parts, name them {kind}_1, {kind}_2 and so on"
            problems.append(
                f"{label} has {listed(path.name for path in paths)}, and it is not clear which "
                f"to read. Keep one{parts if kind in IN_PARTS else ''}."
            )
    return found, problems


def _resembles(stem: str, kinds: tuple[str, ...]) -> str | None:
    """The input that a name such as `item`, `responses (1)` or `copy of forms` is like."""
    words = re.findall(r"[^\W\d_]+", stem)
    named = [kind for kind in kinds if kind in words]
    near = named or get_close_matches("".join(words), kinds, 1, 0.8)
    return near[0] if near else None
