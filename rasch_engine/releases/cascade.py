"""Carry a correction forward: move later years onto the drafts before them."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from rasch_engine.errors import InputError
from rasch_engine.programme.layout import Programme
from rasch_engine.programme.plan import AsReleased, FromDraft, YearPlan, plan_exam, same_bank
from rasch_engine.programme.state import moved_years, store_moved_years


def years_to_move(plans: list[YearPlan]) -> list[YearPlan]:
    """Of one exam: from the first year whose bank is not what the year before now gives."""
    for at, (before, plan) in enumerate(pairwise(plans), 1):
        # Newer software alone is no correction, though it writes a bank with other bytes.
        handed_on = (
            before.release.manifest if before.release and not before.is_corrected else before.draft
        )
        if isinstance(plan.source, FromDraft) or handed_on is None:
            continue
        if not same_bank(plan.source.hashes(), handed_on["outputs"]):
            return [later for later in plans[at:] if not isinstance(later.source, FromDraft)]
    return []


def cascade(programme: Programme, exam: str | None, until: str | None) -> list[YearPlan]:
    """Record the move in state/, and return the years moved. Their drafts are then stale."""
    moved = []
    with programme.locked():
        for name in programme.exams(exam):
            plans = years_to_move(plan_exam(programme, name))
            # Naming the corrected year itself means "from here on".
            plans = [plan for plan in plans if until and plan.year <= until] or plans
            if plans:
                ledger = programme.ledger(name)
                years = moved_years(programme, name, ledger) | {plan.year for plan in plans}
                store_moved_years(programme, name, ledger, years)
            moved += plans
    return moved


def end_needless_moves(programme: Programme, exam: str | None) -> list[str]:
    """Take back the moves that carry nothing any more, and name their years. Hold the lock.

    Left in force, the move of a withdrawn correction would carry the next one forward unasked.
    """
    ended = []
    for name in programme.exams(exam):
        with suppress(InputError):  # whatever reads the exam next reports it
            ledger = programme.ledger(name)
            moved, before = moved_years(programme, name, ledger), None
            for plan in plan_exam(programme, name) if moved else ():
                if plan.year in moved and before and _carries_nothing(before, plan):
                    moved.remove(plan.year)
                    store_moved_years(programme, name, ledger, moved)
                    ended.append(plan.name)
                    plan = replace(plan, source=AsReleased(plan.release)) if plan.release else plan
                before = plan
    return ended


def _carries_nothing(before: YearPlan, plan: YearPlan) -> bool:
    """The year before is as released, and that release's bank is the one that `plan` had."""
    if before.release is None or isinstance(before.source, FromDraft) or before.is_corrected:
        return False
    handed_on = before.release.manifest["outputs"]
    return plan.release is None or same_bank(plan.release.manifest["incoming"], handed_on)
