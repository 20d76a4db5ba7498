"""Full detail: `search` and `spot` for prints, stamps and regions on pages, and what that costs."""

import time
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFilter

import lookalike
from benchmarks.harness import DATA, Row, costs, seconds
from benchmarks.photo_sets import CALTECH, OASIS, VIEWS, linked
from benchmarks.printed_pages import KINDS, LETTERS, Print, pasted, write_pages
from lookalike.methods.photos.photos import Photos

REDUCED = "At 640 pixels"


def overlap(first, second):
    """Of two boxes: intersection over union."""
    first, second = np.array(first), np.array(second)
    sides = np.minimum(first[:2] + first[2:], second[:2] + second[2:]) - np.maximum(first[:2], second[:2])
    shared = sides.clip(0).prod()
    return shared / (first[2:].prod() + second[2:].prod() - shared)


def is_right(hits, page, box):
    """The first hit is the page. If there is a box, its outline covers that, by half of their union."""
    if not hits or Path(hits[0].id).name != page:
        return False
    outline = np.array(hits[0].outline or [[0, 0]])
    return box is None or overlap([*outline.min(axis=0), *np.ptp(outline, axis=0)], box) >= 0.5


def found_first(measure, collection, cases, goal=""):
    """`cases` are (query, page, box). The baseline needs only the right page."""
    queries = [query for query, *_ in cases]
    ours, before = (collection.search_many(queries, 1, method) for method in ("auto", Photos()))
    share = np.mean([is_right(hits, page, box) for hits, (_, page, box) in zip(ours, cases, strict=True)])
    peer = np.mean([is_right(hits, page, None) for hits, (_, page, _) in zip(before, cases, strict=True)])
    return Row(measure, f"{share:.1%}", f"{REDUCED}: {peer:.1%}", goal=goal)


def photographed(page, random):
    """Askew on a table, unevenly lit and a little soft, in 1,500×2,000 pixels."""
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * 1.2 - 0.1 + random.uniform(-0.07, 0.07, (4, 2))
    frame = np.float32([[0, 0], [0, 2000], [1500, 2000], [1500, 0]])
    matrix = cv2.getPerspectiveTransform(np.float32(corners * page.size), frame)
    soft = np.asarray(page.filter(ImageFilter.GaussianBlur(1.5)))
    seen = cv2.warpPerspective(soft, matrix, (1500, 2000), borderValue=70) * np.linspace(0.65, 1, 1500)
    return Image.fromarray((seen + random.normal(0, 3, seen.shape)).clip(0, 255).astype(np.uint8))


def searches(scratch):
    random, folder = np.random.default_rng(0), scratch / "pages"
    prints = write_pages(folder, 28, 150, 1)
    pages, cases = lookalike.Collection(folder), [(each.picture, *each.places[0]) for each in prints]
    yield found_first("`search`: a print's page first of 28, with its outline; 150 prints", pages, cases, "93%")
    for number, kind in enumerate(KINDS):
        yield found_first(f"… the {kind} ones", pages, cases[number :: len(KINDS)])
    mixed = lookalike.Collection([folder, linked(scratch / "photos", VIEWS)])
    yield found_first("… all, with 500 photos among the pages", mixed, cases, "93%")

    photos = [(photographed(Image.open(path), random), path.name, None) for path in sorted(folder.iterdir())]
    yield found_first("a photo of a page finds it", pages, photos)


def regions(scratch):
    random, cases = np.random.default_rng(3), []
    for letter in LETTERS * 12:
        page, size = Image.open(letter), random.integers([300, 200], [900, 600])
        corner = random.integers(200, page.size - size - 200)
        cases.append((page.crop(np.r_[corner, corner + size].tolist()), letter.name, (*corner, *size)))
    letters = lookalike.Collection([LETTERS[0].parent, linked(scratch / "others", OASIS[:100])])
    yield found_first("a region of 300×200 to 900×600 pixels finds its letter, of 7 among 100 photos", letters, cases)


def stamps_and_strips(scratch):
    random, stamps, panels = np.random.default_rng(1), [], []
    for name in ("stamped", "strips"):
        (scratch / name).mkdir()
    pictures = iter(random.permutation(OASIS))
    for letter in LETTERS:
        page = Image.open(letter).convert("L")
        for centre in ((600, 700), (1400, 1600), (800, 2600)):
            box = pasted(page, picture := next(pictures), "inked", page.width / 4, random.uniform(-25, 25), centre)
            stamps.append((picture, letter.name, box))
        page.save(scratch / "stamped" / letter.name, quality=75)
    yield found_first("an inked stamp a quarter of a page wide", lookalike.Collection(scratch / "stamped"), stamps)
    for number in range(4):
        strip = Image.new("RGB", (500, 8000))
        for top in range(0, 8000, 400):
            strip.paste(Image.open(picture := next(pictures)), (0, top))
            panels.append((picture, f"{number}.jpg", (0, top, 500, 400)))
        strip.save(scratch / "strips" / f"{number}.jpg", quality=85)
    yield found_first("a panel in four strips of 500×8,000", lookalike.Collection(scratch / "strips"), panels)


def places_found(measure, collection, prints, goal=""):
    """A print with n places gets n hits."""
    found = []
    for each in prints:
        hits = collection.spot(each.picture, k=len(each.places))
        found += [any(hit.id == page and overlap(hit.box, box) >= 0.5 for hit in hits) for page, box in each.places]
    return Row(measure, f"{np.mean(found):.1%}", goal=goal)


def spots(scratch):
    prints = write_pages(scratch / "repeated", 14, 45, 4, seed=1)
    pages = lookalike.Collection(scratch / "repeated")
    yield places_found("`spot`: the places of 45 prints, four of each on 14 pages", pages, prints, "90%")
    random, logos = np.random.default_rng(2), [Print(picture, "logo", []) for picture in CALTECH[::150]]
    (scratch / "scenes").mkdir()
    for number, scene in enumerate(sorted((DATA / "camera").iterdir()) * 2):
        photo = Image.open(scene).convert("L")
        for logo, centre in zip(
            random.permutation(len(logos)), product(range(500, 3300, 650), (700, 2000)), strict=False
        ):
            box = pasted(
                photo, logos[logo].picture, "grey", random.uniform(150, 300), random.uniform(-180, 180), centre
            )
            logos[logo].places.append((f"{number}.jpg", box))
        photo.save(scratch / "scenes" / f"{number}.jpg", quality=85)
    scenes = lookalike.Collection(scratch / "scenes")
    yield places_found(
        "… of prints of 150 to 300 pixels at any angle, in 10-megapixel photos",
        scenes,
        [each for each in logos if each.places],
    )


def cost(scratch):
    folder = DATA / "washington" / "pages"

    def index(method):
        lookalike.Collection(folder, scratch / "index").update(method, rebuild=True)
        return lookalike.Collection(folder, scratch / "index").info().bytes / len(LETTERS) / 1000

    jpeg = np.mean([path.stat().st_size for path in LETTERS]) / 1000
    yield Row(
        "a page's index for `search`",
        f"{index('auto'):.0f} kB",
        f"{REDUCED}: {index(Photos()):.0f} kB; its JPEG: {jpeg:.0f} kB",
    )
    cv2.setNumThreads(1)
    grey = cv2.imread(str(LETTERS[0]), cv2.IMREAD_GRAYSCALE)
    peer = seconds(lambda: cv2.SIFT_create().detectAndCompute(grey, None), 1, time.process_time)
    ours = seconds(lambda: index("auto"), 2, time.process_time) / len(LETTERS)
    yield costs("indexing, CPU time a page", ours, "OpenCV's SIFT alone", peer)


def run(scratch):
    yield from searches(scratch)
    yield from regions(scratch)
    yield from stamps_and_strips(scratch)
    yield from spots(scratch)
    yield from cost(scratch)
