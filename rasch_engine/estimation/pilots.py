"""Calibrate pilots against scored items that are all held.

Each pilot is taken by itself, so no pilot moves another, and the cost is the same whether pilots
come in blocks or each candidate has their own. Conditional on the total t over the pilot and the
scored items,

    P(k | t) is proportional to exp(-tau[k]) gamma[t - k],

with gamma from the scored items alone. The marginal form averages the pilot's curve over each
candidate's posterior from the scored items.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rasch_engine.estimation import information, quadrature
from rasch_engine.estimation.design import Design
from rasch_engine.estimation.estimates import Estimates, unconverged
from rasch_engine.estimation.extreme_items import add_extreme_items, find_extreme
from rasch_engine.estimation.informative import categories_in_use
from rasch_engine.estimation.maximise import MAX_ITERATIONS, maximise
from rasch_engine.estimation.mml import Posteriors
from rasch_engine.estimation.symmetric_functions import log_gamma
from rasch_engine.models.arrays import Bools, Floats, Ints, compiled, owners, spans, starts, sum_by
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemModels, ItemParameters
from rasch_engine.models.responses import Responses
from rasch_engine.models.score_curve import invert_score_curve, score_limits


@dataclass(frozen=True)
class _Entries:
    """Each entry is some persons' response to one pilot, and has a term for each category."""

    group: Ints
    observed: Ints  # a category
    persons: Floats
    start: Ints  # where each entry's terms begin
    category: Ints  # by term

    @cached_property
    def entry(self) -> Ints:
        """By term."""
        return owners(self.start)

    @cached_property
    def weight(self) -> Floats:
        """By term: its entry's persons."""
        return self.persons[self.entry]

    def counts(self, chosen: Bools, models: ItemModels) -> Ints:
        return sum_by(self.observed, self.persons * chosen, models.start[-1]).astype(np.int64)

    def only(self, terms: Bools) -> "_Entries":
        sizes = sum_by(self.entry, terms, len(self.group)).astype(np.int64)
        by_entry = (x[sizes > 0] for x in (self.group, self.observed, self.persons))
        return _Entries(*by_entry, starts(sizes[sizes > 0]), self.category[terms])  # type: ignore


@dataclass(frozen=True)
class _PilotLikelihood:
    entries: _Entries
    design: Design
    chances: Callable[[ItemParameters], Floats]  # by term

    def _counts(self, chances: Floats) -> Floats:
        return sum_by(self.entries.category, self.entries.weight * chances, len(self.design.column))

    def expected(self, parameters: ItemParameters) -> Floats:
        return self.design.statistics(self._counts(self.chances(parameters)))

    def with_information(self, parameters: ItemParameters) -> tuple[Floats, Floats]:
        design, entries, chances = self.design, self.entries, self.chances(parameters)
        counts, matrix = self._counts(chances), information.empty(design, whole=False)
        information.add_squares(matrix, design, counts)
        terms = np.flatnonzero(design.column[entries.category] >= 0)
        category, entry = entries.category[terms], entries.entry[terms]
        means = np.sqrt(entries.persons)[entry] * design.value[category] * chances[terms]
        start = starts(np.bincount(entry, minlength=len(entries.group)))
        vectors = information.Vectors(start, design.column[category], means[None])
        information.subtract_products(matrix, design, vectors, across_items=False)
        return design.statistics(counts), matrix


def calibrate_pilots(
    scored: ScoreGroups,
    held: Estimates,
    pilots: Responses,
    banked: ItemParameters,
    *,
    marginal: bool = False,
) -> Estimates:
    """Add the pilots to `held`. `scored` groups the same persons on the items known there.

    A pilot that cannot be estimated stays unknown. `banked` gives the thresholds of rating scales,
    and of categories that a pilot's candidates did not use.
    """
    models = banked.models
    group, observed, tally = scored.tally(pilots, models.start)
    if len(group) == 0:
        return held
    item = models.item[observed]
    start, category = starts(models.top[item] + 1), spans(models.start, item)
    entries = _Entries(group, observed, tally.astype(np.float64), start, category)
    likelihood, counts = (_marginal if marginal else _conditional)(entries, scored, held, banked)
    design = likelihood.design
    maximum = maximise(likelihood, design, counts, centred=False, max_iterations=MAX_ITERATIONS)
    estimates = Estimates.at(maximum, design)
    estimates = estimates.where(
        estimates.parameters.known & ~unconverged(maximum, design),
        Estimates.of_held(ItemParameters.unknown(models)),
    )

    lowest, highest = score_limits(scored, held.parameters.score_range)
    inside = (lowest < scored.raw_score) & (scored.raw_score < highest)
    # Of a pilot set aside above, only the non-extreme persons' responses are asked about.
    counts, shapes = entries.counts(inside[group], models), banked.with_shapes(estimates.parameters)
    if np.any(find_extreme(counts, estimates.parameters.known, shapes)):
        score = np.where(inside, scored.raw_score, np.nan)
        measure = np.nan_to_num(invert_score_curve(scored, score, held.parameters)[0])
        estimates = add_extreme_items(
            estimates, shapes, counts, item, measure[group], entries.persons * inside[group]
        )
    estimates = replace(estimates, se=np.sqrt(estimates.se**2 + _shared_variance(scored, held)))
    return estimates.recentred(banked).where(pilots.counts > 0, held)


def _design(counts: Ints, banked: ItemParameters) -> Design:
    nothing = np.zeros(len(banked.models), bool)
    in_use = categories_in_use(counts, banked, nothing)
    return Design.build(banked, nothing, banked.models.on_scale, counts > 0, in_use)


def _conditional(
    entries: _Entries, scored: ScoreGroups, held: Estimates, banked: ItemParameters
) -> tuple[_PilotLikelihood, Ints]:
    entry, category = entries.entry, entries.category
    group, observed = entries.group[entry], entries.observed[entry]
    rest = scored.raw_score[group] + observed - category
    needed = ScoreGroups.of_scores(scored.sets, scored.item_set[group], np.maximum(rest, 0))
    logs = np.where(rest < 0, -np.inf, log_gamma(needed, held.parameters)[needed.of_person])

    # An entry informs only if another category in use could have given the same total.
    informs = sum_by(entry, np.isfinite(logs) & (category == observed)) > 0
    nothing = np.zeros(len(banked.models), bool)
    while True:
        counts = entries.counts(informs, banked.models)
        possible = np.isfinite(logs) & categories_in_use(counts, banked, nothing)[category]
        choice = sum_by(entry, possible) > 1
        if choice[informs].all():
            break
        informs &= choice
    terms = possible & informs[entry]
    used, logs = entries.only(terms), logs[terms]

    def chances(parameters: ItemParameters) -> Floats:
        return _normalised(used.start, used.category, logs, parameters.kernel[1])

    return _PilotLikelihood(used, _design(counts, banked), chances), counts


def _marginal(
    entries: _Entries, scored: ScoreGroups, held: Estimates, banked: ItemParameters
) -> tuple[_PilotLikelihood, Ints]:
    measured = scored.sets.lengths[scored.item_set] > 0
    posteriors = Posteriors(scored, np.flatnonzero(measured), held.cohort, held.cohort is not None)
    if not posteriors.held:
        posteriors.loosen(held.parameters)
    fit, _ = posteriors.at(held.parameters)
    counts = entries.counts(measured[entries.group], banked.models)
    design = _design(counts, banked)
    used = entries.only(
        measured[entries.group][entries.entry] & design.fixed.in_use[entries.category]
    )
    windows = fit.likelihood.windows[(np.cumsum(measured) - 1)[used.group]]

    def chances(parameters: ItemParameters) -> Floats:
        table, _ = quadrature.tabulate(parameters.kernel, fit.cohort.nodes)
        return quadrature.posterior_chances(
            windows, fit.likelihood.values, fit.cohort.weights, table,
            used.observed, used.start, used.category,
        )  # fmt: skip

    return _PilotLikelihood(used, design, chances), counts


def _shared_variance(scored: ScoreGroups, held: Estimates) -> float:
    """The variance of the scored items' mean difficulty, which every pilot inherits."""
    if held.covariance is None:
        return 0.0
    persons = sum_by(scored.item_set, scored.size, len(scored.sets))
    weight = scored.sets.spread(persons, len(held.se))
    weight /= max(weight.sum(), 1.0)
    return max(0.0, float(weight @ held.covariance @ weight))


@compiled
def _normalised(start: Ints, category: Ints, log_gammas: Floats, tau: Floats) -> Floats:
    """exp(-tau) gamma, scaled to sum to one over each entry's terms."""
    out = np.empty(len(category))
    for entry in range(len(start) - 1):
        first, stop, top, total = np.uint64(start[entry]), np.uint64(start[entry + 1]), -np.inf, 0.0
        for term in range(first, stop):
            out[term] = log_gammas[term] - tau[category[term]]
            top = max(top, out[term])
        for term in range(first, stop):
            out[term] = 1.0 if out[term] == top else np.exp(out[term] - top)
            total += out[term]
        for term in range(first, stop):
            out[term] /= total
    return out
