"""Start Snakemake on one of our Snakefiles, and keep our processes quick to start and end."""

import atexit
import gc
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the Snakefile inside the package; a checkout has it at the root.
PIPELINE = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parent


def collect_less_garbage() -> None:
    """The numerical libraries are very many objects, none of them garbage.

    Python would search them over and over as they load, and again at exit.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def start_snakemake(
    snakefile: Path, folder: Path, arguments: Sequence[str], log: Path | None
) -> subprocess.Popen[bytes]:
    """Work in `folder`. Snakemake's own messages go to `log`, or else to the terminal."""
    command = [
        *(sys.executable, "-m", "snakemake", "--snakefile", str(snakefile)),
        *("--workflow-profile", str(PIPELINE / "profiles" / "default")),
        *("--directory", str(folder.resolve()), "--cores", "all", *arguments),
    ]
    if log is None:
        return subprocess.Popen(command)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as file:
        return subprocess.Popen(command, stderr=file)
