"""Tell an honest response from a missing code or a slip, where items.csv does not say.

Each test looks at the whole file, so that a rarely chosen option or a lone candidate passes.
"""

import re
from collections.abc import Set

import numpy as np

from rasch_engine.formats.text import NO_VALUE, number
from rasch_engine.models.arrays import Bools, Ints, sum_by
from rasch_engine.models.responses import Responses
from rasch_engine.steps.ingest.items import Key

_NO_VALUE = {text.upper() for text in NO_VALUE} | {"NONE", "MISSING", "OMIT", "OMITTED", "BLANK"}
_PAIRS = [{*pair} for pair in ("TF", "VF", "RF", "YN", "JN", "SN", "ON")]  # in several languages
_DIGITS = {*"0123456789"}
_MANY_RESPONSES = 100
_ROWS_SUMMED = 200
_FEWEST_SUMS = 15  # of 2 or more; fewer could equal an essay's score by chance
_FEWEST_CODES = 30  # among fewer answers, a score may well be missing
_FEWEST_CORRELATED, _LEAST_CORRELATION = 200, 0.1
_COMMONEST_SHARE = 0.8  # an item on which more score alike correlates with little


def totals(labels: Responses, scores: Ints, persons: Bools) -> Bools:
    """The columns that hold the sum of all the others, whatever their heading."""
    row, item, label = labels.cells(np.flatnonzero(persons)[:_ROWS_SUMMED])
    score = np.maximum(scores[label], 0)
    is_sum = 2 * score == sum_by(row, score)[row]
    agreeing = np.bincount(item[is_sum & (score > 1)], minlength=labels.n_items)
    return (agreeing >= _FEWEST_SUMS) & (np.bincount(item[~is_sum], minlength=labels.n_items) == 0)


def coded(labels: Responses, scores: Ints, counts: Ints, persons: Bools, doubtful: Bools) -> Bools:
    """Which `doubtful` columns hold codes counted from 1, as for sex or region, and not scores.

    An essay's marks may start at 1 too, but they rise with the other scores. Two codes, such as
    repeater and first attempt, can do that as well, so among 0s and 1s they never pass.
    `counts` is items by labels, of answers that are scores.
    """
    used, n = counts > 0, counts.sum(axis=1)
    has_zero, highest = used[:, scores == 0].any(axis=1), (used * scores).max(axis=1)
    doubtful = doubtful & ~has_zero & (highest > 1) & (n >= _FEWEST_CODES) & has_zero.any()
    found = doubtful & (highest == 2) & (highest[has_zero] <= 1).all()
    telling = (n >= _FEWEST_CORRELATED) & (counts.max(axis=1) <= _COMMONEST_SHARE * n)
    if suspects := np.flatnonzero(doubtful & telling & ~found).tolist():
        variant, form = np.zeros((1, labels.n_items), int), np.zeros(labels.n_persons, int)
        scored = labels.recode(np.maximum(scores, 0)[None], variant, form).select(persons=persons)
        found[suspects] = [_item_rest(scored, at) < _LEAST_CORRELATION for at in suspects]
    return found


def _item_rest(scored: Responses, item: int) -> float:
    """The correlation of an item's scores with the mean of each person's others."""
    own = scored.select(items=np.arange(scored.n_items) == item)
    took, others = np.diff(own.start) > 0, np.maximum(np.diff(scored.start) - 1, 1)
    rest = (scored.raw_scores - own.raw_scores) / others
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(own.values, rest[took])[0, 1])


def slips(scores: Ints, counts: Ints) -> Bools:
    """Items by labels: the one or two scores above 1 in a file of many 0s and 1s."""
    above = (counts > 0) & (scores > 1)
    many = counts.sum(axis=1, keepdims=True) >= _MANY_RESPONSES
    return above & many & (counts[above].sum() <= 2)


def is_filler(text: str) -> bool:
    """Nobody's answer: punctuation, a word for nothing, or a spreadsheet's error."""
    broken = "\n" in text or "\r" in text or text.startswith(("#", '"'))
    return broken or text in _NO_VALUE or not any(map(str.isalnum, text))


def is_misspelt_list(answer: str) -> bool:
    """`A,C` or `A or C`, typed for `A|C`."""
    return bool(re.fullmatch(r"\w((\s*[,;/&+]\s*| OR | )\w)+", answer))


class Alphabet:
    """The options that the file's choice items offer, judged from their keys and responses.

    Options form a run from A or 1. A response that stands apart from the run is a code.
    """

    def __init__(self, keys: Set[str], seen: Set[str]) -> None:
        digits = [int(key) for key in keys if key in _DIGITS]
        numbers = {str(n) for n in range(min([1, *digits]), max([4, *digits]) + 1)}
        self.numbers = _extend(numbers, seen & _DIGITS - {"0"}, 1)
        if "9" in self.numbers and "10" in seen:
            self.numbers |= {text for text in seen if re.fullmatch("[12][0-9]", text)}
        letters = {text for text in seen | keys if len(text) == 1 and text.isalpha()}
        # True and false, or yes and no, start no run: X, beside Y, is still a code.
        self.letters = _extend({*"ABC"} | (letters & keys - {*"JNORSTVY"}), letters, 2)

    def offers(self, key: Key, text: str) -> bool:
        """Whether `text` could be a wrong answer to an item with this key."""
        in_letters = all(map(str.isalpha, key))
        if any(len(answer) > 1 or not answer.isalnum() for answer in key):  # a typed answer
            return not (in_letters and number(text) is not None)
        if not in_letters:
            return text in self.numbers
        # Two marks, as in `AC`, are a wrong answer like any other.
        return set(text) <= self.letters or any({text, *key} <= pair for pair in _PAIRS)


def _extend(run: set[str], seen: Set[str], gap: int) -> set[str]:
    while near := {t for t in seen - run if any(abs(ord(t) - ord(r)) <= gap for r in run)}:
        run = run | near
    return run
