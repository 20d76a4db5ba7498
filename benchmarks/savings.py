"""Lesser copies of a JPEG file, as programs and accidents make them. Each takes the file's bytes and gives others."""

import io
import os

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont, ImageOps

LANCZOS, BICUBIC = Image.Resampling.LANCZOS, Image.Resampling.BICUBIC


def encoded(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def shown(data):
    """Upright, and with no metadata."""
    return Image.fromarray(np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")))


def suffix_of(data):
    return "." + Image.open(io.BytesIO(data)).format.lower()


def write_shuffled(folder, files, seed=0):
    """Writes each of the bytes under a name and a date that say nothing, and gives the names."""
    rng, names = np.random.default_rng(seed), []
    folder.mkdir()
    for data, number in zip(files, rng.permutation(len(files)), strict=True):
        names.append(f"{number}{suffix_of(data)}")
        (folder / names[-1]).write_bytes(data)
        os.utime(folder / names[-1], (rng.integers(10**9, 17 * 10**8),) * 2)
    return names


def camera_exif(second=0, fraction="00", orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Model], exif[ExifTags.Base.Orientation] = "Pinhole 2", orientation
    shot = exif.get_ifd(ExifTags.IFD.Exif)
    shot[ExifTags.Base.DateTimeOriginal] = f"2019:07:14 09:30:{second:02}"
    shot[ExifTags.Base.SubsecTimeOriginal] = fraction
    return exif


def with_segment(jpeg, marker, payload):
    """The same compressed picture, with one more segment."""
    return jpeg[:2] + bytes([0xFF, marker]) + (len(payload) + 2).to_bytes(2) + payload + jpeg[2:]


def stripped(jpeg):
    """The same compressed picture, without the segments of metadata at its start."""
    kept, at = jpeg[:2], 2
    while jpeg[at + 1] >= 0xE0:
        stop = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        kept, at = kept + (jpeg[at:stop] if jpeg[at + 1] in (0xE0, 0xEE) else b""), stop
    return kept + jpeg[at:]


def scaled(image, factor, resample=LANCZOS):
    return image.resize((round(image.width * factor), round(image.height * factor)), resample)


def _quality(rng, least=60, most=90):
    return int(rng.integers(least, most + 1))


def _shrunk(data, rng):
    resample = [LANCZOS, BICUBIC, Image.Resampling.BILINEAR, Image.Resampling.BOX][rng.integers(4)]
    return scaled(shown(data), rng.uniform(0.3, 0.9), resample)


def _shrunk_by_opencv(data, rng):
    factor, interpolation = rng.uniform(0.3, 0.9), [cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC][rng.integers(3)]
    pixels = np.asarray(shown(data))
    size = [round(side * factor) for side in pixels.shape[1::-1]]
    return encoded(Image.fromarray(cv2.resize(pixels, size, interpolation=interpolation)), quality=_quality(rng))


def _thumbnail(data, rng):
    """Decoded at a reduced scale, and still on its side, with its tags."""
    image = Image.open(io.BytesIO(data))
    image.thumbnail((128, 128))
    return encoded(image, quality=_quality(rng), exif=image.getexif())


def _shrunk_twice(data, rng):
    once = encoded(scaled(shown(data), 0.8), quality=_quality(rng, 75))
    return encoded(scaled(shown(once), 0.7), quality=_quality(rng, 75))


def _recompressed_twice(data, rng):
    once = encoded(shown(data), quality=5 * int(rng.integers(10, 15)))
    return encoded(shown(once), quality=_quality(rng))


PLAIN = {
    "identical": lambda data, rng: data,
    "shrunk": lambda data, rng: encoded(_shrunk(data, rng), quality=_quality(rng)),
    "shrunk by OpenCV": _shrunk_by_opencv,
    "shrunk to a PNG": lambda data, rng: encoded(_shrunk(data, rng), "PNG", compress_level=1),
    "shrunk twice": _shrunk_twice,
    "thumbnail": _thumbnail,
    "recompressed": lambda data, rng: encoded(shown(data), quality=_quality(rng, 20, 70)),
    "recompressed twice": _recompressed_twice,
    "saved at quality 95 to 100": lambda data, rng: encoded(shown(data), quality=_quality(rng, 95, 100)),
    "WebP": lambda data, rng: encoded(shown(data), "WEBP", quality=_quality(rng, 40), method=2),
    "shrunk to a WebP": lambda data, rng: encoded(_shrunk(data, rng), "WEBP", quality=_quality(rng), method=2),
    "AVIF": lambda data, rng: encoded(shown(data), "AVIF", quality=_quality(rng, 50, 85), speed=9),
    "GIF": lambda data, rng: encoded(shown(data), "GIF"),
    "PNG": lambda data, rng: encoded(shown(data), "PNG", compress_level=1),
}
"""Copies that hold nothing of their own."""


def _watermarked(data, rng):
    image = shown(data)
    layer, size = Image.new("RGBA", image.size), max(9, image.width // int(rng.integers(12, 30)))
    place = rng.uniform(0.02, 0.6) * image.width, rng.choice([0.03, 0.45, 0.88]) * image.height
    under = np.asarray(image.convert("L").crop((*place, place[0] + 5 * size, place[1] + size))).mean()
    ink = (255, 255, 255) if under < 170 else (0, 0, 0)
    ImageDraw.Draw(layer).text(place, "(c) sample", (*ink, int(rng.integers(110, 256))), ImageFont.load_default(size))
    image.paste(layer, mask=layer)
    return encoded(image, quality=_quality(rng, 75, 98))


def _enlarged(data, rng):
    image = scaled(shown(data), rng.uniform(1.2, 2), [LANCZOS, BICUBIC][rng.integers(2)])
    return encoded(image, quality=_quality(rng, 70, 95)) if rng.random() < 0.7 else encoded(image, "BMP")


def _enlarged_thumbnail(data, rng):
    small = rng.uniform(0.35, 0.6)
    return encoded(scaled(scaled(shown(data), small), 1.4 / small, BICUBIC), quality=_quality(rng))


def _damaged(data, rng):
    """The end of the picture is lost, and decodes as grey."""
    start = data.rindex(b"\xff\xda")
    return data[: start + int((len(data) - start) * rng.uniform(0.8, 0.95))].rstrip(b"\xff") + b"\xff\xd9"


LESSER = {
    "enlarged": _enlarged,
    "enlarged from a thumbnail": _enlarged_thumbnail,
    "watermarked": _watermarked,
    "damaged": _damaged,
}
"""Copies that need not be spare, but must not lead."""
