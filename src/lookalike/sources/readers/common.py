"""The formats that Pillow decodes: JPEG, PNG, WebP, AVIF, GIF, BMP and PNM."""

from PIL import Image

from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import Original
from lookalike.sources.readers.pixels import Stored, fitted, opened, pixel_cost, stored

# What these decoders hold beside the image that they give, in bytes a pixel. They also hold the whole file.
_DECODER_COSTS = {"WEBP": 12, "AVIF": 10, "HEIF": 6}


def decode(original: Original, part: int, side: int | None) -> Stored:
    with original.open() as file, opened(file) as image:
        size = image.size
        if side and max(size) >= 2 * side:
            image.draft(None, fitted(size, side))
        share = image.width * image.height / (size[0] * size[1])
        with room_for(size, share * pixel_cost(image) + _decoder_cost(image), side):
            return stored(image, side, size if share < 1 else None)


def _decoder_cost(image: Image.Image) -> float:
    if image.info.get("progressive"):
        # Two bytes for every coefficient, at any scale.
        samples = [across * down for _, across, down, _ in getattr(image, "layer", ())]
        return float(2 * sum(samples) / max(samples))
    return _DECODER_COSTS.get(image.format or "", 0)
