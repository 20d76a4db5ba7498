import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from lookalike.algorithms.local import scale_space, sift
from lookalike.features import local
from tests.sample_photos import sample

GREY = np.asarray(sample("astronaut.png", 257).convert("L"))


def test_levels_are_gaussian_blurs():
    values, octaves = scale_space.pyramid(GREY)
    _, height, width, stride = octaves[0]
    level = values[3 * height * stride :][: height * stride].reshape(height, stride)[:, :width]
    expected = cv2.GaussianBlur(GREY.astype(np.float32), (0, 0), (2.6**2 - 0.5**2) ** 0.5)
    assert np.abs(level - expected)[12:-12, 12:-12].max() < 0.3


def test_a_blob_is_found_at_its_place_and_scale():
    y, x = np.indices((90, 120))
    blob = (250 * np.exp(-((x - 70.3) ** 2 + (y - 40.6) ** 2) / (2 * 5**2))).astype(np.uint8)
    points, _ = sift.describe(blob, 10, 56)
    assert points[0, :2] == pytest.approx([70.3, 40.6], abs=0.2)
    assert points[0, 2] == pytest.approx(5, rel=0.15)


def test_most_points_are_also_opencvs():
    theirs = KDTree([point.pt for point in cv2.SIFT_create(contrastThreshold=0.01).detect(GREY)])
    assert (theirs.query(sift.describe(GREY, 100, 56)[0][:, :2])[0] < 2).mean() > 0.75


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_descriptors_survive_a_turn_and_are_permuted_by_a_mirror(is_mirrored):
    own = sift.describe(GREY, 200, 56)[1]
    other = sift.describe(GREY[:, ::-1] if is_mirrored else np.rot90(GREY), 200, 56)[1]
    own = local.values(own[:, :64] | own[:, 64:] << 4, mirrored=is_mirrored)
    assert np.quantile(KDTree(other).query(own)[0], 0.9) < 4


@pytest.mark.parametrize("shape", [(1, 1), (11, 640), (12, 12), (64, 64), (640, 13)])
def test_blank_images_have_no_points_and_noise_stays_inside(shape):
    assert len(sift.describe(np.full(shape, 9, np.uint8), 50, 56)[0]) == 0
    points, _ = sift.describe(np.random.default_rng(0).integers(0, 256, shape, np.uint8), 50, 56)
    assert ((points[:, :2] >= 0) & (points[:, :2] < shape[::-1])).all()
