"""Calibrate one file of responses as a year is calibrated, and write its tables and its page."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from rasch_engine.errors import InputError
from rasch_engine.formats.table import Block, Table
from rasch_engine.formats.tables import open_table
from rasch_engine.formats.writers import write_csv
from rasch_engine.programme.bank import Bank
from rasch_engine.programme.durable import replacing
from rasch_engine.programme.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    SUMMARY,
    read_summary,
    sha256,
    write_json,
    write_summary,
)
from rasch_engine.programme.results import write_table
from rasch_engine.programme.settings import Settings
from rasch_engine.programme.settings.config import explain, read_yaml
from rasch_engine.programme.targets import check_target
from rasch_engine.reporting.year_page import write_year_page
from rasch_engine.steps.draft import computing, versions
from rasch_engine.steps.ingest import ingest_file, read_starting_bank
from rasch_engine.steps.year import YearResult, run_year

PAGE = "report.html"
_OF_PROGRAMMES = ("calibrations", "decisions")


@dataclass(frozen=True)
class Files:
    responses: Path
    items: Path | None = None
    forms: Path | None = None
    bank: Path | None = None
    thresholds: Path | None = None
    config: Path | None = None

    @property
    def all(self) -> list[Path]:
        return [path for path in vars(self).values() if path]


def run_responses(
    files: Files, options: dict[str, Any], out: Path, *, numbered: bool = False
) -> YearResult:
    """`options` are settings, which overrule those of `files.config`."""
    check_target(out / PAGE, files.all)
    settings = _settings(files.config, options)
    bank = Bank.empty()
    try:
        if files.bank:
            sources = [files.bank, *([files.thresholds] if files.thresholds else [])]
            bank = Bank.starting(read_starting_bank(sources, str(files.bank.parent), settings))
        source: Path | Table = files.responses
        if numbered:
            file = files.responses, str(files.responses)
            source = _Numbered(open_table(file, [], settings.conventions))
        read = ingest_file(source, settings, items=files.items, forms=files.forms, bank=bank.items)
    except InputError as error:
        raise InputError(*error.problems, *_hints(files)) from None
    with computing(str(files.responses)):
        result = run_year(str(date.today().year), read, settings, bank)
    _write(result, files, settings, out)
    return result


class _Numbered(Table):
    """A table with no ids, whose candidates are named by their row."""

    def __init__(self, table: Table) -> None:
        self.table, self.name, self.header = table, table.name, [*table.header, "candidate"]

    def blocks(self) -> Iterator[Block]:
        for block in self.table.blocks():
            filled = [
                pc.utf8_trim_whitespace(c.cast(pa.string())).fill_null("") for c in block.columns
            ]
            block = block.take(np.any([np.asarray(pc.not_equal(c, "")) for c in filled], axis=0))
            yield Block([*block.columns, pa.array(block.rows).cast(pa.string())], block.rows)


def _settings(config: Path | None, options: dict[str, Any]) -> Settings:
    tree = read_yaml(config) if config else {}
    if config and {"exams", "defaults"} & tree.keys():
        raise InputError(
            f"{config} is a programme's. For --config, put one exam's settings in a file by "
            "themselves, as in 'cut: 0.8'."
        )
    if isinstance(tree.get("columns"), dict) and "columns" in options:
        options = options | {"columns": tree["columns"] | options["columns"]}
    try:
        return Settings.model_validate(tree | options)
    except ValidationError as error:
        raise InputError(*explain(error, Settings, "settings")) from None


def _hints(files: Files) -> list[str]:
    """Messages name a programme's files. Say how to give those that have not been given."""
    hints = []
    if not files.config:
        hints.append(
            "If the mend is in config.yaml, use an option here (--id or --numbered, --attribute, "
            "--ignore, --blank, --encoding), or a file of settings after --config."
        )
    if not files.items:
        hints.append("If the mend is in items.csv, name that file after --items.")
    return [" ".join(hints)] if hints else []


def _write(result: YearResult, files: Files, settings: Settings, out: Path) -> None:
    """Nothing is written until the page is drawn and every name is known to be free."""
    tables = {
        out / f"{name}.csv": table
        for name, table in result.tables.items()
        if name not in _OF_PROGRAMMES and len(table)
    }
    earlier = _written_before(out)
    for target in (*tables, *earlier, out / PAGE, out / SUMMARY):
        check_target(target, files.all)
        if target.exists() and target not in earlier:
            raise InputError(f"{target} would be overwritten. Name another folder with --out.")
    with TemporaryDirectory() as scratch, replacing(out / PAGE) as page:
        folder = Path(scratch)
        for name, table in result.tables.items():
            write_table(folder, name, table)
        summary = result.summary | {"year": "", "files": [path.name for path in tables]}
        write_summary(folder, summary)
        manifest = {
            "format_version": FORMAT_VERSION,
            "inputs": {path.name: sha256(path) for path in files.all},
            "settings": settings.model_dump(mode="json"),
            "versions": versions(),
        }
        write_json(folder / MANIFEST, manifest)
        write_year_page(files.responses.name, folder, page)
        for stale in earlier - tables.keys():
            stale.unlink(missing_ok=True)
        write_summary(out, summary)
        for target, table in tables.items():
            with replacing(target) as partial:
                write_csv(table, partial)


def _written_before(out: Path) -> set[Path]:
    """The files of an earlier calibration in this folder, which its summary lists."""
    with suppress(InputError, OSError, KeyError, TypeError):
        names = [*read_summary(out)["files"], PAGE, SUMMARY]
        return {out / Path(name).name for name in names}
    return set()
