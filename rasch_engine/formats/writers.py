"""Write tables for people to open in a spreadsheet, where users' text must stay text."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxturbo import dfs_to_xlsx
from xlsxturbo.types import ColumnFormat, SheetOptions

SHEET_ROWS = 1_048_576  # Excel's limit
_CELL_CHARACTERS = 32_767
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r]")  # noqa: RUF001
_NUMBERS = re.compile(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?(\|(-?[0-9.]+(e[-+]?[0-9]+)?)?)*|-")


def inert(text: str) -> str:
    """A cell of a CSV file. An apostrophe goes before text that would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBERS.fullmatch(text) else text


def write_csv(table: pd.DataFrame, path: Path, *, verbatim: bool = False) -> int:
    """Numbers keep every digit. Returns how many cells got an apostrophe."""
    guarded, is_ascii = 0, True

    def safe(cells: list[Any]) -> list[Any]:
        nonlocal guarded, is_ascii
        texts = {cell for cell in cells if isinstance(cell, str)}
        is_ascii &= all(map(str.isascii, texts))
        changed = {} if verbatim else {text: inert(text) for text in texts if inert(text) != text}
        guarded += sum(cell in changed for cell in cells) if changed else 0
        return [changed.get(cell, cell) for cell in cells] if changed else cells

    header, columns = safe(list(map(str, table.columns))), list(map(safe, _columns(table)))
    # Excel takes a file for UTF-8 only if it starts with a byte order mark.
    with path.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(zip(*columns, strict=True))
    return guarded


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """A sheet for each table. One that is too long for a sheet goes on in the next."""
    sheets = []
    for name, table in tables.items():
        cells, look = _sheet(table)
        for part, top in enumerate(range(0, max(len(table), 1), SHEET_ROWS - 1)):
            title = f"{name[:27]} {part + 1}" if part else name[:31]
            sheets.append((cells.iloc[top : top + SHEET_ROWS - 1], title, look))
    with path.open("wb") as file:
        dfs_to_xlsx(
            sheets,
            file,
            header_format={"bold": True, "bg_color": "#E8ECF1", "border_bottom": "thin"},
            freeze_panes=(1, 1),
            autofilter=True,
            constant_memory=True,
        )


def _sheet(table: pd.DataFrame) -> tuple[pd.DataFrame, SheetOptions]:
    """The table's cells, and the width and number format of each column."""
    columns = {
        str(name): list(map(_fitting, cells))
        for name, cells in zip(table.columns, _columns(table), strict=True)
    }
    widths: dict[int, float] = {}
    formats: dict[str, ColumnFormat] = {}
    for at, (name, cells) in enumerate(columns.items()):
        longest = max((len(cell) for cell in cells[:1000] if isinstance(cell, str)), default=0)
        widths[at] = min(max(len(name) + 4, longest + 2, 9), 70)
        if "*" in name:  # it would be taken for a pattern, and format other columns
            continue
        if table.dtypes.iloc[at].kind == "f":
            formats[name] = {"num_format": "0.000"}
        elif set(map(type, cells)) - {type(None)} == {str}:
            formats[name] = {"num_format": "@"}
    return pd.DataFrame(columns, dtype=object), {"column_widths": widths, "column_formats": formats}


def _fitting(cell: Any) -> Any:
    """A sheet holds no infinity, and no text beyond a certain length."""
    if isinstance(cell, str):
        return cell[:_CELL_CHARACTERS]
    return str(cell) if cell in (np.inf, -np.inf) else cell


def _columns(table: pd.DataFrame) -> Iterator[list[Any]]:
    """Plain values, with None for a null and | between the values of a list."""
    for _, column in table.items():
        cells = column.to_numpy(object, na_value=None).tolist()
        yield list(map(_joined, cells)) if column.dtype == object else cells


def _joined(cell: Any) -> Any:
    if not isinstance(cell, list | tuple | np.ndarray):
        return cell.item() if isinstance(cell, np.generic) else cell
    return "|".join("" if value is None or value != value else str(value) for value in cell)
