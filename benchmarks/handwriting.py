"""One example of a character, and words that are cut out, through `search` with `auto`."""

import csv
from collections import Counter

import numpy as np
from PIL import Image

import lookalike
from benchmarks.harness import DATA, Row, costs, seconds
from lookalike.sources.readers.stacks import read_array

TUNED_ALPHABETS = ("Balinese", "Greek", "Japanese_(katakana)", "Sanskrit")
TUNED_PAGES = ("270.jpg", "274.jpg", "278.jpg", "302.jpg")


def alphabet(folder):
    """(characters, people, 105, 105)"""
    drawings = [sorted(character.iterdir()) for character in sorted(folder.iterdir())]
    return np.array([[np.asarray(Image.open(path).convert("L")) for path in paths] for paths in drawings])


def one_example_errors(drawings, methods, runs):
    """Each method's share of wrong answers, in some runs of up to 20 trials."""
    random, wrong = np.random.default_rng(0), []
    for _ in range(runs):
        chosen = drawings[random.permutation(len(drawings))[:20]]
        known, asked = random.permutation(chosen.shape[1])[:2]
        collection = lookalike.Collection(chosen[:, known])
        found = [collection.search_many(chosen[:, asked], 1, method) for method in methods]
        wrong += [[hits[row][0].id != row for hits in found] for row in range(len(chosen))]
    return np.mean(wrong, axis=0)


def cut_out_words(source, folder, scale=1):
    """Writes a file for each word, and gives its row of the table by its name."""
    folder.mkdir()
    pages = {path.name: Image.open(path).convert("L") for path in (source / "pages").iterdir()}
    with (source / "words.csv").open() as file:
        rows = {f"{number:04}.png": row for number, row in enumerate(csv.DictReader(file))}
    for name, row in rows.items():
        x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
        word = pages[row["page"]].crop((x, y, x + width, y + height))
        word.resize((round(width * scale), round(height * scale))).save(folder / name, compress_level=1)
    return rows


def word_queries(rows):
    counts = Counter(row["word"] for row in rows.values())
    return [name for name, row in rows.items() if len(row["word"]) >= 3 and counts[row["word"]] >= 3]


def average_precisions(collection, folder, names, rows, method="auto"):
    precisions, counts = [], Counter(row["word"] for row in rows.values())
    found = collection.search_many([folder / name for name in names], len(rows), method)
    for name, hits in zip(names, found, strict=True):
        word = rows[name]["word"]
        ranks = 1 + np.flatnonzero([rows[hit.id]["word"] == word for hit in hits if hit.id != name])
        precisions.append(np.sum(np.arange(1, len(ranks) + 1) / ranks) / (counts[word] - 1))
    return np.array(precisions)


def characters():
    folders = sorted((DATA / "omniglot").iterdir())
    errors = np.array([one_example_errors(alphabet(folder), ("auto", "strokes"), 40) for folder in folders])
    is_tuned = np.array([folder.name in TUNED_ALPHABETS for folder in folders])
    for which, chosen in (("the 4 alphabets that the defaults were chosen on", is_tuned), ("the other 4", ~is_tuned)):
        ours, plain = errors[chosen].mean(axis=0)
        yield Row(f"Omniglot, error on {which}", f"{ours:.1%}", f"`strokes`: {plain:.1%}", f"{ours / plain:.2f}×")


def digits():
    train, test = (np.array(read_array(DATA / f"mnist/{name}-images-idx3-ubyte.gz")) for name in ("train", "t10k"))
    collection = lookalike.Collection(train)

    def one_at_a_time(method):
        return seconds(lambda: [collection.search(query, method=method) for query in test[:50]]) / 50

    yield costs(
        "`glyphs`, one query over 60,000 digits", one_at_a_time("glyphs"), "`strokes`", one_at_a_time("strokes")
    )


def words(scratch):
    rows = cut_out_words(DATA / "washington", scratch / "words")
    collection, names = lookalike.Collection(scratch / "words"), word_queries(rows)
    ours, plain = (average_precisions(collection, scratch / "words", names, rows, each) for each in ("auto", "strokes"))
    is_tuned = np.array([rows[name]["page"] in TUNED_PAGES for name in names])
    for which, chosen in (("the 4 pages that the defaults were chosen on", is_tuned), ("the other 3", ~is_tuned)):
        measure = f"{len(rows):,} cut-out words, mAP of the queries from {which}"
        yield Row(measure, f"{ours[chosen].mean():.3f}", f"`strokes`: {plain[chosen].mean():.3f}", goal="0.75")
    cut_out_words(DATA / "washington", scratch / "halved", 0.5)
    halved = average_precisions(collection, scratch / "halved", names[::3], rows).mean()
    yield Row("a third of all, at half the resolution", f"{halved:.3f}", f"as they are: {ours[::3].mean():.3f}")
    query = scratch / "halved" / names[0]
    ours, plain = (seconds(lambda each=each: collection.search(query, method=each)) for each in ("words", "strokes"))
    yield costs(f"`words`, one query over {len(rows):,} words", ours, "`strokes`", plain)


def run(scratch):
    yield from characters()
    yield from digits()
    yield from words(scratch)
