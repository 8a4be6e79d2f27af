"""What `rasch diff` and `rasch impact` print."""

from typing import Any

from rasch_engine.cli.output import percent, print_table, text

_MOST_ITEMS = 10
_WAYS = {
    "pass_to_fail": "From pass to fail",
    "fail_to_pass": "From fail to pass",
    "withdrawn": "Decision withdrawn",
    "newly_classified": "Newly classified",
}


def print_changes(changes: dict[str, Any]) -> None:
    print(text(f"{changes['exam']} {changes['year']}: {changes['before']} -> {changes['after']}"))
    lines = [f"Input {row['file']}: {row['change']}" for row in changes["inputs"]]
    lines += [
        f"Setting {row['setting']}: {row['before']} -> {row['after']}"
        for row in changes["settings"]
    ]
    lines += [
        f"Decision {row['change']}: {row['action']} {row['target']} {row['value'] or ''}".rstrip()
        + f", by {row['by']}: {row['reason']}"
        for row in changes["decisions"]
    ]
    if changes["incoming_bank_changed"]:
        lines.append("The incoming bank differs.")
    if len(set(changes["status"].values())) > 1:
        lines.append(f"Status: {_pair(changes['status'])}")
    lines += [f"Raw cut on form {row['form']}: {_pair(row)}" for row in changes["raw_cuts"]]
    if len(set(changes["pass_rate"].values())) > 1:
        lines.append(
            f"Pass rate: {_pair({k: percent(v) for k, v in changes['pass_rate'].items()})}"
        )
    items, candidates = changes["items"], changes["candidates"]
    if not (lines or items or candidates):
        print("  Nothing differs.\n")
        return
    for line in [*lines, f"Items that moved: {len(items):,}. Scores: {changes['n_moved']:,}."]:
        print(f"  {text(line)}")
    if items:
        print("\nItems" + (", the largest moves" if len(items) > _MOST_ITEMS else ""))
        _print_rows(items[:_MOST_ITEMS], "item", ["role", "key", "difficulty", "anchored"])
    for way, heading in _WAYS.items():
        rows = [row for row in candidates if row["change"] == way]
        if rows or way in ("pass_to_fail", "fail_to_pass"):
            print(f"\n{heading}: {len(rows):,}")
        if rows:
            _print_rows(rows, "candidate", ["raw_score", "measure", "scale_score"])
    print()


def _print_rows(rows: list[dict[str, Any]], identity: str, columns: list[str]) -> None:
    names = [identity, *(["sitting"] if any(row.get("sitting") for row in rows) else [])]
    print_table(
        [name.replace("_", " ").capitalize() for name in names + columns],
        [[*(row[n] for n in names), *(_pair(row, f"{c}_") for c in columns)] for row in rows],
    )


def _pair(row: dict[str, Any], prefix: str = "") -> str:
    # Five decimals, since a decision can turn on the last of them.
    before, after = (text(row[prefix + side], decimals=5) for side in ("before", "after"))
    return after if before == after and prefix else f"{before} -> {after}"
