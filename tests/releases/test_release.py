"""What `rasch release` seals and what it refuses, and what `rasch audit` notices."""

import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from programmes import Folder, scores, spread
from released import ANCHORS, NEW, add_year

import rasch_engine
from rasch_engine.programme.manifest import hash_folder, write_json
from rasch_engine.programme.results import read_table, write_table

WHO = ("--by", "Board", "--reason", "Approved")


def test_a_release_holds_all_that_it_rests_on(released):
    folder = released.root / "releases" / "x" / "2023" / "1"
    manifest = json.loads((folder / "manifest.json").read_text())
    before = hashlib.sha256((folder.parents[1] / "2022/1/manifest.json").read_bytes()).hexdigest()
    assert manifest["format_version"] == 1 and manifest["settings"]["cut"] == 0.3
    assert manifest["release"]["rests_on"] == [{"year": "2022", "number": 1, "manifest": before}]
    assert {"inputs/responses.csv", "incoming/bank.parquet", "report.html"} < set(manifest["files"])
    for name, digest in manifest["files"].items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest
    raw = (released.data(2023) / "responses.csv").read_bytes()
    assert (folder / "inputs" / "responses.csv").read_bytes() == raw


def test_releasing_an_unchanged_draft_does_nothing(released):
    sealed = released.hashes("releases")
    assert "nothing to do" in released.rasch("release", 2023, *WHO).out
    assert released.hashes("releases") == sealed


def test_a_stale_draft_and_one_on_an_unreleased_draft_are_refused(released):
    sealed = released.hashes("releases")
    for year in (2026, 2027):
        add_year(released, year, ANCHORS | NEW)
    assert "draft of x 2026 is missing" in released.rasch("release", 2026, *WHO, status=1).err
    error = released.compute().rasch("release", 2027, *WHO, status=1).err
    assert "rests on an unreleased draft of 2026" in error
    released.decide(2026, "unscore,a01,")
    assert "draft of x 2026 is stale" in released.rasch("release", 2026, *WHO, status=1).err
    assert "needs a name" in released.rasch("release", 2026, "--by", " ", *WHO[2:], status=1).err
    assert released.hashes("releases") == sealed


def test_each_review_reason_needs_its_own_line(programme):
    programme.bank(spread("a", 5)).add(2021, scores(spread("a", 5) | spread("n", 25), 300, 1))
    error = (
        programme.decide(2021, "accept_review,few_anchors,")
        .compute()
        .rasch("release", 2021, *WHO, status=1)
        .err
    )
    assert "accept_review,low_anchor_share" in error and "few_anchors" not in error
    programme.decide(2021, "accept_review,few_anchors,", "accept_review,low_anchor_share,")
    programme.compute().release(2021)
    assert (programme.root / "releases/x/2021/1/starting_bank/bank.csv").is_file()


def test_a_new_year_before_a_released_one_is_an_error(released):
    add_year(released, 2019, ANCHORS)
    assert "data/x/2019 is new, but dated before 2025" in released.rasch("run", status=1).err


def test_audit_needs_the_releases_alone(released):
    for name in ("data", "results", "reports", ".rasch"):
        shutil.rmtree(released.root / name)
    (released.root / "config.yaml").unlink()
    assert released.rasch("audit").out.count("verified") == 5
    assert "5 releases verified" in (released.root / "reports" / "audit.html").read_text()


def test_audit_names_any_file_that_is_changed_removed_or_added(released):
    folder = released.root / "releases" / "x" / "2024" / "1"
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) > 12

    def audit_names(path):
        error = released.rasch("audit", 2024, status=1).err
        assert path.relative_to(released.root).as_posix() in error

    for path in files:
        content = path.read_bytes()
        path.unlink()
        audit_names(path)
        path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        audit_names(path)
        path.write_bytes(content)
    for path in (folder / "note.txt", folder / "inputs" / ".late.csv"):
        path.touch()
        audit_names(path)
        path.unlink()
    released.rasch("audit", 2024)


@pytest.mark.parametrize("gone", ["2021/1", "2023", "2025/1", "2025"])
def test_a_missing_release_is_noticed_and_nothing_is_built_on_it(released, gone):
    shutil.rmtree(released.root / "releases" / "x" / gone)
    for command in ("audit", "status"):
        assert f"releases/x/{gone[:4]}/1 is in the ledger" in released.rasch(command, status=1).err


@pytest.mark.parametrize("row", [0, 2, 4, slice(None)])
def test_a_missing_ledger_line_is_noticed(released, row):
    ledger = released.root / "releases" / "x" / "ledger.jsonl"
    lines = ledger.read_text().splitlines(keepends=True)
    del lines[row]
    ledger.write_text("".join(lines))
    assert "is not in releases/x/ledger.jsonl" in released.rasch("audit", 2022, status=1).err


def test_the_loss_of_every_release_is_noticed(released):
    shutil.rmtree(released.root / "releases")
    assert "releases are missing" in released.rasch("audit", status=1).err


def test_an_altered_bank_does_not_feed_the_next_year(released):
    bank = released.root / "releases/x/2025/1/bank.parquet"
    bank.unlink()
    shutil.copy(released.results(2021) / "bank.parquet", bank)
    with pytest.raises(rasch_engine.InputError, match=r"2025/1/bank\.parquet has changed"):
        add_year(released, 2026, ANCHORS).compute()


def test_nothing_is_built_on_releases_restored_from_an_old_backup(released):
    folder = released.root / "releases" / "x"
    shutil.rmtree(folder / "2025")
    lines = (folder / "ledger.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "ledger.jsonl").write_bytes(b"".join(lines[:-1]))
    for words in (["release", 2025, "--by", "B", "--reason", "R"], ["run"], ["status"], ["audit"]):
        assert "Restore releases/x from a backup" in released.rasch(*words, status=1).err
    (released.root / "state" / "x.head").unlink()
    assert released.standings()["2025"] == "draft"


def reseal(released, name, change, **manifest_changes):
    """Alter the newest release, and mend every hash over it."""
    folder = released.root / "releases" / "x" / "2025" / "1"
    table, manifest = read_table(folder, name), json.loads((folder / "manifest.json").read_text())
    for file in (f"{name}.parquet", "manifest.json"):
        (folder / file).unlink()
    write_table(folder, name, change(table))
    write_json(
        folder / "manifest.json", manifest | manifest_changes | {"files": hash_folder(folder)}
    )
    ledger = folder.parents[1] / "ledger.jsonl"
    *lines, last = ledger.read_text().splitlines()
    last = json.loads(last) | {"manifest": hash_folder(folder)["manifest.json"]}
    ledger.write_text("\n".join([*lines, json.dumps(last), ""]))
    (released.root / "state" / "x.head").unlink(missing_ok=True)


def test_audit_tells_tampering_from_a_numerical_difference(released):
    reseal(
        released,
        "candidates",
        lambda table: table.assign(passed=table["passed"] | (table.index < 20)),
    )
    assert "altered and sealed again" in released.rasch("audit", 2025, status=1).err
    reseal(
        released,
        "items",
        lambda table: table.assign(difficulty=table["difficulty"] + 1e-4),
        engine="old",
    )
    error = released.rasch("audit", 2025, status=1).err
    assert "numerical difference under newer versions" in error and "up to 0.0001 logits" in error


def test_what_newer_screening_would_choose_is_only_reported(released):
    reseal(released, "items", lambda table: table.assign(drift=table["item"] == "a03"))
    assert "would judge 'a03' otherwise" in released.rasch("audit", 2025).out


def test_a_newer_format_is_refused_by_name(released):
    ledger = released.root / "releases" / "x" / "ledger.jsonl"
    ledger.write_text(ledger.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "has format version 2" in released.rasch("status", status=1).err


def test_format_version_1_opens_passes_audit_and_feeds_a_new_year(tmp_path):
    """The folder is a promise to users. Never regenerate it: migrate."""
    stored = Folder(shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "stored"))
    assert stored.rasch("audit").out.count("verified") == 4
    bank = rasch_engine.load_bank(stored.root, "x", 2023)
    assert bank.equals(pd.read_parquet(stored.root / "releases/x/2023/1/bank.parquet"))
    assert stored.rasch("diff", 2022, "--from", 1, "--to", 2, "--json").json["items"]
    add_year(stored, 2024, ANCHORS | {"p": 0.0}).rasch("run")
    assert stored.table(2024, "items")["anchored"].sum() >= 15
    assert [c["item"] for c in stored.summary(2024)["carried_corrections"]] == ["p"]
    for year in (2021, 2022, 2023):
        assert stored.rasch("diff", year, "--json").json["candidates"] == []
