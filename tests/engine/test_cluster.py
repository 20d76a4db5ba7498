"""A real cluster of two worker processes, on loopback."""

import json
import logging
import os
import shutil
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import lookalike
from lookalike import Collection
from lookalike.cli.main import main
from lookalike.engine import building, searching
from lookalike.engine.executors import cluster
from lookalike.errors import ClusterError, StoreError, UsageError
from lookalike.store.bundles import BundleStore
from tests.drawings import characters
from tests.indexing import Corner, Trained, answers, decoded_files, photo, write_photos
from tests.pages import word_image, write_pages

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


@contextmanager
def started(workers):
    # Dask serves HTTP even with no dashboard, by default on every interface.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=quiet,
            silence_logs=logging.CRITICAL,
        ) as machines,
        distributed.Client(machines, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def workers():
    with started(2) as client:
        yield client


@pytest.fixture
def client(workers):
    workers.wait_for_workers(2, timeout=60)
    return workers


@pytest.fixture
def folder(tmp_path):
    """Four labels. Each has a photo, a smaller copy and a turned one."""
    for seed in range(4):
        write_photos(tmp_path / "photos", [seed], "{0}/a.png")
        photo(seed).resize((100, 100)).save(tmp_path / "photos" / f"{seed}/b.jpg", quality=90)
        photo(seed).rotate(20).save(tmp_path / "photos" / f"{seed}/c.png")
    (tmp_path / "photos" / "empty.png").touch()
    return tmp_path / "photos"


@pytest.fixture
def pair(folder, tmp_path, client):
    return Collection(folder, tmp_path / "shared", scheduler=client), Collection(folder, tmp_path / "local")


def test_nothing_listens_beyond_loopback(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    listening = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("method", ["auto", "bov", "minhash", "ldm", "eacsm", "js", "pixels"])
def test_results_equal_local_ones(pair, folder, method):
    shared, local = pair
    with decoded_files() as decoded:
        info = shared.update(method)
    assert len(decoded) <= 2 * (method == "auto"), "only auto's first guess decodes here"
    assert (info.images, list(info.skipped), info.segments) == (12, ["empty.png"], 2)
    for queries in (folder, [photo(1)], [photo(2), photo(9)]):
        assert shared.search_many(queries, 5, method) == local.search_many(queries, 5, method)


def test_a_stack_of_many_segments(client, tmp_path, monkeypatch):
    np.save(path := tmp_path / "stack.npy", stack := characters(40))
    expected = Collection(stack).search_many(stack[:5])
    monkeypatch.setattr(building, "SEGMENT_ROWS", 3)
    shared = Collection(path, scheduler=client)
    assert shared.search_many(stack[:5]) == shared.search_many(path)[:5] == expected


def test_changes_reach_the_workers(pair, folder):
    shared, local = pair
    assert answers(shared, "bov") == answers(local, "bov")
    (folder / "0/a.png").rename(folder / "moved.png")
    shutil.rmtree(folder / "1")
    write_photos(folder, [8])
    assert shared.update().images == local.update().images == 10
    assert answers(shared, "bov") == answers(local, "bov")


def test_every_task_equals_its_local_run(pair, folder, tmp_path):
    new = write_photos(tmp_path / "new", range(4))
    ratings = tmp_path / "ratings.csv"
    ratings.write_text("judge,image,score\n" + "".join(f"j,{seed}/a.png,{seed}\n" for seed in range(4)))

    def run(collection):
        return {
            "evaluate": [replace(each, seconds_per_query=0) for each in lookalike.evaluate(collection, k=2)],
            "duplicates": collection.duplicates(similar=True),
            "against": collection.duplicates(new),
            "match": lookalike.match(new, collection),
            "rank": lookalike.rank(new, collection, ratings).to_json(),
        }

    shared, local = map(run, pair)
    assert shared == local
    assert all(shared.values())


def test_the_coordinator_writes_no_features_and_scans_no_segment(pair, monkeypatch):
    shared, local = pair
    expected = answers(local, Trained())
    monkeypatch.setattr(BundleStore, "write", None)
    monkeypatch.setattr(Trained, "score", None)
    assert answers(shared, Trained()) == expected


def test_the_command_line_takes_an_address(client, folder, capsys):
    arguments = ["search", str(folder / "2/b.jpg"), str(folder), "--method", "eacsm", "--json"]
    assert main([*arguments, "--scheduler", client.scheduler.address]) == 0
    assert json.loads(capsys.readouterr().out)[0]["hits"][0]["id"] == "2/b.jpg"


def die_once(marker):
    """On the first worker that gets here."""
    if distributed.Worker._instances and not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)


@dataclass(frozen=True)
class DeadlyCorner(Corner):
    marker: str

    def finish(self, rows):
        die_once(self.marker)
        return rows


@dataclass(frozen=True, kw_only=True)
class Deadly(Trained):
    marker: str

    def score(self, part, queries):
        die_once(self.marker)
        return super().score(part, queries)


def test_killed_workers_change_no_result(pair, tmp_path):
    shared, local = pair
    indexing, searching = tmp_path / "indexing", tmp_path / "searching"
    method = Deadly(extractor=DeadlyCorner(str(indexing)), marker=str(searching))
    assert answers(shared, method) == answers(local, Trained())
    assert indexing.exists()
    assert searching.exists()
    assert shared.info(verify=True).images == 12


_patches = pytest.MonkeyPatch()


def undo():
    _patches.undo()


@contextmanager
def on_workers(client, change, *arguments, count=1):
    client.run(change, *arguments, workers=list(client.nthreads())[:count])
    try:
        yield
    finally:
        client.run(undo)


def run_another_version():
    _patches.setattr(cluster, "version", lambda package: "0.0.1")


def see_instead(path, other):
    """As a machine does that has something else at this path."""

    def redirect(function):
        return lambda name, *rest, **how: function(str(name).replace(str(path), str(other)), *rest, **how)

    for name in ("stat", "scandir", "access"):
        _patches.setattr(os, name, redirect(getattr(os, name)))


def test_a_worker_of_another_version(client, pair):
    with on_workers(client, run_another_version), pytest.raises(ClusterError, match=r"runs lookalike 0\.0\.1"):
        len(pair[0])


@pytest.mark.parametrize("hidden", ["photos", "shared"])
@pytest.mark.parametrize("instead", ["absent", "empty"])
def test_a_worker_that_lacks_the_share(client, pair, tmp_path, hidden, instead):
    (tmp_path / "empty").mkdir()
    lacking = on_workers(client, see_instead, tmp_path / hidden, tmp_path / instead)
    with lacking, pytest.raises(ClusterError, match=r"cannot see .* shared storage"):
        len(pair[0])
    assert len(pair[0]) == 12


def test_workers_that_lack_some_files_give_no_short_answer(client, pair, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(searching, "_BATCH", 4)
    shared, local = pair
    first_index, second_method = partial(shared.update, "colour"), partial(answers, shared)
    for work in (first_index, second_method, partial(shared.search_many, folder, 1, "colour")):
        lacking = on_workers(client, see_instead, folder / "3", tmp_path / "absent", count=2)
        with lacking, pytest.raises(ClusterError, match="cannot see"):
            work()
        work()
    assert answers(shared) == answers(local)


def test_a_lost_segment(pair):
    shared = pair[0]
    shared.update("pixels")
    shutil.rmtree(next((shared.index_path / "segments").iterdir()))
    with pytest.raises(StoreError, match=r"is missing.*--rebuild"):
        answers(shared)


def test_an_unreachable_scheduler(folder, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="cannot reach a Dask scheduler"):
            Collection(folder, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    with pytest.raises(UsageError, match="an address or a Dask client"):
        Collection(folder, scheduler=8786)


@dataclass(frozen=True)
class Endless(Corner):
    marker: str

    def finish(self, rows):
        Path(self.marker).touch()
        time.sleep(600)


def test_a_scheduler_that_stops_during_a_job(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_WORKERLESS_SECONDS", 1)
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "3s"})
    with impatient, ThreadPoolExecutor() as pool, started(1) as client:
        method = Trained(extractor=Endless(str(tmp_path / "running")))
        indexing = pool.submit(Collection(folder, scheduler=client).update, method)
        while not (tmp_path / "running").exists() and not indexing.done():
            time.sleep(0.05)
        worker = psutil.Process(*client.run(os.getpid).values())
        client.cluster.sync(client.cluster.scheduler.close)
        worker.kill()
        assert isinstance(indexing.exception(120), ClusterError)


def test_a_cluster_with_no_workers_and_then_no_scheduler(folder, monkeypatch):
    monkeypatch.setattr(cluster, "_WORKERLESS_SECONDS", 0.5)
    with started(0) as client:
        collection = Collection(folder, scheduler=client)
        with pytest.raises(ClusterError, match="no workers"):
            len(collection)
    with pytest.raises(ClusterError, match="scheduler is gone"):
        len(collection)


def test_spots_equal_local_ones(tmp_path, client):
    box = write_pages(tmp_path / "pages")[0][2]
    shared = Collection(tmp_path / "pages", tmp_path / "shared", scheduler=client)
    local = Collection(tmp_path / "pages", tmp_path / "local")
    for query, region in (("0.png", box), (word_image("harbour"), None)):
        assert shared.spot(query, 20, region) == local.spot(query, 20, region) != []
