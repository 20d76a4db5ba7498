"""`rank` on random half splits, and `match` on tilted copies."""

import csv
from collections import defaultdict

import numpy as np
from scipy.stats import kendalltau

import lookalike
from benchmarks.edits import save_edit
from benchmarks.harness import DATA, Row
from benchmarks.photo_sets import VIEWS

SPLITS = 5
VARIANTS = {
    "the default": {},
    "`--neighbours 10`": {"neighbours": 10},
    "`--neighbours 1`": {"neighbours": 1},
    "`--one-to-one`": {"one_to_one": True},
    "`--one-to-one --method bov`": {"one_to_one": True, "method": "bov"},
    "`--one-to-one --method minhash`": {"one_to_one": True, "method": "minhash"},
    "`--one-to-one --method ldm`": {"one_to_one": True, "method": "ldm"},
}


def true_scores(table):
    """Mean ratings, or shares of votes won."""
    values = defaultdict(list)
    with open(table) as file:
        for row in csv.DictReader(file):
            if "beauty" in row:
                values[row["image"]].append(float(row["beauty"]))
            else:
                values[row["winner"]] += [1] * int(row["count"])
                values[row["loser"]] += [0] * int(row["count"])
    return {image: np.mean(each) for image, each in values.items()}


def half_splits(scratch, name):
    images = sorted((DATA / name / "images").iterdir())
    for split in range(SPLITS):
        halves = [scratch / f"{name}-{split}-{half}" for half in ("new", "judged")]
        for place, number in enumerate(np.random.default_rng(split).permutation(len(images))):
            halves[place % 2].mkdir(exist_ok=True)
            (halves[place % 2] / images[number].name).symlink_to(images[number])
        yield halves


def mean_tau(splits, table, **choices):
    truth, taus = true_scores(table), []
    for new, judged in splits:
        ranking = lookalike.rank(new, judged, table, time_limit=2, **choices).ranking
        taus.append(kendalltau([-image.rank for image in ranking], [truth[image.id] for image in ranking])[0])
    return np.mean(taus)


def run(scratch):
    sets = [
        (list(half_splits(scratch, name)), DATA / name / table)
        for name, table in (("oasis", "ratings.csv"), ("websites", "votes.csv"))
    ]
    for name, choices in VARIANTS.items():
        taus = "; ".join(f"{mean_tau(*each, **choices):.2f}" for each in sets)
        yield Row(f"`rank`, {name}: τ on OASIS; websites", taus, goal="" if choices else "0.33")
    (scratch / "tilted").mkdir()
    for seed, path in enumerate(VIEWS):
        save_edit(path, "tilted", scratch / "tilted" / path.name, seed)
        save_edit(scratch / "tilted" / path.name, "JPEG quality 20", scratch / "tilted" / path.name, seed)
    matching = lookalike.match(scratch / "tilted", DATA / "ukbench")
    right = np.mean([str(each.match).endswith(each.query) for each in matching])
    yield Row("`match`, tilted copies at quality 20 given to their originals, of 500", f"{right:.1%}", goal="98%")
