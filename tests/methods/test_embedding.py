import json
from importlib.util import find_spec

import numpy as np
import pytest

import lookalike
from lookalike import Collection
from lookalike.cli.main import main
from lookalike.engine import building
from lookalike.errors import InputError, UsageError
from lookalike.methods.vectors import embedding
from tests.indexing import photo, write_photos

needs_model = pytest.mark.skipif(not find_spec("transformers"), reason="needs the neural extra")


def noise(count, length=16, seed=0):
    return np.random.default_rng(seed).standard_normal((count, length))


def blanks(count):
    return np.zeros((count, 2, 2), np.uint8)


def cosines(queries, vectors):
    return queries @ vectors.T / np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(vectors, axis=1))


def ids(hits):
    return [hit.id for hit in hits]


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", range(6))


NAMES = [f"{number:02}.bmp" for number in range(6)]


@needs_model
def test_finds_the_same_kind_of_thing(data):
    categories = sorted(path.name for path in data("caltech").iterdir())[::20]
    (found,) = lookalike.evaluate(data("caltech"), method="embedding", k=5, classes=categories, per_class=8)
    assert found.precision_at[5] > 0.9


@needs_model
def test_the_index_records_the_model_and_its_revision(folder):
    (model,) = Collection(folder).update("embedding").models
    name, revision = model.split("@")
    assert (name, len(revision)) == (embedding.DEFAULT_MODEL, 40)


@needs_model
def test_fuses_matches_and_compares(folder):
    queries = [photo(seed).resize((100, 90)) for seed in (4, 1)]
    assert [pair.match for pair in lookalike.match(queries, folder, "auto+embedding")] == ["04.bmp", "01.bmp"]
    assert lookalike.compare(photo(0), photo(0), "embedding").score == 1
    assert lookalike.compare(photo(0), photo(1), "embedding").score < 0.99


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_own_vectors_give_their_cosines(scale):
    vectors, queries = noise(50, 33) * scale, noise(3, 33, seed=1)
    found = Collection(blanks(50)).search_many(blanks(3), 50, "embedding", vectors=vectors, query_vectors=queries)
    for hits, expected in zip(found, cosines(queries, vectors), strict=True):
        assert [hit.score for hit in hits] == pytest.approx(expected[ids(hits)], abs=1e-4)
        assert ids(hits)[:5] == np.argsort(-expected)[:5].tolist()


@pytest.mark.parametrize("form", ["array", "mapping", "npy", "npz by id", "npz table"])
def test_every_form_of_own_vectors(folder, tmp_path, form):
    vectors = noise(6)
    by_id = dict(zip(NAMES[::-1], vectors[::-1], strict=True))
    np.save(tmp_path / "v.npy", vectors)
    np.savez(tmp_path / "by-id.npz", **by_id)
    np.savez(tmp_path / "table.npz", ids=NAMES[::-1], vectors=vectors[::-1])
    given = {
        "array": vectors,
        "mapping": by_id,
        "npy": tmp_path / "v.npy",
        "npz by id": tmp_path / "by-id.npz",
        "npz table": str(tmp_path / "table.npz"),
    }[form]
    hits = Collection(folder).search(folder / "02.bmp", method="embedding", vectors=given)
    assert ids(hits) == [NAMES[row] for row in np.argsort(-cosines(vectors[2:3], vectors)[0])]


def test_queries_never_borrow_the_vector_of_their_name(folder, tmp_path):
    others, vectors = write_photos(tmp_path / "others", [7], "00.bmp"), noise(6)
    photos = Collection(folder)
    with pytest.raises(InputError, match="needs --query-vectors"):
        photos.search_many(others, method="embedding", vectors=vectors)
    with pytest.raises(InputError, match="by name"):
        photos.search_many(folder, method="embedding", vectors=vectors, query_vectors=vectors[3])
    (hits,) = photos.search_many(others, method="embedding", vectors=vectors, query_vectors={"00.bmp": vectors[3]})
    assert hits[0].id == "03.bmp"
    assert photos.search(photo(9), method="embedding", vectors=vectors, query_vectors=vectors[5])[0].id == "05.bmp"


def test_own_vectors_follow_their_file_and_their_ids(folder, tmp_path):
    def best():
        return Collection(folder).search(photo(9), 1, "embedding", vectors=path, query_vectors=vectors[0])[0].id

    path, vectors = tmp_path / "v.npy", noise(6)
    np.save(path, vectors)
    assert best() == "00.bmp"
    np.save(path, vectors[::-1])
    assert best() == "05.bmp"
    (folder / "00.bmp").rename(folder / "last.bmp")
    assert best() == "last.bmp"


def test_a_skipped_file_needs_no_vector(folder):
    (folder / "01-broken.jpg").write_bytes(b"not an image")
    hits = Collection(folder).search(photo(9), method="embedding", vectors=noise(6), query_vectors=noise(6)[4])
    assert hits[0].id == "04.bmp"


def test_old_vectors_do_not_block_changes():
    stack, vectors = Collection(blanks(5)), noise(5)
    stack.update("embedding", vectors=vectors)
    stack.remove(1)
    hits = stack.search(blanks(1)[0], method="embedding", vectors=np.delete(vectors, 1, 0), query_vectors=vectors[3])
    assert (hits[0].id, sorted(ids(hits))) == (3, [0, 2, 3, 4])


def test_evaluate_uses_own_vectors():
    labels = np.arange(30) % 3
    (found,) = lookalike.evaluate(blanks(30), method="embedding", labels=labels, vectors=np.eye(3)[labels], k=9)
    assert found.map == 1


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"vectors": noise(5)}, InputError, "5 vectors, but 6 images"),
        ({"vectors": dict.fromkeys(NAMES[1:], (1, 2))}, InputError, "no vector, the first being 00.bmp"),
        ({"vectors": {"a": [1], "b": [1, 2]}}, InputError, "different lengths"),
        ({"vectors": {"ids": ["a", "a"], "vectors": noise(2)}}, InputError, "1 different ids"),
        ({"vectors": np.full((6, 2), np.nan)}, InputError, "vector of 00.bmp is not finite"),
        ({"vectors": np.zeros((6, 2, 2))}, InputError, "expected numbers"),
        ({"vectors": "absent.npy"}, InputError, "cannot read"),
        ({"vectors": __file__}, InputError, "not a .npy or .npz"),
        ({"vectors": noise(6), "query_vectors": noise(1, 3)}, InputError, "length 3"),
        ({"vectors": noise(6), "query_vectors": noise(2)}, InputError, "no vector for the query 00.bmp"),
        ({"query_vectors": noise(1)}, UsageError, "for the collection too"),
        ({"vectors": noise(6), "model": "other"}, UsageError, "model is for a model"),
    ],
)
def test_wrong_vectors_are_named_and_cost_no_image(folder, parameters, error, message):
    with pytest.raises(error, match=message):
        Collection(folder).search(folder / "00.bmp", method="embedding", **parameters)
    assert Collection(folder).ids == NAMES


def test_equal_images_with_different_vectors_are_ambiguous():
    with pytest.raises(InputError, match="vectors differ"):
        Collection(blanks(4)).search(blanks(1)[0], method="embedding", vectors=noise(4))


def test_own_vectors_on_the_command_line(folder, tmp_path, capsys):
    np.save(tmp_path / "v.npy", noise(6))
    np.save(tmp_path / "q.npy", noise(6)[4])
    flags = ["--method", "embedding", "--vectors", f"{tmp_path}/v.npy", "--query-vectors", f"{tmp_path}/q.npy"]
    assert main(["search", str(folder / "00.bmp"), str(folder), "--json", *flags]) == 0
    best = json.loads(capsys.readouterr().out)[0]["hits"][0]
    assert (best["id"], best["score"]) == ("04.bmp", 1)


def test_approximate_search_keeps_its_recall_and_exact_scores(monkeypatch):
    monkeypatch.setattr(embedding, "APPROXIMATE_FROM", 10_000)
    monkeypatch.setattr(building, "SEGMENT_ROWS", 5000)
    vectors, queries = noise(11_000, 63), noise(100, 63, seed=1)
    removed = np.unique(cosines(queries, vectors).argmax(axis=1))
    stack = Collection(blanks(len(vectors)))
    stack.remove(removed.tolist())
    given = {"vectors": np.delete(vectors, removed, 0), "query_vectors": queries}
    near, true = (stack.search_many(blanks(100), 10, "embedding", exact=exact, **given) for exact in (False, True))
    assert np.mean([len(set(a) & set(b)) / 10 for a, b in zip(near, true, strict=True)]) >= 0.98
    assert not np.isin([ids(hits) for hits in near], removed).any()


def test_rank_predicts_from_a_faint_trait_beside_a_loud_one(tmp_path):
    vectors = noise(200, 4) * [2, 10, 10, 0] + [0, 0, 0, 200]
    scores = vectors[:, 0]
    (tmp_path / "scores.csv").write_text("image,score\n" + "".join(f"{n},{scores[n]}\n" for n in range(150)))
    own = {"method": "embedding", "vectors": vectors[:150], "query_vectors": vectors[150:]}

    def agreement(**options):
        ranking = lookalike.rank(blanks(50), blanks(150), tmp_path / "scores.csv", **own, **options).ranking
        return -np.corrcoef([image.rank for image in ranking], scores[150:][ids(ranking)])[0, 1]

    assert agreement() > max(0.85, agreement(neighbours=48))
