"""A Winsteps control file as a year's responses: it becomes a table of them and one of items."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from rasch_engine.errors import InputError, listed
from rasch_engine.formats.table import BLOCK_CELLS, Block, Table
from rasch_engine.formats.tables import File, Record, read_records
from rasch_engine.formats.text import ROUNDING, Ids, fold, option
from rasch_engine.formats.winsteps import bank as bank_files
from rasch_engine.formats.winsteps.analysis import OWN_GROUP, Analysis, Items, read_analysis
from rasch_engine.formats.winsteps.control import read_control
from rasch_engine.formats.winsteps.files import TextFile
from rasch_engine.formats.winsteps.lists import label_columns
from rasch_engine.programme.settings.reading import CODE_SETTINGS, ReadingSettings

_NOT_GIVEN, _OMITTED = "(not administered)", "(omitted)"
_ITEM_COLUMNS = ("key", "options", "max_score", "model", "scale", "role", "content", "testlet")


def control_tables(
    file: File, declared: File | None, settings: ReadingSettings, bank: pd.DataFrame | None
) -> tuple[Table, Table, ReadingSettings]:
    """The responses, the items, and the settings with which to read them."""
    analysis = read_analysis(read_control(TextFile(*file, settings.encoding)))
    control = analysis.control
    if "PAFILE" in control:
        raise control["PAFILE"].fault(
            "anchors persons, but a year rests on its items. Take it out."
        )
    if any(old != new for group in analysis.renumbering.values() for old, new in group.items()):
        raise control["STKEEP"].fault(
            "would score each year by the categories that it happens to use. Close the gaps with "
            "NEWSCORE= or IVALUE= instead."
        )
    ids = bank_files.item_ids(analysis.items)
    _check_anchors(analysis.items, bank)
    kept = np.flatnonzero(~analysis.items.deleted).tolist()
    keys = {item: _key(analysis, item) for item in kept}
    cells = {item: _cells(analysis, item, bool(keys[item]), settings) for item in kept}
    codes = {
        "not_administered_codes": (*settings.not_administered_codes, _NOT_GIVEN),
        "omitted_codes": (*settings.omitted_codes, _OMITTED),
    }
    rows = _item_rows(analysis, ids, keys, cells, bank)
    items = _ItemTable(file[1], rows, declared, settings)
    return _Responses(analysis, ids, cells, settings), items, settings.model_copy(update=codes)


def _check_anchors(items: Items, bank: pd.DataFrame | None) -> None:
    """The bank holds the link, so a control file's anchors must say the same or go."""
    control = items.control
    if "IAFILE" not in control:
        if "SAFILE" in control:
            raise control["SAFILE"].fault("has no IAFILE=, and a bank needs both. Take it out.")
        return
    if bank is not None and "difficulty" not in bank:  # only the items' ids are known yet
        return
    banked = {} if bank is None else dict(zip(bank["item"], bank["difficulty"], strict=True))
    differ = [
        row["item"]
        for row in bank_files.control_bank(items)
        if not abs(row["difficulty"] - banked.get(row["item"], np.nan)) <= ROUNDING
    ]
    if differ:
        raise control["IAFILE"].fault(
            f"disagrees with the bank about {listed(differ)}. In a programme the bank gives the "
            "anchors: put ; before this line and SAFILE=, or write them with `rasch export`."
        )


def _key(analysis: Analysis, item: int) -> list[str]:
    """The right options, if options and a key say all that the control file does of the item."""
    scoring = analysis.scoring
    *scores, otherwise = scoring.table[item].tolist()
    pairs = [(code, score) for code, score in zip(scoring.codes, scores, strict=True) if code]
    alike = len({option(code) for code, _ in pairs}) < len(pairs)
    blank_scores = "" in scoring.codes and scores[scoring.codes.index("")] > 0
    if not scoring.keyed[item] or max(scores) > 1 or otherwise > 0 or alike or blank_scores:
        return []
    return [code for code, score in pairs if score == 1]


def _cells(analysis: Analysis, item: int, keyed: bool, settings: ReadingSettings) -> list[str]:
    """What each of the data's texts becomes. A code that config.yaml declares stays as it is."""
    declared = {option(code) for name in CODE_SETTINGS for code in getattr(settings, name)}
    omits = settings.blank == "omitted" and "MISSCORE" not in analysis.control
    cells = []
    for text, score in zip(analysis.records.texts, analysis.table[item].tolist(), strict=True):
        answered = bool(text) and text in analysis.scoring.codes
        if option(text) in declared and score <= 0:
            cells.append(text)
        elif score < 0:
            cells.append(_OMITTED if omits and not text else _NOT_GIVEN)
        elif score == 0 and not answered:
            cells.append(_OMITTED)
        else:
            cells.append(text if keyed else str(score))
    return cells


def _item_rows(
    analysis: Analysis,
    ids: list[str],
    keys: dict[int, list[str]],
    cells: dict[int, list[str]],
    bank: pd.DataFrame | None,
) -> dict[str, dict[str, str]]:
    """An item keeps its banked maximum and model in a year when nobody reaches that score."""
    items, rows = analysis.items, {}
    known = pd.DataFrame(columns=["max_score", "model"]) if bank is None else bank.set_index("item")
    known = known.reindex(ids, columns=["max_score", "model"])
    top = known["max_score"].to_numpy(float, na_value=1).astype(int)
    for item in keys:
        given = zip(cells[item], analysis.counts[item], strict=True)
        scores = [int(cell) for cell, n in given if n and cell.isdecimal() and not keys[item]]
        earned = min(max(scores, default=1), analysis.highest[item])
        top[items.leader[item]] = max(top[items.leader[item]], top[item], earned)
    for item, key in keys.items():
        row = rows[ids[item]] = {"max_score": str(top[items.leader[item]])}
        if key:
            options = [code for code in analysis.scoring.codes if code]
            row |= {"max_score": "1", "key": "|".join(key), "options": "|".join(options)}
        elif top[items.leader[item]] > 1 and items.groups[item] != OWN_GROUP:
            row |= {"model": "rating_scale", "scale": items.groups[item]}
    return rows


class _ItemTable(Table):
    """The control file's items. The year's items.csv, if any, adds to them or overrules them."""

    def __init__(
        self,
        name: str,
        rows: dict[str, dict[str, str]],
        declared: File | None,
        settings: ReadingSettings,
    ) -> None:
        ids = Ids(rows)
        self.places: dict[int, Record] = {}
        records = (
            read_records(declared, ["item"], _ITEM_COLUMNS, settings.conventions)
            if declared
            else []
        )
        for record in records:
            at = ids.find(record["item"])
            if at is None or at in self.places:
                complaint = (
                    "is listed twice. Keep one row."
                    if at is not None
                    else f"is not an item of {name}. Mend or delete it."
                )
                raise InputError(record.fault("item", complaint))
            rows[ids.names[at]] |= {c: record[c] for c in _ITEM_COLUMNS if record.value(c)}
            self.places[at] = record
        self.name, self.header = name, ["item", *_ITEM_COLUMNS]
        self.ids, self.cells = ids.names, list(rows.values())

    def blocks(self) -> Iterator[Block]:
        columns = [self.ids, *([row.get(c, "") for row in self.cells] for c in _ITEM_COLUMNS)]
        yield Block(list(map(pa.array, columns)), np.arange(len(self.ids)))

    def where(self, row: int, column: int | None = None) -> str:
        if row in self.places:
            return self.places[row].where("item" if column is None else self.header[column])
        return f"{self.name}, item {self.ids[row]!r}"


class _Responses(Table):
    """A person's label is their id, unless a field such as @CANDIDATE=$S1W8 picks part of it."""

    def __init__(
        self,
        analysis: Analysis,
        ids: list[str],
        cells: dict[int, list[str]],
        settings: ReadingSettings,
    ) -> None:
        control, style = analysis.control, settings.conventions
        wanted = {"candidate", "sitting", "form", *map(fold, settings.attributes)}
        fields = {
            ours: (name[1:], label_columns(control, setting))
            for name, setting in control.settings.items()
            if name[0] == "@" and (ours := style.ours([name[1:]])[0]) in wanted
        }
        self.fields = dict(({"candidate": ("candidate", slice(None))} | fields).values())
        self.analysis, self.cells = analysis, cells
        # Rows are line numbers, which count on through a second file of data.
        gaps = np.diff([line for _, line in analysis.records.places], prepend=0)
        self.lines = np.cumsum(np.maximum(gaps, 1))
        self.name, self.header = control.file.name, [*self.fields, *(ids[item] for item in cells)]

    def blocks(self) -> Iterator[Block]:
        records, deleted = self.analysis.records, self.analysis.deleted_persons
        texts = {item: pa.array([*cells, _NOT_GIVEN]) for item, cells in self.cells.items()}
        height = max(1, 4 * BLOCK_CELLS // len(self.header))
        for top in range(0, len(deleted), height):
            rows = slice(top, top + height)
            given = np.where(deleted[rows], len(records.texts), records.responses[rows].T)
            labels = records.labels[rows]
            columns = [pa.array([x[part].strip() for x in labels]) for part in self.fields.values()]
            columns += [values.take(given[item]) for item, values in texts.items()]
            yield Block(columns, self.lines[rows])

    def where(self, row: int, column: int | None = None) -> str:
        file, line = self.analysis.records.places[int(np.searchsorted(self.lines, row))]
        return f"{file}, line {line}" + ("" if column is None else f", {self.header[column]!r}")
