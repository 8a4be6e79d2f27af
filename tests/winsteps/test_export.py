"""`rasch export`."""

import csv
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from programmes import Folder, scores, spread
from python_calamine import CalamineWorkbook
from winsteps.controls import calibrate, control_text, measures

import rasch_engine
from rasch_engine.formats import writers
from rasch_engine.formats.winsteps.files import Line
from rasch_engine.formats.winsteps.measure_files import Structure, steps_of
from rasch_engine.programme.inputs import starting_bank_files
from rasch_engine.programme.results import read_table, write_table
from rasch_engine.programme.settings import parse_settings
from rasch_engine.steps.ingest import read_starting_bank

IDS = ["=1+1", "007", "@SUM(A1)", "-2+3", "1e5", "<r>x</r>", "Zoë", "http://a.b", "NA", "-5"]
ITEMS = spread("a", 8) | {"=B1": 0.3, "x; y": 0.1, "gap": [-1, 0, 1], "high": [-1, 1], "p": [0, 1]}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    marked = scores(ITEMS, 300, 5).replace({"gap": {1: 2}, "high": {0: 1}})
    marked.index = pd.Index([*IDS, *marked.index[len(IDS) :]], name="candidate")
    folder = Folder(tmp_path_factory.mktemp("export")).configure()
    folder.add(2024, marked, max_score={"gap": 3, "high": 2, "p": 2}, role={"a02": "pilot"})
    folder.decide(2024, "retire,a03,").compute().release(2024)
    return folder, marked


def test_ids_stay_text_in_the_workbook(released, tmp_path):
    released[0].rasch("export", 2024, "--format", "xlsx", "--out", tmp_path)
    book = CalamineWorkbook.from_path(tmp_path / "x-2024-release-1.xlsx")
    header, *rows = book.get_sheet_by_name("candidates", load_merged_cells=False).to_python()
    assert [row[0] for row in rows[: len(IDS)]] == IDS
    table = released[0].table(2024, "candidates")
    np.testing.assert_allclose(
        [row[header.index("measure")] for row in rows], table["measure"], rtol=1e-14
    )
    assert [row[header.index("passed")] for row in rows] == table["passed"].tolist()
    assert ["version", "release 1"] in book.get_sheet_by_name(
        "summary", load_merged_cells=False
    ).to_python()


def test_a_long_table_goes_on_in_another_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "SHEET_ROWS", 3)
    writers.write_workbook({"t": pd.DataFrame({"n": range(5)})}, tmp_path / "t.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "t.xlsx")
    cells = [
        row[0]
        for name in book.sheet_names
        for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    ]
    assert cells == ["n", 0, 1, "n", 2, 3, "n", 4]


def test_cells_that_a_sheet_cannot_hold_as_they_are(tmp_path):
    table = pd.DataFrame({"=note": ["x" * 40_000, None, "true"], "z": [np.inf, np.nan, 0.5]})
    writers.write_workbook({"t": table}, tmp_path / "t.xlsx")
    sheet = CalamineWorkbook.from_path(tmp_path / "t.xlsx").get_sheet_by_name(
        "t", load_merged_cells=False
    )
    assert sheet.to_python() == [["=note", "z"], ["x" * 32_767, "inf"], ["", ""], ["true", 0.5]]


def test_csv_runs_no_formula_and_keeps_every_digit(released, tmp_path):
    def exported(*more):
        out = released[0].rasch("export", 2024, "--format", "csv", "--out", tmp_path, *more).out
        with (tmp_path / "candidates.csv").open(encoding="utf-8-sig", newline="") as file:
            return out, list(csv.DictReader(file))

    out, rows = exported()
    assert [row["candidate"] for row in rows[:10]] == [
        "'=1+1",
        "007",
        "'@SUM(A1)",
        "'-2+3",
        *IDS[4:],
    ]
    assert "--verbatim" in out and "'-" not in (tmp_path / "bank.csv").read_text()
    assert [float(row["measure"]) for row in rows] == released[0].table(2024, "candidates")[
        "measure"
    ].tolist()
    assert [row["candidate"] for row in exported("--verbatim")[1][:10]] == IDS


def test_a_bank_comes_back_from_winsteps_files_to_the_bit(released, tmp_path):
    released[0].rasch("export", 2024, "--format", "winsteps", "--out", tmp_path)
    back = read_starting_bank(starting_bank_files(tmp_path, "x"), "x", parse_settings({}))
    write_table(tmp_path, "back", back)
    bank = read_table(released[0].results(2024), "bank")
    pd.testing.assert_frame_equal(read_table(tmp_path, "back"), bank, check_exact=True)
    assert {"retired", "pilot"} <= set(bank["status"]) and bank["thresholds"].count() == 3

    # With the comments gone, Winsteps' own columns still hold the values.
    anchors = tmp_path / "iafile.txt"
    anchors.write_text(anchors.read_text().partition("; The rest")[0])
    plain = read_starting_bank(starting_bank_files(tmp_path, "x"), "x", parse_settings({}))
    bank = bank[bank["status"] != "retired"]
    for name in ("item", "difficulty", "max_score"):
        assert plain[name].tolist() == bank[name].tolist()
    ours, theirs = (
        np.concatenate(t["cumulative_thresholds"].dropna().tolist()) for t in (plain, bank)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-13, rtol=0)


def test_anchors_for_a_control_file_follow_its_order_and_units(released, tmp_path):
    folder, marked = released
    marked = marked.drop(columns=["a02", "a03", "x; y"]).iloc[len(IDS) :, ::-1]
    settings = (
        "CODES=0123",
        "GROUPS=0",
        "USCALE=10",
        "UMEAN=50",
        "IAFILE=iafile.txt",
        "SAFILE=safile.txt",
    )
    (tmp_path / "c.txt").write_text(text := control_text(marked, *settings))
    folder.rasch(
        "export", 2024, "--format", "winsteps", "--out", tmp_path, "--control", tmp_path / "c.txt"
    )
    calibrate(tmp_path, text)
    items, bank = measures(tmp_path / "c-ifile.txt"), folder.table(2024, "bank")
    np.testing.assert_allclose(
        items["MEASURE"], 50 + 10 * bank["difficulty"][marked.columns], atol=1e-6
    )
    expected = rasch_engine.calibrate(marked, bank, "jml").persons["measure"]
    np.testing.assert_allclose(
        measures(tmp_path / "c-pfile.txt")["MEASURE"], 50 + 10 * expected, atol=1e-4
    )


@given(st.integers(0, 2), st.lists(st.none() | st.floats(-9, 9), max_size=6), st.floats(-9, 9))
def test_unused_categories_survive_as_steps(lowest, middle, top):
    cumulative = np.array([*[None] * lowest, 0, *middle, top], float)
    back = Structure(Line("s", 1, ""), steps_of(cumulative)).cumulative()
    np.testing.assert_allclose(back, cumulative, atol=1e-12)


def test_which_version_is_exported(released, tmp_path):
    folder = Folder(shutil.copytree(released[0].root, tmp_path / "copy")).configure("cut: 1.0")
    assert "stale" in folder.rasch("export", 2024, "--draft", status=1).err
    out = folder.compute().rasch("export", 2024, "--format", "csv").out
    assert "x 2024, release 1" in out and "add --draft" in out
    assert "x 2024, draft" in folder.rasch("export", 2024, "--format", "csv", "--draft").out
    first, draft = (
        pd.read_csv(folder.root / "exports" / "x" / name / "candidates.csv")["passed"].sum()
        for name in ("2024-release-1", "2024-draft")
    )
    assert first == released[0].summary(2024)["n_passed"] > draft
    assert "release 2" in folder.rasch("export", 2024, "--release", 2, status=1).err
    refused = folder.rasch("export", 2024, "--format", "csv", "--out", folder.data(2024), status=1)
    assert "under a programme's data/" in refused.err


def test_an_export_loses_no_file_of_the_users(released, tmp_path):
    for name in ("items.csv", "iafile.txt"):
        (tmp_path / name).write_text("mine")
    released[0].rasch("export", 2024, "--format", "csv", "--out", tmp_path, status=1)
    released[0].rasch("export", 2024, "--format", "winsteps", "--out", tmp_path)
    assert {(tmp_path / name).read_text() for name in ("items.csv", "iafile.before.txt")} == {
        "mine"
    }


def test_a_bank_of_every_model_starts_another_programme_unchanged(programme, tmp_path):
    marked = scores(spread("a", 6) | {name: [-1, 0, 1] for name in ("r1", "r2", "b", "n")}, 300, 1)
    models = {"r1": "rating_scale", "r2": "rating_scale", "b": "binomial", "n": "poisson"}
    columns = {"model": models, "max_score": dict.fromkeys(["r1", "r2", "b"], 3)}
    programme.add(2024, marked, **columns).add(2025, marked[:250], **columns).compute()
    other = Folder(tmp_path / "other").configure().add(2025, marked[:250], **columns)
    programme.rasch("export", 2024, "--format", "winsteps", "--out", tmp_path / "out")
    shutil.copytree(tmp_path / "out", other.data(), dirs_exist_ok=True)
    incoming = (
        read_table(f.results(2025) / "incoming", "bank") for f in (programme, other.compute())
    )
    pd.testing.assert_frame_equal(*incoming, check_exact=True)


@pytest.mark.parametrize("estimator", ["cml", "jml"])
def test_an_exported_bank_csv_starts_a_programme_as_its_parquet_does(tmp_path, estimator):
    """With unused categories, an extreme item, one on an old scale, and one retired unvalued."""
    marked = scores(ITEMS, 300, 5).replace({"gap": {1: 2}, "high": {0: 1}}).assign(easy=1)
    tops = {"gap": 3, "high": 2, "p": 2}
    first = Folder(tmp_path / "first")
    first.configure(f"estimator: {estimator}, years: {{2024: {{new_scale: true, cut: 0}}}}")
    first.add(2023, scores(spread("a", 9), 300, 4))
    first.add(2024, marked.assign(bad=marked["a01"]), max_score=tops)
    first.decide(2024, "unscore,bad,", "retire,bad,").compute()
    first.rasch("export", 2024, "--format", "csv", "--verbatim", "--out", tmp_path)
    results = []
    for bank in (tmp_path / "bank.csv", first.results(2024) / "bank.parquet"):
        later = Folder(tmp_path / bank.suffix[1:]).configure()
        shutil.copy(bank, later.data())
        later.add(2025, scores(ITEMS | {"easy": -2, "a09": 1.5}, 300, 6), max_score=tops).compute()
        results.append(later.table(2025, "bank"))
        assert later.summary(2025)["estimator"] == estimator
        assert not later.table(2025, "items")["anchored"][["easy", "a09"]].any()
    pd.testing.assert_frame_equal(*results)
