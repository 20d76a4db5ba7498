"""Copies of real photos: whether they are grouped, which file leads, which are spare, and how long it takes."""

import os
from collections import defaultdict
from itertools import cycle

import imagehash
import numpy as np
from PIL import Image

import lookalike
from benchmarks import hazards
from benchmarks.edits import EDITS
from benchmarks.harness import DATA, Row, costs, seconds
from benchmarks.photo_sets import CALTECH, OASIS, VIEWS, with_edits
from benchmarks.savings import (
    LESSER,
    PLAIN,
    camera_exif,
    encoded,
    scaled,
    shown,
    stripped,
    with_segment,
    write_shuffled,
)
from lookalike.threads import parallel_map

PHASH_BITS = 10
COPIES_EACH = 3


def run(scratch):
    lookalike.Collection(with_edits(scratch / "warm", VIEWS[:1])).duplicates()  # Compiles.
    yield from edited_copies(scratch / "edits", VIEWS[5::8] + CALTECH[17::30] + OASIS[4::9])
    yield from lesser_copies(scratch / "lesser", VIEWS[2::8] + CALTECH[9::25] + OASIS[1::4])
    yield from unsafe_files(scratch / "hazards", OASIS[2::4])
    yield from hard_negatives(scratch / "negatives", OASIS[3::12])
    yield from one_form(scratch / "form")


def timed(measure, folder, goal):
    """The groups of a folder, and a row that compares the time of finding them with that of indexing."""
    collection, groups = lookalike.Collection(folder), []
    indexing = seconds(lambda: collection.update("auto"), 1)
    finding = seconds(lambda: groups.extend(collection.duplicates()), 1)
    return groups, costs(measure.format(len(collection)), finding, "indexing", indexing, goal)


def keepers(groups):
    return {id: group.keep for group in groups for id in (group.keep, *(copy.id for copy in group.copies))}


def spare_ids(groups):
    return {copy.id for group in groups for copy in group.copies if copy.is_spare}


def phashes(folder, ids):
    return {id: imagehash.phash(Image.open(folder / id)).hash.ravel() for id in ids}


def edited_copies(folder, originals):
    groups, time = timed("finding them among {:,}, nearly all copies", with_edits(folder, originals), "1×")
    keeper, hashes, recalls = keepers(groups), phashes(folder, os.listdir(folder)), []
    for edit in EDITS:
        pairs = [(f"{number}_original.jpg", f"{number}_{edit}.jpg") for number in range(len(originals))]
        ours = np.mean([a in keeper and keeper[a] == keeper.get(b) for a, b in pairs])
        theirs = np.mean([(hashes[a] != hashes[b]).sum() <= PHASH_BITS for a, b in pairs])
        recalls.append((ours, theirs))
        yield Row(f"recall, {edit}", f"{ours:.3f}", f"pHash: {theirs:.3f}")
    ours, theirs = np.mean(recalls, axis=0)
    yield Row(f"recall, all edits of {len(originals)} photos", f"{ours:.3f}", f"pHash: {theirs:.3f}", goal="0.99")
    wrong = sum(id.partition("_")[0] != keep.partition("_")[0] for id, keep in keeper.items())
    yield Row("edits in the group of another photo", f"{wrong} of {len(keeper):,}")
    # The grey copy of a photo that was grey already is a plain one.
    on_purpose = [edit for edit in EDITS if edit not in ("halved", "JPEG quality 20", "grey")]
    unsafe = [id for id in spare_ids(groups) if id[id.index("_") + 1 : -4] in ("original", *on_purpose)]
    yield Row(
        "originals and edits called spare", f"{len(unsafe)} of {len(originals) * (len(on_purpose) + 1):,}", goal="0"
    )
    yield time


def lesser_files(originals):
    """For each photo, its original and a few copies by kind. A third of the originals have a camera's tags."""
    makers = {**PLAIN, **LESSER}
    kinds = cycle(np.random.default_rng(0).permutation([*makers, "stripped of metadata"]))

    def files(task):
        number, path, kinds = task
        rng, data = np.random.default_rng(number), stripped(path.read_bytes())
        is_stripped = "stripped of metadata" in kinds
        exif = camera_exif(orientation=1 if is_stripped else int(rng.choice([1, 6, 8])))
        original = with_segment(data, 0xE1, exif.tobytes()) if is_stripped or rng.random() < 0.25 else data
        return {"original": original} | {
            kind: makers[kind](original, rng) if kind in makers else data for kind in kinds
        }

    tasks = [(number, path, [next(kinds) for _ in range(COPIES_EACH)]) for number, path in enumerate(originals)]
    return list(parallel_map(files, tasks))


def lesser_copies(folder, originals):
    sets = lesser_files(originals)
    names = iter(write_shuffled(folder, [data for files in sets for data in files.values()]))
    sets = [{kind: next(names) for kind in files} for files in sets]
    groups, time = timed("finding them among {:,}, three in four being such copies", folder, "1×")
    keeper, spare, leads, goes = keepers(groups), spare_ids(groups), defaultdict(list), defaultdict(list)
    for names in sets:
        # Only a date could tell an original from its identical twin, so either may lead.
        best = {names.pop("original"), names.get("identical")} - {None}
        for kind, name in names.items():
            if kind != "identical":
                leads[kind].append(keeper.get(name) in best)
            if kind not in LESSER:
                goes[kind].append(bool(spare & best) if kind == "identical" else name in spare)
    for kind in sorted({*leads, *goes}, key=str.lower):
        shares = [f"{np.mean(each[kind]):.3f}" if kind in each else "-" for each in (leads, goes)]
        yield Row(f"original leads, and copy is spare: {kind}", ", ".join(shares))
    for measure, results, goal in (
        ("the original leads", leads, "0.99"),
        ("plain copies that are spare", goes, "0.95"),
    ):
        results = np.concatenate(list(results.values()))
        yield Row(f"{measure}, of {len(results)}", f"{results.mean():.3f}", goal=goal)
    yield time


def unsafe_files(folder, photos):
    makers = [
        lambda photo, rng, make=make, save=save: make(photo, rng, save)
        for make in hazards.IN_PIXELS.values()
        for save in hazards.SAVINGS.values()
    ]
    tasks = zip(enumerate(photos), cycle([*makers, *hazards.IN_FILES.values()]))
    pairs = parallel_map(lambda task: task[1](shown(task[0][1].read_bytes()), np.random.default_rng(task[0][0])), tasks)
    needed = write_shuffled(folder, [data for pair in pairs for data in pair])[1::2]
    unsafe = spare_ids(lookalike.Collection(folder).duplicates()) & set(needed)
    yield Row("files with something of their own called spare", f"{len(unsafe)} of {len(needed)}", goal="0")
    shots = lookalike.Collection(DATA / "shots")
    # The set holds one pair twice, under two names.
    wrong = [copy for copy in shots.duplicates().copies if copy.kind != "identical bytes"]
    spare, pairs = sum(copy.is_spare for copy in wrong), len(shots) // 2
    yield Row("real brackets and focus pairs called spare", f"{spare} of {pairs}", goal="0")
    yield Row("the same, called copies", f"{len(wrong)} of {pairs}")


def hard_negatives(folder, photos):
    """Pictures that come in look-alike pairs, each picture with one true copy."""
    rng = np.random.default_rng(0)
    files = list(dict.fromkeys(path.read_bytes() for path in VIEWS[:120] + sorted((DATA / "shots").glob("*/*"))))
    for number, path in enumerate(photos):
        photo = shown(path.read_bytes())
        tags = [{"exif": camera_exif(0, fraction)} if number % 2 else {} for fraction in ("10", "30")]
        files += [encoded(hazards.exposed(photo, rng), quality=92, **each) for each in tags]
    files += [encoded(hazards.receipt(seed, total), "PNG") for seed in range(20) for total in ("45.50", "46.50")]
    names = write_shuffled(folder, [each for data in files for each in (data, encoded(shown(data), quality=75))])
    origin = {name: at // 2 for at, name in enumerate(names)}
    groups = lookalike.Collection(folder).duplicates()
    ours = np.mean([origin[copy.id] == origin[group.keep] for group in groups for copy in group.copies])
    bits = np.array(list(phashes(folder, names).values()))
    first, second = np.nonzero(np.triu([(bits != row).sum(axis=1) <= PHASH_BITS for row in bits], 1))
    peer = f"pHash: {np.mean(first // 2 == second // 2):.3f}"
    yield Row(f"precision among {len(files)} hard negatives and their copies", f"{ours:.3f}", peer)
    wrong = len(lookalike.Collection(DATA / "ukbench").duplicates().copies)
    yield Row("UKBench's different views called copies", f"{wrong} of {len(VIEWS)}", goal="under 1%")


def one_form(folder, count=192):
    screens = parallel_map(lambda seed: hazards.receipt(seed, size=(1080, 2340)), range(count))
    files, copies = [], []
    for number, screen in enumerate(screens):
        files.append(encoded(screen, "PNG", compress_level=1))
        if number % 12 == 0:
            copies.append(encoded(scaled(screen, 0.6), quality=80))
    copies = set(write_shuffled(folder, files + copies)[count:])
    groups, time = timed("finding them among {:,} screenshots of one form", folder, "3×")
    spare = spare_ids(groups)
    yield Row("shrunk screenshots called spare", f"{len(spare & copies)} of {len(copies)}")
    yield Row(
        "other screenshots called copies",
        f"{sum(len(g.copies) for g in groups) - len(spare & copies)} of {count}",
        goal="0",
    )
    yield time
