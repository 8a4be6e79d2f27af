"""Watch for drift of the trait itself."""

from dataclasses import asdict

import numpy as np

from rasch_engine.linking.trait_drift import trait_drift
from rasch_engine.models.arrays import Floats
from rasch_engine.programme.administration import Administration
from rasch_engine.programme.bank import Bank
from rasch_engine.programme.columns import Texts, texts
from rasch_engine.programme.years import in_years
from rasch_engine.steps.calibrate import Calibrated
from rasch_engine.steps.findings import Findings


def monitor_trait(
    year: str, administration: Administration, calibrated: Calibrated, bank: Bank
) -> Findings:
    """Compare the older and the newer scored items, in the calibration sample."""
    estimates = calibrated.estimates
    written = _written(year, estimates.parameters.models.names, bank)
    used = administration.has_role("scored") & estimates.parameters.known & ~estimates.extreme
    responses = calibrated.responses.select(items=used)
    found = trait_drift(responses, estimates.parameters, np.where(used, written, np.nan))
    return Findings(summary={"trait": found and asdict(found)})


def _written(year: str, names: Texts, bank: Bank) -> Floats:
    """When each item was first given, on any scale; a starting bank's, a year before the rest."""
    record = bank.calibrations
    first_rows = record.drop_duplicates("item")
    new_then = first_rows[first_rows["anchor"].isna()]
    given = dict(zip(texts(new_then["item"]), texts(new_then["year"]), strict=True))
    dates = {name: in_years(name) for name in {year, *record["year"].unique()}}
    before = min(dates.values()) - 1
    return np.array(
        [
            dates[given.get(name, year)] if name in given or row < 0 else before
            for name, row in zip(names, bank.rows(names), strict=True)
        ]
    )
