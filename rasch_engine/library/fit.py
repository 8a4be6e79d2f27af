"""The result of `calibrate`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from rasch_engine.diagnostics.categories import category_sums, category_table
from rasch_engine.diagnostics.correlations import Correlations, correlate, unexpected
from rasch_engine.diagnostics.dimensions import ResidualStructure
from rasch_engine.diagnostics.measured import Measured
from rasch_engine.diagnostics.separation import separation_rows
from rasch_engine.estimation.cohort import Cohort
from rasch_engine.estimation.estimates import Estimates
from rasch_engine.models.arrays import Ints
from rasch_engine.scoring.measures import Measures, reliability

# More would round differently, and when idle they spin on the cores that our own loops need.
one_blas_thread = threadpool_limits.wrap(1, "blas")


@dataclass(frozen=True, eq=False)
class Fit:
    """`items` is indexed by item, and `persons` like the scores.

    The other tables are worked out when they are first asked for; docs/python.md describes them.
    """

    items: pd.DataFrame
    persons: pd.DataFrame
    estimator: str
    _estimates: Estimates = field(repr=False)
    _counts: Ints = field(repr=False)
    _scored: Measured = field(repr=False)
    _with_pilots: Measured = field(repr=False)

    @property
    def reliability(self) -> float | None:
        return reliability(self._measures)

    @property
    def cohort(self) -> Cohort | None:
        """Under `mml`, the cohort's distribution: mean, sd, is_normal, nodes and weights."""
        return self._estimates.cohort

    @cached_property
    def reliabilities(self) -> pd.DataFrame:
        items = self.items
        values = Measures(*(items[name].to_numpy() for name in ("difficulty", "se", "extreme")))
        rows = separation_rows("candidates", self._measures, self._scored.fit.persons["infit"])
        return pd.DataFrame(rows + separation_rows("items", values, items["infit"].to_numpy()))

    @cached_property
    def point_measure(self) -> pd.DataFrame:
        return pd.DataFrame(self._correlations.items, self.items.index)

    @cached_property
    def unexpected(self) -> pd.DataFrame:
        return pd.DataFrame(unexpected(self._with_pilots, self._correlations.worst, self._labels))

    @cached_property
    def categories(self) -> pd.DataFrame:
        parameters, step_se = self._estimates.parameters, self._estimates.step_se
        sums = category_sums(self._with_pilots, parameters.known)
        table, _ = category_table(
            sums, self._counts, parameters.cumulative, step_se, parameters.models
        )
        return pd.DataFrame(table)

    @cached_property
    @one_blas_thread
    def dimensions(self) -> pd.DataFrame:
        return pd.DataFrame(self._structure.dimensions())

    @cached_property
    @one_blas_thread
    def loadings(self) -> pd.DataFrame:
        return pd.DataFrame(self._structure.loadings())

    @cached_property
    @one_blas_thread
    def candidate_loadings(self) -> pd.DataFrame:
        return pd.DataFrame(self._structure.loadings(self._labels))

    @cached_property
    @one_blas_thread
    def dependence(self) -> pd.DataFrame:
        return pd.DataFrame(self._structure.dependence(most=None))

    def residuals(self) -> pd.DataFrame:
        """One row for each response to an item that measures rest on, and to each pilot."""
        measured = self._with_pilots
        found, models = measured.residuals(np.arange(len(self.persons))), measured.parameters.models
        chances = measured.parameters.probabilities(found.item, found.measure)
        deviation = np.arange(models.width) - found.expected[:, None]
        extreme = measured.measures.extreme[measured.groups.of_person]
        columns = {
            "candidate": self._labels[found.row],
            "item": models.names[found.item],
            "response": found.response,
            "measure": found.measure,
            "expected": found.expected,
            "variance": found.variance,
            "skew": (chances * deviation**3).sum(axis=1),
            "kurtosis": (chances * deviation**4).sum(axis=1),
            "z": found.standardised,
            "probability": chances[np.arange(len(chances)), found.response],
            "likeliest": chances.argmax(axis=1),
            "likeliest_probability": chances.max(axis=1),
            "extreme": extreme[found.row] | measured.extreme_items[found.item],
        }
        return pd.DataFrame(columns)

    @property
    def _labels(self) -> NDArray[Any]:
        return self.persons.index.to_numpy()

    @property
    def _measures(self) -> Measures:
        return self._scored.measures[self._scored.groups.of_person]

    @cached_property
    def _correlations(self) -> Correlations:
        return correlate(self._with_pilots)

    @cached_property
    def _structure(self) -> ResidualStructure:
        return ResidualStructure(self._scored)
