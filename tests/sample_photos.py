"""A small folder of photos with edited copies, from the samples inside scikit-image."""

import shutil
from importlib.resources import files

from PIL import ExifTags, Image

AWKWARD_NAMES = ("[2024] x/a,b #1%+.jpg", "<img src=x onerror=alert(1)>.jpg", "=1+1 😀.jpg", "caf\udce9.jpg")
PLACE = "Secret Street"


def sample(name, side=320):
    with (files("skimage") / "data" / name).open("rb") as file:
        image = Image.open(file).convert("RGB")
    image.thumbnail((side, side))
    return image


def write_photos(folder):
    """Eight images: the astronaut with two copies and inside a collage, and four others with awkward names."""
    (folder / "[2024] x").mkdir(parents=True)
    astronaut = sample("astronaut.png")
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = PLACE
    astronaut.save(folder / "astronaut.jpg", quality=95, exif=exif, comment=PLACE)
    shutil.copy(folder / "astronaut.jpg", folder / "copy.jpg")
    astronaut.resize((200, 200)).save(folder / "small.jpg", quality=90)
    collage = sample("rocket.jpg", 640)
    collage.paste(astronaut.resize((240, 240)), (20, 60))
    collage.save(folder / "collage.jpg", quality=90)
    for name, source in zip(AWKWARD_NAMES, ("chelsea.png", "coffee.png", "coins.png", "camera.png"), strict=True):
        sample(source).save(folder / name)
    return folder
