"""Carry a correction forward: move later years onto the drafts before them."""

from itertools import pairwise

from rasch_engine.programme.layout import Programme
from rasch_engine.programme.plan import FromDraft, YearPlan, plan_exam, same_bank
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


def end_needless_moves(programme: Programme, exam: str) -> list[str]:
    """Strike out the moves that no plan follows any more, and name their years. Hold the lock.

    Left in state/, the move of a withdrawn correction would carry the next one forward unasked.
    """
    ledger = programme.ledger(exam)
    moved = moved_years(programme, exam, ledger)
    plans = plan_exam(programme, exam) if moved else []
    ended = [p for p in plans if p.year in moved and not isinstance(p.source, FromDraft)]
    if ended:
        store_moved_years(programme, exam, ledger, moved - {plan.year for plan in ended})
    return [plan.name for plan in ended]
