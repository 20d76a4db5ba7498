"""Parts of an image at up to its full detail, for a viewer that zooms. Like thumbnails, they carry no EXIF."""

import io

from PIL import Image

from lookalike.arrays import Array
from lookalike.caching import BoundedCache
from lookalike.errors import UsageError
from lookalike.limits import MAX_VIEWED_BYTES
from lookalike.sources.picture import Picture, Region

_QUALITY = 95


class Parts:
    """Keeps the pixels of the images that were looked at last, so that zooming decodes nothing."""

    def __init__(self, most_bytes: int = MAX_VIEWED_BYTES) -> None:
        self._pixels = BoundedCache[Array](most_bytes, lambda pixels: pixels.nbytes)

    def pixels(self, picture: Picture) -> Array:
        """Upright, at full size."""
        if not picture.length:
            return picture.decode()[0]
        return self._pixels.get(picture.digest, lambda: picture.decode()[0])

    def of(self, picture: Picture, region: Region, side: int) -> tuple[bytes, str]:
        """The content and its media type. A part that need not be reduced to `side` is exact."""
        (x, y, width, height), pixels = region, self.pixels(picture)
        if min(x, y) < 0 or min(width, height) < 1 or x + width > pixels.shape[1] or y + height > len(pixels):
            raise UsageError(f"the region {x},{y},{width},{height} is not inside the image")
        image, file = Image.fromarray(pixels[y : y + height, x : x + width]), io.BytesIO()
        if max(width, height) <= side:
            image.save(file, "png", compress_level=1)
            return file.getvalue(), "image/png"
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
        image.save(file, "jpeg", quality=_QUALITY, subsampling=0)
        return file.getvalue(), "image/jpeg"
