"""Copies of real photos, edit by edit, beside imagehash's pHash."""

import imagehash
import numpy as np
from PIL import Image

import lookalike
from benchmarks.edits import EDITS
from benchmarks.harness import DATA, Row, costs, seconds
from benchmarks.photo_sets import CALTECH, OASIS, VIEWS, with_edits

PHASH_BITS = 10


def run(scratch):
    originals = VIEWS[5::8] + CALTECH[17::30] + OASIS[4::9]
    folder = with_edits(scratch / "copies", originals)
    lookalike.Collection(DATA / "affine").duplicates()  # Compiles.
    collection, groups = lookalike.Collection(folder), []
    indexing = seconds(lambda: collection.update("auto"), 1)
    finding = seconds(lambda: groups.extend(collection.duplicates()), 1)
    ids = collection.ids
    keeper = {id: group.keep for group in groups for id in (group.keep, *(copy.id for copy in group.copies))}
    hashes = {id: imagehash.phash(Image.open(folder / id)).hash.ravel() for id in ids}
    recalls = []
    for edit in EDITS:
        pairs = [(f"{number}_original.jpg", f"{number}_{edit}.jpg") for number in range(len(originals))]
        ours = np.mean([a in keeper and keeper[a] == keeper.get(b) for a, b in pairs])
        theirs = np.mean([(hashes[a] != hashes[b]).sum() <= PHASH_BITS for a, b in pairs])
        recalls.append((ours, theirs))
        yield Row(f"recall, {edit}", f"{ours:.3f}", f"pHash: {theirs:.3f}")
    ours, theirs = np.mean(recalls, axis=0)
    yield Row(f"recall, all edits of {len(originals)} photos", f"{ours:.3f}", f"pHash: {theirs:.3f}", goal="0.97")
    origin = {id: id.partition("_")[0] for id in ids}
    ours = np.mean([origin[copy.id] == origin[group.keep] for group in groups for copy in group.copies])
    bits, origins = np.array(list(hashes.values())), np.array(list(origin.values()))
    first, second = np.nonzero(np.triu([(bits != row).sum(axis=1) <= PHASH_BITS for row in bits], 1))
    yield Row("precision", f"{ours:.3f}", f"pHash: {np.mean(origins[first] == origins[second]):.3f}", goal="0.99")
    yield costs(f"finding them among {len(ids):,}, nearly all copies", finding, "indexing", indexing, "1×")
    wrong = sum(len(group.copies) for group in lookalike.Collection(DATA / "ukbench").duplicates())
    yield Row("UKBench's different views called copies", f"{wrong} of {len(VIEWS)}", goal="under 1%")
