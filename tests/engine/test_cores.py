"""Threads and lanes change how fast a sum is taken, and never what it is."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pandas as pd
import pytest
from engine.simulated import at_random, draw, named
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from rasch_engine import RaschError, calibrate
from rasch_engine.models import cores
from rasch_engine.models.responses import ABSENT, Responses


@pytest.fixture(scope="module", autouse=True)
def always_in_parts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cores, "_WORTH_A_THREAD", 1)
        yield


def figures(fit):
    return [table.select_dtypes("number") for table in (fit.items, fit.persons)]


@pytest.mark.parametrize("estimator", ["cml", "jml", "mml"])
@pytest.mark.parametrize("polytomous", [0, 4])
def test_any_number_of_threads_gives_the_same_bits(estimator, polytomous, monkeypatch):
    rng = np.random.default_rng(polytomous)
    steps = [*rng.normal(size=27), *(rng.normal(size=(polytomous, 1)) + np.array([-0.5, 0.5]))]
    scores = named(at_random(rng, draw(rng, rng.normal(size=301), steps), 19))
    anchors = pd.Series(steps[:9], scores.columns[:9])
    model = pd.DataFrame({"role": "pilot"}, scores.columns[20:25])
    found = []
    for threads, worth in ((1, 1), (3, 1), (3, 10**12)):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        monkeypatch.setattr(cores, "_WORTH_A_THREAD", worth)
        found.append(figures(calibrate(scores, anchors, estimator, model)))
    for one, three, whole in zip(*found, strict=True):
        assert one.equals(three)
        assert_allclose(one, whole, atol=1e-9)


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), n_persons=st.integers(1, 40), n_items=st.integers(1, 70))
def test_packed_responses_agree_with_their_matrix(seed, n_persons, n_items):
    rng = np.random.default_rng(seed)
    given = rng.random((n_persons, n_items)) < rng.choice([0.1, 0.6, 1.0])
    whole = np.where(given, rng.integers(3, size=given.shape), ABSENT)
    matrix = np.where(given, whole, np.nan)
    persons, items, value = rng.random(n_persons) < 0.7, rng.random(n_items) < 0.6, rng.random(70)
    for responses in (
        Responses.from_matrix(matrix),
        Responses.from_matrix(np.asfortranarray(matrix)),
        Responses.from_columns(list(matrix.T)),
    ):
        assert_array_equal(responses.to_matrix(), whole)
        assert_array_equal(responses.counts, given.sum(axis=0))
        assert_allclose(responses.sets.total(value)[responses.item_set], given @ value[:n_items])
        tally = responses.tally(3 * np.arange(n_items + 1), persons).reshape(-1, 3)
        assert_array_equal(tally, (whole[persons, :, None] == np.arange(3)).sum(axis=0))
        chosen = responses.select(persons=persons, items=items)
        assert_array_equal(chosen.to_matrix(), np.where(items, whole, ABSENT)[persons])


@pytest.mark.parametrize("layout", ["rows", "columns", "separate"])
def test_a_bad_score_in_a_later_part_is_named(layout):
    matrix = np.zeros((50, 6), order="C" if layout == "rows" else "F")
    matrix[41, 4] = 0.5
    table = pd.DataFrame(dict(enumerate(matrix.T)), copy=False) if layout == "separate" else matrix
    with pytest.raises(RaschError, match=r"candidate 41, item 4: 0\.5 is not a score"):
        calibrate(table)


def test_calls_from_several_threads_leave_blas_as_they_found_it():
    rng = np.random.default_rng(1)
    scores = draw(rng, rng.normal(size=200), rng.normal(size=10))
    calibrate(scores)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            fits = list(pool.map(calibrate, [scores] * 8))
        assert threadpool_info() == before
    assert all(figures(fit)[0].equals(figures(fits[0])[0]) for fit in fits)


def test_a_pilots_max_score_does_not_decide_how_the_scored_items_are_summed(monkeypatch):
    rng = np.random.default_rng(2)
    scored = at_random(rng, draw(rng, rng.normal(size=300), rng.normal(size=30)), 20)
    monkeypatch.setattr(cores, "_WORTH_A_THREAD", 100_000)  # just too much for the scored items
    found = []
    for top in (1, 9):
        model = pd.DataFrame({"role": "pilot", "max_score": top}, [30])
        fit = calibrate(np.c_[scored, rng.integers(top + 1, size=300)], None, "cml", model)
        found.append(fit.items["difficulty"][:30])
    assert_array_equal(*found)


def test_the_residual_components_have_the_same_bits_under_any_blas_limit():
    rng = np.random.default_rng(3)
    scores = draw(rng, rng.normal(size=600), rng.normal(size=400))
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            fit = calibrate(scores)
            found.append([fit.loadings, fit.dimensions, fit.candidate_loadings, fit.dependence])
    assert all(one.equals(two) for one, two in zip(*found, strict=True))


def test_work_goes_on_after_the_main_thread_has_ended():
    script = """
import threading
from rasch_engine.models.cores import in_parts

def late():
    threading.main_thread().join()
    print(in_parts(lambda rows: rows.start, 8, 10**9))

threading.Thread(target=late).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[0, 2, 4, 6]"
