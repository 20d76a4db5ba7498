"""The measures on matrices, through the public API, top-k included."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle

import faiss
import numba
import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import DATA, Row, costs, faster, seconds
from lookalike.sources.readers.stacks import read_array
from lookalike.threads import cores

MNIST = DATA / "mnist"
PAPER = "eacsm,acsm,aacsm,joint-entropy,kl,js,agm"


@numba.njit
def recurrence(query, stack, alpha):
    totals, sides = np.zeros(len(stack)), np.zeros((query.shape[0] + 1, query.shape[1] + 1), np.int32)
    for image in range(len(stack)):
        total = 0
        for i in range(query.shape[0]):
            for j in range(query.shape[1]):
                side = (
                    min(sides[i, j], sides[i + 1, j], sides[i, j + 1]) + 1 if query[i, j] == stack[image, i, j] else 0
                )
                sides[i + 1, j + 1] = side
                total += side * side if side * side >= alpha else 0
        totals[image] = total
    return totals


@numba.njit
def as_printed(query, stack, alpha):
    """The largest square first, comparing every cell."""
    totals = np.zeros(len(stack))
    for image in range(len(stack)):
        for i in range(query.shape[0]):
            for j in range(query.shape[1]):
                side = min(i, j) + 1
                while side * side >= alpha:
                    equal = 0
                    for y in range(i - side + 1, i + 1):
                        for x in range(j - side + 1, j + 1):
                            equal += query[y, x] == stack[image, y, x]
                    if equal == side * side:
                        totals[image] += equal
                        break
                    side -= 1
    return totals


@numba.njit(nogil=True)
def read_through(words):
    total = np.uint64(0)
    for at in range(len(words)):
        total ^= words[at]
    return total


def per_query(function, queries):
    """The best mean over the same few queries."""
    function(queries[0])
    return seconds(lambda: [function(query) for query in queries]) / len(queries)


def eacsm_at_scale(train, queries):
    stack = np.concatenate([np.roll(train, shift, (1, 2)) for shift in ((0, 0), (1, 0), (0, 1), (1, 1))])
    tracemalloc.start()
    collection = lookalike.Collection(stack)
    collection.update("eacsm")
    stored = collection.info().bytes
    collection.search(queries[0], method="eacsm")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ours = per_query(lambda query: collection.search(query, method="eacsm"), queries)
    flat = faiss.IndexFlatL2(784)
    flat.add(stack.reshape(-1, 784).astype(np.float32))
    peer = per_query(lambda query: flat.search(query.reshape(1, -1).astype(np.float32), 10), queries)
    name = "`eacsm`, one query over 240,000 digits"
    yield faster(name, ours, "FAISS `IndexFlatL2`", peer, "4×")
    with ThreadPoolExecutor(cores()) as pool:
        pieces = np.array_split(stack.reshape(-1).view(np.uint64), cores())
        yield costs(
            name, ours, "reading the bytes", per_query(lambda _: list(pool.map(read_through, pieces)), queries), "1.3×"
        )
    assert (as_printed(queries[0], stack[:50], 5) == recurrence(queries[0], stack[:50], 5)).all()
    printed = seconds(lambda: as_printed(queries[0], stack[:2400], 5), 2) * 100
    yield faster(name, ours, "as printed, compiled (from 1% of them)", printed)
    batch = seconds(lambda: collection.search_many(train[:64], method="eacsm"), 3) / 64
    yield faster("the same, for each query of a batch of 64", batch, "one query", ours)
    yield Row(
        "peak memory, indexing and searching those",
        f"{peak / 1e6:.0f} MB",
        f"stored: {stored / 1e6:.0f} MB",
        f"{peak / stored:.2f}×",
        "2×",
    )


def against_the_recurrence(stack, queries):
    collection = lookalike.Collection(stack)
    baseline = per_query(lambda query: recurrence(query, stack, 5), queries)
    goals = {"acsm": "5×", "aacsm": "10×"} | dict.fromkeys(
        ("joint-entropy", "kl", "js", "agm", "strokes", "glyphs", "pixels"), "1×"
    )
    for method, goal in goals.items():
        ours = per_query(lambda query, method=method: collection.search(query, method=method), queries)
        yield costs(f"`{method}`, one query over 5,000 digits", ours, "scalar eACSM recurrence", baseline, goal)


def large_pairs():
    random, photos = np.random.default_rng(0), cycle(sorted((DATA / "camera").iterdir())[:2])
    kinds = {
        "flat": lambda side: np.zeros((side, side), np.uint8),
        "repetitive": lambda side: np.tile(np.arange(64, dtype=np.uint8).reshape(8, 8), (side // 8, side // 8)),
        "random bits": lambda side: random.integers(0, 2, (side, side), np.uint8),
        "photos": lambda side: np.asarray(Image.open(next(photos)).convert("L").resize((side, side))),
    }
    for kind, make in kinds.items():
        small, large = (seconds(partial(lookalike.acsm, make(side), make(side)), 4) for side in (256, 1024))
        yield costs(f"`acsm`, a pair of 1024×1024, {kind}", large, "256×256", small, "30×")


def the_papers_experiment():
    methods = f"{PAPER},pixels,strokes,auto"
    train, test = (MNIST / f"{name}-images-idx3-ubyte.gz" for name in ("train", "t10k"))
    on_digits = lookalike.evaluate(train, test, methods, per_class=100, max_queries=400)
    letters, classes = lookalike.Collection(DATA / "letters"), ["A_u", "E_u", "I_u", "O_u", "U_u", "a_l", "e_l"]
    on_letters = lookalike.evaluate(letters, method=methods, classes=classes, per_class=30)
    for digits, vowels in zip(on_digits, on_letters, strict=True):
        precisions = f"{digits.precision_at[10]:.3f}; {vowels.precision_at[10]:.3f}"
        goal = "0.965; 0.90" if digits.method == "auto" else ""
        yield Row(f"`{digits.method}`, precision at 10: 1,000 digits; 210 letters", precisions, goal=goal)


def run(scratch):
    train = np.array(read_array(MNIST / "train-images-idx3-ubyte.gz"))
    queries = np.array(read_array(MNIST / "t10k-images-idx3-ubyte.gz")[:8])
    yield from against_the_recurrence(train[:5000], queries)
    yield from eacsm_at_scale(train, queries)
    yield from large_pairs()
    yield from the_papers_experiment()
