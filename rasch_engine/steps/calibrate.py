"""Calibrate a year: the scored items on the bank's scale, then the pilots against them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rasch_engine.diagnostics.flags import Flag, estimation_flags, flag
from rasch_engine.errors import EstimationError, listed
from rasch_engine.estimation.calibration import Calibration
from rasch_engine.estimation.choice import choose_estimator
from rasch_engine.estimation.estimates import Estimates
from rasch_engine.estimation.free import FreeEstimates
from rasch_engine.linking.thresholds import threshold_flags
from rasch_engine.models.arrays import Bools, Floats
from rasch_engine.models.responses import Responses
from rasch_engine.programme.administration import Administration
from rasch_engine.programme.bank import Bank
from rasch_engine.programme.columns import Columns, objects
from rasch_engine.programme.review import ReviewReason
from rasch_engine.programme.scales import with_banked_scales
from rasch_engine.programme.settings import Settings
from rasch_engine.steps.findings import Findings
from rasch_engine.steps.link import Link, link
from rasch_engine.steps.link_review import review_link
from rasch_engine.steps.match import Match, match_bank
from rasch_engine.steps.origin import origin_shift


@dataclass(frozen=True)
class Recorded:
    """The choices that a release made, for an audit to repeat."""

    estimator: str
    holds: Bools


@dataclass(frozen=True)
class Calibrated:
    """One entry for each item of the year."""

    match: Match
    estimates: Estimates  # the values used this year
    estimator: str
    link: Link | None  # None in a base year, and with too few candidates to test the anchors
    holds: Bools  # holds the link
    record: Columns  # for calibrations.parquet
    findings: Findings
    responses: Responses  # of the calibration sample, to the scored items
    warm: bool = False  # whether candidates also get Warm's estimate

    @property
    def measuring(self) -> Bools:
        """The items that measures rest on."""
        return self.estimates.measuring(self.estimator)


def calibrate_year(
    year: str,
    administration: Administration,
    settings: Settings,
    bank: Bank,
    *,
    origin: pd.DataFrame | None = None,
    recorded: Recorded | None = None,
) -> Calibrated:
    """`origin` is a base year's released item table, whose mean this draft keeps."""
    match = match_bank(year, administration, bank, new_scale=settings.new_scale)
    responses, scored = administration.calibration, administration.has_role("scored")
    match = _shaped(match, bank, responses, scored)
    estimator = (
        recorded.estimator if recorded else _estimator(administration, settings, bank, match)
    )
    calibration = Calibration(
        responses.select(items=scored), match.banked, estimator, settings.max_iterations
    )
    enough = responses.n_persons >= settings.min_calibration_n
    linked, holds, review, flags = None, np.zeros(len(scored), bool), [], []
    free_se = np.full(len(scored), np.nan)

    if match.is_base_year:
        estimates = calibration.centred()
        if origin is not None:
            shift = origin_shift(origin, administration, estimates)
            estimates = estimates.shifted(shift)
    elif enough:
        linked, holds, free = _link(year, administration, settings, bank, match, calibration)
        holds, free_se = recorded.holds if recorded else holds, free.se
        for part in free.parts:
            flags += threshold_flags(part, match.banked, match.bank_se, holds)
        estimates = calibration.anchored(holds, linked.estimate if linked else None)
    else:
        holds = match.eligible & match.banked.has_thresholds
        _require_anchors(holds, administration, match, bank)
        # A retired or unanchored item holds no link, but it must still count in the scores.
        usable = scored & match.banked.known & match.banked.has_thresholds
        estimates = Estimates.of_held(match.banked.where(usable))
        no_drift = np.zeros_like(holds)
        review += review_link(administration.items, holds, holds, no_drift, settings.drift)

    # A credited item is scored from its bank value, or else from a value found as a pilot's is.
    credited = administration.has_role("credited")
    from_bank = credited & match.banked.known & match.banked.has_thresholds
    pilots = administration.has_role("pilot") | (credited & ~from_bank)
    tried = (scored | pilots) & (enough or match.is_base_year)
    if (pilots & tried).any():
        estimates = calibration.with_pilots(estimates, responses, pilots)
    estimates = Estimates.of_held(match.banked).where(from_bank, estimates)

    flags += estimation_flags(estimates, match.banked, responses.counts, tried)
    if not enough:
        few = f"{responses.n_persons:,} in the calibration sample, where min_calibration_n is "
        few += str(settings.min_calibration_n)
        untried = (scored | pilots) & ~tried & ~estimates.parameters.known
        flags += flag(untried, "not_calibrated", f"Too few candidates to estimate it: {few}.")
        if match.is_base_year:
            message = f"The scale is founded on very few candidates: {few}."
            review.append(ReviewReason("small_sample", message))
    models = match.banked.models
    counts = calibration.counts if scored.all() else responses.tally(models.start)
    totals = {"total_score": models.total(models.score * counts).astype(np.int64)}
    findings = match.findings | Findings(items=totals, flags=flags, review=review)
    found = _tabulate(
        administration, match, calibration, estimates, linked, holds, free_se, findings
    )
    return replace(found, warm=settings.warm)


def _shaped(match: Match, bank: Bank, responses: Responses, scored: Bools) -> Match:
    """With the thresholds of banked rating scales, and room for the year's counts."""
    banked = match.banked if match.is_base_year else with_banked_scales(match.banked, bank)
    if banked.models.poisson.any():
        banked = banked.allowing(responses.highest(), scored)
    return replace(match, banked=banked)


def _estimator(administration: Administration, settings: Settings, bank: Bank, match: Match) -> str:
    given = administration.scored.select(
        persons=administration.candidates["in_sample"].to_numpy(),
        items=administration.has_role("scored"),
    )
    joint = bool(bank.column("joint", match.rows)[match.eligible].any())
    return choose_estimator(
        settings.estimator, given, match.banked.models, match.banked.known, joint_bank=joint
    )


def _link(
    year: str,
    administration: Administration,
    settings: Settings,
    bank: Bank,
    match: Match,
    calibration: Calibration,
) -> tuple[Link | None, Bools, FreeEstimates]:
    """The screened link, every item to hold (also untestable anchors), and the free estimates."""
    # The banked value of an extreme item is a convention, which this year may improve on.
    eligible = match.eligible & ~bank.column("extreme", match.rows)
    _require_anchors(eligible & (calibration.responses.counts > 0), administration, match, bank)
    free = calibration.free(eligible)
    testable = eligible & (free.component >= 0)
    if not testable.any():
        return None, eligible, free
    record = bank.calibrations
    usable = (record["base_year"] == match.base_year) & ~record["superseded"].astype(bool)
    linked = link(
        year=year,
        items=administration.items,
        free=free,
        bank=bank if usable.all() else replace(bank, calibrations=record[usable]),
        rows=match.rows,
        eligible=eligible,
        forced=administration.decided("keep_anchor") & eligible,
        settings=settings.drift,
        facility=calibration.facility,
    )
    return linked, linked.holds | (eligible & ~testable), free


def _require_anchors(
    anchors: Bools, administration: Administration, match: Match, bank: Bank
) -> None:
    if anchors.any():
        return
    scored = administration.has_role("scored")
    names = match.banked.models.names
    shared = scored & (bank.rows(names) >= 0)
    cause = (
        f"those that it shares ({listed(names[shared])}) have changed, are retired or unanchored, "
        "were not answered, or have no usable value on this scale"
        if shared.any()
        else f"it shares no scored item with the bank (this year has {listed(names[scored], 3)}; "
        f"the bank has {listed(bank.columns['item'], 3)})"
    )
    raise EstimationError(
        f"nothing anchors this year to the scale: {cause}. Check the item ids, keys and roles. "
        "To start a new scale instead, set new_scale and a cut for this year in config.yaml."
    )


def _tabulate(
    administration: Administration,
    match: Match,
    calibration: Calibration,
    estimates: Estimates,
    linked: Link | None,
    holds: Bools,
    link_free_se: Floats,
    findings: Findings,
) -> Calibrated:
    estimator, responses = calibration.estimator, calibration.responses
    difficulty, anchor = estimates.parameters.difficulty, match.banked.difficulty
    anchored = holds & (difficulty == anchor)
    estimated = ~holds & ~np.isnan(estimates.se)
    estimate: Floats = np.where(estimated, difficulty, np.nan)
    free_se, drift = np.where(estimated, estimates.se, np.nan), np.zeros(len(holds), bool)
    displacement, displacement_se = (
        estimate - anchor,
        np.hypot(free_se, np.nan_to_num(match.bank_se)),
    )
    link_se, record = None, {}
    if linked:
        on_link = ~np.isnan(linked.estimate)
        estimate = np.where(on_link, linked.estimate, estimate)
        free_se = np.where(on_link, link_free_se, free_se)
        displacement = np.where(on_link, linked.displacement, displacement)
        displacement_se = np.where(on_link, linked.displacement_se, displacement_se)
        drift, link_se, record = linked.drift, linked.link_se, linked.record_columns
        findings |= Findings(
            items=linked.item_columns,
            summary=linked.summary,
            flags=[Flag(item, "drift", reason) for item, reason in linked.reasons.items()],
            review=linked.review,
        )
    # A held item's error is the bank's; where the bank gives none, this year's stands in.
    held_se = np.where(np.isnan(match.bank_se), free_se, match.bank_se)
    n = administration.calibration.counts
    items = {
        "n": n,
        "difficulty": difficulty,
        "se": np.where(estimated, estimates.se, np.hypot(held_se, np.nan_to_num(estimates.se))),
        "thresholds": objects(estimates.parameters.threshold_lists()),
        "cumulative_thresholds": objects(estimates.parameters.cumulative_lists()),
        "anchor": anchor,
        "anchored": anchored,
        "holds_link": holds,
        "displacement": displacement,
        "displacement_se": np.where(np.isnan(displacement), np.nan, displacement_se),
        "drift": drift,
        "extreme": estimates.extreme,
    }
    items["se"] = np.where(np.isnan(difficulty), np.nan, items["se"])
    record = {
        "n": n,
        "estimate": estimate,
        "se": free_se,
        "anchor": anchor,
        "anchored": anchored,
        "drift": drift,
        "changed": match.changed,
        "extreme": estimates.extreme,
    } | record
    summary = {
        "estimator": estimator,
        "is_base_year": match.is_base_year,
        "base_year": match.base_year,
        "anchors_tested": linked is not None,
        "n_anchors": int((match.eligible).sum()),
        "n_anchored": int(anchored.sum()),
        "n_drift": int(drift.sum()),
        "link_se": link_se,
    }
    if cohort := estimates.cohort:
        summary["distribution"] = {"mean": cohort.mean, "sd": cohort.sd, "normal": cohort.is_normal}
    findings = Findings(items=items, summary=summary) | findings
    return Calibrated(match, estimates, estimator, linked, holds, record, findings, responses)
