"""A histogram of hue, saturation and value."""

import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array, frozen

HUES, SATURATIONS, VALUES = 20, 6, 4
_SAMPLES = 12_000
_CENTRE_BIAS = 1.5
"""The subject is usually in the middle: the middle of an edge weighs e to the minus this."""


def histogram(rgb: Array) -> Array:
    """Shares of 1. Each sample is split between its nearest bins, so that a slight cast moves little."""
    step = max(1, int((rgb.shape[0] * rgb.shape[1] / _SAMPLES) ** 0.5))
    samples = rgb[min(step, len(rgb)) // 2 :: step, min(step, rgb.shape[1]) // 2 :: step]
    down, across = (np.exp(-_CENTRE_BIAS * np.linspace(-1, 1, side) ** 2) for side in samples.shape[:2])
    bins = np.zeros((HUES + 1, SATURATIONS + 1, VALUES + 1))
    _add(frozen(samples), down, across, bins)
    bins[0] += bins[HUES]
    bins = bins[:HUES, :SATURATIONS, :VALUES]
    # Grey has no hue.
    bins[:, 0] = bins[:, 0].mean(axis=0)
    shares: Array = bins.ravel() / bins.sum()
    return shares


@kernel
def _add(samples: Array, down: Array, across: Array, bins: Array) -> None:
    for y in range(samples.shape[0]):
        for x in range(samples.shape[1]):
            red, green, blue = (
                np.float64(samples[y, x, 0]),
                np.float64(samples[y, x, 1]),
                np.float64(samples[y, x, 2]),
            )
            top = max(red, max(green, blue))
            chroma = top - min(red, min(green, blue))
            sector, rise = (6, green - blue) if top == red else (8, blue - red) if top == green else (10, red - green)
            hue = (sector + rise / (chroma + 1e-9)) * (HUES / 6)
            # The offset keeps the noise of dark pixels from counting as colour.
            saturation, value = (chroma / (top + 16)) ** 0.5 * (SATURATIONS - 1), top / 255 * (VALUES - 1)
            h, s, v = np.int64(hue), np.int64(saturation), np.int64(value)
            for corner in range(8):
                up_h, up_s, up_v = corner >> 2, corner >> 1 & 1, corner & 1
                share = abs(1 - up_h - (hue - h)) * abs(1 - up_s - (saturation - s)) * abs(1 - up_v - (value - v))
                bins[h % HUES + up_h, s + up_s, v + up_v] += share * down[y] * across[x]
