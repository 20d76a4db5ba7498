"""Drawn stamps and logos, and pages that bear them."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

from tests.pages import printed_page


def round_stamp(text="CITY ARCHIVE OF OLD HARBOUR", side=260):
    stamp, font = Image.new("L", (side, side), 255), ImageFont.load_default(side // 9)
    for number, letter in enumerate(text):
        layer = Image.new("L", stamp.size, 255)
        ImageDraw.Draw(layer).text((side / 2, side * 0.12), letter, 60, font, "mm", stroke_width=1)
        stamp = ImageChops.darker(
            stamp, layer.rotate(-340 * number / len(text), Image.Resampling.BICUBIC, fillcolor=255)
        )
    draw = ImageDraw.Draw(stamp)
    for radius in (0.48, 0.29):
        draw.circle((side / 2, side / 2), radius * side, outline=60, width=4)
    draw.text((side / 2, side / 2), text[:4], 60, ImageFont.load_default(side // 6), "mm", stroke_width=1)
    return stamp


def lettered_stamp(text="RECEIVED", *, framed=True, boldness=2):
    font = ImageFont.load_default(56)
    stamp = Image.new("L", (round(font.getlength(text)) + 50, 96), 255)
    draw = ImageDraw.Draw(stamp)
    draw.text((stamp.width / 2, 48), text, 60, font, "mm", stroke_width=boldness)
    if framed:
        draw.rounded_rectangle((4, 4, stamp.width - 5, 91), 10, outline=60, width=4)
    return stamp


def stamp_on(page, stamp, centre, angle=0, scale=1):
    """Gives its box. A grey stamp is inked over what is there, and a coloured print is pasted on it."""
    grey = stamp.convert("L").resize([round(side * scale) for side in stamp.size], Image.Resampling.LANCZOS)
    grey = grey.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    x, y = round(centre[0] - grey.width / 2), round(centre[1] - grey.height / 2)
    if stamp.mode == "RGB":
        page.paste(225, (x, y, x + grey.width, y + grey.height))
    page.paste(ImageChops.multiply(grey, page.crop((x, y, x + grey.width, y + grey.height))), (x, y))
    return x, y, *grey.size


def large_page(seed):
    return printed_page(seed, 34, (1300, 1900))[0]


def box_of(outline):
    return (*np.min(outline, axis=0), *np.ptp(outline, axis=0))
