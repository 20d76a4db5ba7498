"""Readers and writers at the same time."""

import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from lookalike import Collection
from lookalike.engine import building
from lookalike.errors import InputError, StoreError
from lookalike.sources import rows
from tests.drawings import characters
from tests.indexing import Corner, Mean, Trained, answers, best, photo, write_photos


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", range(6))


def test_a_second_writer_is_told_who_holds_the_lock_and_waits(folder, caplog):
    first, told = Collection(folder), threading.Event()
    caplog.handler.addFilter(lambda record: told.set() or True)
    with ThreadPoolExecutor() as pool, caplog.at_level(logging.WARNING):
        with first.engine.catalog.writing():
            second = pool.submit(lambda: len(Collection(folder)))
            assert told.wait(60)
            assert not second.done()
        assert second.result() == 6
    assert f"Waiting for process {os.getpid()}" in caplog.text


def test_readers_do_not_wait_for_a_writer_that_retrains(folder, monkeypatch):
    Collection(folder).update(Trained())
    write_photos(folder, range(6, 20))
    fit, seen = Mean.fit, []

    def read_then_fit(trainer, sample):
        def read():
            reader = Collection(folder, update=False)
            return len(answers(reader, Trained())[0]), reader.info(verify=True).images

        seen.append(ThreadPoolExecutor().submit(read).result(60))
        return fit(trainer, sample)

    monkeypatch.setattr(Mean, "fit", read_then_fit)
    Collection(folder).update(Trained())
    assert seen == [(20, 20)]


def test_readers_see_whole_commits_while_a_writer_rewrites_everything(folder):
    writer = Collection(folder)
    writer.update("pixels")

    def write():
        for seed in range(6, 42):
            photo(seed).save(folder / f"0{1 + seed % 5}.bmp")
            if seed % 3 == 0:
                writer.update()

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            for reader in (Collection(folder, update=False), writer):
                (hits,) = answers(reader, queries=[0])
                assert (hits[0].id, len(hits)) == ("00.bmp", 6)
        writing.result()


def test_a_snapshot_outlives_a_rebuild_by_another_writer(folder):
    Collection(folder).update("pixels")
    counting, searching = Collection(folder), Collection(folder)
    assert len(counting) == 6
    expected = answers(searching)
    Collection(folder).update(rebuild=True)
    assert len(counting.ids) == 6
    assert answers(searching) == expected


def test_a_layout_brings_its_own_extractor(folder):
    @dataclass(frozen=True, kw_only=True)
    class Forgetful(Trained):
        @property
        def extractors(self):
            return ()

    snapshot = Collection(folder).ready(Forgetful()).snapshot
    assert snapshot.column(Corner(), "values").shape == (6, 4)


def test_the_index_of_a_folder_is_not_taken_for_a_stack(folder, tmp_path):
    Collection(folder, tmp_path / "index").update("pixels")
    np.save(tmp_path / "stack.npy", characters(3))
    with pytest.raises(StoreError, match="not of a stack"):
        len(Collection(tmp_path / "stack.npy", tmp_path / "index"))


def test_a_stack_file_keeps_the_blocks_that_did_not_change(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "SEGMENT_ROWS", 4)
    monkeypatch.setattr(rows, "BLOCK_ROWS", 4)
    stack, path = characters(14), tmp_path / "stack.npy"
    np.save(path, stack[:10])
    collection = Collection(path)
    before = {segment.name for segment in collection.ready("pixels").snapshot.segments}
    np.save(path, stack[[1, 0, *range(2, 13)]])
    assert collection.update().images == 13
    assert len(before & {segment.name for segment in collection.ready("pixels").snapshot.segments}) == 1
    assert [best(collection, stack[row]) for row in (0, 5, 12)] == [1, 5, 12]


def test_a_stack_file_that_shrinks_under_an_open_collection(tmp_path):
    np.save(tmp_path / "stack.npy", characters(60))
    collection = Collection(tmp_path / "stack.npy")
    assert collection.picture(59).size == (28, 28)
    np.save(tmp_path / "stack.npy", characters(2))
    with pytest.raises(InputError, match="no such row"):
        collection.picture(59)
    assert len(collection.search(characters(1)[0], method="pixels")) == len(collection) == 2
