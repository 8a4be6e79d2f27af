"""What needs a decision, and the line of decisions.csv that would settle each case."""

import csv
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rasch_engine.reporting.year.results import YearResults

_WHO = "YOUR NAME"


@dataclass(frozen=True)
class Kind:
    title: str
    meaning: str
    advice: str = ""  # for those who can edit decisions.csv
    needs_decision: bool = True


_KEEP_OR_DROP = (
    "To keep an item as it is, add no line. The line shown takes a scored item out of this "
    "year's scores, or a pilot out of future use."
)
# In the order in which the page shows them.
KINDS = {
    "miskey": Kind(
        "Likely miskeys",
        "Abler candidates tend to give an answer that earns no credit.",
        "Have the item read by someone who knows the subject. If it has no right answer, write "
        "credit_all or unscore, with an empty value.",
    ),
    "changed": Kind(
        "Changed since banking",
        "The bank's value belongs to another version of the item, so it cannot anchor.",
        "If the change was not meant, mend items.csv instead.",
    ),
    "drift": Kind(
        "Drifting anchors",
        "An anchor is a banked item that ties this year to the scale. These have become harder "
        "or easier, so they are left out of that tie and estimated anew. They still count in "
        "scores.",
        "No line is needed for that. The one shown records your agreement; write keep_anchor "
        "instead to hold the item at its bank value.",
    ),
    "threshold_drift": Kind(
        "Drifting thresholds",
        "These anchors' scores have come closer together or moved apart, as after a change in "
        "marking.",
        "To keep the bank's thresholds, add no line. The line shown estimates the item anew. A "
        "rating scale keeps its thresholds until a new scale is started.",
    ),
    "dif": Kind(
        "Large DIF",
        "Differential item functioning: equally able candidates of two groups do not do equally "
        "well. It is a reason to read the item for bias, and no proof of it.",
        _KEEP_OR_DROP,
    ),
    "misfit": Kind("Misfit", "The responses are noisier than the model expects.", _KEEP_OR_DROP),
    "low_discrimination": Kind(
        "Low discrimination", "The item hardly tells abler from weaker candidates.", _KEEP_OR_DROP
    ),
    "retired": Kind("Retired items", "These were given, although they are retired."),
    "no_responses": Kind("No responses", "There is nothing to estimate these from."),
    "not_estimable": Kind("Not estimable", "These cannot be placed on the scale."),
    "extreme": Kind("Extreme items", "Their difficulty is only a convention.", _KEEP_OR_DROP),
    "disordered_categories": Kind(
        "Disordered categories", "A higher score does not go with abler candidates.", _KEEP_OR_DROP
    ),
    "disordered_thresholds": Kind(
        "Disordered thresholds", "A middle score is never the most likely one.", "", False
    ),
    "unused_category": Kind("Unused categories", "Nobody earned one of the scores.", "", False),
    "new_category": Kind("New categories", "A score is earned for the first time.", "", False),
    "not_calibrated": Kind("Not calibrated", "These wait for a larger cohort.", "", False),
    "weak_anchor": Kind(
        "Weak bank value", "These are estimated anew, and banked again.", "", False
    ),
    "unanchored": Kind("Unanchored", "A decision has freed these from the bank.", "", False),
}


@dataclass(frozen=True)
class Case:
    """One flag on one item."""

    row: int
    item: str
    role: str
    message: str
    line: str  # empty where nothing is left to decide


@dataclass(frozen=True)
class Group:
    code: str
    kind: Kind
    cases: list[Case]

    @property
    def tone(self) -> str:
        return "bad" if self.code == "miskey" else "warn" if self.kind.needs_decision else "plain"

    @property
    def items(self) -> list[Case]:
        """One case for each item."""
        return list({case.row: case for case in self.cases}.values())


def decision_line(action: str, target: str, reason: str, value: str = "") -> str:
    text = io.StringIO()
    csv.writer(text).writerow([action, target, value, _WHO, reason])
    return text.getvalue().removesuffix("\r\n")


def flag_groups(year: YearResults) -> list[Group]:
    """By code. The largest drift and misfit come first, as a long list is cut short."""
    cases: dict[str, list[Case]] = {code: [] for code in KINDS}
    columns = (
        year.items[name].tolist() for name in ("item", "role", "model", "likely_key", "flags")
    )
    decisions = year.tables["decisions"]
    decided = set(zip(decisions["action"], decisions["target"], strict=True))
    for row, (item, role, model, likely_key, flags) in enumerate(zip(*columns, strict=True)):
        for text in flags:
            code, _, message = text.partition(": ")
            action, target, value = _remedy(code, item, role, model, likely_key)
            settled = (action, target) in decided and action != "rekey"
            settled |= code == "drift" and ("keep_anchor", item) in decided
            line = ""
            if action and year.gives_lines and not settled:
                line = decision_line(
                    action, target, f"flagged {code} in {year.summary['year']}", value
                )
            cases.setdefault(code, []).append(Case(row, item, role, message, line))
    for code, column in (("drift", "displacement"), ("misfit", "outfit")):
        size = np.abs(year.column(column))
        cases[code] = [
            cases[code][at] for at in np.argsort([-size[c.row] for c in cases[code]], kind="stable")
        ]
    return [Group(code, _kind(code), own) for code, own in cases.items() if own]


def _kind(code: str) -> Kind:
    return KINDS.get(code) or Kind(code.replace("_", " ").capitalize(), "", _KEEP_OR_DROP)


def _remedy(
    code: str, item: str, role: str, model: str, likely_key: str | None
) -> tuple[str, str, str]:
    """The action, target and value of the decision that settles a flag."""
    if not _kind(code).needs_decision or role not in ("scored", "pilot"):
        return "", "", ""
    # A wrong key also explains the item's misfit, drift and DIF.
    if code in ("miskey", "misfit", "drift", "dif") and not pd.isna(likely_key):
        return "rekey", item, str(likely_key)
    if code == "drift":
        return "unanchor", item, ""
    if code == "threshold_drift":
        return ("" if model == "rating_scale" else "unanchor"), item, ""
    if code == "changed":
        return ("accept_review" if role == "scored" else ""), "changed_item", ""
    return ("unscore" if role == "scored" or code == "retired" else "retire"), item, ""
