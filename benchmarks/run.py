"""Time rasch-engine beside its peers, on the same seeded data and in the same run.

    python benchmarks/run.py                         every row
    python benchmarks/run.py blocks run --size 0.1   two rows, with a tenth of the candidates

Each program runs in a process of its own, which gives its peak memory. Times are medians of wall
time. Our side always includes SEs, item and person fit and person measures, and is timed after a
first call that compiles it; the row `compile` times that. A peer that is not installed is skipped.
"""

import argparse
import json
import math
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
RASCH = (sys.executable, "-m", "rasch_engine")
WORKLOADS = (sys.executable, str(HERE / "workloads.py"))
EXAMS = ("licensure", "two_forms", "booklets", "matura")
AGREES = 0.05  # logits, as a median: the peers' estimators differ from ours


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    note: str = ""
    values: dict[str, float] | None = None  # the difficulties that it estimated


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.ours: Timing | None = None
        self.agreed = True

    def execute(self, *command: object, **environment: str) -> Timing:
        """Wall time, and the peak memory of the largest process; the note is its output."""
        with tempfile.TemporaryFile("w+") as out:
            start = time.perf_counter()
            process = subprocess.Popen(
                [str(word) for word in command], stdout=out, stderr=out, cwd=self.folder,
                env=os.environ | environment, start_new_session=True,
            )  # fmt: skip
            stop = partial(os.killpg, process.pid, signal.SIGKILL)
            timer = threading.Timer(self.options.timeout, stop)
            timer.start()
            try:
                _, status, usage = os.wait4(process.pid, 0)
            except KeyboardInterrupt:
                stop()
                raise
            finally:
                timer.cancel()
            seconds, process.returncode = time.perf_counter() - start, status
            out.seek(0)
            output = out.read().strip()
        if status and seconds >= self.options.timeout:
            raise TimeoutError(f"unfinished at {self.options.timeout:g} s")
        if status:
            raise ChildProcessError(f"failed: {' '.join(output.splitlines()[-2:])[-200:]}")
        return Timing(
            seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output
        )

    def median(self, run: Callable[[], Timing], *, peer: bool = False) -> Timing:
        runs = [run() for _ in range(self.options.peer_runs if peer else self.options.runs)]
        seconds = statistics.median(r.seconds for r in runs)
        return Timing(seconds, max(r.megabytes for r in runs), values=runs[-1].values)

    def make(self, name: str) -> None:
        o = self.options
        self.execute(*WORKLOADS, name, "--seed", o.seed, "--size", o.size, "--exams", o.exams)

    def program(self, name: str, *arguments: object) -> Timing:
        """Run contestants.py or peers.R, which time themselves and write answer.json."""
        o = self.options
        interpreter = {
            "TAM": o.tam,
            "psychotools": o.psychotools,
            "mirt": o.python,
            "RaschPy": o.python,
        }
        script = HERE / ("peers.R" if name in ("TAM", "psychotools") else "contestants.py")
        runs = o.peer_runs if name in interpreter else o.runs
        if not shutil.which(path := interpreter.get(name, sys.executable)):
            raise ChildProcessError(f"skipped: {path} is not installed")
        process = self.execute(path, script, name, runs, *arguments)
        answer = json.loads((self.folder / "answer.json").read_text())
        if "missing" in answer:
            raise ChildProcessError(f"skipped: {answer['missing']} is not installed")
        seconds = statistics.median(answer["seconds"])
        return Timing(seconds, process.megabytes, answer.get("note", ""), answer.get("values"))

    def line(self, row: str, who: str, run: Callable[[], Timing], *, ours: bool = False) -> None:
        try:
            timing = run()
        except (ChildProcessError, TimeoutError) as error:
            print(f"| {row} | {who} | | | | {error} |", flush=True)
            self.agreed &= not ours
            return
        self.ours = timing if ours else self.ours
        ratio = f"{timing.seconds / self.ours.seconds:.3g}" if self.ours else ""
        note = timing.note
        if not ours and timing.values and self.ours and self.ours.values:
            gaps = [abs(timing.values[item] - value) for item, value in self.ours.values.items()]
            gaps = [gap if math.isfinite(gap) else math.inf for gap in gaps]
            gap = statistics.median(gaps)
            # Where data misfit, as real exams do, only the same estimator must give our values.
            self.agreed &= gap < AGREES or (row in EXAMS and who != "psychotools")
            verdict = "agrees" if gap < AGREES else "differs"
            note = f"{verdict}: median {gap:.4f}, at most {max(gaps):.4f} logit. {note}"
        figures = f"{timing.seconds:.3f} | {timing.megabytes:,.0f} | {ratio}"
        print(f"| {row} | {who} | {figures} | {note} |", flush=True)

    def library(self, row: str) -> None:
        if row in EXAMS and not self.options.exams.is_dir():
            return print(f"| {row} | | | | | skipped: {self.options.exams} is absent |")
        self.make(row)
        self.line(row, "rasch-engine", partial(self.program, "rasch-engine"), ours=True)
        self.line(row, "floor: one sum of the matrix", partial(self.program, "floor"))
        free = row == "five" or row in EXAMS
        for peer in self.peers("mirt", "RaschPy", "TAM", *["psychotools"] * free):
            self.line(row, peer, partial(self.program, peer))

    def peers(self, *names: str) -> list[str]:
        return [name for name in names if name in self.options.peers]

    def fresh_run(self) -> Timing:
        for made in ("results", "reports", ".snakemake"):
            shutil.rmtree(self.folder / made, ignore_errors=True)
        return self.execute(*RASCH, "run")

    def whole_run(self) -> Timing:
        timing = self.median(self.fresh_run)
        values = json.loads(self.execute(*WORKLOADS, "results").note)
        return Timing(timing.seconds, timing.megabytes, values=values)

    def r_script(self, years: int | None = None) -> Timing:
        """An R process a year, which only reads, calibrates and fits."""
        folders = sorted(self.folder.glob("data/*/[0-9]*"))[-(years or 0) :]
        runs = [
            self.program("TAM", year / "responses.csv", f"anchors-{year.name}.csv")
            for year in folders
        ]
        return Timing(
            sum(r.seconds for r in runs), max(r.megabytes for r in runs), values=runs[-1].values
        )

    def pipeline(self, row: str) -> None:
        self.make(row)
        self.line(row, "rasch run", self.whole_run, ours=True)
        self.line(row, "floor: PyArrow reads the responses", partial(self.program, "read"))
        if row in ("run", "years") and self.peers("TAM") and self.ours:
            self.line(row, "an R script with TAM", partial(self.median, self.r_script, peer=True))
        if row == "years":
            idle = partial(self.median, partial(self.execute, *RASCH, "run"))
            self.line("idle", "rasch run, with nothing to do", idle, ours=True)
            (self.folder / "Empty").write_text('rule all:\n    input: "config.yaml"\n')
            profile = ("--workflow-profile", HERE.parent / "profiles" / "default")
            for who, file in (
                ("snakemake", HERE.parent / "Snakefile"),
                ("floor: an idle Snakefile", "Empty"),
            ):
                words = (sys.executable, "-m", "snakemake", "-s", file, "-c", "all", *profile)
                self.line("idle", who, partial(self.median, partial(self.execute, *words)))

    def study(self, row: str) -> None:
        replications = max(2, round(40 * self.options.size))
        design = ("share_drifting=0.2", "direction=up", "trait_change=none")

        def run() -> Timing:
            shutil.rmtree(self.folder / "study", ignore_errors=True)  # or it would resume
            whole = self.execute(
                *(*RASCH, "study", "--rule", "robust", "--seed", self.options.seed),
                *("--replications", replications, *(f"--set={setting}" for setting in design)),
            )
            return Timing(whole.seconds / replications, whole.megabytes)

        self.line(
            row,
            "rasch study, for each replication of 21 years",
            partial(self.median, run),
            ours=True,
        )
        if self.peers("TAM"):
            self.execute(*WORKLOADS, "study", "--seed", self.options.seed)
            self.fresh_run()
            self.execute(*WORKLOADS, "results")

            def tam() -> Timing:
                year = self.median(partial(self.r_script, 1), peer=True)
                return Timing(21 * year.seconds, year.megabytes, "21 times one year")

            self.line(row, "an R script with TAM", tam)

    def compile(self, row: str) -> None:
        self.execute(*RASCH, "init", "demo", "--demo")

        def run(*made: str) -> Timing:
            for name in ("results", "reports", *made):
                shutil.rmtree(self.folder / "demo" / name, ignore_errors=True)
            cache = str(self.folder / "demo" / "compiled")
            return self.execute(*RASCH, "run", "-C", "demo", NUMBA_CACHE_DIR=cache)

        first = partial(self.median, partial(run, "compiled"))
        self.line(row, "the demo's first run, which compiles", first, ours=True)
        self.line(row, "the same run again", partial(self.median, run))


ROWS: dict[str, tuple[Callable[[Bench, str], None], str]] = {
    "blocks": (Bench.library, "100,000 candidates, 200 anchors, 20 of 200 pilots in blocks"),
    "random": (Bench.library, "the same, with each candidate's pilots drawn at random"),
    "sparse": (Bench.library, "20,000 candidates, each 100 of 1,000 items, 200 anchored"),
    "five": (Bench.library, "50,000 candidates, 40 items of five categories"),
    **dict.fromkeys(EXAMS, (Bench.library, "a real exam's first year, free")),
    "compile": (Bench.compile, "the cost of a first run"),
    "run": (Bench.pipeline, "the design of `blocks`, from CSV to bank and report"),
    "wide": (Bench.pipeline, "the same with 1,000,000 candidates"),
    "long": (Bench.pipeline, "the same with 1,000,000 candidates, from a long file"),
    "years": (Bench.pipeline, "21 years of 5,000 candidates, and then nothing to do"),
    "bank": (Bench.pipeline, "200,000 candidates, each 150 of 10,000 items"),
    "study": (Bench.study, "the stability study, averaged over 40 replications"),
}
PEERS = ("mirt", "RaschPy", "TAM", "psychotools")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="rows:\n" + "\n".join(f"  {row:10} {about}" for row, (_, about) in ROWS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="by default, all")
    add("--seed", type=int, default=1)
    add("--size", type=float, default=1.0, help="multiplies the number of candidates")
    add("--runs", type=int, default=5, help="of rasch-engine")
    add("--peer-runs", type=int, default=3)
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="give none to time us alone")
    add("--timeout", type=float, default=900, help="seconds for any one process")
    add("--python", default=sys.executable, help="a Python that has mirt and RaschPy")
    add("--tam", default="Rscript", help="an Rscript that has TAM")
    add("--psychotools", default="Rscript", help="an Rscript that has psychotools")
    add("--exams", type=Path, default=HERE.parents[1] / "shared/exams", help="the real exams")
    options = parser.parse_args()
    options.exams = options.exams.resolve()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"unknown rows {sorted(unknown)}; choose from {', '.join(ROWS)}")
    print(f"Seed {options.seed}, size {options.size:g}, {os.cpu_count()} cores.\n")
    print("| Row | Program | Seconds | Peak MB | Times ours | Note |\n|---|---|--:|--:|--:|---|")
    sound = True
    for row in options.rows or ROWS:
        with tempfile.TemporaryDirectory(prefix="rasch-bench-") as folder:
            bench = Bench(options, Path(folder))
            try:
                ROWS[row][0](bench, row)
            except (ChildProcessError, TimeoutError) as error:
                print(f"| {row} | | | | | its data could not be made: {error} |")
                bench.agreed = False
            sound &= bench.agreed
    sys.exit(0 if sound else "A run of ours failed, or a peer's answers disagree with ours.")


if __name__ == "__main__":
    main()
