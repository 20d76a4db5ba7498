import csv
import io
import json
import os

import pytest

from lookalike import Collection
from lookalike.cli.main import main
from lookalike.sources.folders import Folders
from tests.indexing import best, encoded, photo, write_photos

ODD_NAMES = ["[2024] x/a,b #1%.jpg", "🙂.png", os.fsdecode(b"caf\xe9.png"), "<b>.png", "=1+1.png", "a\nb.png", "C.JPG"]


def listed(folder):
    return sorted(Folders([folder]).scan().files())


def test_system_files_are_ignored_in_silence(tmp_path, caplog):
    names = ["._a.jpg", ".Trashes/b.jpg", "@eaDir/c.jpg", "d/@eaDir/c.jpg/e.jpg", "notes.txt", "__MACOSX/f.png"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("junk")
    os.mkfifo(tmp_path / "pipe.jpg")
    write_photos(tmp_path, [0], "folder.jpg/{}.png")
    info = Collection(tmp_path).info()
    assert (info.images, info.skipped, caplog.text) == (1, {}, "")
    assert not any(map(Folders([tmp_path]).is_found_by_scan, names))


@pytest.fixture
def odd_names(tmp_path):
    """All are GIFs, whatever their names say."""
    folder = tmp_path / os.fsdecode(b"d\xe9j\xe0 [vu]?#")
    for seed, name in enumerate(ODD_NAMES):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(photo(seed), "GIF"))
    return folder


def test_odd_names_from_python(odd_names):
    (odd_names / os.fsdecode(b"\xff.png")).touch()
    index = odd_names.with_name(odd_names.name + " index*")
    Collection(odd_names, index).remove(ODD_NAMES[2])
    collection = Collection(odd_names, index)
    assert collection.add(ODD_NAMES[2]) == [ODD_NAMES[2]]
    assert [best(collection, odd_names / name) for name in ODD_NAMES] == ODD_NAMES
    assert list(collection.info().skipped) == [os.fsdecode(b"\xff.png")]


def test_odd_names_on_the_command_line(odd_names, capsysbinary):
    def output(*flags):
        assert main(["search", str(odd_names), str(odd_names), "--method", "pixels", "-k", "1", *flags]) == 0
        return os.fsdecode(capsysbinary.readouterr().out)

    assert {each["query"]: each["hits"][0]["id"] for each in json.loads(output("--json"))} == {
        name: name for name in ODD_NAMES
    }
    cells = {row["id"] for row in csv.DictReader(io.StringIO(output("--csv")))}
    assert cells == set(ODD_NAMES) - {"=1+1.png"} | {"'=1+1.png"}
    assert len(output().splitlines()) == 1 + len(ODD_NAMES)
    assert output() == output()


def test_links_give_each_file_once(tmp_path):
    folder = write_photos(tmp_path / "photos", [0, 1], "real/{}.png")
    write_photos(tmp_path, [2])
    (folder / "a.png").symlink_to("real/0.png")
    (folder / "z.png").hardlink_to(folder / "real/1.png")
    for name, target in {"up": "..", "real/up": "..", "real/self": ".", "again": "real"}.items():
        (folder / name).symlink_to(target)
    assert listed(folder) == ["real/0.png", "real/1.png"]


def test_links_that_lead_outside_give_each_file_once(tmp_path):
    outside, folder = write_photos(tmp_path / "outside", [0], "deep/{}.png"), tmp_path / "photos"
    folder.mkdir()
    for name, target in {"a.png": "deep/0.png", "b": "deep", "c": "."}.items():
        (folder / name).symlink_to(outside / target)
    assert listed(folder) == ["b/0.png"]


def test_broken_links_are_named(tmp_path):
    (tmp_path / "gone.png").symlink_to("nowhere")
    (tmp_path / "loop.png").symlink_to("loop.png")
    assert list(Collection(tmp_path).info().skipped) == ["gone.png", "loop.png"]


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    write_photos(write_photos(tmp_path, [0]) / "private", [1])
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        assert Collection(tmp_path).info().skipped == {"private/": "Permission denied"}
    info = Collection(tmp_path).info()
    assert (info.images, info.skipped) == (2, {})
