"""Snakemake runs years in several threads, and each must round alike."""

from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from rasch_engine.estimation.blas import one_blas_thread


def threads():
    return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}


def test_any_thread_can_hold_blas_to_one_and_the_last_to_leave_restores_it():
    before, first, second = threads(), one_blas_thread(), one_blas_thread()
    with one_blas_thread():
        assert threads() == {1}
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        assert other.submit(threads).result() == {1}
        with second:
            other.submit(first.__exit__, None, None, None).result()
            assert threads() == {1}
        assert threads() == before
