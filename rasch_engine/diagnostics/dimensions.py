"""What the residuals have in common: principal components (Linacre, 1998) and Yen's Q3.

Components are unrotated, of the residuals' correlations; a response that was not given counts as a
residual of zero. A large year is judged on an even sample of its candidates.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from rasch_engine.diagnostics.measured import Measured
from rasch_engine.models.arrays import Floats, Ints, compiled
from rasch_engine.models.kernel import Kernel, item_moments

_POWERS = {"standardised": 0.5, "raw": 0, "logit": 1}  # of the variance that divides a residual
KINDS = tuple(_POWERS)
N_COMPONENTS, N_LOADINGS, N_PAIRS = 5, 3, 50

_MOST_ITEMS = 1_000  # those with the most responses
_CELLS, _FEWEST_PERSONS = 10**6, 4_000  # the sample's size
_FEWEST_SHARED = 30  # candidates behind a Q3
_LEAST_VARIANCE = 1e-15

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Components:
    among: str
    residual: str
    eigenvalues: Floats
    total: int  # of all eigenvalues: the number of items, or of candidates
    loadings: Floats  # items or candidates, by components


@dataclass(frozen=True)
class ResidualStructure:
    measured: Measured

    @cached_property
    def items(self) -> Ints:
        counts = self.measured.responses.counts * ~self.measured.extreme_items
        return np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_ITEMS, (counts > 0).sum())])

    @cached_property
    def persons(self) -> Ints:
        return self.measured.sample(max(_FEWEST_PERSONS, _CELLS // max(len(self.items), 1)))

    @cached_property
    def _matrices(self) -> tuple[Matrix, Matrix, Matrix]:
        """Persons by items: raw residuals, their variances, and 1 where a response was given."""
        measured, parameters = self.measured, self.measured.parameters
        column = np.full(measured.responses.n_items, -1)
        column[self.items] = np.arange(len(self.items))
        raw, variance = np.zeros((2, len(self.persons), len(self.items)), np.float32)
        _fill(
            parameters.kernel, *measured.responses.arrays, self.persons, measured.groups.of_person,
            measured.measures.measure, column, parameters.models.width, raw, variance,
        )  # fmt: skip
        given = (variance > 0).astype(np.float32)
        return raw, np.maximum(variance, _LEAST_VARIANCE, out=variance), given

    def _centred(self, kind: str, axis: int) -> Matrix:
        raw, variance, given = self._matrices
        matrix = raw / variance ** _POWERS[kind] if _POWERS[kind] else raw
        n = np.maximum(given.sum(axis, keepdims=True), 1)
        means = given * (matrix.sum(axis, keepdims=True) / n)
        return np.subtract(matrix, means, out=means)

    def components(self, among: str, residual: str) -> Components:
        axis = 0 if among == "items" else 1
        unit = self._centred(residual, axis)
        length = np.sqrt(np.einsum("pi,pi->" + "ip"[axis], unit, unit))
        unit /= np.expand_dims(np.where(length > 1e-6, length, np.inf), axis)
        size, total = len(self.items), int((length > 1e-6).sum())
        most = min(N_COMPONENTS, size - 1, len(self.persons) - 1, total)
        if most < 1:
            return Components(among, residual, np.zeros(0), total, np.zeros((len(length), 0)))
        # Among candidates too, the items' cross-products have the same eigenvalues.
        products = (unit.T @ unit).astype(np.float64)
        values, axes = linalg.eigh(products, subset_by_index=(size - most, size - 1))
        values, axes = np.maximum(values[::-1], 0), axes[:, ::-1][:, :N_LOADINGS]
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        loadings = unit @ axes.astype(np.float32) if axis else axes * np.sqrt(values[:N_LOADINGS])
        return Components(among, residual, values, total, loadings)

    @property
    def chance(self) -> float:
        """About the largest eigenvalue among items that noise gives (Marchenko and Pastur)."""
        items, persons = max(len(self.items), 2), max(len(self.persons), 1)
        return float((1 + np.sqrt(items / persons)) ** 2 * items / (items - 1))

    @cached_property
    def all_components(self) -> list[Components]:
        return [self.components(among, kind) for among in ("items", "candidates") for kind in KINDS]

    def dimensions(self) -> dict[str, Any]:
        found = self.all_components
        sizes = [len(part.eigenvalues) for part in found]
        return {
            "among": np.repeat([part.among for part in found], sizes),
            "residual": np.repeat([part.residual for part in found], sizes),
            "component": np.concatenate([np.arange(size) + 1 for size in sizes]),
            "eigenvalue": np.concatenate([part.eigenvalues for part in found]),
            "share": np.concatenate([part.eigenvalues / part.total for part in found]),
        }

    def loadings(self, labels: NDArray[Any] | None = None) -> dict[str, Any]:
        """Of the items; or, given everyone's `labels`, of the sampled candidates."""
        among, names = "items", self.measured.parameters.models.names[self.items]
        if labels is not None:
            among, names = "candidates", labels[self.persons]
        found = [part for part in self.all_components if part.among == among]
        widths = [part.loadings.shape[1] for part in found]
        return {
            among[:-1]: np.tile(names, sum(widths)),
            "residual": np.repeat(KINDS, np.multiply(widths, len(names))),
            "component": np.concatenate([np.arange(w).repeat(len(names)) + 1 for w in widths]),
            "loading": np.concatenate([part.loadings.T.ravel() for part in found], dtype=float),
        }

    def dependence(self, most: int | None = N_PAIRS) -> dict[str, Any]:
        """The correlations of raw residuals over the candidates who took both, highest first."""
        raw, given = self._centred("raw", 0), self._matrices[2]
        n, sums, squares = given.T @ given, raw.T @ given, (raw**2).T @ given
        means = sums / np.maximum(n, 1)
        spread = squares - sums * means
        fewest = min(_FEWEST_SHARED, len(self.persons))
        a, b = np.nonzero(np.triu((n >= fewest) & (spread > 1e-6) & (spread.T > 1e-6), 1))
        covariance = (raw.T @ raw)[a, b] - sums[a, b] * means[b, a]
        q3 = (covariance / np.sqrt(spread[a, b] * spread[b, a])).astype(float)
        top = np.argsort(-q3, kind="stable")[:most]
        names = self.measured.parameters.models.names[self.items]
        return {
            "item": names[a[top]],
            "other": names[b[top]],
            "n": n[a[top], b[top]].astype(np.int64),
            "q3": q3[top],
            "q3_adjusted": q3[top] - (q3.mean() if len(q3) else 0.0),
        }


@compiled
def _fill(
    kernel: Kernel, set_start: Ints, set_items: Ints, item_set: Ints, start: Ints, values: Ints,
    persons: Ints, group: Ints, measures: Floats, column: Ints, width: int,
    raw: Matrix, variance: Matrix,
) -> None:  # fmt: skip
    """Persons come group by group, and a group's expectations are worked out once."""
    scratch, means, variances = np.empty(width), np.empty(len(column)), np.empty(len(column))
    for row, person in enumerate(persons):
        items = set_items[set_start[item_set[person]] : set_start[item_set[person] + 1]]
        measure = measures[group[person]]
        is_first = row == 0 or group[person] != group[persons[row - 1]]
        for at, item in enumerate(items):
            if column[item] >= 0:
                if is_first:
                    means[at], variances[at] = item_moments(kernel, item, measure, scratch)
                raw[row, column[item]] = values[start[person] + at] - means[at]
                variance[row, column[item]] = max(variances[at], _LEAST_VARIANCE)
