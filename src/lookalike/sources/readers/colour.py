"""Colour profiles: from the colours that a file stores to sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from lookalike.arrays import Array

# Versions of the sRGB profile change colours by less than this many levels on average; other profiles by far more.
_SAME_LEVELS = 1
_PROBE_LEVELS = np.array([0, 8, 24, 64, 128, 192, 255], np.uint8)

_D65 = (0.3127, 0.329)
_SRGB_PRIMARIES = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_P3_PRIMARIES = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_WIDE_PRIMARIES = {9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046), 11: _P3_PRIMARIES, 12: _P3_PRIMARIES}
_LINEAR, _PQ = 8, 16
_PAPER_WHITE_NITS = 203
_KNEE = 0.7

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
        return None if np.abs(levels - ramp).mean() <= _SAME_LEVELS else lambda image: image.point(levels.tolist())
    probe = np.stack(np.meshgrid(*[_PROBE_LEVELS] * 3), -1).reshape(1, -1, 3)
    change = np.abs(np.asarray(transform.apply(Image.fromarray(probe)), int) - probe)
    return None if change.mean() <= _SAME_LEVELS else transform.apply


@lru_cache(16)
def profile_of_code_points(primaries: int, transfer: int) -> bytes | None:
    """The profile for colours that are named by the numbers of ITU-T H.273. None for sRGB, and for unknown ones."""
    if primaries not in _WIDE_PRIMARIES and transfer not in (_LINEAR, _PQ):
        return None
    signal = np.linspace(0, 1, 1024)
    if transfer == _PQ:
        light = _tone_mapped(_pq_nits(signal) / _PAPER_WHITE_NITS)
    elif transfer == _LINEAR:
        light = signal
    else:
        # The other curves, HLG among them, are made to look right on an ordinary screen.
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return matrix_profile(_WIDE_PRIMARIES.get(primaries, _SRGB_PRIMARIES), light)


def matrix_profile(primaries: tuple[float, ...], light: Array) -> bytes:
    """From the x and y of red, green and blue, under daylight, and the light at evenly spaced levels."""
    import imagecodecs

    curve = np.rint(light * 65535).astype(np.uint16)
    return bytes(imagecodecs.cms_profile("rgb", whitepoint=_D65, primaries=primaries, transferfunction=curve))


def _pq_nits(signal: Array) -> Array:
    """The curve of SMPTE ST 2084."""
    root = signal ** (32 / 2523)
    return 10_000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _tone_mapped(light: Array) -> Array:
    """Unchanged up to a knee; all that is brighter is fitted between the knee and 1."""
    return np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))
