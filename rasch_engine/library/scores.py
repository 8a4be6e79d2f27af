"""Scores as users hold them: a wide table, a long one, or a sparse matrix."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rasch_engine.errors import InputError, listed
from rasch_engine.formats.limits import HIGHEST_SCORE
from rasch_engine.models.arrays import Ints
from rasch_engine.models.packing import NotAScoreError, Numbers
from rasch_engine.models.responses import Responses

Scores = tuple[Responses, pd.Index, pd.Index]  # with the persons' and the items' labels


def read_scores(scores: Any) -> Scores:
    if sparse.issparse(scores) and scores.ndim == 2:
        return _sparse(scores.tocoo())
    try:
        table = scores if isinstance(scores, pd.DataFrame) else np.asanyarray(scores)
    except ValueError:
        table = np.zeros(0)
    if table.ndim != 2 or 0 in table.shape:
        raise InputError("scores must be a table with a row a candidate and a column an item.")
    table = pd.DataFrame(table, copy=False)
    for value in ("response", "score"):
        if {"candidate", "item", value} <= set(table.columns):
            return _long(table, value)
    return _wide(table)


def _numbers(column: pd.Series) -> Numbers:
    if column.dtype in (np.float64, np.float32, np.int64, np.int8):
        return column.to_numpy()
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            f"the column {column.name!r} holds text. Scores are whole numbers from 0: mark raw "
            "options first, and put candidate ids in the index."
        ) from None


def _not_a_score(candidate: Any, item: Any, value: Any) -> InputError:
    return InputError(
        f"candidate {candidate}, item {item}: {value} is not a score. Use whole numbers from 0 to "
        f"{HIGHEST_SCORE:,}, and NaN where an item was not administered."
    )


def _wide(table: pd.DataFrame) -> Scores:
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()]
        raise InputError(f"the items {listed(twice)} have two columns each. Keep one, or rename.")
    first = _numbers(table.iloc[:, 0])
    try:
        if np.may_share_memory(table.iloc[:1].to_numpy(), first):  # the table is one array
            responses = Responses.from_matrix(table.to_numpy())
        else:
            responses = Responses.from_columns([_numbers(column) for _, column in table.items()])
    except NotAScoreError as error:
        person, item = error.person, error.item
        raise _not_a_score(
            table.index[person], table.columns[item], table.iat[person, item]
        ) from None
    return responses, table.index, table.columns


def _long(table: pd.DataFrame, value: str) -> Scores:
    """Candidates and items are sorted, so that the order of the rows changes nothing."""
    person, persons = pd.factorize(table["candidate"], sort=True)
    item, items = pd.factorize(table["item"], sort=True)
    if (nameless := (person < 0) | (item < 0)).any():
        raise InputError(
            f"row {table.index[np.argmax(nameless)]} of the scores has no candidate or no item. "
            "Fill it in, or drop the row."
        )
    persons = pd.Index(np.asarray(persons), name="candidate")
    return _cells(persons, pd.Index(np.asarray(items)), person, item, _numbers(table[value]))


def _sparse(matrix: Any) -> Scores:
    if not (matrix.data == 0).any():
        raise InputError(
            "the sparse matrix stores no zero, so wrong answers cannot be told from items that "
            "were not administered. Store every response, as coo_array((scores, (rows, columns))) "
            "does, or pass a long table."
        )
    persons, items = (pd.RangeIndex(size) for size in matrix.shape)
    return _cells(persons, items, matrix.row, matrix.col, matrix.data.astype(np.float64))


def _cells(persons: pd.Index, items: pd.Index, person: Ints, item: Ints, value: Any) -> Scores:
    given = ~np.isnan(value)
    person, item, value = person[given], item[given], value[given]
    if (bad := (value < 0) | (value > HIGHEST_SCORE) | (value != np.floor(value))).any():
        at = np.argmax(bad)
        raise _not_a_score(persons[person[at]], items[item[at]], value[at])
    responses = Responses.from_cells((len(persons), len(items)), person, item, value)
    sets = responses.sets
    again = np.flatnonzero(sets.items[1:] == sets.items[:-1]) + 1
    for at in again[~np.isin(again, sets.start)][:1]:
        who = np.argmax(responses.item_set == np.searchsorted(sets.start, at) - 1)
        raise InputError(
            f"candidate {persons[who]} has two responses to item {items[sets.items[at]]}. Keep "
            "one, or give each sitting an id of its own."
        )
    return responses, persons, items
