"""Join the items of each testlet into one partial credit item, scored as their sum."""

from collections.abc import Callable

import numpy as np

from rasch_engine.errors import InputError, listed
from rasch_engine.formats.problems import Problems
from rasch_engine.models.arrays import Bools, Ints
from rasch_engine.models.responses import Responses
from rasch_engine.programme.testlets import MARK, faults_of, sum_testlets
from rasch_engine.steps.ingest.corrections import joined
from rasch_engine.steps.ingest.forms import Form
from rasch_engine.steps.ingest.items import Item
from rasch_engine.steps.ingest.labels import NOT_REACHED, OMITTED, Answers
from rasch_engine.steps.ingest.marking import marking

_ANSWERED, _OMITTED, _NOT_REACHED = MARK, 2 * MARK, 4 * MARK


def groups(items: list[Item]) -> list[list[int]]:
    """The columns behind each item of the year. A member that a decision sets aside leaves."""
    whole = {item.testlet for item in items if not item.decided}
    outcomes: dict[str | None, set[str | None]] = {}
    for item in items:
        outcomes.setdefault(item.testlet, set()).add(item.decided)
    found: dict[str | int, list[int]] = {}
    for at, item in enumerate(items):
        stays = not item.decided or (item.testlet not in whole and len(outcomes[item.testlet]) == 1)
        found.setdefault(item.testlet if item.testlet and stays else at, []).append(at)
    for name, members in found.items():
        if isinstance(name, int):
            items[members[0]].testlet = None
    return list(found.values())


def check_testlets(items: list[Item], forms: list[Form], problems: Problems) -> None:
    members: dict[str, list[int]] = {}
    for at, item in enumerate(items):
        if item.testlet:
            members.setdefault(item.testlet, []).append(at)
    ids = {item.id for item in items}
    for name, own in members.items():
        first, top = items[own[0]], sum(items[at].max_score or 0 for at in own)
        faults = list(faults_of(name, ids, (items[at].model for at in own), top))
        on = [form for form in forms if any(at in form.position for at in own)]
        if split := [form.name for form in on if not all(at in form.position for at in own)]:
            faults.append(f"is only partly on the form {listed(split)}. Put all of it there.")
        roles = [{form.role(at, items[at]) for at in own} for form in on]
        if max(map(len, roles or [{items[at].role for at in own}])) > 1:
            faults.append("has both scored items and pilots. Take the pilots out of it.")
        for fault in faults:
            assert first.record
            problems.add("faulty testlets", first.record.fault("testlet", fault))


def join_testlets(
    items: list[Item],
    forms: list[Form],
    answers: Answers,
    labels: Responses,
    form: Ints,
    excluded: Bools,
    where: Callable[[int], str],
) -> tuple[list[Item], list[Form], Answers, Responses]:
    """The same year, with one item in the place of each testlet's first member."""
    members = groups(items)
    new_items = [_joined([items[at] for at in own]) for own in members]
    new_forms = [
        Form(
            old.name,
            {
                new: min(old.position[at] for at in own)
                for new, own in enumerate(members)
                if own[0] in old.position
            },
            {new: old.role(own[0], items[own[0]]) for new, own in enumerate(members)},
        )
        for old in forms
    ]
    # Each sum gets two labels: one as it is, and one for when some members were not reached.
    sums = np.repeat(np.arange(max(item.max_score or 0 for item in new_items) + 1), 2)
    new_answers = Answers(
        [*answers.texts, *map(str, sums)],
        np.concatenate([answers.as_score, sums]),
        np.concatenate([answers.not_reached, np.arange(len(sums)) % 2 == 1]),
    )
    number = np.empty(len(items), np.int32)
    for new, own in enumerate(members):
        number[own] = new
    summed, partial = sum_testlets(_marked(items, forms, answers, labels, form), number)
    for person in np.flatnonzero((partial >= 0) & ~excluded)[:1]:
        raise InputError(
            f"{where(person)}: this candidate was given only part of the testlet "
            f"{new_items[partial[person]].id!r}, so it has no sum. Give an omitted item an "
            "omitted code, or list each form's items in forms.csv."
        )
    value = np.arange(max(len(answers), 2 * _NOT_REACHED))
    mark = value & -MARK
    label = len(answers) + 2 * (value - mark) + (mark & _NOT_REACHED > 0)
    label[mark == _OMITTED], label[mark == _NOT_REACHED] = OMITTED, NOT_REACHED
    is_testlet = np.array([[bool(items[own[0]].testlet) for own in members]], np.int32)
    new_labels = summed.recode(np.vstack([value, label]), is_testlet, 0 * form)
    return new_items, new_forms, new_answers, new_labels


def _marked(
    items: list[Item], forms: list[Form], answers: Answers, labels: Responses, form: Ints
) -> Responses:
    """A testlet's members get their scores, marked by kind of response. The rest keep labels."""
    marks, label = marking(items, forms, answers), np.arange(len(answers))
    mark = np.select([label == OMITTED, label == NOT_REACHED], [_OMITTED, _NOT_REACHED], _ANSWERED)
    table = np.vstack([np.maximum(marks.scores, 0) + mark, label])
    variant = np.where([bool(item.testlet) for item in items], marks.variant, len(table) - 1)
    return labels.recode(table, variant, marks.pattern[form])


def _joined(members: list[Item]) -> Item:
    first = members[0]
    if not first.testlet:
        return first
    top = sum(item.max_score or 0 for item in members)
    keys = [
        f"{item.id.upper().replace('|', '+')}="
        + (joined([item.key] if item.key else item.keys) or f"0..{item.max_score}")
        for item in members
    ]
    contents = sorted(item.content for item in members if item.content)
    return Item(
        first.testlet,
        role=first.role,
        max_score=top,
        model="partial_credit" if top > 1 else "dichotomous",
        content=max(contents, key=contents.count, default=None),
        form_keys=dict.fromkeys(first.form_keys, ()),
        banked_key="; ".join(sorted(keys)),
        decided=first.decided,
    )
