"""How `version-1.zip` was made. Run it with commit 3b2f2a9 on the path, and never with a later one.

The archive holds a folder of drawn photos and a stack of drawn glyphs, each with its index, its votes and its
decisions, and `answers.json`: what that release answered for each of `METHODS`.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import lookalike
from tests.drawings import characters
from tests.indexing import Trained, photo

PLAIN = "auto hamming colour bov minhash ldm appearance glyphs strokes pixels eacsm acsm aacsm joint-entropy kl js agm"
METHODS = {name: (name, {}) for name in PLAIN.split()} | {
    "eacsm, aligned": ("eacsm", {"size": 12, "levels": 2, "align": True}),
    "minhash, 50 words": ("minhash", {"words": 50, "sketch_size": 1, "sketches": 8}),
    "a user's own": (Trained(), {}),
}
STACK_METHODS = ("auto", "pixels", "eacsm")
PHOTO_VOTES = [("0.jpg", "1.jpg", False, "ann"), ("1.jpg", "trip/2.jpg", False, "bo"), ("0.jpg", "3.jpg", True, "ann")]
STACK_VOTES = [(4, 0, False, "ann"), (0, 1, False, "ann")]


def answers(photos, glyphs, names):
    def found(collection, query, method, parameters):
        return [[hit.id, hit.score] for hit in collection.search(query, 9, method, **parameters)]

    query = photo(1, 64).rotate(3)
    return {
        "photos": {name: found(photos, query, *METHODS[name]) for name in names["photos"]},
        "glyphs": {name: found(glyphs, characters(1, seed=1)[0], name, {}) for name in names["glyphs"]},
    }


def write(root):
    folder = root / "photos"
    for seed, name in enumerate(["0.jpg", "1.jpg", "trip/2.jpg", "3.jpg", "removed.jpg", ".hidden/added.jpg"]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        photo(seed, 64).save(folder / name, quality=90)
    shutil.copy(folder / "0.jpg", folder / "twin.jpg")
    photo(3, 64).save(folder / "coarse.jpg", quality=60)
    np.save(root / "glyphs.npy", characters(6))
    photos = lookalike.Collection(folder, root / "photos-index")
    glyphs = lookalike.Collection(root / "glyphs.npy", root / "glyphs-index")
    photos.add(".hidden/added.jpg")
    photos.remove("removed.jpg")
    photos.dismiss("3.jpg", "coarse.jpg")
    glyphs.remove(2)
    for collection, votes in ((photos, PHOTO_VOTES), (glyphs, STACK_VOTES)):
        for winner, loser, tie, judge in votes:
            lookalike.judging(collection).vote(winner, loser, tie=tie, judge=judge)
    (root / "answers.json").write_text(
        json.dumps(answers(photos, glyphs, {"photos": METHODS, "glyphs": STACK_METHODS}))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", scratch)
