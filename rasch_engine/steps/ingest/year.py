"""From a year's files to its Administration: read, correct, check, and only then score."""

from functools import partial

import numpy as np
import pandas as pd

from rasch_engine.errors import InputError
from rasch_engine.formats.limits import check_limit
from rasch_engine.formats.problems import Problems
from rasch_engine.formats.text import Ids, sums_up
from rasch_engine.models.arrays import Bools, Ints
from rasch_engine.models.responses import Responses
from rasch_engine.programme.administration import Administration
from rasch_engine.programme.decisions import decision_table
from rasch_engine.programme.settings.reading import ReadingSettings
from rasch_engine.steps.ingest.checks import Checks
from rasch_engine.steps.ingest.corrections import correct_items, excluded, settle_key
from rasch_engine.steps.ingest.forms import Form
from rasch_engine.steps.ingest.items import NO_MAXIMUM, Item, key_text
from rasch_engine.steps.ingest.labels import OMITTED, Answers
from rasch_engine.steps.ingest.marking import marking
from rasch_engine.steps.ingest.sample import in_sample
from rasch_engine.steps.ingest.sources import Read, Sources, read_sources
from rasch_engine.steps.ingest.testlets import check_testlets, join_testlets


def ingest_sources(
    sources: Sources, settings: ReadingSettings, bank: pd.DataFrame | None
) -> Administration:
    problems, banked = Problems(), Ids([] if bank is None else bank["item"].tolist())
    with problems.gathering():
        read = read_sources(sources, settings, banked, problems)
        targets = correct_items(read.decisions, read.items, read.forms, banked, problems)
        _inherit(read.items, bank)
        _mark_candidates(read, targets, settings, problems)
        check_testlets(read.items, read.forms, problems)
        _check_responses(read, _doubtful(read, banked) & (not sources.released), problems)
    problems.stop_if_any()

    answers = read.vocabulary.answers()
    if any(item.testlet for item in read.items):
        out = read.candidates["excluded"].to_numpy()
        read.items, read.forms, answers, read.labels = join_testlets(
            read.items, read.forms, answers, read.labels, read.form, out, read.where
        )
    read.readers.clear()  # their indexes of the candidates are large
    decisions = decision_table(read.decisions).assign(target=pd.Series(targets, dtype=object))
    return _score(read, answers, decisions)


def _inherit(items: list[Item], bank: pd.DataFrame | None) -> None:
    """Without items.csv, the bank says what each item is."""
    known = {}
    if bank is not None:
        columns = [c for c in ("key", "max_score", "model", "scale", "content") if c in bank]
        mine = bank[bank["item"].isin([item.id for item in items])]
        cells = mine[columns].astype(object).where(mine[columns].notna(), None)
        known = dict(zip(mine["item"], cells.to_dict("records"), strict=True))
    for item in items:
        row = known.get(item.id, {})
        settle_key(item, row.get("key"))
        if row and item.record is None:
            item.model, item.scale, item.content = map(row.get, ("model", "scale", "content"))
            top = NO_MAXIMUM if item.model == "poisson" else row.get("max_score")
            item.max_score = None if top is None else int(top)
        if item.max_score is None and item.keys != [()]:
            item.max_score = 1


def _mark_candidates(
    read: Read, targets: list[str], settings: ReadingSettings, problems: Problems
) -> None:
    table = read.candidates
    table["responded"] = np.diff(read.labels.start) > 0
    table["excluded"] = excluded(read.decisions, targets, table, problems)
    for person in np.flatnonzero(table["candidate"].map(sums_up) & ~table["excluded"]).tolist():
        problems.add(
            "rows that are no candidate's",
            f"{read.where(person, 'candidate')}: {table['candidate'][person]!r} does not look like "
            "a candidate. Delete the row, or exclude it in decisions.csv.",
        )
    eligible = (table["responded"] & ~table["late"] & ~table["excluded"]).to_numpy()
    wanted = settings.calibration_sample
    table["in_sample"] = in_sample(table, eligible, wanted, settings.attributes, problems)


def _doubtful(read: Read, banked: Ids) -> Bools:
    """The columns of a wide file that neither the bank nor a form knows as items."""
    by_heading = read.readers[0].sheets[0].layout == "wide" and not read.forms
    return np.array([by_heading and banked.find(item.id) is None for item in read.items], bool)


def _check_responses(read: Read, doubtful: Bools, problems: Problems) -> None:
    """Late responses are judged by the others, and never the other way round."""
    answers, name = read.vocabulary.answers(), read.readers[0].sheets[0].name
    pairs = len(read.items) * len(answers)
    check_limit(name, pairs, "pairs of an item and a different response")
    late, counted = read.candidates["late"].to_numpy(), ~read.candidates["excluded"].to_numpy()

    def checks_of(persons: Bools, also_seen: frozenset[str] = frozenset()) -> Checks:
        counts = _count(read.labels, len(answers), persons)
        return Checks(
            read.items, answers, counts, also_seen, partial(read.locate, persons), problems
        )

    checks = checks_of(counted & ~late)
    checks.infer_maxima(name, read.labels, counted & ~late, doubtful)
    checks.keys(read.vocabulary.declared)
    checks.codes(read.vocabulary.declared)
    checks.responses()
    if late.any():
        checks_of(counted & late, checks.seen).responses()
    if not read.candidates["responded"].any():
        raise InputError(f"{name} has candidates, but not one response. Check the export.")


def _count(labels: Responses, n_labels: int, persons: Bools | None = None) -> Ints:
    """Items by labels."""
    return labels.tally(np.arange(labels.n_items + 1) * n_labels, persons).reshape(-1, n_labels)


def _score(read: Read, answers: Answers, decisions: pd.DataFrame) -> Administration:
    marks, candidates = marking(read.items, read.forms, answers), read.candidates
    candidates["n_omitted"], candidates["n_not_reached"] = marks.unanswered(read.labels, read.form)
    scored = marks.scored(read.labels, read.form)
    sampled = candidates["in_sample"].to_numpy()
    # Rebinding frees everyone's labels before two more copies of the sample's are made.
    read.labels = read.labels.select(persons=sampled, items=~marks.has_role("unscored"))
    counts = _count(read.labels, len(answers))
    described = [
        (item.id, role, item.banked_key, item.max_score, _model(item), item.scale, item.content)
        for item, role in zip(read.items, marks.roles, strict=True)
    ]
    columns = ["item", "role", "key", "max_score", "model", "scale", "content"]
    items = pd.DataFrame(described, columns=columns, dtype=object).astype({"max_score": "int64"})
    items["n_omitted"] = counts[:, OMITTED]
    items["n_not_reached"] = counts[:, answers.not_reached].sum(axis=1)
    return Administration(
        items=items,
        candidates=candidates,
        forms=_form_table(read.forms, read.items),
        decisions=decisions,
        scored=scored,
        calibration=marks.calibration(read.labels, read.form[sampled]),
        options=marks.options(read.labels, read.form[sampled], counts),
    )


def _model(item: Item) -> str:
    return item.model or ("dichotomous" if item.max_score == 1 else "partial_credit")


def _form_table(forms: list[Form], items: list[Item]) -> pd.DataFrame:
    rows = [
        (
            form.name,
            items[at].id,
            form.position[at],
            _role_on(form, at, items[at]),
            key_text(items[at].form_keys[number]),
        )
        for number, form in enumerate(forms)
        for at in form.order
    ]
    table = pd.DataFrame(rows, columns=["form", "item", "position", "role", "key"], dtype=object)
    return table.astype({"position": "int64"})


def _role_on(form: Form, at: int, item: Item) -> str:
    """Credit for a pilot is worth nothing, so on that form it stays a pilot."""
    role = form.role(at, item)
    return item.decided if item.decided and role == "scored" else role
