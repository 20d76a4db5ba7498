import numpy as np

from lookalike.algorithms.vectors import cosine, shortlist


def test_candidates_hold_the_nearest_live_rows():
    vectors = cosine.directions(np.random.default_rng(0).standard_normal((3000, 31)))["vectors"]
    live = np.arange(len(vectors)) % 3 > 0
    found = shortlist.Shortlister(shortlist.build(vectors)).candidates(vectors[:30], 100, live)
    nearest = np.where(live, vectors[:30].astype(float) @ vectors.T, -np.inf).argmax(axis=1)
    for rows, best in zip(found, nearest, strict=True):
        assert len(rows) == 100
        assert live[rows].all()
        assert best in rows


def test_fewer_live_rows_than_wanted():
    vectors = cosine.directions(np.random.default_rng(0).standard_normal((100, 8)))["vectors"]
    (rows,) = shortlist.Shortlister(shortlist.build(vectors)).candidates(vectors[:1], 50, np.arange(100) < 3)
    assert rows.tolist() == [0, 1, 2]


def test_allowed_rows_are_found_when_all_the_near_ones_are_not():
    vectors = np.random.default_rng(0).normal(size=(2000, 16)).astype(np.float32)
    allowed = vectors @ vectors[0] < 0
    (rows,) = shortlist.Shortlister(shortlist.build(vectors)).candidates(vectors[:1], 5, allowed)
    assert len(rows) == 5
    assert allowed[rows].all()
