"""What goes with the scores: raw cuts, alpha, classification, subscores and pre-equating."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from rasch_engine.models.arrays import Floats, sum_by
from rasch_engine.models.items import ItemParameters
from rasch_engine.programme.administration import Administration
from rasch_engine.programme.columns import Columns
from rasch_engine.programme.manifest import Json
from rasch_engine.programme.settings import Settings
from rasch_engine.scoring.alpha import alpha
from rasch_engine.scoring.classification import classification
from rasch_engine.scoring.measures import measure_groups, reliability
from rasch_engine.scoring.score_tables import highest_scores, raw_cuts, score_table
from rasch_engine.scoring.subscores import subscores
from rasch_engine.steps.calibrate import Calibrated
from rasch_engine.steps.cohort import concealed
from rasch_engine.steps.equating import from_bank, pre_equated
from rasch_engine.steps.findings import Findings
from rasch_engine.steps.score import Scored

_FORMS_IN_SUMMARY = 24
_MOST_AREAS = 40


def describe_scores(
    administration: Administration, calibrated: Calibrated, scored: Scored, settings: Settings
) -> Findings:
    measure = np.sort(scored.measure[scored.measured])
    summary = {"mean_measure": _mean(measure), "sd_measure": None}
    if len(measure) > 1:
        summary["sd_measure"] = float(measure.std())
    equating, raw_cut_columns = _equating(calibrated, scored, settings)
    return (
        Findings(summary=summary | {"equating": equating})
        | _forms(scored, raw_cut_columns, settings)
        | _classification(scored, settings.cut)
        | _subscores(administration, scored)
    )


def _mean(values: Floats) -> float | None:
    return float(np.sort(values).mean()) if len(values) else None


def _range(column: pd.Series) -> list[int] | None:
    """The lowest and the highest."""
    return [int(column.min()), int(column.max())] if column.notna().any() else None


def _forms(scored: Scored, raw_cut_columns: Columns, settings: Settings) -> Findings:
    forms, sets, models = scored.forms, scored.responses.sets, scored.parameters.models
    form, size = np.where(scored.measured, forms.of_person, -1), len(forms.names)
    on_form = form >= 0
    # Place 0 is for the candidates with no table.
    n = np.bincount(form[scored.measured] + 1, minlength=size + 1)
    shown = np.ones(size + 1, bool)
    shown[n > 0] = ~concealed(n[n > 0], settings.min_group_size)
    n, shown = n[1:], shown[1:] & (settings.cut is not None)
    divisor = np.where(n >= settings.min_group_size, n, np.nan)
    passed = scored.measure[on_form] >= (settings.cut or 0.0)
    alphas = np.where(np.isnan(divisor), np.nan, alpha(scored.responses, form, size, models.start))
    columns = {
        "form": forms.names,
        "n_items": sets.lengths[forms.item_set],
        "max_score": highest_scores(sets, models)[forms.item_set] + forms.extra_points,
        "n_candidates": n,
        "mean_raw_score": sum_by(form[on_form], scored.responses.raw_scores[on_form], size)
        / divisor
        + forms.extra_points,
        "pass_rate": np.where(shown, sum_by(form[on_form], passed, size) / divisor, np.nan),
        "alpha": alphas,
        **raw_cut_columns,
    }
    table = pd.DataFrame(columns)
    largest = table.iloc[np.sort(np.argsort(-n, kind="stable")[:_FORMS_IN_SUMMARY])]
    known = ~np.isnan(alphas)
    summary = {
        "n_forms": size,
        "raw_cut_range": _range(table["raw_cut"]),
        "max_score_range": _range(table["max_score"]),
        "forms": largest.astype(object).where(largest.notna(), None).to_dict("records"),
        "alpha": float(np.average(alphas[known], weights=n[known])) if known.any() else None,
    }
    return Findings(tables={"form_statistics": table}, summary=summary)


def _equating(calibrated: Calibrated, scored: Scored, settings: Settings) -> tuple[Json, Columns]:
    """The year under both equatings: for the summary, and each form's raw cuts."""
    ways = {"post": calibrated.estimates.parameters, "pre": pre_equated(calibrated)}
    summary: Json = {"used": settings.equating, "n_from_bank": int(from_bank(calibrated).sum())}
    forms, sets, cut = scored.forms, scored.responses.sets, settings.cut
    if cut is None or not scored.measured.any():
        return summary, {"raw_cut": pd.array([None] * len(forms.names), "Int64")}
    columns: Columns = {}
    passes, size, at_cut = {}, scored.group_sizes, {}
    for name, parameters in ways.items():
        same = _same(parameters, scored.parameters)
        measures = scored.measures if same else measure_groups(scored.groups, parameters)
        passes[name] = measures.measure >= cut
        form, raw_score, table = score_table(sets, forms.item_set, parameters)
        raw_cut = raw_cuts(form, raw_score, table.measure, cut) + forms.extra_points
        columns[f"raw_cut_{name}"] = pd.array(raw_cut, "Int64")
        items = np.flatnonzero(parameters.known)
        moments = np.zeros((2, len(parameters.known)))
        moments[:, items] = parameters.moments(items, np.full(len(items), cut))
        at_cut[name] = [sets.total(moment) for moment in moments]
        summary[f"pass_rate_{name}"] = float(size @ passes[name] / size.sum())
    takers = sum_by(scored.groups.item_set, size, len(sets))
    expected, information = at_cut[settings.equating]
    gap, used = at_cut["pre"][0] - at_cut["post"][0], takers > 0
    se = np.maximum(information, 1e-12) ** -0.5
    summary |= {
        "raw_difference": float(takers @ gap / takers.sum()),
        "logit_difference": float(takers[used] @ (gap * se**2)[used] / takers.sum()),
        "n_decisions_differ": int(size @ (passes["pre"] != passes["post"])),
        "se_at_cut": float(takers[used] @ se[used] / takers.sum()),
    }
    own = {
        "expected_at_cut": expected[forms.item_set] + forms.extra_points,
        "se_at_cut": se[forms.item_set],
    }
    return summary, {"raw_cut": columns[f"raw_cut_{settings.equating}"]} | columns | own


def _same(one: ItemParameters, other: ItemParameters) -> bool:
    same = np.array_equal(one.difficulty, other.difficulty, equal_nan=True)
    return same and np.array_equal(one.cumulative, other.cumulative)


def _classification(scored: Scored, cut: float | None) -> Findings:
    methods = {}
    if cut is not None and scored.measured.any():
        size = scored.group_sizes
        methods = classification(scored.groups, size, scored.measures, scored.parameters, cut)
    summary = {
        "classification_accuracy": methods["lee"].accuracy if methods else None,
        "classification_consistency": methods["lee"].consistency if methods else None,
        "classification": {name: asdict(rates) for name, rates in methods.items()},
    }
    return Findings(summary=summary)


def _subscores(administration: Administration, scored: Scored) -> Findings:
    content = administration.items["content"].where(scored.responses.counts > 0)
    part, areas = pd.factorize(content, sort=True)
    if not 2 <= len(areas) <= _MOST_AREAS:
        return Findings(summary={"content_areas": []})
    described, parts = [], []
    for area, own in enumerate(subscores(scored.responses, part, len(areas), scored.parameters)):
        rows = np.flatnonzero(scored.measured & ~np.isnan(own.measures.measure))
        raw_score, most, measures = own.raw_score[rows], own.max_score[rows], own.measures[rows]
        parts.append(
            (rows, np.full(len(rows), area), raw_score, most, measures.measure, measures.se)
        )
        described.append(
            {
                "content": areas[area],
                "n_items": int((part == area).sum()),
                "share_of_points": float(raw_score.sum() / most.sum())
                if len(most) and most.all()
                else None,
                "mean_measure": _mean(measures.measure),
                "mean_se": _mean(measures.se),
                "reliability": reliability(measures),
            }
        )
    rows, area_of_row, *values = map(np.concatenate, zip(*parts, strict=True))
    columns: Columns = {}
    for name in ("candidate", "sitting"):
        # Made Arrow text once for each candidate, not once for each area.
        columns[name] = administration.candidates[name].astype("string[pyarrow]").array.take(rows)
    columns["content"] = pd.Categorical.from_codes(area_of_row, areas)
    columns |= dict(zip(("raw_score", "max_score", "measure", "se"), values, strict=True))
    table = pd.DataFrame(columns, copy=False)
    return Findings(tables={"subscores": table}, summary={"content_areas": described})
