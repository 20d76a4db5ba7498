import itertools
import threading
import time

import joblib
import pytest
import threadpoolctl

from lookalike import UsageError, threads
from tests.indexing import python, write_photos


def test_results_keep_their_order_and_nested_maps_do_not_hang():
    rows = threads.parallel_map(lambda row: sum(threads.parallel_map(abs, range(row))), range(50))
    assert list(rows) == [sum(range(row)) for row in range(50)]


def test_every_core_works():
    all_busy = threading.Barrier(threads.cores(), timeout=60)
    arrivals = threads.parallel_map(lambda item: all_busy.wait(), range(threads.cores()))
    assert sorted(arrivals) == list(range(threads.cores()))


def test_an_error_reaches_the_caller_and_stops_an_endless_map():
    items = itertools.count(-3)
    with pytest.raises(ZeroDivisionError):
        list(threads.parallel_map(lambda item: 1 / item, items, ahead=2))
    assert next(items) <= 1 + 2 * threads.cores()


def test_a_script_with_no_main_guard_searches_from_many_threads(tmp_path):
    (tmp_path / "script.py").write_text("""
import sys
from concurrent.futures import ThreadPoolExecutor
import lookalike

print("started")
def search(number):
    collection = shared if number % 2 else lookalike.Collection(sys.argv[1])
    method = ("auto", "eacsm", "bov", "js")[number // 2 % 4]
    return collection.search(f"{sys.argv[1]}/0{number % 4}.bmp", method=method)[0].id

shared = lookalike.Collection(sys.argv[1])
print(*ThreadPoolExecutor(8).map(search, range(16)))
""")
    result = python(tmp_path / "script.py", write_photos(tmp_path / "photos", range(4)))
    assert result.stdout.split() == ["started", *["00.bmp", "01.bmp", "02.bmp", "03.bmp"] * 4], result.stderr


def test_jobs_limit_the_threads_and_the_default_follows_a_quota(monkeypatch):
    def workers():
        return set(threads.parallel_map(lambda _: time.sleep(0.01) or threading.current_thread(), range(24)))

    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    monkeypatch.setattr(threads, "_allowed_cores", threads._allowed_cores.__wrapped__)
    for jobs, expected in ((None, 3), (2, 2), (1, 1), (64, 3)):
        threads.set_jobs(jobs)
        assert len(workers()) == threads.cores() == expected
    with pytest.raises(UsageError, match="at least 1"):
        threads.set_jobs(0)


def test_blas_keeps_to_one_thread_until_the_last_user_leaves():
    def counts():
        return {pool["num_threads"] for pool in threads._native_pools().info()}

    with threadpoolctl.threadpool_limits(2, "blas"):
        with threads.one_blas_thread:
            with threads.one_blas_thread:
                assert counts() == {1}
            assert counts() == {1}
        assert max(counts()) == 2
