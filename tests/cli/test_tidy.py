import json
import os

import pytest

from lookalike.cli.main import main
from lookalike.sources.holding import HOLDING_NAME
from tests.tidying import SPARE, copy, files_in, write_copies


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_copies(tmp_path / "photos")


@pytest.fixture
def run(capfdbinary, folder):
    def run(command, *more, status=0):
        assert main([*command.split(), *more]) == status
        return [os.fsdecode(stream) for stream in capfdbinary.readouterr()]

    return run


def test_the_three_modes_print_the_same_json(run, folder):
    before = files_in(folder)
    plan, applied, undone = (run(f"tidy photos --json {mode}") for mode in ("", "--apply", "--undo"))
    assert plan[0] == applied[0] == undone[0]
    assert {file["id"]: file["keep"] for file in json.loads(plan[0])["files"]} == SPARE
    assert f"would move 3 files to {folder / HOLDING_NAME}" in plan[1]
    assert f"Moved 3 files to {folder / HOLDING_NAME}" in applied[1]
    assert files_in(folder) == before
    assert json.loads(run("tidy photos --undo --json")[0]) == {"files": [], "bytes": 0}


def test_history_and_undo_after_the_index_was_removed(run, folder):
    run("tidy photos --apply")
    run("indexes --remove photos")
    assert [each["run"] for each in json.loads(run("tidy photos --history --json")[0])] == [1]
    assert str(folder / HOLDING_NAME) in run("tidy photos --history")[0]
    assert "run-1/02 copy.bmp" in run("tidy photos --history --run 1")[0]
    assert "Brought back 1 file" in run("tidy photos --undo --file", "photos/02 copy.bmp")[1]
    (folder / "old/00 copy.bmp").write_text("mine")
    out, err = run("tidy photos --undo --run 1 --json", status=1)
    assert len(json.loads(out)["files"]) == 1
    assert "old/00 copy.bmp: Another file has its name" in err


def test_a_file_that_cannot_be_moved_fails_the_command(run, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: os.path.basename(path) != "deep")
    out, err = run("tidy photos --apply --json", status=1)
    assert len(json.loads(out)["files"]) == 2
    assert "1 file could not be moved" in err


def test_keep_is_honoured_until_it_is_undone(run, folder):
    listed = run("duplicates photos --list-copies --keep", "photos/02 copy.bmp")[0].splitlines()
    assert (str(folder / "02.bmp") in listed, str(folder / "02 copy.bmp") in listed) == (True, False)
    assert json.loads(run("tidy photos --json")[0])["files"][0]["id"] == "02.bmp"
    assert str(folder / "02 copy.bmp") in run("duplicates photos --list-copies --unkeep", "02 copy.bmp")[0]


def test_list_new_with_several_libraries(run, folder, tmp_path):
    card = copy(folder / "03.bmp", tmp_path / "card/saved.bmp").parent
    for name in ("clip.mp4", "two\nlines.txt"):
        (card / name).write_text(name)
    copy(card / "clip.mp4", tmp_path / "videos/1.mp4")
    command = "duplicates card --against photos --against videos --list-new"
    assert run(command, "-0")[0] == f"{card}/two\nlines.txt\0"
    assert "add --null" in run(command, status=2)[1]


@pytest.mark.parametrize(
    "command",
    ["tidy photos --apply --undo", "tidy photos --run 1", "tidy photos --file a", "duplicates photos --list-new"],
)
def test_wrong_usage(run, command):
    assert "error" in run(command, status=2)[1]
