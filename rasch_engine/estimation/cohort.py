"""The cohort's distribution of measures, on an even grid.

Its log density is a quadratic, which makes it normal, plus a row of lightly penalised bumps if the
responses call for them (log-linear smoothing, as in Xu and von Davier, 2008).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rasch_engine.estimation.quadrature import Likelihoods
from rasch_engine.models.arrays import Floats
from rasch_engine.models.lanes import LANES

REACH = 7.0  # the grid's half width, in units of its scale
_BUMPS = np.arange(-3.5, 3.6, 0.5)  # in the same units; each has an SD of their spacing
_BUMP_SD = 2.0  # of the prior on a bump's height
_MOST_NODES = 512


@dataclass(frozen=True)
class Cohort:
    centre: float
    scale: float
    standard: Floats  # the nodes, as (measure - centre) / scale
    coefficients: Floats  # two for a normal cohort

    @classmethod
    def normal(cls, mean: float, sd: float, spacing: float, *, bumps: bool = False) -> "Cohort":
        n_nodes = LANES * int(np.ceil(2 * REACH * max(sd / spacing, 3.0) / LANES))
        standard = np.linspace(-REACH, REACH, min(n_nodes, _MOST_NODES))
        return cls(mean, sd, standard, np.append([0.0, -0.5], np.zeros(len(_BUMPS) * bumps)))

    @property
    def is_normal(self) -> bool:
        return len(self.coefficients) == 2

    @cached_property
    def nodes(self) -> Floats:
        return self.centre + self.scale * self.standard

    @cached_property
    def basis(self) -> Floats:
        """Nodes by coefficients."""
        z = self.standard[:, None]
        return np.hstack([z, z**2, np.exp(-2 * (z - _BUMPS) ** 2)])[:, : len(self.coefficients)]

    @cached_property
    def weights(self) -> Floats:
        logs = self.basis @ self.coefficients
        weights = np.exp(np.maximum(logs - logs.max(), -600))
        return weights / weights.sum()

    @property
    def mean(self) -> float:
        return float(self.weights @ self.nodes)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.weights @ (self.nodes - self.mean) ** 2))


@dataclass(frozen=True)
class CohortFit:
    """A cohort, judged by the groups' `likelihood`, with so many `persons` in each group."""

    cohort: Cohort
    likelihood: Likelihoods
    persons: Floats

    @cached_property
    def _moments(self) -> Floats:
        terms = np.vstack([np.ones(len(self.cohort.standard)), self.cohort.basis.T])
        return self.likelihood.against(terms * self.cohort.weights)

    @property
    def marginal(self) -> Floats:
        """Each group's likelihood, averaged over the cohort."""
        return self._moments[0]

    @cached_property
    def means(self) -> Floats:
        """The posterior mean of each basis function, by group."""
        return self._moments[1:] / self.marginal

    @property
    def _penalty(self) -> Floats:
        return (np.arange(len(self.cohort.coefficients)) >= 2) / _BUMP_SD**2

    @cached_property
    def objective(self) -> float:
        penalty = self._penalty @ self.cohort.coefficients**2 / 2
        return float(self.persons @ np.log(self.marginal) - penalty)

    @property
    def slope(self) -> Floats:
        prior = self.persons.sum() * self.cohort.weights @ self.cohort.basis
        return self.means @ self.persons - prior - self._penalty * self.cohort.coefficients

    @cached_property
    def covariance(self) -> Floats:
        """Of the coefficients. Away from the maximum, a positive stand-in."""
        basis, weights, n = self.cohort.basis, self.cohort.weights, self.persons.sum()
        excess = weights * (n - self.likelihood.weighted_sum(self.persons / self.marginal))
        prior = weights @ basis
        matrix = basis.T * excess @ basis - n * np.outer(prior, prior) + np.diag(self._penalty)
        sizes, axes = np.linalg.eigh(matrix + self.means * self.persons @ self.means.T)
        return axes / np.maximum(np.abs(sizes), 1e-9 * n) @ axes.T

    def best(self) -> "CohortFit":
        """The maximum, by Newton's method."""
        fit, covariance, size = self, self.covariance, np.inf
        for _ in range(60):
            # Near the maximum the curvature no longer changes.
            covariance = fit.covariance if size > 1e-3 else covariance
            step = covariance @ fit.slope
            size = np.abs(step).max()
            if step @ fit.slope < 1e-15 * self.persons.sum():
                break
            step /= max(1.0, size / 2)
            while (trial := fit._moved(step)).objective < fit.objective - 1e-6:
                step /= 2
            fit = trial
        return fit

    def _moved(self, step: Floats) -> "CohortFit":
        old = self.cohort
        cohort = Cohort(old.centre, old.scale, old.standard, old.coefficients + step)
        return CohortFit(cohort, self.likelihood, self.persons)
