"""Score every candidate from the year's item values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rasch_engine.errors import EstimationError, listed
from rasch_engine.models.arrays import Bools, Floats, Ints
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.items import ItemParameters
from rasch_engine.models.responses import Responses
from rasch_engine.programme.administration import Administration
from rasch_engine.programme.columns import Columns, at_rows
from rasch_engine.programme.review import ReviewReason
from rasch_engine.programme.settings import Settings
from rasch_engine.scoring.measures import Measures, measure_groups, reliability
from rasch_engine.scoring.scale_scores import scale_scores
from rasch_engine.scoring.score_tables import score_table
from rasch_engine.steps.calibrate import Calibrated
from rasch_engine.steps.equating import pre_equated, pre_equating_review
from rasch_engine.steps.findings import Findings
from rasch_engine.steps.score_forms import ScoreForms, score_forms

_FAR = 3.0  # logits


@dataclass(frozen=True)
class Scored:
    """Every candidate, on the scored items that measures rest on."""

    responses: Responses
    parameters: ItemParameters
    groups: ScoreGroups
    measures: Measures  # by group
    measure: Floats  # by candidate; NaN for those who get no result
    forms: ScoreForms
    findings: Findings

    @property
    def measured(self) -> Bools:
        return ~np.isnan(self.measure)

    @property
    def group_sizes(self) -> Ints:
        """Counting only the candidates who get a result."""
        return np.bincount(self.groups.of_person[self.measured], minlength=len(self.groups))


def score_year(
    administration: Administration, calibrated: Calibrated, settings: Settings
) -> Scored:
    candidates, parameters = administration.candidates, calibrated.estimates.parameters
    if settings.equating == "pre":
        parameters = pre_equated(calibrated)
    if parameters.models.poisson.any():  # a count outside the sample may be higher than any in it
        parameters = parameters.allowing(administration.scored.highest())
    responses = administration.scored.select(items=calibrated.measuring)
    groups = ScoreGroups.of(responses)
    by_group = measure_groups(groups, parameters)
    measures = by_group[groups.of_person]
    n_items = administration.scored.sets.lengths[administration.scored.item_set]
    wanted = candidates["responded"].to_numpy() & ~candidates["excluded"].to_numpy() & (n_items > 0)
    if (adrift := wanted & np.isnan(measures.measure)).any():
        raise EstimationError(
            f"the candidates {listed(candidates['candidate'][adrift])} took only scored items "
            "with no path to the anchors, so they cannot be measured. Check their form, and that "
            "the calibration sample covers it."
        )
    measure = np.where(wanted, measures.measure, np.nan)
    extra = administration.scored.raw_scores - responses.raw_scores
    forms = score_forms(candidates, responses, extra, parameters.models.names)
    columns = {
        "score_table": at_rows(forms.names, np.where(wanted, forms.of_person, -1), None),
        "n_items": n_items,
        "raw_score": pd.arrays.IntegerArray(administration.scored.raw_scores, ~wanted),
        **_reported(Measures(measure, np.where(wanted, measures.se, np.nan), wanted), settings),
        "extreme": wanted & measures.extreme,
    }
    n_passed = None if settings.cut is None else int((measure >= settings.cut).sum())
    summary = {
        "cut": settings.cut,
        "n_classified": 0 if settings.cut is None else int(wanted.sum()),
        "n_measured": int(wanted.sum()),
        "n_passed": n_passed,
        "pass_rate": n_passed / wanted.sum() if n_passed is not None and wanted.any() else None,
        "reliability": reliability(measures[wanted]),
    }
    findings = Findings(
        candidates=columns,
        tables={"score_tables": _score_tables(forms, responses, parameters, settings)},
        summary=summary,
        review=[
            *_left_out(administration, parameters, measure, settings),
            *_far_cut(settings.cut, measure, parameters.difficulty[responses.counts > 0]),
        ],
    )
    if settings.equating == "pre":
        findings |= pre_equating_review(administration, calibrated)
    return Scored(responses, parameters, groups, by_group, measure, forms, findings)


def _reported(measures: Measures, settings: Settings) -> Columns:
    """The columns that candidates and score tables share."""
    cut, scale = settings.cut, settings.scale
    unclassified = np.isnan(measures.measure) | (cut is None)
    scores = np.full(len(unclassified), np.nan)
    if cut is not None and scale is not None:
        scores = scale_scores(
            measures.measure, cut, scale.cut, scale.per_logit, scale.min, scale.max
        )
    return {
        "measure": measures.measure,
        "se": measures.se,
        "scale_score": pd.array(scores, "Int64"),
        "passed": pd.arrays.BooleanArray(measures.measure >= (cut or 0.0), unclassified),
    }


def _score_tables(
    forms: ScoreForms, responses: Responses, parameters: ItemParameters, settings: Settings
) -> pd.DataFrame:
    """With the conditional standard error of measurement in each of the three units."""
    form, raw_score, measures = score_table(responses.sets, forms.item_set, parameters)
    raw_score = raw_score + forms.extra_points[form]
    per_logit = settings.scale.per_logit if settings.scale and settings.cut is not None else np.nan
    columns = {"form": forms.names[form], "raw_score": raw_score, **_reported(measures, settings)}
    errors = {"raw_score_se": 1 / measures.se, "scale_score_se": per_logit * measures.se}
    return pd.DataFrame(columns | errors)


def _far_cut(cut: float | None, measure: Floats, difficulty: Floats) -> list[ReviewReason]:
    """A raw score, a percentage or a scale score in place of logits would fail everyone."""
    values = np.append(measure, difficulty)
    if cut is None or np.isnan(measure).all():
        return []
    low, high = np.nanmin(values), np.nanmax(values)
    if low - _FAR <= cut <= high + _FAR:
        return []
    message = (
        f"{'Nobody' if cut > high else 'Everyone'} passes: the cut is {cut:g} logits, and every "
        f"candidate and scored item lies between {low:.1f} and {high:.1f}. If that is a raw score, "
        "a percentage or a scale score, give 'cut' in config.yaml its measure instead: the "
        "report's score tables have the measure of each raw score."
    )
    return [ReviewReason("far_cut", message)]


def _left_out(
    administration: Administration, parameters: ItemParameters, measure: Floats, settings: Settings
) -> list[ReviewReason]:
    """Scored items that earned points but have no value count in no measure."""
    scored = administration.scored
    if parameters.known[scored.counts > 0].all():
        return []
    names = parameters.models.names[(scored.highest() > 0) & ~parameters.known]
    message = (
        f"The scored items {listed(names)} have no difficulty. They count in raw scores, but not "
        "in measures, scale scores or pass and fail. "
    )
    if settings.cut is not None:
        passed, failed = measure >= settings.cut, measure < settings.cut
        lowest = np.full(len(scored.sets), np.inf)
        np.minimum.at(lowest, scored.item_set[passed], scored.raw_scores[passed])
        if n := int((failed & (scored.raw_scores >= lowest[scored.item_set])).sum()):
            message += (
                f"So {n:,} {'fails' if n == 1 else 'fail'} with a raw score at least that of "
                "someone who passes on the same items. "
            )
    message += "To take them out of raw scores too, unscore them."
    if 2 <= (n := administration.calibration.n_persons) < settings.min_calibration_n:
        message += f" To count them, set min_calibration_n to {n} for this year."
    return [ReviewReason("item_without_value", message, tuple(names))] if len(names) else []
