"""Responses with their persons' measures and their items' values: what diagnostics look at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rasch_engine.diagnostics.fit import FitStatistics, fit_statistics
from rasch_engine.models.arrays import Bools, Floats, Ints, compiled
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemParameters
from rasch_engine.models.responses import Responses
from rasch_engine.scoring.measures import Measures, measure_groups


@dataclass(frozen=True)
class Measured:
    responses: Responses
    groups: ScoreGroups
    measures: Measures  # by group
    parameters: ItemParameters
    extreme_items: Bools

    @classmethod
    def of(
        cls, responses: Responses, parameters: ItemParameters, extreme_items: Bools
    ) -> "Measured":
        groups = ScoreGroups.of(responses)
        return cls(responses, groups, measure_groups(groups, parameters), parameters, extreme_items)

    @cached_property
    def fit(self) -> FitStatistics:
        return fit_statistics(
            self.responses, self.groups, self.measures, self.parameters, self.extreme_items
        )

    @cached_property
    def inner_measure(self) -> Floats:
        """By group; NaN for extreme persons, who fit by construction."""
        return np.where(self.measures.extreme, np.nan, self.measures.measure)

    def sample(self, most: int) -> Ints:
        """Non-extreme persons, evenly spread. Their responses alone decide who, and the order."""
        group = self.groups.of_person
        persons = np.lexsort((_digests(self.responses.start, self.responses.values), group))
        persons = persons[~np.isnan(self.inner_measure[group[persons]])]
        return persons[np.arange(min(most, len(persons))) * max(len(persons), most) // most]

    def residuals(self, persons: Ints) -> "Residuals":
        row, item, value = self.responses.cells(persons)
        measure = self.measures.measure[self.groups.of_person[persons]][row]
        return Residuals(row, item, value, measure, *self.parameters.moments(item, measure))


@dataclass(frozen=True)
class Residuals:
    """One entry for each response of some persons."""

    row: Ints  # the place of its person among them
    item: Ints
    response: Ints
    measure: Floats
    expected: Floats
    variance: Floats

    @property
    def standardised(self) -> Floats:
        return (self.response - self.expected) / np.sqrt(np.maximum(self.variance, 1e-30))


@compiled
def _digests(start: Ints, values: Ints) -> Ints:
    out = np.empty(len(start) - 1, np.uint64)
    for person in range(len(out)):
        digest = np.uint64(0)
        for value in values[start[person] : start[person + 1]]:
            digest = (digest + np.uint64(value + 1)) * np.uint64(0x9E3779B97F4A7C15)
        out[person] = digest
    return out
