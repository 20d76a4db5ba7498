"""Setting 10,000 files aside and bringing them back, beside hashing and renaming them with no journal and no checks."""

import hashlib
import io
import os
import shutil
import subprocess
import sys

import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import costs, seconds

FILES, FOLDERS = 10_000, 50
KILOBYTES = (200, 10)


def write_folder(root, kilobytes):
    """Each copy has a keeper of its own, so no hash serves twice. Small pictures with padding are quick to index."""
    random, copies = np.random.default_rng(0), []
    for number in range(FILES):
        jpeg = io.BytesIO()
        Image.fromarray(random.integers(0, 256, (24, 24, 3), np.uint8)).save(jpeg, "JPEG")
        content = jpeg.getvalue() + random.bytes(1000 * kilobytes - jpeg.tell())
        for side, name in (("library", f"{number}.jpg"), ("import", f"{number} copy.jpg")):
            path = root / side / f"{number % FOLDERS}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        copies.append(str(path))
    return copies


def hashing_and_renaming(copies, folder):
    """The best of three, with the files put back after each."""
    folder.mkdir()
    moves = [(path, str(folder / os.path.basename(path))) for path in copies]

    def work():
        for path, target in moves:
            with open(path, "rb") as file:
                hashlib.sha256(file.read()).digest()
            os.rename(path, target)

    def once():
        taken = seconds(work, 1)
        for path, target in moves:
            os.rename(target, path)
        return taken

    return min(once() for _ in range(3))


def through_python(root):
    """Seconds to move the files of groups that were found before, and to bring them back."""
    photos, results = lookalike.Collection(root), []
    found = photos.duplicates()
    moving = seconds(lambda: results.append(photos.tidy(apply=True, found=found)), 1)
    undoing = seconds(lambda: results.append(photos.undo_tidy()), 1)
    assert [len(result.files) for result in results] == [FILES, FILES]
    return moving, undoing


def command(*arguments):
    line = [sys.executable, "-m", "lookalike", *map(str, arguments)]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True), 1)


def run(scratch):
    for kilobytes in KILOBYTES:
        root, files = scratch / f"{kilobytes}", f"{FILES:,} files of {kilobytes} kB"
        copies = write_folder(root / "photos", kilobytes)
        baseline = "hashing and renaming them", hashing_and_renaming(copies, root / "renamed")
        moving, undoing = np.min([through_python(root / "photos") for _ in range(2)], axis=0)
        yield costs(f"Moving {files}", moving, *baseline, "at most 3×")
        yield costs("Bringing them back", undoing, *baseline)
        card = root / "photos" / "import", "--against", root / "photos" / "library"
        listing = command("duplicates", *card, "--list-new")
        yield costs("`duplicates --list-new`, where all are saved", listing, *baseline)
        lookalike.Collection(root / "photos").duplicates()
        whole = command("tidy", root / "photos", "--apply")
        assert not any(map(os.path.exists, copies))
        yield costs("`tidy --apply`, which also starts Python and finds the copies", whole, *baseline)
        shutil.rmtree(root)
