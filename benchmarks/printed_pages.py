"""Washington's letters with prints pasted in, and the box of each."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageFilter, ImageOps

from benchmarks.harness import DATA
from benchmarks.photo_sets import CALTECH, OASIS

LETTERS = sorted((DATA / "washington" / "pages").glob("*"))
KINDS = ("grey", "faint", "inked")
_COLUMNS, _ROWS = 3, 5


class Print(NamedTuple):
    """`places` are (page, box)."""

    picture: object
    kind: str
    places: list


def pasted(page, picture, kind, side, angle, centre):
    """Gives the box. A grey or faint print covers the writing; an inked one lies over it, as a stamp does."""
    grey = Image.open(picture).convert("L")
    grey = grey.resize([round(length * side / max(grey.size)) for length in grey.size], Image.Resampling.LANCZOS)
    if kind == "faint":
        grey = grey.point(lambda tone: 130 + 0.35 * tone).filter(ImageFilter.GaussianBlur(0.7))
    if kind == "inked":
        grey = ImageOps.autocontrast(grey).point(lambda tone: 70 + tone * 185 / 255)
    mask = Image.new("L", grey.size, 255).rotate(angle, Image.Resampling.BILINEAR, expand=True)
    grey = grey.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    x, y = round(centre[0] - grey.width / 2), round(centre[1] - grey.height / 2)
    if kind == "inked":
        grey = ImageChops.multiply(grey, page.crop((x, y, x + grey.width, y + grey.height)))
    page.paste(grey, (x, y), mask)
    return x, y, *grey.size


def write_pages(folder, count, prints, places_a_print, seed=0):
    """Each print is 200 to 400 pixels long and turned by up to 25°, anew in each of its places."""
    random = np.random.default_rng(seed)
    pictures = [*random.choice(CALTECH, prints // 2, False), *random.choice(OASIS, prints - prints // 2, False)]
    found = [Print(picture, KINDS[number % len(KINDS)], []) for number, picture in enumerate(pictures)]
    slots = random.permutation(count * _COLUMNS * _ROWS)[: prints * places_a_print]
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        page = Image.open(LETTERS[number % len(LETTERS)]).convert("L")
        # There are only seven letters, so further pages are their mirror images, and both upside down.
        page = ImageOps.mirror(page) if number // len(LETTERS) % 2 else page
        page = page.rotate(180) if number // len(LETTERS) % 4 > 1 else page
        for at in np.flatnonzero(slots // (_COLUMNS * _ROWS) == number):
            cell = np.array([slots[at] % _COLUMNS, slots[at] // _COLUMNS % _ROWS]) + random.uniform(0.4, 0.6, 2)
            each, centre = found[at % prints], cell * page.size / [_COLUMNS, _ROWS]
            box = pasted(page, each.picture, each.kind, random.uniform(200, 400), random.uniform(-25, 25), centre)
            each.places.append((f"{number}.jpg", box))
        page.save(folder / f"{number}.jpg", quality=75)
    return found
