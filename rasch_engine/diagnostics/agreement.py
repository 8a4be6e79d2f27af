"""The columns of Winsteps' item and person files that go beyond mean squares.

With x a response, E its expectation and W its variance:

    matches       the share of x within 0.5 of E, observed and expected
    RMSR          sqrt(mean (x - E)^2)
    freedom       2 / q^2 of each mean square (see fit.py), and at least 1
    correlations  of x with the other side's measures (see correlations.py), or with its totals

Correlations count extreme persons and items, and the rest do not.
"""

import numpy as np

from rasch_engine.diagnostics.correlations import correlation
from rasch_engine.models.arrays import Bools, Floats, Ints
from rasch_engine.models.items import ItemParameters

Columns = dict[str, Floats]
_N_SUMS = 20


def agreement(
    scores: Ints,
    measures: Floats,
    parameters: ItemParameters,
    extreme_persons: Bools,
    extreme_items: Bools,
) -> tuple[Columns, Columns]:
    """By item and by person. `scores` are persons by items, below 0 where not given."""
    measured, given = ~np.isnan(measures), np.maximum(scores, 0)
    levels, level = np.unique(np.where(measured, measures, 0.0), return_inverse=True)
    totals, item_totals = given.sum(axis=1, dtype=float), given.sum(axis=0, dtype=float)
    items, persons = np.zeros((scores.shape[1], _N_SUMS)), np.zeros((len(scores), _N_SUMS))
    warm = np.full(scores.shape[1], np.nan)
    for item in np.flatnonzero(parameters.known).tolist():
        column = np.ascontiguousarray(scores[:, item])
        rows = np.flatnonzero((column >= 0) & measured)
        # Persons with one measure and one response have the same terms.
        width = int(column.max(initial=0)) + 1
        cell = (level[rows] * 2 + extreme_persons[rows]) * width + column[rows]
        counts = np.bincount(cell)
        cells = np.flatnonzero(counts)
        (at, extreme), x = np.divmod(cells // width, 2), cells % width
        p = parameters.probabilities(np.full(len(cells), item), levels[at])

        items[item, :-3] = counts[cells] @ _terms(p, x, levels[at], extreme == 0)
        mine = totals[rows]
        items[item, -3:] = mine.sum(), mine @ mine, mine @ column[rows]
        warm[item] = _warm_difficulty(parameters, item, levels[at], counts[cells] * (extreme == 0))

        easiness, total = (
            np.full(len(x), -parameters.difficulty[item]),
            np.full(len(x), item_totals[item]),
        )
        terms = _terms(p, x, easiness, np.full(len(x), not extreme_items[item]))
        terms = np.column_stack([terms, total, total**2, total * x])
        everyone = len(rows) == len(persons)
        persons[slice(None) if everyone else rows] += terms[(np.cumsum(counts > 0) - 1)[cell]]
    with np.errstate(divide="ignore", invalid="ignore"):
        return _columns(items.T) | {"warm_measure": warm}, _columns(persons.T)


def _moments(p: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The mean, and the second, third and fourth central moments."""
    mean = p @ np.arange(p.shape[1])
    distance = np.arange(p.shape[1]) - mean[:, None]
    variance, third, fourth = ((p * distance**power).sum(axis=1) for power in (2, 3, 4))
    return mean, np.maximum(variance, 1e-150), third, fourth


def _terms(p: Floats, x: Ints, other: Floats, inner: Bools) -> Floats:
    """What each response adds to the sums. `inner` is false where the other side is extreme."""
    mean, w, _, fourth = _moments(p)
    # An expectation halfway between two scores gives each of them half a match.
    match = (1 - np.sign(np.round(np.abs(np.arange(p.shape[1]) - mean[:, None]) - 0.5, 9))) / 2
    matches = match[np.arange(len(x)), x], (match * p).sum(axis=1)
    ones = np.ones(len(x))
    fit = np.array([ones, x, *matches, (x - mean) ** 2, w, fourth - w**2, fourth / w**2]) * inner
    e = np.where(inner, mean, x)
    products = x**2, other**2, e**2 + w * inner, x * other, e * other
    return np.column_stack([*fit, ones, x, other, e, *products])


def _warm_difficulty(parameters: ItemParameters, item: int, measures: Floats, n: Ints) -> float:
    """Warm's estimate for the score that `n` persons at these measures are expected to make."""
    shift, score = 0.0, None
    for _ in range(100):
        p = parameters.probabilities(np.full(len(measures), item), measures + shift)
        expected, information, third = (float(n @ moment) for moment in _moments(p)[:3])
        if information < 1e-10:
            return np.nan
        score = expected if score is None else score
        # The correction itself has a slope of up to a half, which matters at an extreme score.
        step = (score - expected + third / (2 * information)) / (information + 0.5)
        shift += float(np.clip(step, -1, 1))
        if abs(step) < 1e-7:
            return float(parameters.difficulty[item] - shift)
    return np.nan


def _columns(sums: Floats) -> Columns:
    used, score, observed, expected, squared, w, in_spread, out_spread = sums[:8]
    n, x, m, e, xx, mm, ee, xm, em, t, tt, xt = sums[8:]
    return {
        "n_used": used,
        "score_used": score,
        "observed_match": 100 * observed / used,
        "expected_match": 100 * expected / used,
        "rmsr": np.sqrt(squared / used),
        "infit_freedom": np.maximum(2 * w**2 / in_spread, 1),
        "outfit_freedom": np.maximum(2 / (out_spread / used**2 - 1 / used), 1),
        "point_measure": correlation(n, x, m, xx, mm, xm),
        "expected_point_measure": correlation(n, e, m, ee, mm, em),
        "point_total": correlation(n, x, t, xx, tt, xt),
        "point_rest": correlation(n, x, t - x, xx, tt - 2 * xt + xx, xt - xx),
    }
