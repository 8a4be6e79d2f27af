"""A mixture of stable and moving items, fitted to the anchors' whole records by EM.

Each anchor is stable, or follows one of the paths of `drift_paths`, or is erratic. Three things are
learned from all anchors together:

- the odds of each kind and size of path, so that when drift runs one way, a small move that way is
  suspect and a small move the other way is not;
- the wobble: how much stable items vary from year to year beyond their standard errors;
- the offset of each occasion. Earlier years' offsets are estimated again, since a slide that hid
  in one year's link shows in the next.
"""

from dataclasses import dataclass

import numpy as np

from rasch_engine.linking.drift_paths import Kind, Paths, Records
from rasch_engine.models.arrays import Floats, Ints

# The odds before any evidence, sizes by kinds. They count for as much as PRIOR_ANCHORS anchors.
PRIOR_ODDS = np.outer(
    [0.05, 0.2, 0.2, 0.05, 0.05, 0.2, 0.2, 0.05], [0.02, 0.02, 0.02, 0.005, 0.005]
)
PRIOR_ANCHORS = 10
# An erratic item fits no path. It is taken to be this far off each year, so it hardly counts.
ERRATIC_SD = 0.5
ERRATIC_ODDS = 0.002
NEGLIGIBLE = 0.1  # logits: a smaller move is no move
FIRST_WOBBLE, LEAST_WOBBLE = 0.03, 0.01
# The odds adapt more slowly than the wobble, which would swallow small drift if it went first.
WOBBLE_WAITS = 4
MOST_ITERATIONS = 30
TOLERANCE = 2e-4


@dataclass(frozen=True)
class Mixture:
    """One entry an anchor."""

    shift: Floats  # puts this year's free estimate on the scale
    level: Floats  # its difficulty now, from its whole record
    moved: Floats  # the probability that it has moved since its bank value was set, or is erratic


def fit_mixture(records: Records) -> Mixture:
    """Fit the mixture. Every iterate is a usable fit, so reaching the limit is no error."""
    paths = Paths.through(records)
    n = len(records.value)
    of_kind = np.eye(len(Kind))[paths.kind]
    paths_of_kind = _sum_rows(paths.anchor, of_kind, n)
    loose = 1 / (records.variance + ERRATIC_SD**2)
    odds, offset, wobble = PRIOR_ODDS, _first_offsets(records), FIRST_WOBBLE
    for iteration in range(MOST_ITERATIONS):
        weight = 1 / (records.variance + wobble**2)
        value = records.value - offset[records.occasion]
        residual, loose_residual = _centred(value, weight), _centred(value, loose)

        likelihood, size = paths.evidence(weight, residual)
        on_path = likelihood * odds[:, paths.kind]
        stable = np.exp(-(weight * residual**2).sum(axis=1) / 2)
        erratic = ERRATIC_ODDS * _erratic_likelihood(weight, loose, loose_residual)
        total = stable + erratic + np.bincount(paths.anchor, on_path.sum(axis=0), n)
        on_path, stable, erratic = on_path / total[paths.anchor], stable / total, erratic / total
        expected = (on_path * size).sum(axis=0)[:, None] * paths.profile
        course = _centred(_sum_rows(paths.anchor, expected, n), weight)

        exposure = 1 / (1 + paths_of_kind @ odds.sum(axis=0)) @ paths_of_kind
        odds = (on_path @ of_kind + PRIOR_ANCHORS * PRIOR_ODDS) / (exposure + PRIOR_ANCHORS)
        astray = erratic[:, None]
        unexplained = (1 - astray) * residual - course
        pull = weight * unexplained + astray * loose * loose_residual
        step = _offset_step(records, offset, pull, weight + astray * (loose - weight))
        offset = offset + step
        if iteration >= WOBBLE_WAITS:
            before, wobble = wobble, _next_wobble(wobble, weight, residual, stable)
            if max(np.abs(step).max(), abs(wobble - before)) < TOLERANCE:
                break
    matters = np.abs(size * paths.since_banked) > NEGLIGIBLE
    moved = erratic + np.bincount(paths.anchor, (on_path * matters).sum(axis=0), n)
    level = value[:, -1] - unexplained[:, -1]
    return Mixture(-offset[records.occasion[:, -1]], level, moved)


def _sum_rows(group: Ints, table: Floats, n_groups: int) -> Floats:
    return np.column_stack([np.bincount(group, column, n_groups) for column in table.T])


def _centred(value: Floats, weight: Floats) -> Floats:
    return value - ((weight * value).sum(axis=1) / weight.sum(axis=1))[:, None]


def _erratic_likelihood(weight: Floats, loose: Floats, loose_residual: Floats) -> Floats:
    """On the scale of `Paths.evidence`, with the item's level integrated out. Never 0."""
    widening = np.divide(loose, weight, out=np.ones_like(loose), where=weight > 0).prod(axis=1)
    widening *= weight.sum(axis=1) / loose.sum(axis=1)
    misfit = np.minimum((loose * loose_residual**2).sum(axis=1), 500)
    return np.sqrt(widening) * np.exp(-misfit / 2)


def _first_offsets(records: Records) -> Floats:
    """Start this year where most anchors agree: a median would sit between two camps."""
    offset = records.offset.copy()
    change = records.value[:, -1] - records.value[:, -2] + offset[records.occasion[:, -2]]
    variance = records.variance[:, -2:].sum(axis=1) + 2 * FIRST_WOBBLE**2
    for occasion in np.unique(records.occasion[:, -1]):
        own = records.occasion[:, -1] == occasion
        trial = np.quantile(change[own], np.linspace(0.1, 0.9, 17))
        agreement = np.exp(-((change[own] - trial[:, None]) ** 2) / (2 * variance[own]))
        offset[occasion] = trial[np.log(agreement + 0.05).sum(axis=1).argmax()]
    return offset


def _offset_step(records: Records, offset: Floats, pull: Floats, weight: Floats) -> Floats:
    """Weighted least squares for anchors by occasions, with each anchor's level solved out."""
    n, n_occasions = len(weight), len(offset)
    prior = records.offset_se**-2.0
    gradient = np.bincount(records.occasion.ravel(), pull.ravel(), n_occasions)
    cell = np.arange(n)[:, None] * n_occasions + records.occasion
    table = np.bincount(cell.ravel(), weight.ravel(), n * n_occasions).reshape(n, n_occasions)
    shared = (table / weight.sum(axis=1)[:, None]).T @ table
    information = np.diag(table.sum(axis=0) + prior) - shared
    return np.linalg.solve(information, gradient - prior * (offset - records.offset))


def _next_wobble(wobble: float, weight: Floats, residual: Floats, stable: Floats) -> float:
    """One step of Fisher scoring on the stable anchors, less one standard error for parsimony."""
    unfitted = 1 - weight / weight.sum(axis=1)[:, None]
    score = stable @ ((weight * residual) ** 2 - weight * unfitted).sum(axis=1) / 2
    information = stable @ (weight**2 * unfitted).sum(axis=1) / 2 + 1e-9
    variance = wobble**2 + score / information - information**-0.5
    return float(np.sqrt(max(variance, LEAST_WOBBLE**2)))
