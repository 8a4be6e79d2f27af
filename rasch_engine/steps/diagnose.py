"""How well the year's responses agree with the model."""

import numpy as np
import pandas as pd

from rasch_engine.diagnostics.categories import category_sums, category_table
from rasch_engine.diagnostics.correlations import correlate, unexpected
from rasch_engine.diagnostics.dimensions import ResidualStructure
from rasch_engine.diagnostics.fit import fit_statistics
from rasch_engine.diagnostics.flags import Flag
from rasch_engine.diagnostics.measured import Measured
from rasch_engine.diagnostics.misfit import misfit_flags
from rasch_engine.diagnostics.separation import separation_rows
from rasch_engine.estimation.jml import item_displacement
from rasch_engine.models.arrays import Bools, Floats
from rasch_engine.models.responses import Responses
from rasch_engine.programme.administration import Administration
from rasch_engine.programme.settings import Settings
from rasch_engine.scoring.measures import Measures, warm_measures
from rasch_engine.steps.calibrate import Calibrated
from rasch_engine.steps.findings import Findings
from rasch_engine.steps.score import Scored


def diagnose_candidates(calibrated: Calibrated, scored: Scored) -> Findings:
    """Person fit, on the responses that were scored."""
    columns = fit_statistics(
        scored.responses,
        scored.groups,
        scored.measures,
        scored.parameters,
        calibrated.estimates.extreme,
    ).persons
    if calibrated.warm:
        warm = warm_measures(scored.groups, scored.parameters, scored.measures)
        warm = warm[scored.groups.of_person]
        columns |= {"warm_measure": warm.measure, "warm_se": warm.se}
    measured = ~np.isnan(scored.findings.candidates["measure"])
    return Findings(candidates={k: np.where(measured, v, np.nan) for k, v in columns.items()})


def diagnose_items(
    administration: Administration, calibrated: Calibrated, settings: Settings
) -> Findings:
    """Item fit and the structure of the residuals, in the calibration sample.

    A scored item is judged with measures from the scored items, so no pilot moves its fit. A pilot
    is judged with measures that include it, as in a joint run: left out, it would look noisier.
    """
    estimates, scored = calibrated.estimates, administration.has_role("scored")
    parameters, models = estimates.parameters, estimates.parameters.models
    placed = parameters.known & ~estimates.extreme
    limits, misfits = (settings.max_infit, settings.max_outfit), list[Flag]()

    def judge(
        given: Responses, wanted: Bools
    ) -> tuple[Measured, dict[str, Floats], Floats, Floats]:
        measured = Measured.of(given.select(items=placed), parameters, ~placed)
        correlations = correlate(measured, wanted)
        misfits.extend(misfit_flags(measured, wanted, estimates.cohort, *limits))
        columns = measured.fit.items | correlations.items
        return measured, columns, category_sums(measured, wanted), correlations.worst

    main, columns, sums, worst = judge(calibrated.responses, scored)
    if (placed & ~scored).any():
        _, of_pilots, pilot_sums, _ = judge(administration.calibration, ~scored)
        columns = {k: np.where(scored, v, of_pilots[k]) for k, v in columns.items()}
        sums = sums + pilot_sums
    if calibrated.estimator == "jml":
        moved = item_displacement(main.responses, main.groups, main.inner_measure, parameters)
        columns["winsteps_displacement"] = np.where(calibrated.holds, moved, np.nan)

    counts = administration.calibration.tally(models.start)
    categories, flags = category_table(
        sums, counts, parameters.cumulative, estimates.step_se, models
    )
    candidates = administration.candidates
    labels = candidates["candidate"].to_numpy(object)[candidates["in_sample"].to_numpy()]
    values = Measures(parameters.difficulty, calibrated.findings.items["se"], ~(placed & scored))
    separation = [
        *separation_rows(
            "candidates", main.measures[main.groups.of_person], main.fit.persons["infit"]
        ),
        *separation_rows("items", values, columns["infit"]),
    ]
    structure = ResidualStructure(main)
    tables = {
        "categories": categories,
        "dimensions": structure.dimensions(),
        "loadings": structure.loadings(),
        "dependence": structure.dependence(),
        "unexpected": unexpected(main, worst, labels),
        "reliability": separation,
    }
    contrasts = structure.all_components[0].eigenvalues
    return Findings(
        items=columns,
        tables={name: pd.DataFrame(table) for name, table in tables.items()},
        summary={
            "first_contrast": float(contrasts[0]) if len(contrasts) else None,
            "first_contrast_chance": structure.chance if len(contrasts) else None,
        },
        flags=misfits + flags,
    )
