"""Who each row of responses belongs to, and what is known about them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rasch_engine.formats.limits import check_limit
from rasch_engine.formats.problems import Problems, quoted
from rasch_engine.formats.table import Block
from rasch_engine.formats.text import clean, option, plain
from rasch_engine.formats.vocabulary import Numbering, Vocabulary, look_up, with_room
from rasch_engine.models.arrays import Bools, Ints, compiled
from rasch_engine.steps.ingest.sheets import NOT_AN_ITEM, Sheet


class Names:
    """Numbers the ids in a column from 1, in order of appearance. An empty cell is 0."""

    def __init__(self) -> None:
        self.texts = [""]
        self._numbers = {"": 0}
        self.encode = Vocabulary(self._interpret).encode

    def _interpret(self, text: str) -> int:
        text = clean(text)
        number = self._numbers.setdefault(text, len(self.texts))
        if number == len(self.texts):
            self.texts.append(text)
        return number


class Categories(Names):
    """The same for values such as `USA` and `usa`, which are one."""

    def _interpret(self, text: str) -> int:
        number = self._numbers.setdefault(option(text), len(self.texts))
        if number == len(self.texts):
            self.texts.append(plain(text))
        # Which spelling is shown must not depend on the order of rows.
        self.texts[number] = min(self.texts[number], plain(text))
        return number


class Roster:
    """Persons are numbered in order of appearance. A person is a candidate at one sitting."""

    def __init__(self, sheets: list[Sheet], attributes: Sequence[str], problems: Problems) -> None:
        self.sheets, self.problems, self.count = sheets, problems, 0
        self.names: dict[str, Names] = {"candidate": Names()}
        self.names |= {name: Categories() for name in ("sitting", "form", *attributes)}
        self._values: dict[str, Ints] = {name: np.zeros(0, np.int32) for name in self.names}
        self._sheet: Ints = np.zeros(0, np.int32)
        self._row: Ints = np.zeros(0, np.int64)
        self._pairs = Numbering()
        self._filled = Vocabulary(lambda text: bool(clean(text)), np.int8)

    def values(self, name: str) -> Ints:
        """For each person, an index into `names[name].texts`."""
        return self._values[name][: self.count]

    def text(self, name: str, person: int) -> str:
        return self.names[name].texts[self._values[name][person]]

    def place(self, person: int) -> tuple[Sheet, int]:
        """The file and the row where the person first appears."""
        return self.sheets[self._sheet[person]], int(self._row[person])

    def where(self, person: int, column: str) -> str:
        sheet, row = self.place(person)
        return sheet.table.where(row, sheet.columns.get(column))

    def identify(self, sheet: Sheet, block: Block) -> Ints:
        """The person of each row, or -1 if it names no candidate."""
        candidate = self._encode("candidate", sheet, block)
        if "sitting" not in sheet.columns:
            return candidate - 1
        named = candidate > 0
        person = np.full(len(named), -1, np.int32)
        sitting = self._encode("sitting", sheet, block)
        person[named] = self._pairs.number_pairs(candidate[named], sitting[named])
        return person

    def add(self, sheet: Sheet, block: Block) -> tuple[Block, Ints]:
        """Enrol a block's persons. Returns the rows that count, and the person of each."""
        person = self.identify(sheet, block)
        self._check_stray_cells(sheet, block, person < 0)
        new = _first_rows(person, self.count)
        known, self.count = self.count, self.count + len(new)
        check_limit(sheet.name, self.count, "candidates")
        self._sheet, self._row = (
            with_room(self._sheet, self.count),
            with_room(self._row, self.count),
        )
        self._sheet[known : self.count] = [s is sheet for s in self.sheets].index(True)
        self._row[known : self.count] = block.rows[new]
        for name in self.names:
            self._values[name] = with_room(self._values[name], self.count)
            if name in sheet.columns and len(new):
                cells = block.columns[sheet.columns[name]].take(new)
                self._values[name][known : self.count] = self.names[name].encode(cells)
        keep = person >= 0
        if sheet.layout != "long":
            keep[new] = False
            self._report_duplicates(sheet, block.rows[keep], person[keep])
            keep[:] = False
            keep[new] = True
        if not keep.all():
            block, person = block.take(keep), person[keep]
        for name in list(self.names)[2:] if sheet.layout == "long" else ():
            if name in sheet.columns and len(person):
                self._reconcile(name, sheet, block, person)
        return block, person

    def table(self) -> pd.DataFrame:
        columns = {}
        for name, names in self.names.items():
            texts = np.array([None, *names.texts[1:]], object)
            columns[name] = pd.Series(texts[self.values(name)], dtype=object)
            self._check_line_breaks(name)
        return pd.DataFrame(columns)

    def _encode(self, name: str, sheet: Sheet, block: Block) -> Ints:
        return self.names[name].encode(block.columns[sheet.columns[name]])

    def _reconcile(self, name: str, sheet: Sheet, block: Block, person: Ints) -> None:
        """A long file may give an attribute on only some rows, but never two values of it."""
        given, values = self._encode(name, sheet, block), self._values[name]
        rows = np.flatnonzero((given != look_up(values, person)) & (given > 0))
        unset = rows[values[person[rows]] == 0][::-1]
        values[person[unset]] = given[unset]
        rows = rows[given[rows] != values[person[rows]]]
        kind = "rows that contradict an earlier one"
        for at in self.problems.first(kind, rows.tolist()):
            self.problems.add(
                kind,
                f"{sheet.table.where(block.rows[at], sheet.columns[name])}: candidate "
                f"{quoted(self.text('candidate', person[at]))} has "
                f"{quoted(self.names[name].texts[given[at]])} here and "
                f"{quoted(self.text(name, person[at]))} in an earlier row. Make them agree, or "
                "if this is a retake, tell the two apart in a column 'sitting'.",
            )

    def _report_duplicates(self, sheet: Sheet, rows: Ints, person: Ints) -> None:
        for at in self.problems.first("duplicate candidates", range(len(rows))):
            other, row = self.place(person[at])
            self.problems.add(
                "duplicate candidates",
                f"{sheet.table.where(rows[at], sheet.columns['candidate'])}: "
                f"{quoted(self.text('candidate', person[at]))} is a duplicate of the candidate in "
                f"{f'row {row}' if other is sheet else other.table.where(row)}. Delete one row, "
                "or if it is a retake, give the two different values in a column 'sitting'.",
            )

    def _check_stray_cells(self, sheet: Sheet, block: Block, nameless: Bools) -> None:
        """Nothing that was typed may be dropped for want of a candidate or a heading."""
        for at in sheet.unnamed:
            for row in block.rows[self._filled.encode(block.columns[at]) > 0][:1]:
                self.problems.add(
                    "cells with no heading",
                    f"{sheet.table.where(row)}: column {at + 1} holds something but has no "
                    f"heading. Give it one, or delete it. {NOT_AN_ITEM}",
                )
        if nameless.any():
            rows = block.take(nameless)
            read = [*sheet.columns.values(), *sheet.others]
            filled = np.any([self._filled.encode(rows.columns[at]) for at in read], axis=0)
            for row in self.problems.first("rows with no candidate", rows.rows[filled].tolist()):
                self.problems.add(
                    "rows with no candidate",
                    f"{sheet.table.where(row, sheet.columns['candidate'])}: the row is not empty "
                    "but names no candidate. Give the id, or delete the row.",
                )

    def _check_line_breaks(self, name: str) -> None:
        """An unclosed quotation mark swallows the rows below it into one cell."""
        for code, text in enumerate(self.names[name].texts):
            if "\n" in text or "\r" in text:
                self.problems.add(
                    "cells with a line break",
                    f"{self.where(int(np.argmax(self.values(name) == code)), name)}: "
                    f"{quoted(text)} runs over several lines. Remove the line break, or close "
                    "the quotation mark.",
                )


@compiled
def _first_rows(person: Ints, known: int) -> Ints:
    """The row at which each person after the `known` ones first appears."""
    rows, count = np.empty(len(person), np.int64), 0
    for row in range(len(person)):
        if person[row] == known + count:
            rows[count] = row
            count += 1
    return rows[:count]
