"""Read a year's files, as far as labels: who answered what, on which form."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rasch_engine.errors import InputError
from rasch_engine.formats.problems import Problems, quoted
from rasch_engine.formats.table import Table
from rasch_engine.formats.tables import File, Record, open_table
from rasch_engine.formats.text import Ids, option
from rasch_engine.models.arrays import Bools, Ints
from rasch_engine.models.responses import Responses
from rasch_engine.programme.decisions import decision_records
from rasch_engine.programme.settings.reading import ReadingSettings
from rasch_engine.steps.ingest.forms import Form, build_forms, form_records
from rasch_engine.steps.ingest.items import Item, check_scales, read_items
from rasch_engine.steps.ingest.labels import Labels
from rasch_engine.steps.ingest.long import LongReader
from rasch_engine.steps.ingest.reader import Reader
from rasch_engine.steps.ingest.sheets import Sheet, check_alike, read_header
from rasch_engine.steps.ingest.wide import StringReader, WideReader

_READERS: dict[str, type[Reader]] = {"wide": WideReader, "long": LongReader, "string": StringReader}


@dataclass(frozen=True)
class Sources:
    """A year's inputs. Responses in a format of their own come as an open Table."""

    responses: list[File | Table]
    items: File | Table | None = None
    forms: File | None = None
    decisions: File | None = None
    late: list[File | Table] = field(default_factory=list)
    released: bool = False  # a release scored these very files, so which are items is settled


@dataclass
class Read:
    """Late candidates come last. `labels` has no items for a candidate who answered nothing."""

    items: list[Item]
    forms: list[Form]
    decisions: list[Record]
    candidates: pd.DataFrame
    form: Ints
    labels: Responses
    vocabulary: Labels
    readers: list[Reader]

    def where(self, person: int, column: str = "") -> str:
        reader, person = self._reader(person)
        return reader.roster.where(person, column)

    def locate(self, persons: Bools, cells: list[tuple[int, int]]) -> list[str]:
        """The place of the first response of `persons`, all late or none, with each label."""
        found = []
        for item, label in cells:
            column = self.labels.select(items=np.arange(len(self.items)) == item)
            took = np.flatnonzero(np.diff(column.start))
            reader, person = self._reader(int(took[(column.values == label) & persons[took]][0]))
            found.append((person, item))
        return reader.locate(found)

    def _reader(self, person: int) -> tuple[Reader, int]:
        on_time = self.readers[0].roster.count
        return (
            (self.readers[0], person) if person < on_time else (self.readers[1], person - on_time)
        )


def read_sources(
    sources: Sources, settings: ReadingSettings, banked: Ids, problems: Problems
) -> Read:
    """Stops if a file cannot be read at all. Lesser problems are left in `problems`."""
    style = settings.conventions
    items: list[Item] = []
    form_rows: list[Record] = []
    decisions: list[Record] = []
    with problems.gathering():
        if sources.decisions:
            decisions = decision_records(sources.decisions, settings)
    fatal = Problems()
    with fatal.gathering():
        items = read_items(sources.items, style, problems) if sources.items else []
    with fatal.gathering():
        form_rows = form_records(sources.forms, style) if sources.forms else []
    sheets = _sheets(sources.responses, settings, problems, fatal, late=False)
    late = _sheets(sources.late, settings, problems, fatal, late=True)
    fatal.stop_if_any()
    check_scales(items, problems)
    _check_spelling(items, banked, problems)
    items = items or _undeclared_items(sheets, form_rows, banked)
    forms = build_forms(form_rows, items, problems) if form_rows else []
    if not all(form.position for form in forms):  # every row of such a form is a problem
        problems.stop_if_any()
    vocabulary = Labels(settings, {answer for item in items for key in item.keys for answer in key})
    first = _READERS[sheets[0].layout](sheets, items, forms, vocabulary, settings, problems)
    if not items and isinstance(first, LongReader):
        items = first.discover(banked)
    if not items and sheets[0].layout == "long":
        raise InputError(f"{sheets[0].name} has no responses. Add the rows below its header.")
    readers = [first]
    if late:
        readers.append(_READERS[late[0].layout](late, items, forms, vocabulary, settings, problems))
    tables, form, parts = zip(*(reader.read() for reader in readers), strict=True)
    if not first.roster.count:
        problems.stop_if_any()
        raise InputError(f"{sheets[0].name} has no candidates. Add the rows below its header.")
    if late:
        _check_late(tables[0], tables[1], readers[1], problems)
    candidates = pd.concat(tables, ignore_index=True)
    candidates["late"] = np.arange(len(candidates)) >= first.roster.count
    labels = Responses.stack([part for own in parts for part in own])
    return Read(
        items, forms, decisions, candidates, np.concatenate(form), labels, vocabulary, readers
    )


def _sheets(
    sources: list[File | Table],
    settings: ReadingSettings,
    problems: Problems,
    fatal: Problems,
    *,
    late: bool,
) -> list[Sheet]:
    sheets = []
    for source in sources:
        with fatal.gathering():
            table = open_table(source, ["candidate"], settings.conventions)
            sheets.append(read_header(table, settings, problems, late=late))
    with fatal.gathering():
        check_alike(sheets)
    return sheets


def _undeclared_items(sheets: list[Sheet], form_rows: list[Record], banked: Ids) -> list[Item]:
    """With no items.csv: the columns of a wide file, or else the items on the forms."""
    on_forms = Ids(sorted({banked.spelling(row["item"]) for row in form_rows} - {""}))
    if sheets[0].layout != "wide":
        return [Item(name) for name in on_forms.names]
    names: list[str] = []
    for sheet in sheets:
        earlier = Ids(names)
        spelt = (on_forms.spelling(banked.spelling(heading)) for heading in sheet.headings)
        names += dict.fromkeys(name for name in spelt if earlier.find(name) is None)
    return [Item(name) for name in names]


def _check_spelling(items: list[Item], banked: Ids, problems: Problems) -> None:
    """An id in another letter case than the bank's would quietly lose its anchor."""
    ids = {item.id for item in items}
    for item in items:
        if item.record and banked.spelling(item.id) not in ids:
            complaint = (
                f"is spelt {banked.spelling(item.id)!r} in the bank. Spell it so if it is that "
                "item; if not, give it an id that differs by more than letter case."
            )
            problems.add("items spelt unlike the bank", item.record.fault("item", complaint))


def _check_late(
    on_time: pd.DataFrame, late: pd.DataFrame, reader: Reader, problems: Problems
) -> None:
    """A late candidate who is also on time must be at another sitting, and say so."""
    both = on_time[on_time["candidate"].isin(late["candidate"])]
    sat = {
        (name, option(at or ""))
        for name, at in zip(both["candidate"], both["sitting"], strict=True)
    }
    for person in np.flatnonzero(late["candidate"].isin(both["candidate"])).tolist():
        name, sitting = late["candidate"][person], late["sitting"][person]
        if sitting is None or (name, option(sitting)) in sat:
            problems.add(
                "duplicate candidates",
                f"{reader.roster.where(person, 'candidate')}: {quoted(name)} is a duplicate of a "
                "candidate in the year's responses. Delete one, or if it is a retake, give it a "
                "value of its own in a column 'sitting'.",
            )
