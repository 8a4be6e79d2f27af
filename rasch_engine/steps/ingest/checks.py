"""Check responses against their items, from the count of each label on each item."""

from collections.abc import Callable, Mapping

import numpy as np

from rasch_engine.errors import listed
from rasch_engine.formats.limits import HIGHEST_COUNT, HIGHEST_SCORE
from rasch_engine.formats.not_scores import describes_candidates, far_above
from rasch_engine.formats.problems import Problems, quoted
from rasch_engine.formats.text import whole_number
from rasch_engine.models.arrays import Bools, Ints
from rasch_engine.models.responses import Responses
from rasch_engine.steps.ingest import plausible
from rasch_engine.steps.ingest.items import NO_MAXIMUM, Item, key_text
from rasch_engine.steps.ingest.labels import FIRST_ANSWER, Answers
from rasch_engine.steps.ingest.sheets import NOT_AN_ITEM

ENOUGH = 30  # answers to an item, past which it is odd that its key is nowhere in the file

_IF_A_CODE = (
    "If it is a missing code, list it in config.yaml under omitted_codes, not_reached_codes, "
    "not_administered_codes or blank_codes."
)

# The place of the first response with each (item, label).
Locate = Callable[[list[tuple[int, int]]], list[str]]


class Checks:
    """`counts` is items by labels. Unscored items are not checked."""

    def __init__(
        self,
        items: list[Item],
        answers: Answers,
        counts: Ints,
        also_seen: frozenset[str],
        locate: Locate,
        problems: Problems,
    ) -> None:
        self.items, self.answers, self.locate, self.problems = items, answers, locate, problems
        self.counts = counts
        self.used = counts > 0
        self.used[:, :FIRST_ANSWER] = False
        self.keyed = np.array([item.keys != [()] for item in items])
        chosen = np.flatnonzero(self.used[self.keyed].any(axis=0))
        self.seen = also_seen | {answers.texts[label] for label in chosen}
        self.used[[item.decided == "unscored" for item in items]] = False
        keys = {answer for item in items for key in item.keys for answer in key}
        self.alphabet = plausible.Alphabet(keys, self.seen)

    def infer_maxima(self, name: str, labels: Responses, persons: Bools, doubtful: Bools) -> None:
        """Where nothing gives an item's maximum, it is the highest score seen, if that is one.

        Only a column's heading says that a `doubtful` item is an item at all.
        """
        scores = self.answers.as_score
        totals = plausible.totals(labels, scores, persons)
        unknown = np.array([item.max_score is None for item in self.items])
        bare = unknown & np.array([not item.record and item.model != "rank" for item in self.items])
        used = self.used & bare[:, None]
        undeclared = [
            at
            for at in np.flatnonzero(bare)
            if totals[at] or describes_candidates(self.items[at].id)
        ]
        for at in undeclared:
            used[at] = self.used[at] = False
            self.problems.add(
                "undeclared columns",
                f"{name}: {self.items[at].id!r} does not look like an item. {NOT_AN_ITEM} "
                "If it is one, list the items in items.csv.",
            )
        far = far_above(scores, used)
        self._report(
            "scores far above the rest",
            far,
            lambda item: (
                f"is far above the other scores. {_IF_A_CODE} If it is a score, give "
                "each item's max_score in items.csv."
            ),
        )
        self.used &= ~far
        counts = np.where(self.used & (scores >= 0), self.counts, 0)
        slips = plausible.slips(scores, np.where(self.used, self.counts, 0)) & used
        self._report(
            "lone scores above 1",
            slips,
            lambda item: (
                "stands alone among scores of 0 and 1, and would become the item's maximum. Mend "
                "the cell, or if it is a score, give each item's max_score in items.csv."
            ),
        )
        doubtful = doubtful & bare & ~slips.any(axis=1)
        for at in np.flatnonzero(plausible.coded(labels, scores, counts, persons, doubtful)):
            codes = np.unique(scores[counts[at] > 0])
            self.problems.add(
                "undeclared columns",
                f"{name}: the column {self.items[at].id!r} holds {codes[0]} to {codes[-1]} and "
                f"never 0, so it looks like codes and not scores. {NOT_AN_ITEM} If it is an item, "
                "list the items in items.csv, with its max_score.",
            )
        found = scores[self.used.any(axis=0)]
        if 0 not in found and (used & ~far & (scores > 1)).any():
            self.problems.add(
                "option numbers",
                f"{name}: no response is 0, so these look like option numbers and not scores. Add "
                "an items.csv with each item's key; or if they are scores, with its max_score.",
            )
        for at in np.flatnonzero(unknown):
            highest = scores[self.counts[at] > 0].max(initial=1)
            self.items[at].max_score = int(min(highest, HIGHEST_SCORE))

    def responses(self) -> None:
        scores = self.answers.as_score
        tops = np.array([item.max_score or HIGHEST_COUNT for item in self.items])
        as_scores = self.used & ~self.keyed[:, None]
        self._report(
            "responses that are not scores",
            as_scores & (scores < 0),
            lambda item: (
                f"is not a score (a whole number from 0 up), and {item.id!r} has no key. "
                f"If it is an option, give the item's key in items.csv. {_IF_A_CODE}"
            ),
        )
        above = as_scores & (scores > tops[:, None])
        self._report("scores above the maximum", above, self._above)
        unlisted, stray = self._outside_options()
        self._report(
            "responses that are not options",
            unlisted & ~above & ~(as_scores & (scores < 0)),
            lambda item: (
                f"is not one of the options of {item.id!r} ({key_text(item.options)}). "
                f"Mend the cell, or the item's options in items.csv. {_IF_A_CODE}"
            ),
        )
        self._report(
            "responses that do not look like options",
            stray,
            lambda item: (
                f"does not look like an option of {item.id!r}, whose key is "
                f"{key_text(item.keys[0])!r}. {_IF_A_CODE} If it is an answer, list the item's "
                "'options' in items.csv, or write 'any' there."
            ),
        )

    def keys(self, declared: Mapping[str, str]) -> None:
        """A key that nobody could have chosen would score everyone wrong."""
        answered = self.counts[:, FIRST_ANSWER:].sum(axis=1)
        for item, n in zip(self.items, answered, strict=True):
            for answer in sorted({answer for key in item.keys for answer in key}):
                if item.decided or not (fault := self._key_fault(item, answer, n, declared)):
                    continue
                message = f"{item.key_place}: the key {quoted(answer)} of {item.id!r} {fault}"
                self.problems.add("keys that nobody could have chosen", message)

    def codes(self, declared: Mapping[str, str]) -> None:
        """A missing code that is also a possible score would erase real scores."""
        for code, setting in declared.items():
            score = whole_number(code)
            if score is None or code != str(score) or (code, setting) == ("0", "omitted_codes"):
                continue
            able = [
                item.id
                for item, keyed in zip(self.items, self.keyed, strict=True)
                if not keyed and item.decided != "unscored" and score <= (item.max_score or 0)
                if not item.options or code in item.options
            ]
            if able:
                self.problems.add(
                    "codes that are also scores",
                    f"config.yaml: {setting} lists {code!r}, which is also a possible score on "
                    f"{listed(able)}. Use a code that is no score; or if nobody can score {code} "
                    "there, list the possible scores as 'options' in items.csv.",
                )

    def _key_fault(self, item: Item, answer: str, n: int, declared: Mapping[str, str]) -> str:
        if answer in declared:
            return f"is listed under {declared[answer]} in config.yaml. Change one of them."
        if item.options and answer not in item.options:
            return f"is not one of its options ({key_text(item.options)}). Mend one of them."
        if item.options or item.any_answer or answer in self.seen:
            return ""
        if plausible.is_misspelt_list(answer):
            return "is nobody's response. For two right answers, put | between them, as in A|C."
        if n >= ENOUGH and item.role == "scored":
            return (
                "is nobody's response, to this item or any other. Mend the key; or if it is "
                "right, list the item's 'options' in items.csv, or write 'any' there."
            )
        return ""

    def _outside_options(self) -> tuple[Bools, Bools]:
        """The responses that an item's options do not list, and that look wrong if it has none."""
        unlisted, stray = np.zeros_like(self.used), np.zeros_like(self.used)
        filler = [plausible.is_filler(text) for text in self.answers.texts]
        for at, item in enumerate(self.items):
            key = tuple(answer for key in item.keys for answer in key)
            for label in np.flatnonzero(self.used[at]) if key or item.options else ():
                text = self.answers.texts[label]
                if item.options:
                    unlisted[at, label] = text not in item.options
                elif text not in key:
                    offered = item.any_answer or self.alphabet.offers(key, text)
                    stray[at, label] = filler[label] or not offered
        return unlisted, stray

    def _above(self, item: Item) -> str:
        if item.max_score in (NO_MAXIMUM, HIGHEST_SCORE):
            return (
                f"is above {item.max_score or HIGHEST_COUNT:,}, the limit for a score. {_IF_A_CODE}"
            )
        return (
            f"is above the max_score of {item.id!r}, which is {item.max_score}. Mend the cell, or "
            f"give the item's max_score (or its key) in items.csv. {_IF_A_CODE}"
        )

    def _report(self, kind: str, bad: Bools, complaint: Callable[[Item], str]) -> None:
        """One message for each label at fault, at its first item."""
        labels = sorted(
            np.flatnonzero(bad.any(axis=0)).tolist(), key=self.answers.texts.__getitem__
        )
        cells = [
            (int(bad[:, label].argmax()), label) for label in self.problems.first(kind, labels)
        ]
        for (at, label), place in zip(cells, self.locate(cells) if cells else [], strict=True):
            n, items = self.counts[bad[:, label], label].sum(), np.flatnonzero(bad[:, label])
            spread = f" It is in {n:,} cells, of {listed((self.items[i].id for i in items), 3)}."
            self.problems.add(
                kind,
                f"{place}: {quoted(self.answers.texts[label])} {complaint(self.items[at])}"
                + (spread if n > 1 else ""),
            )
