"""Ingest: a year's files in; checked, keyed and corrected responses out."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from rasch_engine.formats.table import Table
from rasch_engine.formats.tables import File
from rasch_engine.programme.administration import Administration
from rasch_engine.programme.inputs import year_inputs
from rasch_engine.programme.settings.reading import ReadingSettings
from rasch_engine.steps.ingest.control_file import control_tables
from rasch_engine.steps.ingest.sources import Sources
from rasch_engine.steps.ingest.starting_bank import read_starting_bank
from rasch_engine.steps.ingest.year import ingest_sources

__all__ = ["ingest", "ingest_file", "read_starting_bank"]


def ingest(
    folder: Path,
    label: str,
    settings: ReadingSettings,
    bank: pd.DataFrame | None,
    *,
    released: bool = False,
) -> Administration:
    """One year's folder, which messages call `label`. `bank` has item, max_score, model and key.

    Raises an InputError with every problem that can be found at once.
    """
    files = {
        kind: [(path, f"{label}/{path.name}") for path in paths]
        for kind, paths in year_inputs(folder, label).items()
    }
    items, forms, decisions = (next(iter(files[k]), None) for k in ("items", "forms", "decisions"))
    sources = Sources([*files["responses"]], items, forms, decisions, [*files["late"]], released)
    if files["control"]:
        responses, described, settings = control_tables(files["control"][0], items, settings, bank)
        sources = replace(sources, responses=[responses], items=described)
    return ingest_sources(sources, settings, bank)


def ingest_file(
    responses: Path | Table,
    settings: ReadingSettings,
    *,
    items: Path | None = None,
    forms: Path | None = None,
    bank: pd.DataFrame | None = None,
) -> Administration:
    """One file of responses, under any name and outside any programme."""

    def named(path: Path | None) -> File | None:
        return (path, str(path)) if path else None

    source = responses if isinstance(responses, Table) else (responses, str(responses))
    sources = Sources([source], named(items), named(forms))
    return ingest_sources(sources, settings, bank)
