"""Hashes, JSON files and the format version: what tells whether stored results can be trusted."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from rasch_engine.errors import InputError

FORMAT_VERSION = 1
MANIFEST, SUMMARY = "manifest.json", "summary.json"
INCOMING = "incoming"  # within a year's results: its copy of the bank that it started from

Json = dict[str, Any]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_files(
    files: list[Path], folder: Path, digest: Callable[[Path], str] = sha256
) -> dict[str, str]:
    """Each file's hash, by its path within `folder`."""
    return {path.relative_to(folder).as_posix(): digest(path) for path in sorted(files)}


def hash_folder(folder: Path) -> dict[str, str]:
    return hash_files([path for path in folder.rglob("*") if path.is_file()], folder)


@cache
def engine_checksum() -> str:
    """Of the package's own files, so that an edit counts as a new version."""
    package = Path(__file__).parents[1]
    files = [path for kind in ("py", "html", "css", "js") for path in package.rglob(f"*.{kind}")]
    return hashlib.sha256(json.dumps(hash_files(files, package)).encode()).hexdigest()


def json_text(value: Any, indent: int | None = 2) -> str:
    """NumPy's numbers become Python's. NaN is refused: what is unknown is null."""
    text = json.dumps(
        value, indent=indent, ensure_ascii=False, allow_nan=False, default=lambda x: x.tolist()
    )
    return text + "\n"


def write_json(path: Path, value: Any) -> None:
    path.write_bytes(json_text(value).encode())


def read_json(path: Path) -> Json:
    """One of our own JSON files."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"{path} is missing or damaged. Restore it from a backup.")
    check_format(value.get("format_version", FORMAT_VERSION), path)
    return value


def read_summary(folder: Path) -> Json:
    return read_json(folder / SUMMARY)


def write_summary(folder: Path, summary: Json) -> None:
    write_json(folder / SUMMARY, {"format_version": FORMAT_VERSION} | summary)


def check_format(version: Any, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this rasch-engine reads version "
            f"{FORMAT_VERSION}. Upgrade rasch-engine."
        )
