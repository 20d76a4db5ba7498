"""Printed pages to spot words on, with the box of every word."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_TEXT = """harbour captain winter orders letter company regiment morning bridge garden silver market window
journey number powder forest castle thunder village the and of to with from that"""
WORDS = _TEXT.split()


def word_image(word, size=36, margin=6):
    font = ImageFont.load_default(size)
    left, top, right, bottom = font.getbbox(word)
    image = Image.new("L", (right - left + 2 * margin, bottom - top + 2 * margin), 225)
    ImageDraw.Draw(image).text((margin - left, margin - top), word, 30, font)
    return image


def printed_page(seed, size=36, shape=(900, 700), words=WORDS):
    """The page, and (word, box) for each of its words. `size` is the type's, or a function that draws one."""
    random = np.random.default_rng(seed)
    image = Image.new("L", shape, 225)
    draw, boxes, y = ImageDraw.Draw(image), [], 30
    while True:
        height = size(random) if callable(size) else size
        font, x = ImageFont.load_default(height), 30 + int(random.integers(height))
        if y + 1.5 * height > shape[1]:
            break
        while x + font.getlength(word := str(random.choice(words))) < shape[0] - 20:
            draw.text((x, y), word, 30, font)
            left, top, right, bottom = draw.textbbox((x, y), word, font)
            boxes.append((word, (left - 4, top - 4, right - left + 8, bottom - top + 8)))
            x = right + height // 2
        y += round(1.7 * height)
    noisy = np.asarray(image) + random.normal(0, 4, shape[::-1])
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), boxes


def write_pages(folder, count=3, **options):
    """Gives (id, word, box) for every word."""
    folder.mkdir(parents=True, exist_ok=True)
    truth = []
    for seed in range(count):
        image, boxes = printed_page(seed, **options)
        image.save(folder / f"{seed}.png")
        truth += [(f"{seed}.png", word, box) for word, box in boxes]
    return truth


def overlap(first, second):
    """Intersection over union."""
    sides = [
        max(0, min(first[axis] + first[axis + 2], second[axis] + second[axis + 2]) - max(first[axis], second[axis]))
        for axis in (0, 1)
    ]
    shared = sides[0] * sides[1]
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)


def share_found(hits, truth, word, least_overlap=0.5):
    """Of the word's n places, the share that is among the first n hits."""
    places = [(id, box) for id, each, box in truth if each == word]
    first = hits[: len(places)]
    return np.mean(
        [any(hit.id == id and overlap(hit.box, box) >= least_overlap for hit in first) for id, box in places]
    )
