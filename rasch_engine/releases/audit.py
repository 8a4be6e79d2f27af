"""`rasch audit`: check every hash and link, then run each released year again."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rasch_engine.errors import InputError, RaschError, listed
from rasch_engine.programme.columns import numbers
from rasch_engine.programme.layout import Programme
from rasch_engine.programme.ledger import Ledger, Release
from rasch_engine.programme.manifest import (
    INCOMING,
    MANIFEST,
    Json,
    engine_checksum,
    hash_folder,
    read_summary,
)
from rasch_engine.programme.plan import same_bank
from rasch_engine.programme.results import read_table
from rasch_engine.programme.settings import parse_settings
from rasch_engine.programme.state import lost_releases, noted_ledger_heads
from rasch_engine.releases.changes import moved_candidates, moved_items
from rasch_engine.steps.calibrate import Recorded
from rasch_engine.steps.draft import computing, versions
from rasch_engine.steps.incoming import read_incoming
from rasch_engine.steps.ingest import ingest
from rasch_engine.steps.year import run_year

VERIFIED, ALTERED, NUMERICAL = "verified", "altered", "numerical difference"


@dataclass
class ReleaseAudit:
    release: Release
    verdict: str = VERIFIED
    manifest: Json | None = None  # None if it cannot be trusted
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # reported, but no fault
    recomputed: str | None = None  # what was compared


@dataclass(frozen=True)
class ExamAudit:
    exam: str
    head: str | None
    faults: list[str]  # of the ledger
    releases: list[ReleaseAudit]

    @property
    def all_faults(self) -> list[str]:
        return self.faults + [fault for release in self.releases for fault in release.faults]


def audit_programme(programme: Programme, exam: str | None, year: str | None) -> list[ExamAudit]:
    """Needs releases/ alone. The ledger is checked whole even for one year."""
    heads = {
        name: head for name, head in noted_ledger_heads(programme).items() if exam in (None, name)
    }
    ledgers = {name: programme.ledger(name) for name in sorted({*programme.exams(exam), *heads})}
    audits = [
        _audit_exam(ledger, year, heads.get(name))
        for name, ledger in ledgers.items()
        if name in heads or not ledger.is_empty
    ]
    if year is not None and not any(audit.releases or audit.faults for audit in audits):
        raise InputError(f"there is no release of {year!r} to audit. `rasch status` lists them.")
    return audits


def _audit_exam(ledger: Ledger, year: str | None, noted_head: str | None) -> ExamAudit:
    audits = []
    for release in ledger.entries:
        if year in (None, release.year) and release.folder.is_dir():
            audit = ReleaseAudit(release)
            _check_files(audit)
            if audit.manifest:
                audit.faults += _link_faults(release, ledger)
            if audit.faults:
                audit.verdict = ALTERED
            else:
                _recompute(audit)
            audits.append(audit)
    audits.sort(key=lambda audit: (audit.release.year, audit.release.number))
    faults = ledger.faults + lost_releases(ledger, noted_head)
    return ExamAudit(ledger.folder.name, ledger.head, faults, audits)


def _check_files(audit: ReleaseAudit) -> None:
    release = audit.release
    found, sealed = hash_folder(release.folder), {MANIFEST: release.manifest_hash}
    if found.get(MANIFEST) == release.manifest_hash:
        audit.manifest = release.manifest
        sealed |= release.manifest["files"]
    else:
        found = {name: digest for name, digest in found.items() if name == MANIFEST}
    for name in sorted(found.keys() | sealed.keys()):
        if name not in found:
            audit.faults.append(f"{release.label}/{name} has been removed.")
        elif name not in sealed:
            audit.faults.append(f"{release.label}/{name} has been added since it was sealed.")
        elif found[name] != sealed[name]:
            audit.faults.append(f"{release.label}/{name} has been changed: its hash differs.")


def _link_faults(release: Release, ledger: Ledger) -> list[str]:
    manifest, sealed = release.manifest, release.manifest["release"]
    faults = []
    if (manifest["year"], sealed["number"]) != (release.year, release.number):
        faults.append(f"{release.label} was sealed as another year or number.")
    for link in (*sealed["rests_on"], *filter(None, [sealed["supersedes"]])):
        name = f"releases/{release.exam}/{link['year']}/{link['number']}"
        other = next((entry for entry in ledger.entries if entry.reference == link), None)
        if other is None or not other.folder.is_dir():
            faults.append(f"{release.label} refers to {name}, which is missing or was replaced.")
        elif link in sealed["rests_on"][-1:]:
            try:
                if not same_bank(manifest["incoming"], other.manifest["outputs"]):
                    faults.append(f"{release.label} did not start from the bank of {name}.")
            except InputError:
                faults.append(f"{release.label} rests on {name}, whose manifest is altered.")
    return faults


def _recompute(audit: ReleaseAudit) -> None:
    release, manifest = audit.release, audit.release.manifest
    try:
        differences = _differences(audit)
    except RaschError as error:
        differences = [f"it cannot be recomputed: {error.problems[0]}"]
    if not differences:
        return
    then, now = manifest["versions"], versions()
    newer = [
        f"{name} {then.get(name)} to {now[name]}" for name in now if then.get(name) != now[name]
    ]
    if manifest["engine"] != engine_checksum():
        newer.append("the code of rasch-engine")
    audit.verdict = NUMERICAL if newer else ALTERED
    cause = (
        f"Every hash holds: this is a numerical difference under newer versions ({listed(newer)})"
        if newer
        else "The software is the same, so the results were altered and sealed again"
    )
    audit.faults.append(f"{release.label}: {'; '.join(differences)}. {cause}.")


def _differences(audit: ReleaseAudit) -> list[str]:
    release, folder = audit.release, audit.release.folder
    settings, bank = parse_settings(release.manifest["settings"]), read_incoming(folder)
    items, candidates = read_table(folder, "items"), read_table(folder, "candidates")
    label = f"{release.label}/inputs"
    with computing(label):
        administration = ingest(folder / "inputs", label, settings, bank.items, released=True)
        holds = administration.items["item"].isin(items["item"][items["holds_link"]]).to_numpy()
        tables = run_year(
            release.year,
            administration,
            settings,
            bank,
            origin=read_table(folder / INCOMING, "origin") if release.manifest["origin"] else None,
            recorded=Recorded(read_summary(folder)["estimator"], holds),
            diagnose=False,
        ).tables
    audit.recomputed = f"{len(items):,} items and {len(candidates):,} candidates"
    if len(other := moved_items(items, tables["items"], ["drift"])):
        audit.notes.append(
            f"Today's screening would judge {listed(other['item'])} otherwise. The release stands "
            "on the anchors that it recorded."
        )
    people = moved_candidates(candidates, tables["candidates"])
    values = moved_items(items, tables["items"], ["difficulty", "thresholds"])
    differences = []
    if len(values):
        differences.append(
            f"items.parquet differs for {listed(values['item'])}{_by(values, 'difficulty')}"
        )
    if len(people):
        turned = int((people["change"] != "score").sum())
        differences.append(
            f"candidates.parquet differs for {len(people):,} candidates{_by(people, 'measure')}, "
            f"and for {turned:,} in pass or fail"
        )
    return differences


def _by(moved: pd.DataFrame, column: str) -> str:
    gaps = np.abs(numbers(moved[f"{column}_after"]) - numbers(moved[f"{column}_before"]))
    return f" by up to {np.nan_to_num(gaps).max():.2g} logits"
