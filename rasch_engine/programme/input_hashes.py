"""Hash each input once in a run, and notice one that changes while it is read.

A file's stamp holds the time of its last change, which the system sets and, unlike the
modification time, no program can put back. Even so a stamp is trusted only within one run: each run
reads every input's content anew.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rasch_engine.programme.manifest import sha256

_NOTES = "RASCH_HASHES_OF_THIS_RUN"  # a folder, which Snakemake's process inherits


def stamp(path: Path) -> str:
    """Differs once the file has been written to or replaced."""
    now = path.stat()
    # A second write within one tick of the file system's clock would leave the same times.
    tick = 0.02 if now.st_ctime_ns % 10**9 else 2.0
    if 0 <= time.time() - now.st_ctime < tick:
        time.sleep(tick)
    return f"{now.st_dev}-{now.st_ino}-{now.st_size}-{now.st_mtime_ns}-{now.st_ctime_ns}"


@contextmanager
def hashing_once() -> Iterator[None]:
    """The span of one run, in this process and in those that it starts."""
    if _NOTES in os.environ:
        yield
        return
    with TemporaryDirectory(prefix="rasch-") as os.environ[_NOTES]:
        try:
            yield
        finally:
            del os.environ[_NOTES]


def input_hash(path: Path) -> str:
    if _NOTES not in os.environ:
        return sha256(path)
    # Some network drives number no files, so the stamp alone might fit two of them.
    name = hashlib.sha256(os.fsencode(path.resolve()) + stamp(path).encode()).hexdigest()
    note = Path(os.environ[_NOTES], name)
    with suppress(OSError):
        if digest := note.read_text():
            return digest
    digest = sha256(path)
    # If the file changed meanwhile, it has another stamp, and this note is never found.
    with suppress(OSError):  # a cluster's node has no such folder
        note.write_text(digest)
    return digest
