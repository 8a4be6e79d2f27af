"""What each year is made from, and whether its draft is still that.

Staleness follows content, never modification times: a draft is current if its manifest holds the
hashes of today's inputs and incoming bank, today's settings and this engine's checksum.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from rasch_engine.errors import InputError, listed
from rasch_engine.programme.durable import remove
from rasch_engine.programme.input_hashes import input_hash, stamp
from rasch_engine.programme.inputs import NoResponsesError, starting_bank_files, year_files
from rasch_engine.programme.layout import Programme
from rasch_engine.programme.ledger import Release
from rasch_engine.programme.manifest import (
    MANIFEST,
    SUMMARY,
    Json,
    engine_checksum,
    hash_files,
    read_json,
    sha256,
)
from rasch_engine.programme.settings import Settings, parse_settings
from rasch_engine.programme.state import lost_releases, moved_years, noted_ledger_heads

BANK_FILES = ("bank.parquet", "calibrations.parquet")
HANDED_ON = (*BANK_FILES, SUMMARY)


@dataclass(frozen=True)
class StartingBank:
    """An exam's first year starts from these files, or from nothing."""

    files: list[Path]
    label: str

    def hashes(self) -> dict[str, str]:
        return {path.name: sha256(path) for path in self.files}


@dataclass(frozen=True)
class FromDraft:
    folder: Path

    def hashes(self) -> dict[str, str]:
        return {name: sha256(self.folder / name) for name in HANDED_ON}


@dataclass(frozen=True)
class FromRelease:
    """The year before's latest release, and the releases of each earlier year that has several."""

    release: Release
    corrected: list[list[Release]]

    def hashes(self) -> dict[str, str]:
        hashes = {name: self.release.manifest["outputs"][name] for name in HANDED_ON}
        for *_, earlier in self.corrected:
            hashes[f"{earlier.year}/bank.parquet"] = earlier.manifest["outputs"]["bank.parquet"]
        return hashes


@dataclass(frozen=True)
class AsReleased:
    """The incoming bank that the year's own release holds."""

    release: Release

    def hashes(self) -> dict[str, str]:
        return dict(self.release.manifest["incoming"])


Source = StartingBank | FromDraft | FromRelease | AsReleased


@dataclass(frozen=True)
class YearPlan:
    programme: Programme
    exam: str
    year: str
    settings: Settings
    source: Source
    releases: list[Release]
    previous: "YearPlan | None"

    @property
    def name(self) -> str:
        return f"{self.exam} {self.year}"

    @property
    def release(self) -> Release | None:
        return self.releases[-1] if self.releases else None

    @property
    def results(self) -> Path:
        return self.programme.results(self.exam, self.year)

    @property
    def report(self) -> Path:
        return self.programme.report(self.exam, self.year)

    def discard_draft(self) -> None:
        """Its results, and every page that was drawn from them."""
        for page in ("", "-diff", "-impact"):
            remove(self.programme.report(self.exam, self.year + page))
        remove(self.results)

    @cached_property
    def data(self) -> tuple[Path, str]:
        """The folder of inputs, and its name in messages. An archived year's is in its release."""
        folder = self.programme.data(self.exam, self.year)
        if self.release and not any(folder.glob("[!.]*")):
            return self.release.verified("inputs/") / "inputs", f"{self.release.label}/inputs"
        return folder, f"data/{self.exam}/{self.year}"

    @cached_property
    def files(self) -> list[Path]:
        try:
            return year_files(*self.data)
        except NoResponsesError:
            if self.release is None:
                raise
            raise InputError(
                f"{self.data[1]} has no responses. To correct an archived year, first copy all of "
                f"{self.release.label}/inputs/ there, and then make the change."
            ) from None

    @cached_property
    def inputs(self) -> dict[str, str]:
        return hash_files(self.files, self.data[0], input_hash)

    @contextmanager
    def reading(self) -> Iterator["YearPlan"]:
        """The plan with its inputs as they are now. None may change before the block ends."""
        plan = replace(self)
        bank = self.source.files if isinstance(self.source, StartingBank) else []
        before = {(path, stamp(path)) for path in [*plan.files, *bank]}
        yield plan
        after = {(path, stamp(path)) for path in [*year_files(*plan.data), *bank]}
        if changed := sorted(path for path, _ in before ^ after):
            raise InputError(
                f"{changed[0]} changed while {self.name} was being read. Run again when it is "
                "saved."
            )

    @cached_property
    def origin(self) -> Release | None:
        """The release that founded this base year's scale, if the year has changed since."""
        founding = next((r for r in self.releases if r.manifest["is_base_year"]), None)
        return None if founding is None or self._has_inputs_of(founding.manifest) else founding

    def recipe(self) -> Json:
        """All that the results depend on, as the manifest holds it."""
        return {
            "inputs": self.inputs,
            "incoming": self.source.hashes(),
            "origin": self.origin.manifest["outputs"]["items.parquet"] if self.origin else None,
            "settings": self.settings.model_dump(mode="json"),
            "engine": engine_checksum(),
        }

    @cached_property
    def draft(self) -> Json | None:
        """The draft's manifest, if the draft is whole and current."""
        if self._rests_on_stale_draft:
            return None
        try:
            manifest = read_json(self.results / MANIFEST)
            outputs = [self.results / name for name in manifest["outputs"]]
            whole = hash_files(outputs, self.results) == manifest["outputs"]
        except (InputError, OSError, KeyError, TypeError):
            return None
        current = whole and all(manifest.get(k) == v for k, v in self.recipe().items())
        return manifest if current else None

    @property
    def is_stale(self) -> bool:
        """A year whose files cannot be listed is stale too, so that its own job reports why."""
        try:
            return self.draft is None
        except InputError:
            return True

    def require_draft(self) -> Json:
        if self.draft is None:
            state = "is stale" if (self.results / MANIFEST).exists() else "is missing"
            raise InputError(
                f"the draft of {self.name} {state}: it does not follow from the present inputs, "
                "settings and bank. Run `rasch run` first."
            )
        return self.draft

    @property
    def has_released_files(self) -> bool:
        return self.release is not None and self.release.manifest["inputs"] == self.inputs

    @cached_property
    def is_corrected(self) -> bool:
        """Whether it has no release, or other inputs, settings or bank than its release."""
        if self.release is None or self._rests_on_stale_draft:
            return True
        released = self.release.manifest
        return not self._has_inputs_of(released) or self.source.hashes() != released["incoming"]

    @property
    def differs_from_release(self) -> bool:
        """In what it is made from or, under newer software, in an item value or a score."""
        if self.release is None or self.is_corrected:
            return True
        if self.draft is None or self.draft["values"] == self.release.manifest["values"]:
            return False
        from rasch_engine.programme.values import same_values  # it imports pandas

        released = self.release.verified("items.parquet", "candidates.parquet")
        return not same_values(self.results, released)

    @property
    def _rests_on_stale_draft(self) -> bool:
        before = self.previous if isinstance(self.source, FromDraft) else None
        return before is not None and before.is_stale

    def _has_inputs_of(self, manifest: Json) -> bool:
        # Parsed, so that settings added since have their defaults. How pages look is no correction.
        then = parse_settings(manifest["settings"])
        same_settings = then.model_copy(update={"report": self.settings.report}) == self.settings
        return same_settings and manifest["inputs"] == self.inputs


def plan_exam(programme: Programme, exam: str) -> list[YearPlan]:
    """The exam's years, in order."""
    # Read before the ledger, which a release that is under way writes first.
    noted_head = noted_ledger_heads(programme).get(exam)
    config, ledger = programme.config, programme.ledger(exam)
    years = programme.years(exam, ledger)
    if lost := lost_releases(ledger, noted_head):
        raise InputError(*lost)
    moved = moved_years(programme, exam, ledger)
    plans: list[YearPlan] = []
    for year in years:
        releases, previous = ledger.of(year), plans[-1] if plans else None
        source: Source
        if previous is None:
            label = f"data/{exam}"
            files = starting_bank_files(programme.data(exam), label)
            source = (
                AsReleased(releases[-1]) if releases and not files else StartingBank(files, label)
            )
        elif previous.release is None or (year in moved and _still_carries(previous, releases)):
            source = FromDraft(previous.results)
        elif releases:
            source = AsReleased(releases[-1])
        else:
            corrected = [plan.releases for plan in plans[:-1] if len(plan.releases) > 1]
            source = FromRelease(previous.release, corrected)
        settings = config.settings(exam, year, previous.year if previous else None)
        plans.append(YearPlan(programme, exam, year, settings, source, releases, previous))
    return plans


def _still_carries(before: YearPlan, releases: list[Release]) -> bool:
    """Whether a move onto `before` can give a year with these `releases` another bank."""
    with suppress(InputError):  # the year before reports it
        if before.release and not isinstance(before.source, FromDraft) and not before.is_corrected:
            handed_on = before.release.manifest["outputs"]
            return bool(releases) and not same_bank(releases[-1].manifest["incoming"], handed_on)
    return True


def plan_programme(programme: Programme, exam: str | None = None) -> list[YearPlan]:
    """Every year of every exam, or of one. All exams' problems are reported together."""
    plans, problems = [], []
    for name in programme.exams(exam):
        try:
            plans += plan_exam(programme, name)
        except InputError as error:
            problems += [problem for problem in error.problems if problem not in problems]
    if problems:
        raise InputError(*problems)
    return plans


def of_year(plans: list[YearPlan], year: str) -> list[YearPlan]:
    """That year of each exam that has it."""
    chosen = [plan for plan in plans if plan.year == year]
    if not chosen:
        years = listed(sorted({plan.year for plan in plans}), 30)
        raise InputError(f"there is no year {year!r}. The years are {years}.")
    return chosen


def needed_for(plans: list[YearPlan], year: str | None) -> list[YearPlan]:
    """That year, and the drafts that it starts from; every year if None."""
    if year is None:
        return plans
    needed = set()
    for plan in of_year(plans, year):
        needed.add(plan.name)
        while plan.previous and isinstance(plan.source, FromDraft):
            plan = plan.previous
            needed.add(plan.name)
    return [plan for plan in plans if plan.name in needed]


def same_bank(one: dict[str, str], other: dict[str, str]) -> bool:
    return all(one.get(name) == other.get(name) for name in BANK_FILES)
