"""Photo search: quality, and the cost of indexing."""

import shutil
import time

import cv2
import imagehash
import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import DATA, Row, costs, seconds
from benchmarks.photo_sets import CALTECH, VIEWS, linked
from lookalike.algorithms.local.geometry import mapped


def quality(scratch):
    hashes = np.array([imagehash.phash(Image.open(path)).hash.ravel() for path in VIEWS])
    nearest = np.argsort((hashes[:, None] != hashes).sum(axis=2), kind="stable")[:, :4]
    peer = (nearest // 4 == np.arange(len(VIEWS))[:, None] // 4).sum(axis=1).mean()
    goals = {"auto": "3.97", "hamming": "", "colour": "", "bov": "3.4", "ldm": "3.8", "minhash": ""}
    for result in lookalike.evaluate(DATA / "ukbench", method=list(goals), k=3):
        name = f"`{result.method}`, views in the top 4 of UKBench's 500"
        yield Row(name, f"{1 + 3 * result.precision_at[3]:.3f}", f"pHash: {peer:.2f}", goal=goals[result.method])
    covers = linked(scratch / "covers", [*(DATA / "dvd" / "covers").glob("*/*"), *CALTECH])
    (result,) = lookalike.evaluate(covers, DATA / "dvd" / "photos", k=1)
    yield Row(f"`auto`, top-1 of DVD photos among {result.images:,}", f"{result.precision_at[1]:.2f}", goal="0.99")
    errors = []
    for folder in sorted((DATA / "affine").iterdir()):
        size = Image.open(folder / "img1.jpg").size
        for hit in lookalike.Collection(folder).search(folder / "img1.jpg")[1:]:
            true = mapped(np.loadtxt(folder / f"H1to{hit.id[3]}p"), np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size)
            errors.append(np.linalg.norm(hit.outline - true, axis=1).mean() if hit.outline else np.nan)
    found = f"{np.isfinite(errors).sum()} of {len(errors)} verified"
    yield Row(
        "outlines against the true homographies",
        f"{found}; off by {np.nanmedian(errors):.1f} px (median), {np.nanmax(errors):.1f} at most",
    )


def indexing(scratch):
    def index(folder):
        lookalike.Collection(folder, scratch / "index").update("auto", rebuild=True)

    cv2.setNumThreads(1)
    greys, sift = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in VIEWS[::10]], cv2.SIFT_create()
    peer = seconds(lambda: [sift.detectAndCompute(grey, None) for grey in greys], 2, time.process_time) / len(greys)
    ours = seconds(lambda: index(DATA / "ukbench"), 2, time.process_time) / len(VIEWS)
    yield costs("indexing for `auto`, CPU time a 640×480 photo", ours, "OpenCV's SIFT alone", peer, "0.33×")
    wall = seconds(lambda: index(DATA / "ukbench"), 2) / len(VIEWS)
    yield costs("the same, by the clock", wall, "its CPU time", ours)
    info = lookalike.Collection(DATA / "ukbench", scratch / "index").info()
    yield Row("disk a photo", f"{info.bytes / info.images / 1000:.0f} kB", goal="80 kB")

    large = [scratch / "large" / f"{number}.jpg" for number in range(120)]
    large[0].parent.mkdir()
    for number, path in enumerate(large):
        shutil.copy(sorted((DATA / "camera").iterdir())[number % 3], path)
        with path.open("ab") as file:
            file.write(bytes([number]))  # Other bytes, so that no features are reused.

    def reduced_decode(path):
        with Image.open(path) as image:
            image.draft(None, (640, 480))
            image.load()

    decode = seconds(lambda: list(map(reduced_decode, large)), 2, time.process_time) / len(large)
    ours = seconds(lambda: index(scratch / "large"), 2, time.process_time) / len(large)
    yield costs("a 10-megapixel JPEG", ours, "its reduced decode and a third of that SIFT", decode + peer / 3, "1×")


def run(scratch):
    yield from quality(scratch)
    yield from indexing(scratch)
