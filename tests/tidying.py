"""What the tests of `tidy` share: a small folder with copies, and a view of its files."""

import os
import shutil

from lookalike.sources.holding import HOLDING_NAME
from tests.indexing import write_photos

SPARE = {"old/00 copy.bmp": "00.bmp", "old/deep/01 copy.bmp": "01.bmp", "02 copy.bmp": "02.bmp"}


def copy(original, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(original, path)
    return path


def write_copies(folder):
    write_photos(folder, range(4))
    for number, (name, original) in enumerate(SPARE.items()):
        os.utime(copy(folder / original, folder / name), ns=(0, 10**18 + number))
    return folder


def files_in(folder):
    """The content and date of every file but the journals, by its path."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".jsonl")
    return {path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def by_own_path(folder):
    """As `files_in`, with each held file under the path that it had. No file may be in both places."""
    found = {}
    for path, facts in files_in(folder).items():
        above, is_held, rest = path.partition(f"{HOLDING_NAME}/")
        own = above + rest.partition("/")[2] if is_held else path
        assert own not in found
        found[own] = facts
    return found


def moved(result):
    return {file.id: file.keep for file in result.files}


def reasons(result):
    return dict(result.refused)
