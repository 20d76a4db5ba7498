import numpy as np
from scipy import ndimage

from lookalike.algorithms.glyphs.strokes import POOLING, describe
from tests.drawings import characters


def literal_description(frame):
    down, right = (ndimage.sobel(frame.astype(float), axis, mode="constant") for axis in (0, 1))
    centres = np.arange(7) * 4 + 1.5
    cells = np.zeros((7, 7, 8))
    for y, x in np.ndindex(frame.shape):
        first = int(np.arctan2(down[y, x], right[y, x]) // (np.pi / 4))
        angles = np.array([first, first + 1]) * np.pi / 4
        parts = np.linalg.solve([np.cos(angles), np.sin(angles)], [right[y, x], down[y, x]]).clip(0)
        window = np.exp(-((centres[:, None] - y) ** 2 + (centres - x) ** 2) / (2 * (4 * POOLING) ** 2))
        cells[..., [first % 8, (first + 1) % 8]] += window[..., None] * parts
    return 255 * np.sqrt(cells / cells.max()).ravel()


def test_equals_the_definition():
    frames = np.concatenate([characters(3), np.random.default_rng(0).integers(0, 256, (1, 28, 28), np.uint8)])
    assert abs(describe(frames) - [literal_description(frame) for frame in frames]).max() < 0.51


def test_blank_is_zero():
    assert not describe(np.zeros((1, 28, 28), np.uint8)).any()
