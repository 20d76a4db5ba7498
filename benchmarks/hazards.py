"""Pairs that look like copies, of which the second has something that the first lacks. It is never spare."""

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont

from benchmarks.savings import camera_exif, encoded, scaled, with_segment

SAVINGS = {
    "PNG": lambda image: encoded(image, "PNG", compress_level=1),
    "JPEG": lambda image: encoded(image, quality=85),
    "shrunk JPEG": lambda image: encoded(scaled(image, 0.6), quality=80),
    "WebP": lambda image: encoded(image, "WEBP", quality=80, method=2),
}


def receipt(seed, total=None, size=(720, 1280)):
    """A phone's screen. Only its number, its time and its total change with the seed."""
    rng, screen, unit = np.random.default_rng(seed), Image.new("RGB", size, (244, 245, 247)), size[0] / 36
    draw, font = ImageDraw.Draw(screen), ImageFont.load_default(1.3 * unit)
    draw.rectangle((0, 0, size[0], 6 * unit), (20, 80, 160))
    draw.text((2 * unit, 2 * unit), "Payment received", "white", ImageFont.load_default(2 * unit))
    draw.rounded_rectangle((unit, 8 * unit, 35 * unit, 50 * unit), unit, "white")
    lines = {
        "Paid to": "Corner bakery",
        "Paid with": "Card ending 4410",
        "Receipt": f"{rng.integers(10**5, 10**6)}",
        "Time": f"{rng.integers(10, 24)}:{rng.integers(10, 60)}",
        "Category": "Groceries",
        "Status": "Completed",
        "Total": total or f"{rng.uniform(10, 99):.2f}",
    }
    for row, (label, value) in enumerate(lines.items()):
        draw.text((3 * unit, (11 + 5.5 * row) * unit), label, (110, 110, 120), font)
        draw.text((19 * unit, (11 + 5.5 * row) * unit), value, (15, 15, 20), font)
    return screen


def exposed(photo, rng):
    """With a sensor's noise."""
    noisy = np.asarray(photo) + rng.normal(0, 2.5, (photo.height, photo.width, 3))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def _spot(photo, rng):
    return rng.integers(20, np.array(photo.size) - 50).tolist()


def _opposite(photo, place):
    return "black" if photo.convert("L").getpixel(tuple(place)) > 128 else "white"


def _dotted(photo, rng):
    """As small as a red eye."""
    photo, (x, y) = photo.copy(), _spot(photo, rng)
    red, green, _ = photo.getpixel((x, y))
    ImageDraw.Draw(photo).circle((x, y), 4, (30, 30, 30) if red - green > 60 else (210, 20, 20))
    return photo


def _signed(photo, rng):
    photo, (x, y) = photo.copy(), _spot(photo, rng)
    ImageDraw.Draw(photo).text((x, y), "seen", _opposite(photo, (x + 12, y + 8)), ImageFont.load_default(14))
    return photo


def _healed(photo, rng):
    """The busiest spot is painted out."""
    pixels = np.asarray(photo)
    detail = cv2.blur(np.abs(cv2.Laplacian(pixels[..., 1], cv2.CV_32F)), (15, 15))
    y, x = np.unravel_index(detail.argmax(), detail.shape)
    mask = cv2.circle(np.zeros(detail.shape, np.uint8), (int(x), int(y)), 9, 255, -1)
    return Image.fromarray(cv2.inpaint(pixels, mask, 3, cv2.INPAINT_TELEA))


def _painted(change):
    def pair(photo, rng, save):
        return encoded(photo, "PNG", compress_level=1), save(change(photo, rng))

    return pair


def _other_digit(photo, rng, save):
    seed, (first, second) = rng.integers(1000), rng.choice(10, 2, replace=False)
    return SAVINGS["PNG"](receipt(seed, f"4{first}.50")), save(receipt(seed, f"4{second}.50"))


def _highlighted(photo, rng, save):
    screen, left = receipt(rng.integers(1000)), int(rng.integers(60, 400))
    pixels = np.array(screen)
    pixels[545:580, left : left + 120, 2] = pixels[545:580, left : left + 120, 2] * 0.88
    return SAVINGS["PNG"](screen), save(Image.fromarray(pixels))


IN_PIXELS = {
    "a red dot": _painted(_dotted),
    "a small signature": _painted(_signed),
    "a spot painted out": _painted(_healed),
    "another digit": _other_digit,
    "a faint highlighter": _highlighted,
}
"""Each takes a photo, a random generator and one of `SAVINGS`, and gives two files."""


def _jpeg(photo, **options):
    return encoded(photo, quality=92, **options)


def _smaller(photo, **options):
    return encoded(scaled(photo, 0.6), quality=80, **options)


def _tagged(tag, value, directory=None):
    def pair(photo, rng):
        exif = camera_exif()
        (exif.get_ifd(directory) if directory else exif)[tag] = value
        return _jpeg(photo, exif=camera_exif()), _smaller(photo, exif=exif)

    return pair


def xmp(properties):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"{properties}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def _other_rating(photo, rng):
    first, second = (xmp(f"<xmp:Rating>{stars}</xmp:Rating>") for stars in rng.choice(5, 2, replace=False) + 1)
    return _jpeg(photo, xmp=first), encoded(photo, "WEBP", xmp=second, method=2)


def _keyworded(photo, rng):
    keyword = b"\x1c\x02\x19\x00\x06garden\0"
    resource = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(keyword).to_bytes(4) + keyword
    return _jpeg(photo), with_segment(_smaller(photo), 0xED, resource)


def _deep(photo, rng):
    samples = np.asarray(photo)[..., ::-1].astype(np.uint16) << 8 | rng.integers(
        0, 256, (*photo.size[::-1], 3), np.uint16
    )
    return SAVINGS["PNG"](photo), cv2.imencode(rng.choice([".png", ".tif"]), samples)[1].tobytes()


def _cut_out(photo, rng):
    cut, alpha = photo.copy(), Image.new("L", photo.size, 255)
    ImageDraw.Draw(alpha).circle(_spot(photo, rng), 3, 200)
    cut.putalpha(alpha)
    return SAVINGS["PNG"](photo), encoded(cut, "WEBP", quality=90, method=2)


def _two_frames(photo, rng):
    format = rng.choice(["TIFF", "PNG"])
    return encoded(photo, format), encoded(photo, format, save_all=True, append_images=[photo.rotate(180)])


def _burst(photo, rng):
    return _jpeg(photo, exif=camera_exif(0, "10")), _smaller(photo, exif=camera_exif(0, "35"))


IN_FILES = {
    "a caption": _tagged(ExifTags.Base.ImageDescription, "The garden in July"),
    "a place": _tagged(ExifTags.GPS.GPSLatitude, (48.0, 51.0, 30.0), ExifTags.IFD.GPSInfo),
    "another rating": _other_rating,
    "an IPTC keyword": _keyworded,
    "a comment": lambda photo, rng: (_jpeg(photo), _smaller(photo, comment="print this one")),
    "a video": lambda photo, rng: (_jpeg(photo), _smaller(photo) + b"\0\0\0\x10ftypisom\0\0\0\0" + rng.bytes(999)),
    "16 bits": _deep,
    "inks": lambda photo, rng: (SAVINGS["PNG"](photo), _jpeg(photo.convert("CMYK"))),
    "colour": lambda photo, rng: (_jpeg(photo.convert("L")), _smaller(_dotted(photo, rng))),
    "transparency": _cut_out,
    "a second frame": _two_frames,
    "a later moment": _burst,
    "its own noise": lambda photo, rng: (_jpeg(exposed(photo, rng)), _jpeg(exposed(photo, rng))),
}
"""Each takes a photo and a random generator, and gives two files."""
