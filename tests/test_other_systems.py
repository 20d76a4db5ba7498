"""What Windows, macOS and older Linux do differently to the walk and the store, simulated."""

import os
import sqlite3
import unicodedata
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import lookalike
from lookalike import Collection
from tests.drawings import characters
from tests.indexing import best, photo, write_photos


def test_sqlite_without_returning(tmp_path, monkeypatch):
    class Old(sqlite3.Connection):
        def execute(self, statement, *values):
            if "RETURNING" in statement.upper():
                raise sqlite3.OperationalError('near "RETURNING": syntax error')
            return super().execute(statement, *values)

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Old))
    photos = Collection(write_photos(tmp_path, range(3)))
    photos.remove("02.bmp")
    lookalike.judging(photos).vote("00.bmp", "01.bmp")
    assert best(photos, photo(1)) == "01.bmp"


def test_entries_without_inodes_still_give_each_file_once(tmp_path, monkeypatch):
    class Entry:
        def __init__(self, entry):
            self._entry = entry

        def __getattr__(self, name):
            return getattr(self._entry, name)

        def stat(self, **how):
            mode, _, _, _, *rest = self._entry.stat(**how)
            return os.stat_result((mode, 0, 0, 0, *rest))

    @contextmanager
    def as_on_windows(path):
        with scandir(path) as entries:
            yield map(Entry, entries)

    write_photos(tmp_path, [0])
    (tmp_path / "a link.bmp").symlink_to("00.bmp")
    (tmp_path / "hard.bmp").hardlink_to(tmp_path / "00.bmp")
    photos, scandir = Collection(tmp_path), os.scandir
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", as_on_windows)
        assert list(photos.source.scan().files()) == ["00.bmp"]


def test_a_stack_file_is_not_left_mapped(tmp_path):
    np.save(tmp_path / "stack.npy", characters(5))
    stack = Collection(tmp_path / "stack.npy")
    assert best(stack, stack.picture(3).matrix.copy()) == 3
    assert str(tmp_path / "stack.npy") not in {each.path for each in psutil.Process().memory_maps()}


def test_the_paths_of_an_index_leave_room_below_260_characters(tmp_path):
    photos = Collection(write_photos(tmp_path / ("long name " * 9), range(3)))
    photos.update("auto,bov,minhash,ldm")
    home = Path(os.environ["LOOKALIKE_HOME"])
    assert max(len(str(path.relative_to(home))) for path in home.rglob("*")) < 160


def test_other_spellings_of_a_name_mean_the_same_image_and_index(tmp_path, monkeypatch):
    def ignoring_spelling(function, path, *arguments, **options):
        on_disk = str(path)
        for name in names:
            for other in (name.lower(), unicodedata.normalize("NFC", name)):
                on_disk = on_disk.replace(f"/{other}", f"/{name}")
        return function(on_disk, *arguments, **options)

    names = "Photos", unicodedata.normalize("NFD", "Café.bmp")
    folder = write_photos(tmp_path / names[0], [0], names[1])
    for function in ("stat", "lstat"):
        monkeypatch.setattr(os, function, partial(ignoring_spelling, getattr(os, function)))
    photos = Collection(tmp_path / "photos")
    assert photos.index_path == Collection(folder).index_path
    assert photos.id_of("Café.bmp") == names[1]
