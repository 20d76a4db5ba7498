import numpy as np
import pytest

from lookalike.algorithms.vectors.appearance import BLOCKS, _patterns, describe


def blocks(rgb):
    pieces = np.split(describe(rgb) / 255, np.cumsum(list(BLOCKS.values()))[:-1])
    return dict(zip(BLOCKS, pieces, strict=True))


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("shape", [(1, 1), (1, 640), (640, 2), (28, 28), (480, 640), (900, 1200)])
def test_any_size_fills_every_block(shape):
    assert describe(noise(*shape, 3)).shape == (sum(BLOCKS.values()),)
    found = blocks(noise(*shape, 3))
    histograms = {"colours": 1, "palette": 1, "tone by detail": 1, "straightness": 3, "strong patterns": 8}
    for name, count in histograms.items():
        assert (found[name] ** 2).sum() == pytest.approx(count, rel=0.02)


@pytest.mark.parametrize("contrast", [0, 4])
def test_patterns_equal_the_definition(contrast):
    grey = 255 - noise(20, 17) // 16
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    counts = np.zeros(10)
    for y in range(1, 19):
        for x in range(1, 16):
            bits = [int(grey[y + dy, x + dx]) > int(grey[y, x]) + contrast for dy, dx in ring]
            changes = sum(bits[n] != bits[n - 1] for n in range(8))
            counts[sum(bits) if changes <= 2 else 9] += 1
    assert _patterns(grey, contrast) == pytest.approx(np.sqrt(counts / counts.sum()))


def test_stripes_have_one_angle_and_two_colours():
    stripes = np.zeros((384, 384, 3), np.uint8)
    stripes[:, np.arange(384) // 32 % 2 == 1] = (255, 0, 0)
    upright, level = blocks(stripes), blocks(stripes.transpose(1, 0, 2))
    assert upright["edge angles"][:9].tolist() == [1] + [0] * 8
    assert level["edge angles"][:9].tolist() == [0] * 8 + [1]
    assert upright["palette"] ** 2 == pytest.approx([0.5, 0.5] + [0] * 8, abs=0.01)
    assert np.array_equal(upright["colours"], level["colours"])


def test_a_mirror_image_looks_the_same():
    picture = noise(12, 12, 3)
    assert abs(describe(picture).astype(int) - describe(picture[:, ::-1])).mean() < 1
