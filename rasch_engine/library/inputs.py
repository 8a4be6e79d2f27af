"""The arguments of `calibrate`, checked and as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rasch_engine.errors import InputError, did_you_mean, listed
from rasch_engine.formats.limits import HIGHEST_SCORE, LARGEST_LOGIT
from rasch_engine.formats.not_scores import describes_candidates, far_above
from rasch_engine.library.scores import read_scores
from rasch_engine.models.arrays import Bools, Floats, Ints, sum_by
from rasch_engine.models.items import MODELS, ItemModels, ItemParameters
from rasch_engine.models.responses import Responses
from rasch_engine.programme.bank import Bank
from rasch_engine.programme.columns import numbers, objects, texts
from rasch_engine.programme.scales import with_banked_scales
from rasch_engine.programme.testlets import faults_of, sum_testlets

_DOUBTFUL_SCORE, _ENOUGH = 5, 30  # among fewer responses, gaps between scores are natural
_DECLARED = ["model", "max_score", "scale", "testlet", "role"]


@dataclass(frozen=True)
class Inputs:
    responses: Responses
    persons: pd.Index
    items: pd.Index
    banked: ItemParameters
    bank_se: Floats
    thresholds_alone: Bools  # anchored without a difficulty
    joint_bank: bool  # the anchors come from Winsteps or from `jml`
    pilots: Bools
    person_anchors: Floats | None


def read_inputs(scores: Any, anchors: Any, model: Any, person_anchors: Any) -> Inputs:
    responses, persons, names = read_scores(scores)
    table = _item_table(model, names)
    if table["testlet"].notna().any():
        responses, table = _join_testlets(responses, table, persons)
        names = table.index
    bank = _bank(anchors)
    rows = bank.rows(names)
    if (rows < 0).all() and len(bank.items):
        # Banks hold ids as text, while an array's columns are numbers.
        rows = pd.Index(bank.columns["item"].astype(str)).get_indexer(names.astype(str))
    if (rows < 0).all() and len(bank.items):
        raise InputError(
            f"no anchor is among the items: the scores have {listed(names, 3)} and the anchors "
            f"have {listed(bank.columns['item'], 3)}. Use the same ids in both."
        )
    pilots = table["role"].to_numpy() == "pilot"
    marks = responses.values.max(initial=0) <= 1  # far quicker to see than each item's highest
    highest = np.ones(len(names), np.int64) if marks else responses.highest()
    models = _models(table, highest, bank, rows).allowing(highest, ~pilots)
    _check_undeclared(responses, table, np.where(rows < 0, highest, 0))
    own = bank.parameters(models, rows)
    return Inputs(
        responses,
        persons,
        names,
        banked=with_banked_scales(own, bank),
        bank_se=bank.column("se", rows),
        thresholds_alone=own.has_thresholds & ~own.known,
        joint_bank=bool(bank.column("joint", rows).any()),
        pilots=pilots,
        person_anchors=_person_anchors(person_anchors, persons),
    )


def _by_item(table: pd.DataFrame, what: str) -> pd.DataFrame:
    table = table.set_index("item") if "item" in table else table
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()]
        raise InputError(f"{what}: the items {listed(twice)} appear twice. Keep one row for each.")
    return table


def _item_table(model: Any, names: pd.Index) -> pd.DataFrame:
    if model is None or isinstance(model, str):
        model = pd.DataFrame({"model": model}, names)
    elif not isinstance(model, pd.DataFrame):
        listing = isinstance(model, list | tuple | np.ndarray) and len(model) == len(names)
        model = pd.Series(model, names if listing else None).to_frame("model")
    table = _by_item(model, "model")
    if not names.isin(table.index).any():
        if not names.astype(str).isin(table.index.astype(str)).any():
            raise InputError(
                f"model: the table has none of the items {listed(names, 3)}. Name them in its "
                "index, or in a column 'item'."
            )
        table = table.set_axis(table.index.astype(str)).reindex(names.astype(str)).set_axis(names)
    table = table.reindex(names, columns=_DECLARED).astype(object).replace("", None)
    for column, known in (("model", MODELS), ("role", ("scored", "pilot"))):
        for name in set(table[column].dropna()) - set(known):
            hint = did_you_mean(str(name), known)
            raise InputError(f"unknown {column} {name!r}.{hint} Choose from {listed(known)}.")
    top = pd.to_numeric(table["max_score"], errors="coerce").mask(table["model"] == "poisson", 1)
    if (
        bad := table["max_score"].notna() & ~(top.between(1, HIGHEST_SCORE) & (top % 1 == 0))
    ).any():
        raise InputError(
            f"model: the max_score of {listed(names[bad])} is not a whole number from 1 to "
            f"{HIGHEST_SCORE:,}. Correct it, or leave it empty."
        )
    return table.assign(max_score=top.astype(float))


def _join_testlets(
    responses: Responses, table: pd.DataFrame, persons: pd.Index
) -> tuple[Responses, pd.DataFrame]:
    """One partial credit item in the place of each testlet, scored as the sum of its members."""
    member, names = table["testlet"].notna().to_numpy(), table.index
    highest, declared = responses.highest(), numbers(table["max_score"])
    declared = np.where(np.isnan(declared) & (table["model"] == "dichotomous"), 1, declared)
    new, joined = pd.factorize(np.where(member, texts(table["testlet"]), names.to_numpy(object)))
    first = np.unique(new, return_index=True)[1]
    top = sum_by(new, np.where(np.isnan(declared), np.maximum(highest, 1), declared))
    for at in np.unique(new[member]):
        for fault in faults_of(joined[at], names, table["model"][new == at], float(top[at])):
            raise InputError(f"the testlet {joined[at]!r} {fault}")
    _check_scores(names, member & (highest > declared))
    responses, partial = sum_testlets(responses, new)
    for person in np.flatnonzero(partial >= 0)[:1]:
        raise InputError(
            f"candidate {persons[person]} has only part of the testlet "
            f"{joined[partial[person]]!r}, so it has no sum. Score an omitted item 0, or make the "
            "whole testlet NaN."
        )
    table, whole = table.iloc[first].set_axis(pd.Index(joined)).copy(), member[first]
    table.loc[whole, ["model", "scale"]] = None
    table.loc[whole, "max_score"] = top[whole]
    return responses, table


def _bank(anchors: Any) -> Bank:
    if anchors is None:
        return Bank.empty()
    try:
        if not isinstance(anchors, pd.DataFrame):
            anchors = pd.Series(anchors, dtype=float).to_frame("difficulty")
        table = _by_item(anchors, "anchors").rename_axis("item").reset_index()
        if "difficulty" not in table:
            raise InputError("anchors: a bank table needs the column 'difficulty'.")
        if "status" in table:
            table = table[table["status"] != "old_scale"]
        if "thresholds" in table:
            table = table.assign(thresholds=objects([_steps(v) for v in table["thresholds"]]))
        bank = Bank.starting(table)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"anchors: difficulties and thresholds must be numbers ({error})."
        ) from None
    if (wild := np.abs(bank.columns["difficulty"]) > LARGEST_LOGIT).any():
        raise InputError(
            f"anchors: the difficulties of {listed(bank.columns['item'][wild])} are beyond "
            f"{LARGEST_LOGIT} logits. Give them in logits, or remove them from the anchors."
        )
    return bank


def _steps(value: Any) -> Floats | None:
    steps = [step for step in value.split("|") if step] if isinstance(value, str) else value
    return np.array(steps, float) if np.ndim(steps) and len(steps) else None


def _models(table: pd.DataFrame, highest: Ints, bank: Bank, rows: Ints) -> ItemModels:
    """What the table leaves open comes from the anchors, and then from the scores."""
    names, kind, scale = table.index, texts(table["model"]), texts(table["scale"])
    kind = np.where(pd.isna(kind) & ~pd.isna(scale), "rating_scale", kind)
    kind = np.where(pd.isna(kind), bank.column("model", rows), kind)
    on_scale = kind == "rating_scale"
    scale = np.where(pd.isna(scale), bank.column("scale", rows), scale)
    scale[~on_scale] = None
    top, banked_top = numbers(table["max_score"]), bank.column("max_score", rows)
    lengths = [
        np.nan if c is None else len(c) - 1 for c in bank.column("cumulative_thresholds", rows)
    ]
    banked_top = np.where(np.isnan(lengths), banked_top, lengths)
    top = np.where(np.isnan(top) & (kind == "dichotomous"), 1, top)
    top = np.where(kind == "poisson", 0, top)
    if (clash := (top != banked_top) & ~np.isnan(top + banked_top)).any():
        raise InputError(
            f"the anchors {listed(names[clash])} were calibrated with another max_score. "
            "Remove them from the anchors."
        )
    top = np.where(np.isnan(top), banked_top, top)
    seen = np.maximum(highest, 1)
    # Items of one scale, and trials, have one maximum unless they are told otherwise.
    for members in [on_scale & (scale == name) for name in set(scale)] + [kind == "binomial"]:
        if members.any():
            stated = top[members & ~np.isnan(top)]
            seen[members] = max(stated, default=seen[members].max())
    top = np.where(np.isnan(top), seen, top)
    _check_scores(names, (highest > top) & (kind != "poisson"))
    if (vast := highest > HIGHEST_SCORE).any():
        raise InputError(
            f"the items {listed(names[vast])} have scores above {HIGHEST_SCORE:,}, which is the "
            "limit. A missing response must be NaN, and candidate ids belong in the index."
        )
    if (clash := (kind == "dichotomous") & (top > 1)).any():
        raise InputError(f"the dichotomous items {listed(names[clash])} need a max_score of 1.")
    for name in set(scale) - {None}:
        if len(set(top[scale == name])) > 1:
            raise InputError(f"the items of the scale {name!r} need one max_score.")
    kind = np.where(pd.isna(kind), np.where(top == 1, "dichotomous", "partial_credit"), kind)
    return ItemModels(names.to_numpy(object), kind.astype(object), top.astype(np.int64), scale)


def _check_undeclared(responses: Responses, table: pd.DataFrame, highest: Ints) -> None:
    """Ids, totals and missing codes would pass for partial credit scores."""
    undeclared = table[["model", "max_score", "scale"]].isna().all(axis=1).to_numpy()
    doubtful = undeclared & (highest >= _DOUBTFUL_SCORE) & (responses.counts >= _ENOUGH)
    if not doubtful.any():
        return
    if strays := [name for name in table.index[doubtful] if describes_candidates(str(name))]:
        raise InputError(
            f"the columns {listed(strays)} do not look like items. Move them to the index or drop "
            "them; if they are items, give their max_score in `model`."
        )
    scores = np.arange(responses.highest().max() + 1)
    counts = responses.tally(np.arange(len(table) + 1) * len(scores)).reshape(-1, len(scores))
    far = far_above(scores, counts > 0) & doubtful[:, None]
    if far.any():
        raise InputError(
            f"the items {listed(table.index[far.any(axis=1)])} have the score "
            f"{far.any(axis=0).argmax()}, far above the rest. A missing response must be NaN; if "
            "it is a score, give their max_score in `model`."
        )


def _check_scores(names: pd.Index, above: Bools) -> None:
    if above.any():
        raise InputError(
            f"the items {listed(names[above])} have scores above their max_score. Correct the "
            "scores or the item's model; a missing response must be NaN."
        )


def _person_anchors(anchors: Any, persons: pd.Index) -> Floats | None:
    if np.isscalar(anchors) or np.ndim(anchors) > 1:
        raise InputError("person_anchors must be a mapping from candidate to measure, or a Series.")
    if anchors is None or not len(anchors):
        return None
    measures = pd.to_numeric(pd.Series(anchors), errors="coerce")
    usable = measures.index.isin(persons) & ~measures.index.duplicated()
    if (bad := ~(usable & (measures.abs() <= LARGEST_LOGIT))).any():
        raise InputError(
            f"person_anchors: {listed(measures.index[bad])} must each be in the scores' index, "
            "with one measure in logits."
        )
    return numbers(measures.reindex(persons))
