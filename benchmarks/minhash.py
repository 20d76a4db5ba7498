"""128 min-Hashes of 10,000 sets of 500 words, and look-ups in 32 tables of 4."""

import datasketch
import numpy as np
import rensa

from benchmarks.harness import faster, seconds
from lookalike.algorithms.local import minhash

SETS, WORDS, HASHES, SIZE = 10_000, 500, 128, 4


def run(scratch):
    random = np.random.default_rng(0)
    sets = np.array([random.choice(65_536, WORDS, replace=False) for _ in range(SETS)], np.uint16)
    sets[1::2, :400] = sets[::2, :400]
    offsets, words = np.arange(SETS + 1) * WORDS, sets.ravel()
    tokens = [[word.tobytes() for word in row] for row in sets]
    flat = words.astype(np.uint64), offsets.astype(np.uint64)

    ours = seconds(lambda: minhash.signatures(offsets, words, HASHES))
    name = "min-Hash signatures"
    yield faster(name, ours, "datasketch", seconds(lambda: datasketch.MinHash.bulk(tokens, num_perm=HASHES), 2), "20×")
    peer = seconds(lambda: rensa.RMinHash.digest_matrix_from_flat_token_hashes(*flat, HASHES, 0))
    yield faster(name, ours, "rensa, from flat arrays", peer, "1×")

    hashes = minhash.signatures(offsets, words, HASHES)
    tables = minhash.tables(minhash.sketches(hashes, SIZE), np.arange(SETS))
    ours = seconds(lambda: minhash.collisions(minhash.sketches(hashes, SIZE), **tables, width=SETS))
    name = "look-ups of every set"
    theirs, index = (
        datasketch.MinHash.bulk(tokens, num_perm=HASHES),
        datasketch.MinHashLSH(params=(HASHES // SIZE, SIZE)),
    )
    for key, each in enumerate(theirs):
        index.insert(key, each)
    yield faster(name, ours, "datasketch", seconds(lambda: [index.query(each) for each in theirs]), "20×")
    theirs = rensa.RMinHash.from_token_sets([list(map(str, row)) for row in sets.tolist()], HASHES, 0)
    index = rensa.RMinHashLSH(0.5, HASHES, HASHES // SIZE)
    index.insert_many(theirs)
    yield faster(name, ours, "rensa", seconds(lambda: index.query_all(theirs)), "1×")
