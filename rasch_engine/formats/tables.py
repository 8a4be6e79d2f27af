"""Open a table by the ending of its name, and read a small one record by record."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from rasch_engine.errors import InputError
from rasch_engine.formats.binary import Parquet, Statistical, Workbook
from rasch_engine.formats.delimited import Delimited
from rasch_engine.formats.endings import STATISTICAL, WORKBOOK
from rasch_engine.formats.problems import Problems, quoted
from rasch_engine.formats.table import Table
from rasch_engine.formats.text import NO_VALUE, SPREADSHEET_ERRORS, Conventions, clean

File = tuple[Path, str]  # and how messages name it


def open_table(source: File | Table, required: Sequence[str], style: Conventions) -> Table:
    """Find the header, which has the `required` columns."""
    if isinstance(source, Table):
        return source
    path, name = source
    ending = path.suffix.lower()
    try:
        if ending == ".parquet":
            return Parquet(path, name, required, style)
        if ending in WORKBOOK:
            return Workbook(path, name, required, style)
        if ending in STATISTICAL:
            return Statistical(path, name, required, style)
        return Delimited(path, name, required, style)
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror or error}.") from None


def find_columns(table: Table, names: Sequence[str], style: Conventions) -> dict[str, int]:
    """The position of each of our (folded) `names` that the table has."""
    found: dict[str, int] = {}
    for at, name in enumerate(style.ours(table.header)):
        if name in names and found.setdefault(name, at) != at:
            raise InputError(
                f"{table.name}: columns {found[name] + 1} and {at + 1} both stand for {name!r}. "
                "Delete or rename one of them."
            )
    return found


@dataclass(frozen=True, slots=True)
class Record:
    """One row of a small table. A column that the table lacks reads as empty."""

    table: Table
    columns: dict[str, int]
    row: int
    cells: list[str]

    def __getitem__(self, column: str) -> str:
        at = self.columns.get(column)
        return "" if at is None or at >= len(self.cells) else clean(self.cells[at])

    def value(self, column: str) -> str:
        """A cell that is no id, so that R's `NA` means that it is empty."""
        text = self[column]
        return "" if text in NO_VALUE else text

    def where(self, column: str) -> str:
        return self.table.where(self.row, self.columns.get(column))

    def fault(self, column: str, complaint: str) -> str:
        """A message about one cell: where it is, what it holds, and then `complaint`."""
        text = self[column]
        return f"{self.where(column)}: {quoted(text) if text else 'an empty cell'} {complaint}"


def read_records(
    source: File | Table,
    required: Sequence[str],
    optional: Sequence[str],
    style: Conventions,
    *,
    may_be_empty: bool = False,
) -> list[Record]:
    """The rows that are not empty. Other columns are notes, unless they look misspelt."""
    table = open_table(source, required, style)
    columns = find_columns(table, [*required, *optional], style)
    problems, records = Problems(), []
    absent = [column for column in optional if column not in columns]
    for heading, ours in zip(table.header, style.ours(table.header), strict=True):
        near = [] if ours in columns else get_close_matches(ours, absent, 1, 0.75)
        near = near or [c for c in absent if ours.endswith(f"_{c}") and ours not in columns]
        if near:
            problems.add(
                "doubtful headings",
                f"{table.name}: the column {quoted(heading)} would be ignored. If it is "
                f"{near[0]!r}, head it so; if it is a note, give it a name less like that.",
            )
    named = max(at for at, heading in enumerate(table.header) if heading) + 1
    for row, cells in table.rows():
        if any(map(clean, cells[named:])):
            problems.add(
                "rows that are too long",
                f"{table.where(row)}: more cells than the header has names. Put quotes round "
                "a cell with the separator in it, such as a number with a decimal comma.",
            )
        elif any(map(clean, cells)):
            records.append(record := Record(table, columns, row, cells))
            for column in () if SPREADSHEET_ERRORS.isdisjoint(cells) else columns:
                if record[column] in SPREADSHEET_ERRORS:
                    complaint = "is what a formula leaves when it fails. Put the value there."
                    problems.add("failed formulas", record.fault(column, complaint))
    problems.stop_if_any()
    if not records and not may_be_empty:
        raise InputError(f"{table.name} has no rows below its header. Add them, or delete it.")
    return records
