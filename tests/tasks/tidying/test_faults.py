"""Whatever stops a run or an undo, every file is in one of its two places, and the next one completes."""

import errno
import itertools
import multiprocessing
import os
import signal
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest

from lookalike import Collection
from lookalike.library import runs
from lookalike.library.journal import Journal
from lookalike.sources.holding import HOLDING_NAME
from lookalike.tasks.tidying import history, moving, renaming
from tests.indexing import write_photos
from tests.tidying import SPARE, by_own_path, files_in, moved, reasons, write_copies

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")
STEPS = [
    *((os, name) for name in ("mkdir", "fsync", "rename", "link", "replace", "unlink", "rmdir")),
    (Journal, "_append"),
    (renaming, "_rename_exclusively"),
]


class Scene:
    def __init__(self, folder):
        self.folder, self.before = write_copies(folder), files_in(folder)
        self.photos = Collection(folder)
        self.found = self.photos.duplicates()

    def apply(self):
        return self.photos.tidy(apply=True, found=self.found)

    def undo_all(self):
        while (result := self.photos.undo_tidy()).files:
            assert result.refused == []
        assert result.refused == []
        assert files_in(self.folder) == self.before
        assert self.photos.tidy_runs() == []


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.setattr(moving, "BATCH_FILES", 2)
    return Scene(tmp_path / "photos")


def fail_from(step, fault, patch):
    """Call `fault` before the step-th call that changes the disk, and before each later one. Gives their counter."""
    count = itertools.count()

    def guard(function):
        def guarded(*arguments, **options):
            if next(count) >= step:
                fault()
            return function(*arguments, **options)

        return guarded

    for owner, name in STEPS:
        patch.setattr(owner, name, guard(getattr(owner, name)))
    return count


def refuse(code, *arguments, **options):
    raise OSError(code, os.strerror(code))


def is_killed(step, action):
    def run():
        fail_from(step, lambda: os.kill(os.getpid(), signal.SIGKILL), pytest.MonkeyPatch())
        action()

    child = FORK.Process(target=run)
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return child.exitcode != 0


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_run_is_killed_at_every_step(scene, goes_on):
    for step in itertools.count():
        was_killed = is_killed(step, scene.apply)
        assert by_own_path(scene.folder) == scene.before
        if goes_on:
            assert scene.apply().refused == []
            assert {file.id: file.keep for file in scene.photos.files_set_aside()} == SPARE
            assert moved(scene.photos.undo_tidy()) == SPARE
        scene.undo_all()
        if not was_killed:
            break
    assert step > 10


@pytest.mark.parametrize("lacks", [(), ("_rename_exclusively",), ("_rename_exclusively", "_link_and_unlink")])
def test_an_undo_is_killed_at_every_step(scene, monkeypatch, lacks):
    for name in lacks:
        monkeypatch.setattr(renaming, name, partial(refuse, errno.ENOTSUP))
    for step in itertools.count():
        assert moved(scene.apply()) == SPARE
        was_killed = is_killed(step, scene.photos.undo_tidy)
        if not lacks:  # Without a rename of one step, a second name or an empty file can be left until the next undo.
            assert by_own_path(scene.folder) == scene.before
        scene.undo_all()
        if not was_killed:
            break
    assert step > 5


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize("is_undo", [False, True])
def test_the_disk_fills_or_turns_read_only_at_every_step(scene, code, is_undo):
    for step in itertools.count():
        if is_undo:
            scene.apply()
        with pytest.MonkeyPatch.context() as patch:
            calls = fail_from(step, partial(refuse, code), patch)
            result = scene.photos.undo_tidy() if is_undo else scene.apply()
        assert sorted([*moved(result), *reasons(result)]) == sorted(SPARE)
        assert {id for id in SPARE if (scene.folder / id).exists() == is_undo} == set(moved(result))
        assert by_own_path(scene.folder) == scene.before
        scene.undo_all()
        if next(calls) <= step:
            break
    assert step > 5


def test_files_come_back_when_the_journal_cannot_be_written(scene, monkeypatch):
    scene.apply()
    monkeypatch.setattr(Journal, "_append", partial(refuse, errno.ENOSPC))
    scene.undo_all()


def test_the_journal_is_on_disk_before_each_move(scene, monkeypatch):
    journal, durable, checked = scene.folder / HOLDING_NAME / "run-1.jsonl", [""], []
    fsync, rename = os.fsync, os.rename

    def syncing(descriptor):
        fsync(descriptor)
        if journal.exists() and os.path.samestat(os.fstat(descriptor), journal.stat()):
            durable[0] = journal.read_text()

    monkeypatch.setattr(os, "fsync", syncing)
    monkeypatch.setattr(os, "rename", lambda old, new: checked.append(Path(old).name in durable[0]) or rename(old, new))
    scene.apply()
    assert checked == [True] * 3


@pytest.mark.parametrize("name", ["_rename_exclusively", "_link_and_unlink", "_claim_and_replace"])
def test_no_way_of_renaming_replaces_a_file(tmp_path, name):
    rename, old, taken, free = getattr(renaming, name), tmp_path / "old", tmp_path / "taken", tmp_path / "free"
    old.write_text("old")
    taken.touch()
    with pytest.raises(FileExistsError):
        rename(str(old), str(taken))
    rename(str(old), str(free))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"taken": "", "free": "old"}


@pytest.mark.parametrize("users", ["one", "two", "two, killed"])
def test_two_runs_with_opposite_preferences_leave_each_picture(tmp_path, monkeypatch, users):
    folder = write_photos(write_photos(tmp_path / "photos", range(3), "a/{}.bmp"), range(3), "b/{}.bmp")
    before, barrier, rename = files_in(folder), FORK.Barrier(2), os.rename
    collections = {"a": Collection(folder), "b": Collection([folder / "a", folder / "b"])}
    found = {name: photos.duplicates(prefer=folder / name) for name, photos in collections.items()}

    def in_step(source, target):
        """Both have checked a pair before either moves its half, and both have moved before either looks again."""
        barrier.wait(20)
        rename(source, target)
        barrier.wait(20)
        if "killed" in users:
            os._exit(0)

    def run(name):
        if users != "one":  # Two users have no lock in common.
            monkeypatch.setattr(runs, "one_at_a_time", lambda library: nullcontext())
            monkeypatch.setattr(os, "rename", in_step)
            monkeypatch.setattr(moving.Checker, "objection", lambda self, move: None)
            read = history.journals_near
            monkeypatch.setattr(history, "journals_near", lambda source: (read(source), barrier.wait(20))[0])
        collections[name].tidy(apply=True, found=found[name])

    children = [FORK.Process(target=run, args=[name]) for name in "ab"]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0]
    assert by_own_path(folder) == before
    if "killed" in users:
        Collection(folder).tidy(apply=True)
    for number in range(3):
        assert any((folder / name / f"{number}.bmp").exists() for name in "ab")
    while Collection(folder).undo_tidy().files:
        pass
    assert files_in(folder) == before


def test_a_run_that_is_still_going_is_not_taken_for_a_killed_one(scene, monkeypatch):
    monkeypatch.setattr(runs, "one_at_a_time", lambda library: nullcontext())
    rename, undone = os.rename, []
    monkeypatch.setattr(os, "rename", lambda *paths: undone.extend(scene.photos.undo_tidy().files) or rename(*paths))
    assert moved(scene.apply()) == SPARE
    assert undone == []
    assert {file.id: file.keep for file in scene.photos.files_set_aside()} == SPARE
