"""Carry a correction forward: move later years onto the drafts before them."""

from itertools import pairwise

from rasch_engine.programme.layout import Programme
from rasch_engine.programme.plan import (
    FromDraft,
    YearPlan,
    needed_for,
    of_year,
    plan_exam,
    plan_programme,
    same_bank,
)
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
    """Record the move in state/, and return the years moved. Their drafts are then stale.

    `until` is the last year to move. Naming the corrected year itself means "from here on".
    """
    moved = []
    with programme.locked():
        planned = plan_programme(programme, exam)
        if until is not None:
            of_year(planned, until)
        for name in programme.exams(exam):
            own = [plan for plan in planned if plan.exam == name]
            plans = years_to_move(own)
            if until is not None and plans and until != _corrected_year(own, plans[0]):
                plans = [plan for plan in plans if plan.year <= until]
            if plans:
                ledger = programme.ledger(name)
                years = moved_years(programme, name, ledger) | {plan.year for plan in plans}
                store_moved_years(programme, name, ledger, years)
            moved += plans
    return moved


def _corrected_year(plans: list[YearPlan], first: YearPlan) -> str:
    """The year whose correction reaches `first`, through any years that have already moved."""
    return needed_for(plans, plans[plans.index(first) - 1].year)[0].year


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
