"""Time every reader, model, estimator, step and command at a usual size and at ten times that.

    python benchmarks/features.py [--candidates 5000] [readers models steps commands]

Whatever takes much more than ten times as long on the larger size grows faster than its work.
Each figure is the wall time of one run, after the loops have been compiled.
"""

import argparse
import cProfile
import pstats
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import rasch_engine
from rasch_engine.formats.writers import write_workbook
from rasch_engine.programme.layout import Programme
from rasch_engine.programme.plan import plan_programme
from rasch_engine.programme.settings import Settings
from rasch_engine.reporting.year_page import write_year_page
from rasch_engine.steps.draft import write_draft
from rasch_engine.steps.ingest import ingest_file

Timings = Iterator[tuple[str, float]]

STEPS = {
    "ingest": "read the year",
    "calibrate_year": "link and calibrate",
    "score_year": "score",
    "diagnose_candidates": "person fit",
    "diagnose_items": "item fit, categories and residuals",
    "review_keys": "options and miskeys",
    "analyse_dif": "DIF",
    "describe_scores": "accuracy and subscores",
    "write_table": "write the tables",
    "write_year_page": "the report",
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def rasch(folder: Path, *words: object) -> None:
    command = [sys.executable, "-m", "rasch_engine", *map(str, words)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def responses(model: str, n: int, n_items: int) -> np.ndarray:
    rng = np.random.default_rng(n)
    logit = rng.normal(size=(n, 1)) - np.linspace(-1.5, 1.5, n_items)
    if model == "poisson":
        return rng.poisson(np.exp(logit / 2 + 0.5))
    if model == "rank":  # twenty objects, and a ranker for every fifty candidates
        return (rng.gumbel(size=(20, max(n // 50, 5))) + np.c_[0:20] / 8).argsort(0).argsort(0)
    return rng.binomial(1 if model == "dichotomous" else 4, 1 / (1 + np.exp(-logit)))


def readers(folder: Path, n: int) -> Timings:
    names = [f"i{number}" for number in range(100)]
    wide = pd.DataFrame(responses("dichotomous", n, 100), columns=names)
    wide.insert(0, "candidate", [f"c{number}" for number in range(n)])
    long = wide.melt("candidate", var_name="item", value_name="response")
    strings = wide[["candidate"]].assign(responses=["".join(r) for r in wide[names].to_numpy(str)])
    pd.DataFrame({"item": names}).to_csv(folder / "items.csv", index=False)

    writers = {
        "wide.csv": partial(wide.to_csv, index=False),
        "long.csv": partial(long.to_csv, index=False),
        "strings.csv": partial(strings.to_csv, index=False),
        "wide.parquet": partial(wide.to_parquet, index=False),
        "long.parquet": partial(long.to_parquet, index=False),
        "wide.xlsx": partial(write_workbook, {"responses": wide}),
    }
    try:
        import pyreadstat

        writers["wide.sav"] = lambda path: pyreadstat.write_sav(wide, str(path))
    except ImportError:
        pass
    for name, write in writers.items():
        write(folder / name)
        read = partial(ingest_file, folder / name, Settings(), items=folder / "items.csv")
        yield f"read {name}, 100 items", seconds(read)


def models(_: Path, n: int) -> Timings:
    for model in ("dichotomous", "partial_credit", "rating_scale", "binomial", "poisson", "rank"):
        scores = responses(model, n, 200 if model == "dichotomous" else 40).astype(float)
        for estimator in ("cml", "jml", "mml"):
            calibrate = partial(rasch_engine.calibrate, scores, estimator=estimator, model=model)
            try:
                yield f"{model}, {estimator}", seconds(calibrate)
            except rasch_engine.InputError:  # this estimator does not serve this model
                continue


def simulate(folder: Path, n: int) -> None:
    rasch(folder, "simulate", ".", "--years", 3, "--candidates", n, "--keyed")
    with (folder / "config.yaml").open("a") as config:
        config.write("    attributes: [group]\n    dif: {group: a}\n")
    for file in folder.glob("data/*/*/responses.csv"):
        header, *rows = file.read_text().splitlines()
        rows = [f"{row},{'ab'[number % 7 % 2]}" for number, row in enumerate(rows)]
        file.write_text("\n".join([f"{header},group", *rows, ""]))


def steps(folder: Path, n: int) -> Timings:
    simulate(folder, n)
    for plan in plan_programme(Programme(folder)):
        with cProfile.Profile() as profile:
            write_draft(plan, plan.results)
            write_year_page(plan.exam, plan.results, plan.report)
    totals = {
        name: row[3]
        for (file, _, name), row in pstats.Stats(profile).stats.items()
        if "rasch_engine" in file
    }
    yield from ((f"step: {label}", totals[name]) for name, label in STEPS.items())


def commands(folder: Path, n: int) -> Timings:
    def timed(*words: object, note: str = "") -> tuple[str, float]:
        shown = " ".join(str(word) for word in words[: 3 if words[0] == "export" else 1])
        return f"rasch {shown}{note}", seconds(partial(rasch, folder, *words))

    simulate(folder, n)
    first, *later = sorted(path.name for path in folder.glob("data/*/[0-9]*"))
    who = ("--by", "Board", "--reason", "Timing")
    yield from (timed("--help"), timed("check", note=", 3 years"), timed("run", note=", 3 years"))
    yield timed("release", first, *who)
    for year in later:
        rasch(folder, "release", year, *who)
    yield from (timed("status"), timed("audit", note=", 3 years"))
    data = next(folder.glob(f"data/*/{first}"))
    item = pd.read_csv(data / "items.csv")["item"][0]
    (data / "decisions.csv").write_text(f"action,target,value,by,reason\nunscore,{item},,A,B\n")
    yield timed("run", note=", 1 year corrected")
    yield from (timed("diff", first), timed("impact", first, note=", 2 years"))
    yield timed("history", item)
    for kind in ("csv", "xlsx", "winsteps"):
        yield timed("export", "--format", kind, first)


def main() -> None:
    parts = {part.__name__: part for part in (readers, models, steps, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--candidates", type=int, default=5000)
    options = parser.parse_args()
    n = options.candidates
    print(f"| Seconds | {n:,} candidates | {10 * n:,} | Growth |\n|---|--:|--:|--:|")
    for part in options.parts:
        columns = []
        for size in (500, n, 10 * n)[part == "commands" :]:  # the first compiles
            with tempfile.TemporaryDirectory() as folder:
                columns.append(dict(parts[part](Path(folder), size)))
        for name, usual in columns[-2].items():
            large = columns[-1][name]
            print(f"| {name} | {usual:.3f} | {large:.3f} | {large / usual:.1f} |", flush=True)


if __name__ == "__main__":
    main()
