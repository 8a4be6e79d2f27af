"""The history page: the health of an exam's scale over all its years."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rasch_engine.linking.forecast import Z_95
from rasch_engine.programme.manifest import read_summary
from rasch_engine.programme.results import read_table
from rasch_engine.programme.years import in_years
from rasch_engine.reporting.axes import Axis
from rasch_engine.reporting.charts import Chart
from rasch_engine.reporting.history_forecast import HORIZON, outlook
from rasch_engine.reporting.history_items import moving_items
from rasch_engine.reporting.pages import render
from rasch_engine.reporting.wording import percent, signed

_HEADROOM = 1.1  # above a limit, so that its line stays clear of the labels
_NUMBERS = ("cut", "pass_rate", "reliability", "n_candidates", "link_se", "scale_se")
_OF_LINK = ("n_anchors", "n_harder", "n_easier", "n_set_aside")
_OF_TRAIT = ("correlation", "se", "years_apart")


def write_history(exam: str, folders: dict[str, Path], target: Path) -> None:
    """`folders` gives the results of each year, which are all that the page is drawn from."""
    summaries = [read_summary(folders[year]) for year in sorted(folders)]
    years = pd.DataFrame(map(_year, summaries))
    scales = []
    for base_year, own in years.groupby("base_year", sort=True):
        last = own.iloc[-1]
        record = read_table(folders[last["year"]], "calibrations")
        scales.append(
            {
                "base_year": base_year,
                "years": own.to_dict("records"),
                "last": last,
                "moving": moving_items(record[record["base_year"] == base_year]),
            }
        )
    present = years[years["base_year"] == scales[-1]["base_year"]]
    links = [summary["link"] for summary in summaries if "link" in summary]
    limits = links[-1]["settings"] if links else {}
    render(
        "history.html",
        target,
        exam=exam,
        scales=scales,
        outlook=outlook(present, limits),
        horizon=HORIZON,
        charts=_charts(years, limits),
        content=summaries[-1].get("link", {}).get("content", []),
        z=Z_95,
    )


def _year(summary: dict[str, Any]) -> dict[str, Any]:
    link, trait = summary.get("link", {}), summary.get("trait") or {}
    numbers = {name: summary.get(name) for name in _NUMBERS}
    numbers |= {name: link.get(name) for name in _OF_LINK}
    numbers |= {f"trait_{name}": trait.get(name) for name in _OF_TRAIT}
    shifts = {rule["name"]: rule["shift"] for rule in link.get("rules", [])}
    numbers["unscreened"] = shifts.get("none")
    row = {name: np.nan if value is None else float(value) for name, value in numbers.items()}
    return row | {
        "year": summary["year"],
        "base_year": summary["base_year"],
        "age": in_years(summary["year"]) - in_years(summary["base_year"]),
        "is_base_year": summary["is_base_year"],
        "status": summary["status"],
        "reasons": [reason["code"] for reason in summary["review_reasons"]],
        "rule": summary.get("drift_rule", ""),
        "flagged": (row["n_harder"] + row["n_easier"]) / row["n_anchors"],
    }


def _charts(years: pd.DataFrame, limits: dict[str, Any]) -> dict[str, Chart]:
    """A base year has no link, which leaves a gap in each line where a new scale begins."""
    names, at = list(years["year"]), np.arange(len(years))

    def chart(description: str, axis: Axis) -> Chart:
        drawn = Chart(description, Axis(names=names), axis, height=260)
        for reset in np.flatnonzero(years["is_base_year"].to_numpy()[1:]) + 1:
            drawn.rule(x=reset - 0.5, text="new scale", colour="purple", dash=2)
        return drawn

    def titles(values: pd.Series, wording: Any) -> list[str]:
        return [f"{name}: {wording(value)}" for name, value in zip(names, values, strict=True)]

    charts = {}
    if years["link_se"].notna().any():
        most_error, most_flagged = limits["max_scale_error"], limits["max_flagged_share"]
        axis = Axis("95% margin, logits", include=[0, _HEADROOM * most_error])
        error = chart("Link error by year", axis)
        for name, label, colour, shape in (
            ("link_se", "That year's link", "orange", "square"),
            ("scale_se", "Accumulated in the measures", "blue", "circle"),
        ):
            margin = Z_95 * years[name]
            error.line(at, margin, colour=colour)
            tips = titles(margin, "±{:.3f}".format)
            error.points(at, margin, colour=colour, shape=shape, label=label, titles=tips)
        charts["error"] = error.rule(y=most_error, text="limit", colour="red")

        harder, easier = (years[name] / years["n_anchors"] for name in ("n_harder", "n_easier"))
        axis = Axis("Share of anchors", percent=True, include=[0, _HEADROOM * most_flagged])
        flagged = chart("Anchors flagged by year", axis)
        flagged.bars(at, harder, colour="orange", label="Harder", titles=titles(harder, percent))
        flagged.bars(
            at, harder + easier, base=harder, label="Easier", titles=titles(easier, percent)
        )
        charts["flagged"] = flagged.rule(y=most_flagged, text="limit", colour="red")

        shift = years["unscreened"]
        axis = Axis("Change to every measure, logits", include=[-0.02, 0.02])
        unscreened = chart("The link with every anchor held, against the one used", axis)
        unscreened.bars(at, shift, titles=titles(shift, lambda value: signed(value, 3)))
        charts["unscreened"] = unscreened.rule(y=0, dash=0, colour="grey")
    if years["trait_correlation"].notna().any():
        value, margin = years["trait_correlation"], Z_95 * years["trait_se"]
        trait = chart("Correlation of older with newer items", Axis("Correlation", include=[0.95]))
        trait.rule(y=1, dash=0, colour="grey").intervals(at, value - margin, value + margin)
        charts["trait"] = trait.points(at, value, titles=titles(value, "{:.3f}".format))
    if years["pass_rate"].notna().sum() > 1:
        passing = chart("Pass rate by year", Axis("Pass rate", percent=True))
        for _, own in years.groupby("base_year"):
            passing.line(own.index, own["pass_rate"])
        rate = years["pass_rate"]
        charts["passing"] = passing.points(at, rate, titles=titles(rate, percent))
    return charts
