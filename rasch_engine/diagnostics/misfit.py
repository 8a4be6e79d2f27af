"""Which items are flagged as noisy.

Mean squares at each person's estimated measure are not centred on 1 in a short adaptive test: an
item's takers are chosen by their answers, and those with extreme scores are left out. Averaged over
each taker's posterior they are, however items were chosen (as in Wu's fit from plausible values).
So where the cohort's distribution is known, that average must confirm a flag.
"""

import numpy as np

from rasch_engine.diagnostics.fit import wilson_hilferty
from rasch_engine.diagnostics.flags import Flag
from rasch_engine.diagnostics.measured import Measured
from rasch_engine.estimation.cohort import Cohort
from rasch_engine.estimation.mml import Posteriors
from rasch_engine.models.arrays import Bools, Floats

MAX_INFIT, MAX_OUTFIT = 1.3, 1.5
_LEAST_Z = 2


def misfit_flags(
    measured: Measured,
    items: Bools,
    cohort: Cohort | None,
    max_infit: float = MAX_INFIT,
    max_outfit: float = MAX_OUTFIT,
) -> list[Flag]:
    """Mean squares that are large, and not by chance. Alone, z flags every item of a big cohort."""
    fit, names = measured.fit.items, ("infit", "outfit")
    over = np.array([items & (fit[f"{name}_z"] > _LEAST_Z) for name in names])
    over &= [fit["infit"] > max_infit, fit["outfit"] > max_outfit]
    if cohort and over.any():
        suspects = over[0] | over[1]
        over[:, suspects] &= posterior_z(measured, suspects, cohort).T > _LEAST_Z
    flags = []
    for item in np.flatnonzero(over.any(axis=0)).tolist():
        sizes = " and ".join(f"{n} {fit[n][item]:.2f}" for n in np.compress(over[:, item], names))
        message = f"Its responses are noisier than the model expects: {sizes}, where 1 is expected."
        flags.append(Flag(item, "misfit", message))
    return flags


def posterior_z(measured: Measured, items: Bools, cohort: Cohort) -> Floats:
    """For each of the `items`, the z of infit and of outfit over its takers' posteriors."""
    start, groups = measured.parameters.models.start, measured.groups
    everyone = Posteriors(groups, np.arange(len(groups)), cohort, held=True)
    fit, chances = everyone.at(measured.parameters)
    group, category, persons = groups.tally(measured.responses.select(items=items), start)
    weight = persons / fit.marginal[group]
    counts = fit.likelihood.by_cell(group, category, weight, start[-1]) * cohort.weights
    found = []
    for item in np.flatnonzero(items).tolist():
        n, p = (table[start[item] : start[item + 1]] for table in (counts, chances))
        score = np.arange(len(p))[:, None]
        square = (score - (score * p).sum(axis=0)) ** 2
        w = np.maximum((square * p).sum(axis=0), 1e-30)
        spread, takers = (square**2 * p).sum(axis=0) - w**2, n.sum(axis=0)
        weight = np.array([np.ones(len(w)), 1 / w])  # infit's, and outfit's
        expected = weight @ (takers * w)
        mean_square = weight @ (n * square).sum(axis=0) / expected
        found.append(wilson_hilferty(mean_square, weight**2 @ (takers * spread) / expected**2))
    return np.array(found)
