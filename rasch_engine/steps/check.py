"""`rasch check`: read every year's inputs, and collect every problem, computing nothing."""

from dataclasses import dataclass, field

import pandas as pd

from rasch_engine.errors import InputError
from rasch_engine.programme.layout import Programme, subfolders
from rasch_engine.programme.plan import YearPlan, plan_exam
from rasch_engine.programme.years import is_year
from rasch_engine.steps.incoming import load_incoming
from rasch_engine.steps.ingest import ingest

_DECLARED = ["item", "key", "max_score", "model", "scale", "content"]


@dataclass
class Check:
    sound: list[tuple[str, str, int, int]] = field(default_factory=list)  # candidates, items
    problems: list[str] = field(default_factory=list)

    def add(self, error: InputError) -> None:
        self.problems += [problem for problem in error.problems if problem not in self.problems]


def check_programme(programme: Programme, only: str | None) -> Check:
    check = Check()
    for exam in programme.exams(only):
        config = programme.config  # without settings, no file can be judged
        known = None
        plans: list[YearPlan] = []
        try:
            plans = plan_exam(programme, exam)
            years = {plan.year: plan.data for plan in plans}
            items = load_incoming(plans[0].source, plans[0].settings).items
            known = items[_DECLARED] if len(items) else None
        except InputError as error:
            check.add(error)
            names = filter(is_year, subfolders(programme.data(exam)))
            years = {y: (programme.data(exam, y), f"data/{exam}/{y}") for y in names}
        previous, complete = None, not check.problems
        for year, (folder, label) in years.items():
            settings, previous = config.settings(exam, year, previous), year
            try:
                released = any(p.year == year and p.has_released_files for p in plans)
                administration = ingest(folder, label, settings, known, released=released)
            except InputError as error:
                check.add(error)
                complete = False
                continue
            items = administration.items
            needs_link = complete and not settings.new_scale
            scored = items["item"][administration.has_role("scored")]
            if needs_link and known is not None and not scored.isin(known["item"]).any():
                check.problems.append(
                    f"{label} shares no scored item with the bank or an earlier year. Check the "
                    "item ids, or set new_scale and a cut for this year in config.yaml."
                )
            else:
                check.sound.append((exam, year, len(administration.candidates), len(items)))
            known = pd.concat([known, items[_DECLARED]]).drop_duplicates("item", keep="last")
    return check
