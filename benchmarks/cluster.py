"""What Dask costs: two workers of one thread against two threads, all on the same two cores."""

import logging
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from distributed import Client, LocalCluster

from benchmarks.harness import DATA, costs
from lookalike import Collection


def indexing_seconds(scratch, name, scheduler=None):
    # A small run first loads the kernels, as a cluster that stays up has.
    Collection(DATA / "affine", scratch / f"{name}-warm", scheduler=scheduler).update("auto")
    start = time.perf_counter()
    Collection(DATA / "caltech", scratch / name, scheduler=scheduler).update("auto")
    return time.perf_counter() - start


def on_two_cores(scratch):
    # Dask serves HTTP even with no dashboard, by default on every interface.
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    shape = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**shape, scheduler_kwargs=http, silence_logs=logging.ERROR) as cluster, Client(cluster) as client:
        on_workers = indexing_seconds(scratch, "workers", client)
    return on_workers, indexing_seconds(scratch, "threads")


def run(scratch):
    # The thread pool takes its size from the cores that a process has when it starts.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            on_workers, on_threads = fresh.submit(on_two_cores, scratch).result()
    finally:
        os.sched_setaffinity(0, cores)
    yield costs("Index 2,475 photos on two Dask workers", on_workers, "two threads", on_threads, "at most 1.3×")
