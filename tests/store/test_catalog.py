"""A damaged index gives the right answer or says what to do."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from lookalike import Collection, judging
from lookalike.cli.main import main
from lookalike.errors import StoreError
from lookalike.store import bundles
from tests.indexing import Trained, answers, tree, write_photos


class Indexed:
    def __init__(self, root):
        self.folder, self.index, self.sound = write_photos(root / "photos", range(4)), root / "index", root / "sound"
        (self.folder / "empty.png").touch()
        self.catalogue = self.index / "catalog.sqlite"
        self.expected = self.answers()
        shutil.copytree(self.index, self.sound)

    def open(self):
        return Collection(self.folder, self.index)

    def answers(self):
        return answers(self.open(), Trained(), [0])

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.catalogue, isolation_level=None)) as database:
            database.execute(statement, values)

    def is_refused(self):
        """Otherwise it must answer as before, also after a further commit. Leaves the index sound again."""
        (self.folder / "00.bmp").touch()
        message = None
        try:
            assert self.answers() == self.expected
            assert list(self.open().info().skipped) == ["empty.png"]
            assert not judging(self.open()).votes()
        except StoreError as error:
            message = str(error)
        assert message is None or "--rebuild" in message or "upgrade" in message
        shutil.rmtree(self.index)
        shutil.copytree(self.sound, self.index)
        return message is not None


@pytest.fixture
def indexed(tmp_path):
    return Indexed(tmp_path)


DAMAGES = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "changed": lambda path: path.write_bytes(path.read_bytes()[:-1] + bytes([path.read_bytes()[-1] ^ 1])),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_any_damaged_array_is_noticed(indexed, damage, monkeypatch):
    monkeypatch.setattr(bundles, "_ALWAYS_CHECKED_BYTES", 0)
    for path in sorted(indexed.index.rglob("*.npy")):
        DAMAGES[damage](path)
        assert indexed.is_refused(), path


def test_verify_finds_decay_that_left_the_times_alone(indexed, monkeypatch):
    monkeypatch.setattr(bundles, "_ALWAYS_CHECKED_BYTES", 0)
    path = next(indexed.index.glob("segments/*/centred*/values.npy"))
    status, stat = path.stat(), type(path).stat
    DAMAGES["changed"](path)
    monkeypatch.setattr(type(path), "stat", lambda self, **how: status if self == path else stat(self, **how))
    assert indexed.open().ready(Trained())
    with pytest.raises(StoreError, match="not as it was written"):
        indexed.open().info(verify=True)


def test_a_copied_index_is_read_through_only_until_its_next_writer(indexed, monkeypatch):
    monkeypatch.setattr(bundles, "_ALWAYS_CHECKED_BYTES", 0)
    indexed.index = indexed.sound
    (indexed.folder / "00.bmp").touch()
    assert indexed.answers() == indexed.expected
    monkeypatch.setattr(bundles, "zlib", None)
    assert indexed.answers() == indexed.expected


@pytest.mark.parametrize("pattern", ["catalog.sqlite", "segments/*/ids*/ids.npy"])
def test_the_message_names_a_command_that_repairs(indexed, pattern, capsys):
    next(indexed.index.glob(pattern)).write_bytes(b"junk" * 100)
    where = [str(indexed.folder), "--index", str(indexed.index), "--method", "pixels"]
    assert main(["search", str(indexed.folder / "00.bmp"), *where]) == 1
    assert "--rebuild" in capsys.readouterr().err
    assert main(["index", *where, "--rebuild"]) == 0
    assert indexed.answers() == indexed.expected


def test_fuzzed_bytes_of_the_catalogue(indexed):
    random, sound = np.random.default_rng(0), np.fromfile(indexed.catalogue, np.uint8)
    refused = 0
    for trial in range(120):
        fuzzed = sound.copy()
        fuzzed[random.choice(np.flatnonzero(sound), 1 + trial % 3)] = random.integers(256)
        fuzzed[: random.integers(len(sound)) if trial % 10 == 0 else None].tofile(indexed.catalogue)
        refused += indexed.is_refused()
    assert refused > 40


@pytest.mark.parametrize("value", [-1, 1.5, "", "[]", b"\xff"])
def test_foreign_values_in_the_catalogue(indexed, value):
    for table, columns in {"head": "generation body checksum", "segments": "name states body"}.items():
        for column in columns.split():
            indexed.execute(f"UPDATE {table} SET {column} = ?", value)
            assert indexed.is_refused()
    for column in ("id", "signature", "reason"):
        indexed.execute(f"UPDATE files SET {column} = ? WHERE id = ?", value, b"empty.png")
        assert indexed.is_refused() == (column != "signature")


@pytest.mark.parametrize("table", ["head", "segments", "files"])
@pytest.mark.parametrize("statement", ["DELETE FROM", "DROP TABLE"])
def test_lost_rows_and_tables(indexed, statement, table):
    indexed.execute(f"{statement} {table}")
    assert indexed.is_refused()


def test_a_newer_format_is_refused_and_kept(indexed):
    indexed.execute("PRAGMA user_version = 3")
    before = tree(indexed.index)
    with pytest.raises(StoreError, match="upgrade lookalike"):
        indexed.answers()
    with pytest.raises(StoreError, match="upgrade lookalike"):
        indexed.open().update(rebuild=True)
    assert tree(indexed.index).items() >= {(path, before[path]) for path in before if path.name != "writer.lock"}


def test_damaged_decisions_are_never_discarded(indexed):
    (indexed.index / "decisions.sqlite").write_bytes(b"junk" * 100)
    with pytest.raises(StoreError, match="restore it or move it away"):
        indexed.answers()
