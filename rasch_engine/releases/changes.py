"""What differs between two versions of a year: its causes, and whom it moves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rasch_engine.models.arrays import Bools
from rasch_engine.programme.columns import numbers, texts
from rasch_engine.programme.manifest import (
    MANIFEST,
    SUMMARY,
    Json,
    read_json,
    read_summary,
)
from rasch_engine.programme.results import read_table
from rasch_engine.programme.settings import parse_settings
from rasch_engine.programme.values import unmoved

_REVERSALS = ("pass_to_fail", "fail_to_pass", "withdrawn")
_WAYS = (*_REVERSALS, "newly_classified")
_NULLABLE = {"b": "boolean", "i": "Int64"}
_ITEM_COLUMNS = ["role", "key", "max_score", "difficulty", "thresholds", "anchored", "drift"]
_CANDIDATE_COLUMNS = ["raw_score", "measure", "scale_score", "passed"]


@dataclass(frozen=True)
class Version:
    label: str  # "draft", "release 2"
    folder: Path


@dataclass(frozen=True)
class Changes:
    """Tables hold the rows that differ, largest move first, as `_before` and `_after` columns."""

    exam: str
    year: str
    before: Version
    after: Version
    inputs: list[Json]
    settings: list[Json]
    decisions: list[Json]
    bank_changed: bool
    raw_cuts: list[Json]
    summaries: tuple[Json, Json]
    items: pd.DataFrame
    candidates: pd.DataFrame

    def going(self, change: str) -> pd.DataFrame:
        return self.candidates[self.candidates["change"] == change]

    @property
    def n_reversed(self) -> int:
        """Pass or fail decisions that no longer stand: turned round, or withdrawn."""
        return sum(len(self.going(c)) for c in _REVERSALS)

    def as_json(self) -> Json:
        return {
            "exam": self.exam,
            "year": self.year,
            "before": self.before.label,
            "after": self.after.label,
            **{way: self.going(way)["candidate"].sort_values().tolist() for way in _WAYS},
            "inputs": self.inputs,
            "settings": self.settings,
            "decisions": self.decisions,
            "incoming_bank_changed": self.bank_changed,
            **{
                name: {"before": self.summaries[0][name], "after": self.summaries[1][name]}
                for name in ("status", "pass_rate")
            },
            "raw_cuts": self.raw_cuts,
            "items": records(self.items),
            "candidates": records(self.candidates),
        }

    def abridged(self, most: int) -> Json:
        """For people to read: every changed decision, and the `most` largest of the other moves."""
        only_score = self.candidates["change"] == "score"
        shown = self.candidates[~only_score | (only_score.cumsum() <= most)]
        return replace(self, candidates=shown).as_json() | {"n_moved": len(self.candidates)}


def compare(before: Version, after: Version) -> Changes:
    old, new = (read_json(version.folder / MANIFEST) for version in (before, after))

    def both(name: str, columns: list[str] | None = None) -> list[pd.DataFrame]:
        return [read_table(version.folder, name, columns) for version in (before, after)]

    settings = [parse_settings(m["settings"]).model_dump(mode="json") for m in (old, new)]
    decided = [records(table) for table in both("decisions")]
    forms = [records(table.dropna()) for table in both("form_statistics", ["form", "raw_cut"])]
    cuts = [{row["form"]: row["raw_cut"] for row in rows} for rows in forms]
    return Changes(
        exam=new["exam"],
        year=new["year"],
        before=before,
        after=after,
        inputs=[
            {
                "file": file["file"],
                "change": "changed"
                if all(file.values())
                else "added"
                if file["after"]
                else "removed",
            }
            for file in _differences("file", old["inputs"], new["inputs"])
        ],
        settings=_differences("setting", *(dict(flattened(tree)) for tree in settings)),
        decisions=[{"change": "removed"} | row for row in _lacking(decided[0], decided[1])]
        + [{"change": "added"} | row for row in _lacking(decided[1], decided[0])],
        bank_changed=_incoming_bank(old) != _incoming_bank(new),
        raw_cuts=_differences("form", *cuts),
        summaries=(read_summary(before.folder), read_summary(after.folder)),
        items=moved_items(*both("items", ["item", *_ITEM_COLUMNS])),
        candidates=moved_candidates(
            *both("candidates", ["candidate", "sitting", *_CANDIDATE_COLUMNS])
        ),
    )


def moved_items(
    before: pd.DataFrame, after: pd.DataFrame, columns: list[str] = _ITEM_COLUMNS
) -> pd.DataFrame:
    return _moved(before, after, ["item"], columns, "difficulty")


def moved_candidates(
    before: pd.DataFrame, after: pd.DataFrame, columns: list[str] = _CANDIDATE_COLUMNS
) -> pd.DataFrame:
    """With a column `change`, which says what became of each one's decision."""
    before, after = _with_sittings(before, after), _with_sittings(after, before)
    moved = _moved(before, after, ["candidate", "sitting"], columns, "measure")
    was, now = (numbers(moved[f"passed_{side}"]) for side in ("before", "after"))
    moved["change"] = np.select(
        [was > now, was < now, np.isnan(now) > np.isnan(was), np.isnan(now) < np.isnan(was)],
        _WAYS,
        "score",
    )
    return moved


def _with_sittings(table: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Where only the `other` version has sittings, this one's rows are the first of them."""
    sitting = table["sitting"]
    if sitting.isna().all() and other["sitting"].notna().any():
        ordered = other.sort_values("sitting", key=lambda text: text.str.zfill(20))
        first = ordered.drop_duplicates("candidate").set_index("candidate")["sitting"]
        sitting = table["candidate"].map(first)
    return table.assign(sitting=pd.Series(texts(sitting), table.index, object))


def records(table: pd.DataFrame) -> list[Json]:
    """Rows as plain values, with None for a null."""
    names = list(table)
    columns = [[_plain(value) for value in texts(table[name])] for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [None if pd.isna(element) else element for element in value.tolist()]
    return value.item() if isinstance(value, np.generic) else value


def _moved(
    before: pd.DataFrame, after: pd.DataFrame, identity: list[str], columns: list[str], size: str
) -> pd.DataFrame:
    # Nullable, so that whole numbers stay whole where one version lacks the row.
    old, new = (
        table[identity + columns].astype(
            {name: _NULLABLE[kind] for name in columns if (kind := table[name].dtype.kind) in "bi"}
        )
        for table in (before, after)
    )
    paired = old.merge(new, "outer", identity, suffixes=("_before", "_after"), indicator=True)
    differs = (paired.pop("_merge") != "both").to_numpy()
    for name in columns:
        differs = differs | _differs(paired[f"{name}_before"], paired[f"{name}_after"])
    moved = paired[differs]
    if size in columns:
        gap = np.abs(numbers(moved[f"{size}_after"]) - numbers(moved[f"{size}_before"]))
        moved = moved.iloc[np.argsort(-np.nan_to_num(gap, nan=np.inf), kind="stable")]
    return moved.reset_index(drop=True)


def _differs(before: pd.Series, after: pd.Series) -> Bools:
    if pd.api.types.is_numeric_dtype(before) and pd.api.types.is_numeric_dtype(after):
        return ~unmoved(numbers(before), numbers(after))
    return np.array(
        [_unequal(*pair) for pair in zip(texts(before), texts(after), strict=True)], bool
    )


def _unequal(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.shape(one) != np.shape(other) or not unmoved(one, other).all()
    return bool(one != other)


def _lacking(rows: list[Json], others: list[Json]) -> list[Json]:
    known = {frozenset(row.items()) for row in others}
    return [row for row in rows if frozenset(row.items()) not in known]


def _incoming_bank(manifest: Json) -> Json:
    """The hashes of a bank, starting bank or carried correction; last year's summary is none."""
    return {name: digest for name, digest in manifest["incoming"].items() if name != SUMMARY}


def _differences(name: str, before: Json, after: Json) -> list[Json]:
    return [
        {name: key, "before": before.get(key), "after": after.get(key)}
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key)
    ]


def flattened(tree: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of some JSON, under its dotted path. A list of plain values is one leaf."""
    if isinstance(tree, list) and any(isinstance(value, dict | list) for value in tree):
        tree = dict(enumerate(tree, 1))
    if not isinstance(tree, dict):
        yield name, tree
        return
    for key, value in tree.items():
        yield from flattened(value, f"{name}.{key}" if name else str(key))
