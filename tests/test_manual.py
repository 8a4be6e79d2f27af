"""The manual's commands run, its links lead somewhere, and it lists every setting."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from programmes import RASCH, REPOSITORY, Folder, scores, spread
from winsteps.controls import control_text

from rasch_engine.programme.settings import Settings, load_config
from rasch_engine.simulation.given import gather
from rasch_engine.simulation.study.design import Design, StudySettings

DOCS = REPOSITORY / "docs"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M)


def commands(page):
    """The arguments of each `rasch` command in the page's examples, fenced or indented."""
    text = (DOCS / page).read_text("utf-8").replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"^ *rasch (.*)", text, re.M)]


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
def test_the_three_walks_run_in_order(tmp_path):
    script = [
        text if language == "sh" else f"python <<'PYTHON'\n{text}PYTHON"
        for page in ("yearly-run.md", "corrections.md", "audit.md")
        for language, text in blocks(page)
    ]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", "\n".join(script)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("resting on a superseded bank") == 3
    assert done.stdout.count(" verified ") == 6


def test_the_winsteps_examples_run(programme, monkeypatch):
    items, root = spread("a", 12), programme.root
    marked = scores(items, 200, 1)
    programme.add(2024, marked).compute().release(2024)
    monkeypatch.chdir(root)
    for name in ("control.txt", "next-year.txt"):
        (root / name).write_text(control_text(marked))
    marked.to_csv(root / "responses.csv")
    (root / "items.csv").write_text("\n".join(["item", *items]))
    programme.table(2024, "bank")["difficulty"].to_csv(root / "bank.csv")
    for words in commands("winsteps.md"):
        if "--id" in words:
            marked.rename_axis("ID").assign(Sex=["F", "M"] * 100).to_csv(root / "responses.csv")
        programme.rasch(*words)
    for made in (
        *("control-ifile.txt", "ours/control-pfile.txt", "responses-results/report.html"),
        "exports/x/2024-release-1/iafile.txt",
    ):
        assert (root / made).is_file()


def test_the_simulation_example_runs(tmp_path):
    for words in commands("simulation.md"):
        subprocess.run([*RASCH, *words], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("trial/results/simulated/*/bank.parquet"))) == 8


def test_the_study_examples_run_at_a_small_size(tmp_path):
    folder = Folder(tmp_path, "radiography").configure()
    folder.add(2024, scores(spread("a", 40), 200, 1)).compute()
    (tmp_path / "mine.yaml").write_text(blocks("study.md")[1][1])
    assert Design.of(*gather(tmp_path / "mine.yaml", [], {}, StudySettings.model_fields, {})) == (
        Design.of(*gather(None, [], {}, StudySettings.model_fields, {}))
    )
    small = ("--years=2", "--replications=1", "--set=direction=up", "--set=share_drifting=0.1")
    for number, words in enumerate(w for w in commands("study.md") if "slurm" not in w):
        folder.rasch(*words, *small, "--set=trait_change=none", f"--output=study/{number}")
    assert len(list(tmp_path.glob("study/*/results.parquet"))) == 5


def test_the_settings_page_has_a_valid_example_and_every_setting(tmp_path):
    (tmp_path / "config.yaml").write_text(blocks("settings.md")[0][1])
    config = load_config(tmp_path / "config.yaml", ["radiography"])
    assert config.settings("radiography", "2026", "2025").cut == 0.85
    rows = re.findall(r"^\| (`.*?) \|", (DOCS / "settings.md").read_text("utf-8"), re.M)
    assert set(re.findall(r"\w+", " ".join(rows))) == set(Settings.model_fields)


@pytest.mark.parametrize(
    "page", [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
