"""Marginal maximum likelihood, with the cohort's distribution estimated beside the items.

It stays valid when earlier responses choose later items (Mislevy and Wu, 1996). The distribution is
solved afresh for each set of item values, which leaves a likelihood in the items alone.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rasch_engine.estimation import information, quadrature
from rasch_engine.estimation.cohort import REACH, Cohort, CohortFit
from rasch_engine.estimation.design import Design
from rasch_engine.models.arrays import Floats, Ints
from rasch_engine.models.cores import in_parts
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemParameters

_NOT_NORMAL = 15.0  # a gain in log likelihood that a normal cohort gives under once in 1,000
_SCALES = (0.05, 10.0)  # the narrowest and widest grid
_PRODUCTS = 4e9  # that the whole information may cost


@dataclass
class Posteriors:
    """Fits the cohort to the `chosen` groups, and remembers it as the start of the next fit."""

    groups: ScoreGroups
    chosen: Ints
    cohort: Cohort | None = None
    held: bool = False  # the cohort is given, and is not fitted
    _last: quadrature.Likelihoods | None = None

    def at(self, parameters: ItemParameters) -> tuple[CohortFit, Floats]:
        """The best cohort, and the chance of each category at each of its nodes."""
        if self.cohort and self.held:
            return self._judge(parameters, self.cohort)
        if self.cohort is None:
            self.cohort = self._grid(parameters, float(np.nanmean(parameters.difficulty)), 1.1)
        for _ in range(20):
            fit, chances = self._fit(parameters, self.cohort)
            self.cohort = now = fit.cohort
            covered = abs(now.mean - now.centre) + 5.5 * now.sd <= REACH * now.scale
            scale = float(np.clip(np.clip(now.sd, now.scale / 3, now.scale * 2), *_SCALES))
            stuck = scale == now.scale and abs(now.mean - now.centre) < scale
            if not now.is_normal or stuck or (covered and now.sd > now.scale / 2):
                break
            self.cohort = self._grid(parameters, now.mean, scale)
        return fit, chances

    @property
    def unbounded(self) -> bool:
        """Responses with no error in them stretch the cohort, and the items, without end."""
        return self.cohort is not None and self.cohort.scale >= _SCALES[1]

    def means(self, parameters: ItemParameters) -> Floats:
        """Each group's posterior mean; NaN unless it is chosen."""
        fit, means = self.at(parameters)[0], np.full(len(self.groups), np.nan)
        means[self.chosen] = fit.cohort.centre + fit.cohort.scale * fit.means[0]
        return means

    def loosen(self, parameters: ItemParameters) -> bool:
        """Give up the normal shape if the responses reject it, and say whether they do."""
        normal = self.cohort or self.at(parameters)[0].cohort
        bumpy = self._grid(parameters, normal.mean, max(normal.sd, _SCALES[0]), bumps=True)
        start = self._judge(parameters, bumpy)[0]
        best = start.best()
        if rejected := best.objective - start.objective > _NOT_NORMAL:
            self.cohort = best.cohort
        return rejected

    def _grid(
        self, parameters: ItemParameters, mean: float, sd: float, *, bumps: bool = False
    ) -> Cohort:
        """Nodes about one posterior SD apart: the trapezoid rule's error is then under 1e-6."""
        items = np.flatnonzero(parameters.has_thresholds)
        probes = mean + sd * np.linspace(-3, 3, 9)
        variance = parameters.moments(np.repeat(items, 9), np.tile(probes, len(items)))[1]
        peak = np.zeros(len(parameters.models))
        peak[items] = variance.reshape(-1, 9).max(axis=1)
        spacing = 1.1 / np.sqrt(self.groups.sets.total(peak).max() + sd**-2)
        return Cohort.normal(mean, sd, spacing, bumps=bumps)

    def _judge(self, parameters: ItemParameters, cohort: Cohort) -> tuple[CohortFit, Floats]:
        groups, chosen = self.groups, self.chosen
        chances, log_normaliser = quadrature.tabulate(parameters.kernel, cohort.nodes)
        self._last = quadrature.Likelihoods.at(
            groups.sets, groups.item_set[chosen], groups.raw_score[chosen], log_normaliser,
            cohort.nodes, self._last,
        )  # fmt: skip
        return CohortFit(cohort, self._last, groups.size[chosen].astype(float)), chances

    def _fit(self, parameters: ItemParameters, cohort: Cohort) -> tuple[CohortFit, Floats]:
        fit, chances = self._judge(parameters, cohort)
        return fit.best(), chances


@dataclass(frozen=True)
class MarginalLikelihood:
    posteriors: Posteriors
    design: Design

    def expected(self, parameters: ItemParameters) -> Floats:
        fit, chances = self.posteriors.at(parameters)
        return self.design.statistics(self._counts(self._takers(fit), chances))

    def with_information(self, parameters: ItemParameters) -> tuple[Floats, Floats]:
        """The information if measures were known, less what not knowing them costs (Louis, 1982).

        That cost is the posterior covariance of the expected statistics.
        """
        design, models = self.design, self.design.models
        groups, chosen = self.posteriors.groups, self.posteriors.chosen
        fit, chances = self.posteriors.at(parameters)
        takers, counted = self._takers(fit), np.flatnonzero(design.column >= 0)
        counts, n = self._counts(takers, chances), len(design.owner)
        opens = np.flatnonzero(np.diff(design.column[counted], prepend=-1))
        curves = np.add.reduceat(design.value[counted, None] * chances[counted], opens)
        scores = np.add.reduceat(models.score[:, None] * chances, models.start[:-1])

        whole = information.affordable(design, groups, _PRODUCTS)
        matrix = information.empty(design, whole=whole)
        information.add_squares(matrix, design, counts)
        at_nodes = (curves * np.sqrt(takers[design.owner])).T
        squares = information.Vectors(np.array([0, n]), np.arange(n), at_nodes)
        information.subtract_products(matrix, design, squares, across_items=False)
        with_cohort = curves * takers[design.owner] @ fit.cohort.basis
        fits_cohort = whole and not self.posteriors.held
        for rows, vectors in information.batches(design, groups, chosen, 3):
            self._project(fit, rows, scores, curves, vectors)
            spread = replace(vectors, values=vectors.values[1:])
            information.subtract_products(matrix, design, spread, across_items=True)
            if fits_cohort:
                entries = vectors.values[0], vectors.columns, vectors.start
                totals = sparse.csr_array(entries, (len(vectors.start) - 1, n))
                with_cohort -= totals.T @ fit.means[:, rows].T
        if fits_cohort:
            matrix -= with_cohort @ fit.covariance @ with_cohort.T
        return design.statistics(counts), matrix

    def _project(
        self, fit: CohortFit, rows: slice, scores: Floats, curves: Floats, out: information.Vectors
    ) -> None:
        likelihood = fit.likelihood

        def fill(part: slice) -> None:
            mine = slice(rows.start + part.start, rows.start + part.stop)
            quadrature.project(
                likelihood.sets.start, likelihood.sets.items, likelihood.item_set[mine],
                likelihood.windows[mine], likelihood.values, fit.cohort.weights,
                fit.marginal[mine], fit.persons[mine], scores, curves, self.design.column_start,
                out.start[part], out.columns, out.values,
            )  # fmt: skip

        in_parts(fill, len(out.start) - 1, 16 * len(out.columns))

    def _takers(self, fit: CohortFit) -> Floats:
        """The expected number of persons who took each item at each node."""
        free = np.diff(self.design.column_start) > 0
        return fit.likelihood.takers(fit.persons / fit.marginal, free) * fit.cohort.weights

    def _counts(self, takers: Floats, chances: Floats) -> Floats:
        return np.einsum("cq,cq->c", takers[self.design.models.item], chances)
