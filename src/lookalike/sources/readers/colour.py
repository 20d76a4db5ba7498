"""Colour profiles: from the colours that a file stores to sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

# Versions of the sRGB profile differ from each other by this many levels; other profiles by far more.
_SAME_LEVELS = 2
_PROBE_LEVELS = np.array([0, 8, 24, 64, 128, 192, 255], np.uint8)

Conversion = Callable[[Image.Image], Image.Image]


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """From L, RGB or CMYK to L or RGB. A profile that is broken, or made for another mode, is ignored."""
    convert = conversion(profile, image.mode) if profile else None
    if convert:
        return convert(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


@lru_cache(16)
def conversion(profile: bytes, mode: str) -> Conversion | None:
    """None where the profile cannot be used, or would change nothing."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    if mode == "CMYK":
        return transform.apply
    if mode == "L":
        ramp = np.arange(256, dtype=np.uint8)
        levels = np.asarray(transform.apply(Image.fromarray(ramp[None])))[0, :, 1].astype(int)
        return None if np.abs(levels - ramp).max() <= _SAME_LEVELS else lambda image: image.point(levels.tolist())
    probe = np.stack(np.meshgrid(*[_PROBE_LEVELS] * 3), -1).reshape(1, -1, 3)
    change = np.abs(np.asarray(transform.apply(Image.fromarray(probe)), int) - probe)
    return None if change.mean() <= _SAME_LEVELS / 2 else transform.apply
