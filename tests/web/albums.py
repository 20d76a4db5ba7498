"""Folders with copies to decide about."""

import shutil

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageFont

from tests.sample_photos import sample

CAPTION_AT = (380, 470)
SPARE = {"backup/astronaut.jpg", "backup/cat (1).jpg", "backup/cat (2).jpg"}
VARIANTS = {"edits/signed.jpg", "edits/crop.jpg"}


def write_album(folder):
    """The astronaut with a twin and a caption, a cat with two twins, coffee with a crop, and a burst of three."""
    for name in ("backup", "edits", "burst"):
        (folder / name).mkdir(parents=True)
    astronaut, coffee, exif = sample("astronaut.png", 512), sample("coffee.png", 480), Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:06:02 14:02:11"
    astronaut.save(folder / "astronaut.jpg", quality=95, exif=exif)
    shutil.copy(folder / "astronaut.jpg", folder / "backup")
    ImageDraw.Draw(astronaut).text(CAPTION_AT, "June 2019", "red", ImageFont.load_default(12))
    astronaut.save(folder / "edits/signed.jpg", quality=90)
    for name in ("cat.jpg", "backup/cat (1).jpg", "backup/cat (2).jpg"):
        sample("chelsea.png").save(folder / name)
    coffee.save(folder / "coffee.jpg", quality=95)
    coffee.crop((60, 40, 400, 290)).save(folder / "edits/crop.jpg", quality=90)
    for number, name in enumerate(("motorcycle_left.png", "motorcycle_right.png", "motorcycle_right.png")):
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2021:03:04 10:00:0{number}"
        frame = sample(name, 480).filter(ImageFilter.GaussianBlur(0.4 * number))
        frame.save(folder / f"burst/{number}.jpg", quality=92, exif=exif)
    return folder


def write_pairs(folder, count):
    """Groups of two identical files, each larger than the one before."""
    folder.mkdir(exist_ok=True)
    for number in range(count):
        noise = np.random.default_rng(number).integers(0, 256, (24, 24 + number), np.uint8)
        for name in (f"{number:03}.png", f"{number:03} copy.png"):
            Image.fromarray(noise).save(folder / name)
    return folder


def files_in(folder):
    """Less those that are set aside."""
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*.jpg"))
    return {path for path in paths if "lookalike" not in path.lower()}
