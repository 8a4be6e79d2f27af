"""Compute a year from its files, and store the results with their manifest."""

import platform
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from rasch_engine import __version__
from rasch_engine.errors import EstimationError
from rasch_engine.programme.durable import replacing
from rasch_engine.programme.manifest import (
    FORMAT_VERSION,
    INCOMING,
    MANIFEST,
    hash_folder,
    write_json,
    write_summary,
)
from rasch_engine.programme.plan import YearPlan
from rasch_engine.programme.results import read_table, write_table
from rasch_engine.programme.values import values_checksum
from rasch_engine.steps.incoming import load_incoming, write_incoming
from rasch_engine.steps.ingest import ingest
from rasch_engine.steps.year import YearResult, run_year

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "pyarrow")


def versions() -> dict[str, str]:
    ours = {"rasch_engine": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in _LIBRARIES}


@contextmanager
def computing(label: str) -> Iterator[None]:
    """Name the folder in an estimator's message, and round alike on any number of cores."""
    # Never restored: threadpoolctl heeds only the first thread that sets a limit, so a year in
    # another thread could not set it again.
    threadpool_limits(1, "blas")
    try:
        yield
    except EstimationError as error:
        raise EstimationError(*(f"{label}: {problem}" for problem in error.problems)) from None


def write_draft(plan: YearPlan, target: Path) -> YearResult:
    """`target` appears whole, or not at all."""
    with plan.reading() as plan, ThreadPoolExecutor(1) as beside:
        folder, label = plan.data
        bank = load_incoming(plan.source, plan.settings)
        administration = ingest(
            folder, label, plan.settings, bank.items, released=plan.has_released_files
        )
        founding = plan.origin.verified("items.parquet") if plan.origin else None
        # Hashing a large file takes as long as calibrating it, and reading has left a core free.
        recipe = beside.submit(plan.recipe)
        with computing(label):
            result = run_year(
                plan.year,
                administration,
                plan.settings,
                bank,
                origin=read_table(founding, "items") if founding else None,
            )
    with replacing(target) as partial:
        partial.mkdir()
        for name, table in result.tables.items():
            write_table(partial, name, table)
        write_summary(partial, result.summary)
        write_incoming(partial, bank)
        if founding:
            shutil.copyfile(founding / "items.parquet", partial / INCOMING / "origin.parquet")
        manifest = {
            "format_version": FORMAT_VERSION,
            "exam": plan.exam,
            "year": plan.year,
            "is_base_year": result.summary["is_base_year"],
            **recipe.result(),
            "versions": versions(),
            "values": values_checksum(result.tables),
            "outputs": hash_folder(partial),
        }
        write_json(partial / MANIFEST, manifest)
    return result
