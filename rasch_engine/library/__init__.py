"""`rasch_engine.calibrate`: one calibration, with no programme folder."""

from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rasch_engine.diagnostics.flags import estimation_flags, flag_lists
from rasch_engine.diagnostics.measured import Measured
from rasch_engine.diagnostics.misfit import misfit_flags
from rasch_engine.errors import EstimationError, InputError, listed
from rasch_engine.estimation.calibration import Calibration
from rasch_engine.estimation.choice import ESTIMATORS, choose_estimator, is_individual, is_targeted
from rasch_engine.estimation.estimates import Estimates
from rasch_engine.estimation.jml import item_displacement, person_displacement
from rasch_engine.estimation.maximise import MAX_ITERATIONS
from rasch_engine.library.fit import Fit, one_blas_thread
from rasch_engine.library.inputs import Inputs, read_inputs
from rasch_engine.linking.displacement import anchoring_precision, displace
from rasch_engine.models.arrays import Bools, Floats
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.responses import Responses
from rasch_engine.programme.columns import objects
from rasch_engine.scoring.measures import Measures, measure_groups, warm_measures

__all__ = ["Fit", "calibrate"]


@one_blas_thread
def calibrate(
    scores: Any,
    anchors: Any = None,
    estimator: str = "auto",
    model: Any = None,
    *,
    person_anchors: Any = None,
    warm: bool = False,
    max_iterations: int = MAX_ITERATIONS,
) -> Fit:
    """Calibrate items and measure persons under the Rasch model.

    Parameters
    ----------
    scores : DataFrame or array, candidates by items
        Whole numbers from 0, with NaN where an item was not administered. Also a long table with
        the columns candidate, item and response, or a SciPy sparse matrix that stores its zeros.
    anchors : mapping from item to difficulty, or a bank table
        Every one is held, drifted or not. Without anchors the items have mean 0.
        A row with thresholds and no difficulty holds the thresholds alone.
    estimator : "auto", "cml", "jml" or "mml"
    model : a model's name, or an item table
        The table may give model, max_score, scale, testlet and role. By default an item is
        dichotomous or partial credit, according to its highest score.
    person_anchors : mapping from candidate to measure
        These measures stay fixed. They need `jml`, which `auto` then means.
    warm : bool
        Whether to add Warm's estimates to `persons`.
    """
    if not isinstance(estimator, str) or estimator.lower() not in ESTIMATORS:
        raise InputError(f"unknown estimator {estimator!r}. Choose from {listed(ESTIMATORS)}.")
    if not isinstance(max_iterations, Real):
        raise InputError(f"max_iterations must be a number, such as {MAX_ITERATIONS}.")
    inputs = read_inputs(scores, anchors, model, person_anchors)
    calibration, pilots = _plan(inputs, estimator.lower(), max_iterations)
    estimates, columns = _estimate(inputs, calibration, pilots)
    responses, parameters = inputs.responses, estimates.parameters

    def measure(items: Bools) -> Measured:
        placed = responses.select(items=items & estimates.measuring(calibration.estimator))
        groups = calibration.groups if placed is calibration.responses else ScoreGroups.of(placed)
        return _measured(placed, groups, estimates, inputs.person_anchors)

    measured = everything = measure(~inputs.pilots)
    fit = measured.fit.items
    if inputs.pilots.any():
        everything = measure(np.ones_like(pilots))
        fit = {k: np.where(inputs.pilots, everything.fit.items[k], v) for k, v in fit.items()}
    held, models = inputs.banked.known & ~inputs.pilots, parameters.models
    if calibration.estimator == "jml":
        columns = _as_winsteps(measured, estimates, held)
    counts = responses.tally(models.start) if pilots.any() else calibration.counts
    flags = estimation_flags(estimates, inputs.banked, responses.counts, np.ones_like(held))
    flags += misfit_flags(measured, ~inputs.pilots, estimates.cohort)
    flags += misfit_flags(everything, inputs.pilots, estimates.cohort)
    items = {
        "n": responses.counts,
        "raw_score": models.total(models.score * counts).astype(np.int64),
        "difficulty": parameters.difficulty,
        "se": columns.pop("se"),
        "thresholds": objects(parameters.threshold_lists()),
        "cumulative_thresholds": objects(parameters.cumulative_lists()),
        "max_score": models.max_score,
        "model": models.model,
        "scale": models.scale,
        "anchor": inputs.banked.difficulty,
        "anchored": held & (parameters.difficulty == inputs.banked.difficulty),
        **columns,
        "extreme": estimates.extreme,
        **fit,
        "flags": objects(flag_lists(flags, len(models))),
    }
    return Fit(
        pd.DataFrame(items, inputs.items.to_flat_index().rename("item")),
        pd.DataFrame(_persons(inputs, measured, warm), inputs.persons),
        calibration.estimator,
        estimates,
        counts,
        measured,
        everything,
    )


def _plan(inputs: Inputs, estimator: str, max_iterations: int) -> tuple[Calibration, Bools]:
    """The items to estimate together, and the pilots to add one at a time."""
    banked, pilots, models = inputs.banked, inputs.pilots, inputs.banked.models
    responses = inputs.responses.select(items=~pilots)
    if inputs.person_anchors is not None and estimator not in ("auto", "jml"):
        raise InputError(
            f"the estimator {estimator} has no person measures to hold. Use jml for person_anchors."
        )
    joint = inputs.joint_bank or inputs.person_anchors is not None
    chosen = choose_estimator(estimator, responses, models, banked.known, joint_bank=joint)
    if estimator == "auto" and chosen == "mml" and banked.known.any() and is_individual(responses):
        # A shared core, and besides it each candidate's own items, given at random.
        core = ~pilots & (banked.known | (2 * responses.counts >= responses.n_persons))
        if 2 * responses.counts[core].sum() >= len(responses.values) and not core[~pilots].all():
            common = responses.select(items=core)
            shared = choose_estimator("auto", common, models, banked.known) == "cml"
            if shared and not is_targeted(common, responses):
                responses, pilots, chosen = common, ~core, "cml"
    kept, held_persons = inputs.thresholds_alone, inputs.person_anchors
    return Calibration(responses, banked, chosen, max_iterations, kept, held_persons), pilots


def _estimate(
    inputs: Inputs, calibration: Calibration, pilots: Bools
) -> tuple[Estimates, dict[str, Floats]]:
    """The estimates, and the columns se, displacement and displacement_se."""
    bank, bank_se = inputs.banked.difficulty, inputs.bank_se
    held = inputs.banked.known & ~pilots
    unknown = np.full(len(held), np.nan)
    columns, guess, free_se = {"displacement": unknown, "displacement_se": unknown}, None, unknown
    if held.any() and calibration.estimator != "jml":
        # A few candidates can be scored from anchors that they could never calibrate.
        with suppress(EstimationError):
            free = calibration.free(held)
            moved = np.nan_to_num(displace(free, bank, bank_se).displacement)
            precision = anchoring_precision(free.se, calibration.facility, moved)
            linked = displace(free, bank, bank_se, precision=precision)
            columns = {"displacement": linked.displacement, "displacement_se": linked.se}
            guess, free_se = linked.estimate, free.se
    if held.any() or inputs.person_anchors is not None:
        estimates = calibration.anchored(held, guess)
    else:
        estimates = calibration.centred()
    if pilots.any():
        estimates = calibration.with_pilots(estimates, inputs.responses, pilots)
    held_se = np.where(np.isnan(bank_se), free_se, bank_se)
    return estimates, {"se": np.where(held, held_se, estimates.se)} | columns


def _measured(
    responses: Responses, groups: ScoreGroups, estimates: Estimates, anchors: Floats | None
) -> Measured:
    parameters = estimates.parameters
    if anchors is None:
        measures = measure_groups(groups, parameters)
    else:
        groups, held = groups.split(anchors)
        measures, free = measure_groups(groups, parameters), np.isnan(held)
        measures = replace(
            measures,
            measure=np.where(free, measures.measure, held),
            se=np.where(free, measures.se, person_displacement(groups, held, parameters)[1]),
            extreme=measures.extreme & free,
        )
    return Measured(responses, groups, measures, parameters, estimates.extreme)


def _as_winsteps(measured: Measured, estimates: Estimates, held: Bools) -> dict[str, Floats]:
    groups, measure = measured.groups, measured.inner_measure
    moved = item_displacement(measured.responses, groups, measure, estimates.parameters)
    se = np.where(held, measured.fit.model_se, estimates.se)
    return {
        "se": se,
        "displacement": np.where(held, moved, np.nan),
        "displacement_se": np.where(held, se, np.nan),
    }


def _persons(inputs: Inputs, measured: Measured, warm: bool) -> dict[str, Any]:
    groups, parameters = measured.groups, measured.parameters
    scored = inputs.responses.select(items=~inputs.pilots)
    measures: Measures = measured.measures[groups.of_person]
    columns = {
        "n_items": scored.sets.lengths[scored.item_set],
        "raw_score": scored.raw_scores,
        "measure": measures.measure,
        "se": measures.se,
        "extreme": measures.extreme,
        **measured.fit.persons,
    }
    if inputs.person_anchors is not None:
        anchored = ~np.isnan(inputs.person_anchors)
        held = np.full(len(groups), np.nan)
        held[groups.of_person] = inputs.person_anchors
        moved, _ = person_displacement(groups, held, parameters)
        columns |= {"anchored": anchored, "displacement": moved[groups.of_person]}
    if warm:
        weighted = warm_measures(groups, parameters, measured.measures)[groups.of_person]
        columns |= {"warm_measure": weighted.measure, "warm_se": weighted.se}
    return columns
