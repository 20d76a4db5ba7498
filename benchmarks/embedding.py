"""The quality of `embedding`, alone and fused, its indexing speed, and its approximate search."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import DATA, Row, faster, seconds
from lookalike.methods.vectors.embedding import APPROXIMATE_FROM, DEFAULT_MODEL, Embedding
from lookalike.threads import cores

FUSED = "auto+embedding"
TIMED_PHOTOS = 128


def images_of(name):
    return sorted(path for path in (DATA / name).rglob("*") if path.is_file())


def gathered(folder, paths):
    """A folder of copies, each in a folder named as its own is."""
    for path in paths:
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        if not (folder / path.parent.name / path.name).exists():
            shutil.copy(path, folder / path.parent.name)
    return folder


def collection(scratch, folder):
    return lookalike.Collection(folder, scratch / "indexes" / "-".join(folder.parts[-2:]))


def vectors_of(images):
    snapshot, (method,) = images.ready("embedding")
    return snapshot.take(method.extractor, np.arange(len(snapshot)))["vectors"].astype(np.float32)


def ukbench(scratch):
    photos = collection(scratch, DATA / "ukbench")
    found = lookalike.evaluate(photos, method=[FUSED, "auto", "embedding"], k=3)
    fused, auto, alone = (f"{1 + 3 * each.precision_at[3]:.3f}" for each in found)
    yield Row(f"UKBench, {len(photos)} photos, {FUSED}", fused, f"auto: {auto}; embedding: {alone}", goal="3.99")


def dvd(scratch):
    distractors = images_of("ukbench") + images_of("caltech")[::4]
    covers = collection(scratch, gathered(scratch / "dvd", images_of("dvd/covers") + distractors))

    def top_1(method):
        found = covers.search_many(DATA / "dvd" / "photos", 1, method)
        return np.mean([hits[0].id.split("/")[0] == hits.query.split("/")[0] for hits in found])

    peers = f"auto: {top_1('auto'):.2f}; embedding: {top_1('embedding'):.2f}"
    yield Row(f"DVD top-1 among {len(covers):,} images, {FUSED}", f"{top_1(FUSED):.2f}", peers, goal="0.99")


def caltech(scratch):
    pictures = collection(scratch, DATA / "caltech")
    found = lookalike.evaluate(pictures, method=["embedding", "auto", FUSED], max_queries=300)
    alone, auto, fused = (f"{each.precision_at[10]:.3f}" for each in found)
    measure = f"Caltech precision at 10, 300 queries among {len(pictures):,}, embedding"
    yield Row(measure, alone, f"auto: {auto}; {FUSED}: {fused}")


def ranks(scratch):
    """The splits get the network's vectors as a user's own, so that each image is embedded once."""
    for name, file, splits, goal in (("oasis", "ratings.csv", 16, "0.65"), ("websites", "votes.csv", 40, "")):
        folder, judgements, random = DATA / name / "images", DATA / name / file, np.random.default_rng(0)
        pictures = collection(scratch, folder)
        by_id = dict(zip(pictures.ids, vectors_of(pictures), strict=True))
        methods = {Embedding(vectors=by_id, query_vectors=by_id): [], "appearance": []}
        for _ in range(splits):
            shutil.rmtree(scratch / name, ignore_errors=True)
            halves = np.array_split(random.permutation(images_of(f"{name}/images")), 2)
            judged, new = (gathered(scratch / name / str(at), half) / "images" for at, half in enumerate(halves))
            judged = lookalike.Collection(judged, scratch / name / "index")
            for method, taus in methods.items():
                ranking = lookalike.rank(new, judged, judgements, truth=judgements, method=method, time_limit=0.3)
                taus.append(ranking.truth.images.kendall_tau)
        ours, peer = (f"{np.mean(taus):.3f} ± {np.std(taus):.3f}" for taus in methods.values())
        yield Row(f"rank τ on {name}, {splits} half splits, embedding", ours, f"appearance: {peer}", goal=goal)


def plain_loop(paths):
    """Seconds for the same model and input size in float32, one image at a time, on every core."""
    import torch
    from transformers import AutoModel

    torch.set_num_threads(cores())
    model = AutoModel.from_pretrained(DEFAULT_MODEL).eval()
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])

    def embed(path):
        pixels = torch.tensor(np.array(Image.open(path).convert("RGB").resize((224, 224)))) / 255
        with torch.inference_mode():
            return model(((pixels - mean) / deviation).permute(2, 0, 1)[None]).pooler_output

    embed(paths[0])
    return seconds(lambda: list(map(embed, paths)), 1)


def indexing(scratch):
    paths = images_of("ukbench")[:TIMED_PHOTOS]
    photos = collection(scratch, gathered(scratch / "timed", paths))
    photos.search(paths[0], method="embedding")
    ours = seconds(lambda: photos.update("embedding", rebuild=True), 2) / len(paths)
    yield faster("Indexing a photo for embedding", ours, "float32 loop", plain_loop(paths) / len(paths), "2×")


def approximate_search(scratch):
    """On blends of real vectors, and on noise, which is the hardest case."""
    random, count, queries = np.random.default_rng(0), APPROXIMATE_FROM, 200
    real = vectors_of(collection(scratch, DATA / "caltech"))
    shares = random.dirichlet([0.5] * 3, count + queries).astype(np.float32)
    blends = sum(share[:, None] * real[random.integers(len(real), size=len(share))] for share in shares.T)
    for name, vectors in (("blends of Caltech vectors", blends), ("noise", random.standard_normal(blends.shape, "f"))):
        stack = lookalike.Collection(np.zeros((count, 2, 2), np.uint8))
        given = Embedding(vectors=vectors[queries:], query_vectors=vectors[:queries])
        found, times = [], []
        for exact in (False, True):
            method = replace(given, exact=exact)
            found.append(stack.search_many(np.zeros((queries, 2, 2), np.uint8), 10, method))
            times.append(seconds(partial(stack.search_many, np.zeros((1, 2, 2)), 10, method), 20))
        recall = np.mean([len(set(near) & set(true)) / 10 for near, true in zip(*found, strict=True)])
        yield Row(f"Recall at 10 among {count:,} {name}", f"{recall:.3f}", goal="0.98")
        yield faster(f"One query among {count:,} {name}", times[0], "exact", times[1])


def run(scratch):
    for measure in (indexing, ukbench, dvd, caltech, ranks, approximate_search):
        yield from measure(scratch)
