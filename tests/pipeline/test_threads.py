"""Years run in Snakemake's threads, and must round alike in any of them."""

import subprocess
import sys

SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
from rasch_engine.steps.draft import computing

def year():
    with computing("a year"):
        print(max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"))

with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
    for thread in (first, second, first):
        thread.submit(year).result()
"""


def test_blas_has_one_thread_whichever_thread_computes_a_year():
    # In a process of its own, since the limit lasts.
    assert subprocess.check_output([sys.executable, "-c", SCRIPT]).split() == [b"1"] * 3
