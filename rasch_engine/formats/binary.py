"""Tables in Parquet files, workbooks, and SPSS and SAS files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from rasch_engine.errors import InputError, listed
from rasch_engine.formats.table import BLOCK_CELLS, HEADER_WITHIN, Block, Table, find_header
from rasch_engine.formats.text import Conventions, cell_text, clean

_INDEX = "__index_level_"  # how pandas names an index that has no name
_TRANSPORT_RECORD = 80  # bytes


@contextmanager
def reading(name: str, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into ours."""
    try:
        yield
    except errors as error:
        raise InputError(
            f"{name} cannot be read as {kind} ({str(error).strip()}). Save or export it again, "
            "and check that its name ends as its format does."
        ) from None


class Parquet(Table):
    def __init__(self, path: Path, name: str, required: Sequence[str], style: Conventions) -> None:
        from pyarrow import parquet

        self.name = name
        with reading(name, "Parquet", pa.ArrowException, OSError):
            self.file = parquet.ParquetFile(path, pre_buffer=False)
        self.header = [clean(c) for c in self.file.schema_arrow.names if not c.startswith(_INDEX)]
        find_header(name, [[self.header]], required, style)

    def least_rows(self, beyond: int) -> int:
        return int(self.file.metadata.num_rows)

    def blocks(self) -> Iterator[Block]:
        done, height = 0, max(256, BLOCK_CELLS // len(self.header))
        kept = [at for at, c in enumerate(self.file.schema_arrow.names) if not c.startswith(_INDEX)]
        with reading(self.name, "Parquet", pa.ArrowException, OSError):
            for batch in self.file.iter_batches(height, use_threads=False):
                batch.validate(full=True)  # reading does not check that text is UTF-8
                # Arrow cannot pick rows from its view type.
                columns = [
                    column.cast(pa.string()) if pa.types.is_string_view(column.type) else column
                    for column in batch.select(kept).columns
                ]
                yield Block(columns, done + 1 + np.arange(batch.num_rows))
                done += batch.num_rows


class Workbook(Table):
    """The one visible sheet that has the required columns."""

    def __init__(self, path: Path, name: str, required: Sequence[str], style: Conventions) -> None:
        sheets = _visible_sheets(path, name)
        tops = {
            title: [list(map(_text, row)) for row in rows[:HEADER_WITHIN]]
            for title, rows in sheets.items()
        }
        which, at = find_header(name, list(tops.values()), required, style)
        tables = [
            title
            for title, top in tops.items()
            if any({*required} <= {*style.ours(row)} for row in top)
        ]
        if len(tables) > 1:
            each = f"a column {required[0]!r}" if required else "something in them"
            raise InputError(
                f"{name}: the sheets {listed(tables)} each have {each}. "
                "Keep one such sheet in a workbook, and hide the others or move them out."
            )
        title = list(tops)[which]
        self.name, self.header = name, [clean(cell) for cell in tops[title][at]]
        self._cells, self._first = sheets[title], at + 1

    def blocks(self) -> Iterator[Block]:
        height = max(1, BLOCK_CELLS // len(self.header))
        for top in range(self._first, len(self._cells), height):
            rows = self._cells[top : top + height]
            columns = [_column(cells) for cells in zip(*rows, strict=True)]
            yield Block(columns, top + 1 + np.arange(len(rows)))


def _visible_sheets(path: Path, name: str) -> dict[str, list[list[Any]]]:
    """Each sheet's cells from A1 on."""
    with (
        reading(name, "a workbook", CalamineError, OSError),
        CalamineWorkbook.from_path(path) as book,
    ):
        return {
            about.name: book.get_sheet_by_name(about.name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True, empty_as_none=True
            )
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible
        }


def _column(cells: Sequence[object]) -> pa.Array:
    """Cells of mixed kinds become text, since Arrow would make TRUE a 1 among numbers."""
    if set(map(type, cells)) - {type(None)} in ({float}, {str}):
        return pa.array(cells)
    return pa.array(map(_text, cells), pa.string())


def _text(cell: object) -> str:
    """An error such as #REF! is kept as text, never as a blank."""
    return cell.value if isinstance(cell, CellError) else cell_text(cell)


class Statistical(Table):
    """SPSS and SAS files. User-defined missing values are kept, as codes to be declared."""

    def __init__(self, path: Path, name: str, required: Sequence[str], style: Conventions) -> None:
        try:
            import pyreadstat
        except ImportError:
            raise InputError(
                f"{name}: SPSS and SAS files need the package pyreadstat. "
                "Install it with: pip install 'rasch-engine[stats]'"
            ) from None
        suffix = path.suffix.lower()
        # A transport file does not count its rows, so half of one would read without complaint.
        if suffix == ".xpt" and path.stat().st_size % _TRANSPORT_RECORD:
            raise InputError(
                f"{name} is not a whole SAS transport file, and may have been cut short. "
                "Export or copy it again."
            )
        read: dict[str, Callable[..., Any]] = {
            ".sas7bdat": pyreadstat.read_sas7bdat,
            ".xpt": pyreadstat.read_xport,
        }
        self.read = read.get(suffix, pyreadstat.read_sav)
        self.options = {"output_format": "dict"} | (
            {} if suffix == ".xpt" else {"user_missing": True}
        )
        self.errors = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError)
        self.path, self.name = path, name
        self.header = [clean(column) for column in self._part(0, 1)]
        find_header(name, [[self.header]], required, style)

    def _part(self, first: int, height: int) -> dict[str, Sequence[object]]:
        with reading(self.name, "an SPSS or SAS file", *self.errors):
            return self.read(str(self.path), row_offset=first, row_limit=height, **self.options)[0]

    def blocks(self) -> Iterator[Block]:
        # A compressed file is read from its top for each part, so parts are large.
        done, height = 0, max(256, 8 * BLOCK_CELLS // len(self.header))
        while True:
            columns = [_array(values) for values in self._part(done, height).values()]
            count = len(columns[0]) if columns else 0
            if count:
                yield Block(columns, done + 1 + np.arange(count))
            if count < height:
                return
            done += count


def _array(values: Sequence[object]) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # SAS mixes letters for missing among numbers
        return pa.array(map(cell_text, values), pa.string())
