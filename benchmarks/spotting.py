"""Spotting handwritten words on Washington's letters: precision, speed against OpenCV, growth, and the index's size."""

import shutil
from collections import Counter
from functools import partial

import cv2
import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import DATA, Row, costs, faster, seconds
from lookalike import threads
from lookalike.sources.tables.boxes import read_boxes

FOLDER = DATA / "washington"
_TIMED_WORDS = 10


def varied_pages(folder, count):
    """The real pages, and then copies of them that are turned by up to a degree, so that no two are equal."""
    folder.mkdir()
    paths, random = sorted((FOLDER / "pages").iterdir()), np.random.default_rng(0)
    for number in range(count):
        path = paths[number % len(paths)]
        if number < len(paths):
            (folder / path.name).write_bytes(path.read_bytes())
        else:
            turned = Image.open(path).rotate(random.uniform(-1, 1), Image.Resampling.BILINEAR)
            turned.save(folder / f"turned-{number}.jpg", quality=85)
    return folder


def repeated(folder, times):
    """Copies, since an index counts links to one file once. It takes their features from the pages that it has."""
    paths = list(folder.iterdir())
    for number in range(1, times):
        (folder / str(number)).mkdir()
        for path in paths:
            shutil.copyfile(path, folder / str(number) / path.name)
    assert len(lookalike.Collection(folder)) == times * len(paths)
    return folder


def cut_out(name, box):
    x, y, width, height = box
    return np.asarray(Image.open(FOLDER / "pages" / name))[y : y + height, x : x + width]


def halved(image):
    return cv2.resize(np.asarray(image), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def template_matching(pages, word):
    """On every core, as we are, with the pages already decoded and halved."""
    cv2.setNumThreads(1)
    return list(threads.parallel_map(lambda page: cv2.matchTemplate(page, word, cv2.TM_CCOEFF_NORMED).argmax(), pages))


def timings(folder, words):
    """The mean seconds of a word as a region of its page, and as an image of its own."""
    pages = lookalike.Collection(folder)
    regions = [seconds(partial(pages.spot, FOLDER / "pages" / name, region=box), 2) for name, box, _ in words]
    return np.mean(regions), np.mean([seconds(partial(pages.spot, image), 2) for _, _, image in words])


def run(scratch):
    truth = read_boxes(FOLDER / "words.csv")
    labels = [label for label, count in Counter(truth.labels).items() if len(label) >= 3 and count >= 3]
    pages = lookalike.Collection(FOLDER / "pages")
    (result,) = lookalike.evaluate(pages, boxes=FOLDER / "words.csv", classes=labels)
    yield Row(f"mAP of {result.queries} words on {result.images} pages", f"{result.map:.3f}", goal="0.72 on 15 pages")

    pages.update("auto")
    ours, jpegs = pages.info().bytes, sum(path.stat().st_size for path in (FOLDER / "pages").iterdir())
    sizes = (f"{size / len(pages) / 1000:.0f} kB" for size in (ours, jpegs))
    yield Row(
        "a page's index, for `spot` and `search`", next(sizes), f"its JPEG: {next(sizes)}", f"{ours / jpegs:.2f}×", "1×"
    )

    rows = np.random.default_rng(0).choice(np.flatnonzero(np.isin(truth.labels, labels)), _TIMED_WORDS, replace=False)
    words = [(truth.images[row], tuple(truth.boxes[row].tolist())) for row in rows]
    words = [(name, box, cut_out(name, box)) for name, box in words]
    hundred = varied_pages(scratch / "hundred", 100)
    halves = [halved(Image.open(path)) for path in hundred.iterdir()]
    peer = np.mean([seconds(partial(template_matching, halves, halved(image)), 1) for _, _, image in words])
    region, image = timings(hundred, words)
    yield faster("a word over 100 pages, as a region of a page", region, "`matchTemplate`", peer, "20×")
    yield faster("the same, cut out, of unknown resolution", image, "`matchTemplate`", peer, "20×")
    larger, _ = timings(repeated(hundred, 10), words)
    yield costs("a word over 1,000 pages", larger, "100 pages", region, "10×")
