import io

import numpy as np
import pytest
from PIL import Image
from scipy.fft import dctn, idctn

from lookalike.algorithms.copies import residual
from lookalike.sources.readers.jpeg import usual_steps
from tests.sample_photos import sample


def test_the_maps_equal_those_of_a_plain_transform():
    rng = np.random.default_rng(0)
    copy, prediction = rng.integers(1, 255, (2, 16, 8 * 90), np.uint8)
    steps = usual_steps(50)
    own, predicted = (each.reshape(2, 8, 90, 8).swapaxes(1, 2).astype(float) for each in (copy, prediction))
    difference = dctn(own - predicted, axes=(2, 3), norm="ortho")
    excess = difference - difference.clip(-steps / 2 - 0.6, steps / 2 + 0.6)
    left = idctn(excess, axes=(2, 3), norm="ortho")
    pairs = left[..., 1:, :] + left[..., :-1, :]
    blocks = residual.measured(copy, prediction, steps)
    assert blocks.energy == pytest.approx((excess**2).mean(axis=(2, 3)), rel=1e-3)
    assert blocks.peak == pytest.approx(np.abs(pairs[..., 1:] + pairs[..., :-1]).max(axis=(2, 3)) / 4, rel=1e-3)
    assert blocks.activity == pytest.approx(predicted.std(axis=(2, 3)), rel=1e-3)


@pytest.mark.parametrize("quality", [20, 60, 95])
def test_a_jpeg_has_no_excess_over_its_source_even_where_it_is_clipped_or_cut(quality):
    source = (
        (np.asarray(sample("text.png", 448).convert("L"), float)[:101, :203] * 3 - 200).clip(0, 255).astype(np.uint8)
    )
    saved = io.BytesIO()
    Image.fromarray(source).save(saved, "JPEG", quality=quality)
    copy = np.array(Image.open(saved))
    assert residual.measured(copy, source, usual_steps(quality)).peak.max() < 3
    copy[41:47, 81:87] = 255 - copy[41:47, 81:87] // 128 * 255
    assert np.argwhere(residual.measured(copy, source, usual_steps(quality)).peak > 3).tolist() == [[5, 10]]
