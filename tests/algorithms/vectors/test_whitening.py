import numpy as np

from lookalike.algorithms.vectors.whitening import fit


def test_a_repeated_trait_counts_as_much_as_a_faint_one():
    random = np.random.default_rng(0)
    loud, faint = random.normal(128, 40, (500, 1)), random.normal(128, 8, (500, 1))
    sample = np.hstack([loud.repeat(20, axis=1), faint]).clip(0, 255).astype(np.uint8)
    components = fit(sample, [20, 1]).apply(sample)[:, :-1].astype(float)
    spreads = components.std(axis=0)
    assert abs(components.mean(axis=0)).max() < 0.5
    assert spreads[1] > 0.9 * spreads[0] > 20
    assert spreads[2:].max() < 1
    assert abs(np.corrcoef(components[:, :2].T)[0, 1]) < 0.05


def test_rows_do_not_depend_on_their_company():
    sample = np.random.default_rng(0).integers(0, 256, (5000, 12), np.uint8)
    whitening = fit(sample[:50], [5, 7])
    assert np.array_equal(whitening.apply(sample)[4090:4100], whitening.apply(sample[4090:4100]))


def test_a_sample_of_copies_gives_no_zero_vector():
    sample = np.full((10, 12), 77, np.uint8)
    assert fit(sample, [5, 7]).apply(sample).any(axis=1).all()
