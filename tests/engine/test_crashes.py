"""Whatever stops a writer, the index opens at its last commit, and the next run finishes the work."""

import errno
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
import sys
import time
from functools import partial

import numpy as np
import pytest

from lookalike import Collection
from lookalike.engine import building
from lookalike.errors import StoreError
from lookalike.features.summary import SUMMARY
from lookalike.sources.picture import content_digest
from tests.indexing import Trained, answers, decoded_files, photo, write_photos

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
KILLS = int(os.environ.get("LOOKALIKE_KILLS", 8))
STOPPED = 3


def contents(folder):
    return {(path.name, content_digest(path.read_bytes())) for path in folder.iterdir()}


class Scene:
    """An index, and changes that make its next writer extract, move, delete, compact, retrain and sweep."""

    def __init__(self, root):
        self.folder, self.before, self.index = write_photos(root / "photos", range(3)), root / "before", root / "index"
        Collection(self.folder, self.before).update(Trained())
        self.known = contents(self.folder)
        (self.folder / "00.bmp").rename(self.folder / "moved.bmp")
        photo(7).save(self.folder / "01.bmp")
        write_photos(self.folder, [3])
        self.known |= contents(self.folder)
        self.expected = answers(Collection(self.folder, root / "fresh"), Trained())

    def start(self, prepare):
        def write():
            prepare()
            try:
                Collection(self.folder, self.index).update(Trained())
            except (KeyboardInterrupt, StoreError):
                sys.exit(STOPPED)

        shutil.rmtree(self.index, ignore_errors=True)
        shutil.copytree(self.before, self.index)
        writer = multiprocessing.get_context("fork").Process(target=write)
        writer.start()
        return writer

    def run(self, prepare):
        writer = self.start(prepare)
        writer.join()
        return writer.exitcode

    def check(self):
        last = Collection(self.folder, self.index, update=False)
        assert last.info(verify=True).images == len(set(last.ids))
        digests = last.engine.ready().snapshot.column(SUMMARY, "digest")
        committed = set(zip(last.ids, map(np.ndarray.tobytes, digests), strict=True))
        assert committed <= self.known
        assert {"01.bmp", "02.bmp"} <= set(last.ids)
        resumed = Collection(self.folder, self.index)
        with decoded_files() as decoded:
            assert answers(resumed, Trained()) == self.expected
        assert set(decoded) <= {id for id, _ in contents(self.folder) - committed}
        with resumed.engine.catalog.writing():
            named = sum(len(bundle.files) for bundle in resumed.engine.catalog.manifest().bundles())
            assert len(list(self.index.rglob("*.npy"))) == named


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "SEGMENT_ROWS", 3)
    return Scene(tmp_path)


def fail_at(step, fault):
    """Call `fault` just before the step-th call that makes something durable or deletes it."""
    count = itertools.count()

    def guarded(function, *arguments, **options):
        if next(count) == step:
            fault()
        return function(*arguments, **options)

    class Connection(sqlite3.Connection):
        def execute(self, statement, *values):
            changes = self.in_transaction and (self.total_changes or statement.startswith("DELETE"))
            return (partial(guarded, super().execute) if changes else super().execute)(statement, *values)

    os.fsync, os.rmdir = partial(guarded, os.fsync), partial(guarded, os.rmdir)
    sqlite3.connect = partial(sqlite3.connect, factory=Connection)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_kill_at_every_step(scene):
    for step in itertools.count():
        status = scene.run(partial(fail_at, step, kill))
        scene.check()
        if status != -signal.SIGKILL:
            break
    assert status == 0
    assert step > 50


@pytest.mark.parametrize("fault", [interrupt, fill_disk])
def test_ctrl_c_and_a_full_disk(scene, fault):
    def prepare(step):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        fail_at(step, fault)

    statuses = set()
    for step in range(0, 120, 11):
        statuses.add(scene.run(partial(prepare, step)))
        scene.check()
    assert statuses - {0} == {STOPPED}


@pytest.mark.parametrize("limit", [0, 140, 1000, 10_000])
def test_writes_that_the_system_cuts_short(scene, limit):
    assert scene.run(partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))) == STOPPED
    scene.check()


def test_kills_at_random_moments(scene):
    start = time.monotonic()
    assert scene.run(lambda: None) == 0
    whole, random, kills = time.monotonic() - start, np.random.default_rng(0), 0
    while kills < KILLS:
        writer = scene.start(lambda: None)
        writer.join(random.uniform(0, whole))
        writer.kill()
        writer.join()
        assert writer.exitcode in (0, -signal.SIGKILL)
        kills += writer.exitcode != 0
        scene.check()
