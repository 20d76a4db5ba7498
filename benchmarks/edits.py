"""Edited copies of photos, as people make them."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps


def cropped(image, rng, area):
    width, height = (round(side * area**0.5) for side in image.size)
    x, y = rng.integers(0, [image.width - width + 1, image.height - height + 1]).tolist()
    return image.crop((x, y, x + width, y + height))


def captioned(image, rng):
    image = image.copy()
    draw, band = ImageDraw.Draw(image), image.height // 7
    top = int(rng.choice([0, image.height - band]))
    if rng.random() < 0.6:
        draw.rectangle((0, top, image.width, top + band), ["black", "white"][rng.integers(2)])
    words = " ".join(rng.choice(["summer", "at", "last", "2019", "our", "best", "day", "ever"], 4))
    draw.text(
        (10, top), words, "white", ImageFont.load_default(max(8, band * 0.7)), stroke_width=2, stroke_fill="black"
    )
    return image


def framed(image, rng):
    return ImageOps.expand(
        image, int(min(image.size) * rng.uniform(0.05, 0.15)), ["white", "black", "peru"][rng.integers(3)]
    )


def tilted(image, rng):
    angle = rng.uniform(4, 20) * rng.choice([-1, 1])
    return image.rotate(angle, Image.Resampling.BICUBIC, expand=bool(rng.integers(2)))


EDITS = {
    "halved": lambda image, rng: image.resize((image.width // 2, image.height // 2), Image.Resampling.LANCZOS),
    "JPEG quality 20": lambda image, rng: image,
    "grey": lambda image, rng: image.convert("L"),
    "brightened": lambda image, rng: ImageEnhance.Brightness(image).enhance(rng.uniform(1.2, 1.5)),
    "squeezed": lambda image, rng: image.resize((int(image.width * rng.uniform(0.6, 0.85)), image.height)),
    "cropped to 70%": lambda image, rng: cropped(image, rng, 0.7),
    "cropped to 30%": lambda image, rng: cropped(image, rng, 0.3),
    "tilted": tilted,
    "turned": lambda image, rng: image.rotate(90 * int(rng.integers(1, 4)), expand=True),
    "mirrored": lambda image, rng: ImageOps.mirror(image),
    "captioned": captioned,
    "framed": framed,
}


def save_edit(source, name, path, seed):
    with Image.open(source) as image:
        edited = EDITS[name](image.convert("RGB"), np.random.default_rng(seed))
    edited.save(path, quality=20 if name == "JPEG quality 20" else 90)
