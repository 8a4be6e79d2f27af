"""Inputs are hashed once in a run, and never recorded under a hash that they no longer have."""

import hashlib
import os

import pytest
from programmes import scores, spread

from rasch_engine.errors import InputError
from rasch_engine.programme import input_hashes
from rasch_engine.programme.input_hashes import hashing_once, input_hash
from rasch_engine.steps import draft


def rewrite(path, content):
    """In place, and with the old modification time."""
    dates = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))


@pytest.fixture
def hashed(monkeypatch):
    paths, sha256 = [], input_hashes.sha256
    monkeypatch.setattr(input_hashes, "sha256", lambda path: paths.append(path) or sha256(path))
    return paths


def test_each_run_reads_an_input_once(programme, hashed):
    programme.add(2021, scores(spread("a", 10), 50, 1))
    with hashing_once():
        programme.compute().standings()
    assert len(hashed) == 1
    with hashing_once():
        assert programme.standings() == {"2021": "draft"}
    assert len(hashed) == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows gives no time of last change")
def test_a_change_within_a_run_is_hashed_though_size_and_date_are_the_same(tmp_path):
    path = tmp_path / "responses.csv"
    path.write_bytes(b"0")
    with hashing_once():
        for content in (b"1", b"2", b"1", b"3"):
            rewrite(path, content)
            assert input_hash(path) == hashlib.sha256(content).hexdigest()


@pytest.mark.skipif(os.name == "nt", reason="Windows gives no time of last change")
@pytest.mark.parametrize("name", ["2021/responses.csv", "bank.csv", "2021/decisions.csv"])
def test_a_file_that_changes_while_it_is_read_leaves_no_draft(programme, monkeypatch, name):
    programme.add(2021, scores(spread("a", 10), 50, 1)).bank(spread("a", 10))
    path, ingest = programme.data() / name, draft.ingest

    def interrupted(*arguments, **options):
        if not path.exists():
            programme.decide(2021, "unscore,a01,")
            return ingest(*arguments, **options)
        content = path.read_bytes()
        rewrite(path, content.replace(b",1", b",0", 1))
        read = ingest(*arguments, **options)
        rewrite(path, content)  # so that its hash is the same before and after
        return read

    monkeypatch.setattr(draft, "ingest", interrupted)
    with pytest.raises(InputError, match=f"{name} changed while x 2021 was being read"):
        programme.compute()
    assert not programme.results(2021).exists()
