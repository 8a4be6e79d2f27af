"""Text tables, separated by commas, semicolons, tabs or bars."""

import codecs
import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from rasch_engine.errors import InputError
from rasch_engine.formats.ahead import ahead
from rasch_engine.formats.problems import Problems
from rasch_engine.formats.table import HEADER_WITHIN, Block, Row, Table, find_header
from rasch_engine.formats.text import Conventions, clean

SEPARATORS = ",;\t|"
LONGEST_LINE = 2**24
PIECE = 2**21  # bytes


class Delimited(Table):
    def __init__(self, path: Path, name: str, required: Sequence[str], style: Conventions) -> None:
        self.path, self.name, self.encoding = path, name, codecs.lookup(style.encoding).name
        with self._open() as file:
            lines = [line.removeprefix("\ufeff") for line in islice(self._lines(file), 1)]
            lines += islice(self._lines(file), HEADER_WITHIN - 1)
        separators = [s for s in SEPARATORS if any(s in line for line in lines)] or [","]
        readings = [[_cells(line, separator) for line in lines] for separator in separators]
        which, self.title_lines = find_header(name, readings, required, style)
        self.separator = separators[which]
        header, *below = readings[which][self.title_lines :]
        self.header = [clean(cell) for cell in header]
        # Some programs end each row, or the header alone, with a separator.
        widths = {len(cells) for cells in below if any(map(str.strip, cells))}
        if widths == {len(header) + 1} and not any(cells[-1].strip() for cells in below if cells):
            self.header.append("")
        elif widths == {len(header) - 1} and not self.header[-1]:
            self.header.pop()

    def rows(self) -> Iterator[Row]:
        top = self.title_lines + 1
        with self._open() as file:
            yield from self._rows(islice(self._lines(file), top, None), top)

    def blocks(self) -> Iterator[Block]:
        # Arrow's own streaming can abort Python as it exits if the reader was left unfinished.
        # So the text is cut into pieces here.
        problems, last = Problems(), self.title_lines + 1
        for data, table, uneven in ahead(self._parse, self._pieces()):
            count = table.num_rows + len(uneven)
            if b'"' in data and _count_lines(data) > count:
                # An unclosed quote would swallow the rows below it; Arrow does not mind.
                deque(self._rows(io.StringIO(data.decode(), newline=""), last), maxlen=0)
            rows = np.arange(last + 1, last + 1 + count)
            if uneven:
                self._report(uneven, last, problems)
                rows = np.delete(rows, [row.number - 1 for row in uneven])
            if len(rows):
                yield Block([c.chunk(0) for c in table.combine_chunks().columns], rows)
            last += count
        problems.stop_if_any()

    def least_rows(self, beyond: int) -> int:
        if self.path.stat().st_size < beyond * len(self.header):
            return 0
        return sum(
            data.count(b"\n") - data.count(b"\n\n") - data.count(b"\n\r") for data in self._pieces()
        )

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                yield file
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.encoding.upper()} text. Save it as CSV UTF-8, or name "
                "its encoding in config.yaml, as in encoding: windows-1252 (Excel's plain CSV) or "
                "encoding: utf-16 (its Unicode text)."
            ) from None

    def _lines(self, file: TextIO) -> Iterator[str]:
        while line := file.readline(LONGEST_LINE):
            _check_text(line.encode())
            self._check_length(len(line))
            yield line

    def _check_length(self, line: int) -> None:
        if line >= LONGEST_LINE:
            raise InputError(f"{self.name} is not a table: its lines have no end.")

    def _rows(self, lines: Iterable[str], row: int) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                row += 1
                yield row, cells
        except csv.Error:
            raise InputError(
                f"{self.where(row + 1)}: a quotation mark is not closed at the end of its cell. "
                "Close it, or remove it."
            ) from None

    def _pieces(self) -> Iterator[bytes]:
        """Whole rows in UTF-8. Arrow pays for each column of each, so wide files get big ones."""
        # Imported late, since reading a small table with `rows` needs no Numba.
        from rasch_engine.formats.row_ends import line_end, row_end

        size = min(max(PIECE, PIECE // 512 * len(self.header)), LONGEST_LINE)
        # Decoding text only to encode it again would take a quarter of the time of reading.
        as_it_is, rest = self.encoding == "utf-8", b""
        with self._open() as file:
            top = "".join(islice(self._lines(file), self.title_lines + 1))
            if as_it_is:
                file.buffer.seek(len(top.encode()))
            while more := file.buffer.read(size) if as_it_is else file.read(size).encode():
                data = rest + more
                end = row_end(data, self.separator)
                if len(data) - end >= LONGEST_LINE:  # a quote is not closed, as `blocks` will say
                    end = line_end(data)
                    self._check_length(len(data) - end)
                rest = data[end:]
                if end:
                    yield _check_text(data[:end])
            if rest:
                yield _check_text(rest)

    def _parse(self, data: bytes) -> tuple[bytes, pa.Table, list[arrow_csv.InvalidRow]]:
        names = [str(at) for at in range(len(self.header))]
        uneven: list[arrow_csv.InvalidRow] = []

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            uneven.append(row)
            return "skip"

        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            # Threads would lose the numbers of uneven rows.
            arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        return data, table, uneven

    def _report(self, uneven: list[arrow_csv.InvalidRow], last: int, problems: Problems) -> None:
        """A short row is not padded, since a file that was cut short would then score zeros."""
        faulty = [row for row in uneven if row.text.strip(self.separator + ' \t"\x1a')]
        for row in problems.first("rows of the wrong length", faulty):
            problems.add(
                "rows of the wrong length",
                f"{self.where(last + row.number)}: the header has {row.expected_columns} cells and "
                f"this row has {row.actual_columns}. Give it one cell for each column, or delete "
                f"it if it is a note. A cell with {self.separator!r} in it needs quotes.",
            )
        if len(faulty) > 1000:
            problems.stop_if_any()


def _check_text(data: bytes) -> bytes:
    """UTF-16 read as another encoding decodes without complaint, but is full of NULs."""
    if b"\0" in data:
        raise UnicodeError
    if not data.isascii():
        data.decode()
    return data


def _count_lines(data: bytes) -> int:
    """As `len(data.splitlines())`, without making them."""
    cr, lf = (np.frombuffer(data, np.uint8) == end for end in b"\r\n")
    return int(np.count_nonzero(lf[:-1] | (cr[:-1] & ~lf[1:]))) + 1


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # one huge cell: this is not the separator
        return []
