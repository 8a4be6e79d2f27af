"""The link: how the anchors moved, and what other rules would have made of them."""

import numpy as np

from rasch_engine.linking.forecast import Z_95
from rasch_engine.programme.manifest import Json
from rasch_engine.reporting.axes import Axis
from rasch_engine.reporting.charts import Chart
from rasch_engine.reporting.wording import MISSING, count, percent, signed
from rasch_engine.reporting.year.item_charts import plot_items
from rasch_engine.reporting.year.overview import span
from rasch_engine.reporting.year.results import YearResults
from rasch_engine.scoring.score_tables import raw_cuts

_MOST_INTERVALS = 250


def link_charts(year: YearResults) -> dict[str, Chart]:
    anchor, displacement = year.column("anchor"), year.column("displacement")
    tested = np.isfinite(anchor + displacement) & (year.items["role"] == "scored").to_numpy()
    if not (year.summary["anchors_tested"] and tested.any()):
        return {}
    drift, holds = (year.column(name) == 1 for name in ("drift", "holds_link"))
    kinds = {
        "Holds the link": tested & holds & ~drift,
        "Left out, not flagged": tested & ~holds & ~drift,
        "Flagged for drift": tested & drift,
    }
    estimate = anchor + displacement
    ends = [min(anchor[tested].min(), estimate[tested].min())]
    ends.append(max(anchor[tested].max(), estimate[tested].max()))
    cross = Chart(
        "Each anchor's difficulty this year against its bank value",
        Axis("Bank value (logits)"),
        Axis("This year (logits)"),
        height=340,
    ).line(ends, ends, colour="grey", thin=True)

    rank = np.full(len(anchor), np.nan)
    rank[np.flatnonzero(tested)[np.argsort(displacement[tested])]] = np.arange(tested.sum()) + 1
    ranked = Chart(
        "Each anchor's displacement, in order of size",
        Axis("Anchors, in order of displacement", whole=True),
        Axis("Displacement (logits)", include=[-0.5, 0.5]),
        height=340,
    ).rule(y=0, colour="grey", dash=0)
    margin = Z_95 * year.column("displacement_se")
    if tested.sum() <= _MOST_INTERVALS:
        ranked.intervals(rank, displacement - margin, displacement + margin, colour="sky")
    return {
        "cross": plot_items(cross, year, anchor, estimate, kinds),
        "ranked": plot_items(ranked, year, rank, displacement, kinds),
    }


def rule_rows(year: YearResults) -> list[list[str]]:
    """The rule in force, and then each classical rule."""
    link, cut = year.summary["link"], year.summary["cut"]
    used: Json = {"label": f"In force: {year.summary['drift_rule']}", "shift": 0.0}
    measure, table = year.candidates["measure"].to_numpy(), year.tables["score_tables"]
    form, raw_score = table["form"].factorize()[0], table["raw_score"].to_numpy()
    rows = []
    for rule in [used | {"n_flagged": year.summary["n_drift"]}, *link["rules"]]:
        row = [rule["label"], count(rule["n_flagged"]), signed(rule["shift"], 3)]
        if cut is not None and len(measure):
            cuts = raw_cuts(form, raw_score, table["measure"].to_numpy() + rule["shift"], cut)
            found = cuts[~np.isnan(cuts)].tolist()
            listed = ", ".join(map(count, found)) if len(found) <= 4 else span(found)
            n_passed = int((measure + rule["shift"] >= cut).sum())
            change = signed(n_passed - (measure >= cut).sum(), 0)
            row += [listed or MISSING, percent(n_passed / len(measure)), change]
        rows.append(row)
    return rows
