"""Rasch calibration, item banking and scoring for exams that are given every year."""

from importlib import import_module
from typing import Any

from rasch_engine.errors import EstimationError, InputError, RaschError

__version__ = "0.2.0"

# Loaded on first use, so that `rasch --help` and an idle Snakemake run import no numerics.
_PUBLIC = {
    "calibrate": "rasch_engine.library",
    "Fit": "rasch_engine.library",
    "load_bank": "rasch_engine.releases.lookup",
}

__all__ = ["EstimationError", "InputError", "RaschError"]
__all__.extend(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'rasch_engine' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
