"""Kemeny-Young: the costs reached and proven, and the time beside corankco's BioConsert and igraph."""

import csv
import multiprocessing
import subprocess
import sys
import time
from itertools import groupby, pairwise

import numpy as np
from scipy import sparse

from benchmarks.harness import DATA, Row, duration, faster, seconds
from lookalike.sources.tables.judgements import read_judgements
from lookalike.tasks.judgements.aggregate import aggregate, wins

PEER_SECONDS = 5
SEARCHED = [
    "00011-00000003.soc",
    "00015-00000007.soc",
    "00051-00000012.soc",
    "00046-00000003.soc",
    "00015-00000001.soc",
    "00044-00000003.soc",
    "00010-00000002.soi",
    "00010-00000001.soi",
]
PROVEN = [
    "00011-00000003.soc",
    "00015-00000007.soc",
    "00015-00000001.soc",
    "00044-00000003.soc",
    "00046-00000001.soc",
    "00014-00000002.soi",
    "00051-00000012.soc",
]


def listed(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def lolib(name):
    size, *weights = (DATA / "lolib" / name).read_text().split()
    return np.array(weights, float).reshape(int(size), -1)


def noisy_votes(items, votes):
    """Random pairs, decided by a Bradley-Terry model."""
    random = np.random.default_rng(0)
    merit = 2 * random.normal(size=items)
    first = random.integers(items, size=votes)
    second = (first + random.integers(1, items, size=votes)) % items
    is_won = merit[first] - merit[second] + random.logistic(size=votes) > 0
    return np.where(is_won, first, second), np.where(is_won, second, first)


def bioconsert(judgements):
    """The peer's CPU time and the cost of its order, with its ties broken by number."""
    from corankco import BioConsert, Dataset, ScoringScheme

    rankings = []
    for weight, (start, stop) in zip(judgements.weights, pairwise(judgements.offsets), strict=True):
        entries = zip(judgements.scores[start:stop], judgements.members[start:stop].tolist(), strict=True)
        rankings += [[{item for _, item in tied} for _, tied in groupby(entries, lambda e: e[0])]] * int(weight)
    scheme = ScoringScheme.get_induced_measure_scoring_scheme()
    BioConsert().compute_consensus_rankings(Dataset.from_raw_list([[{1}, {2}], [{2}, {1}]]), scheme, True)
    dataset = Dataset.from_raw_list(rankings)
    start = time.process_time()
    consensus = BioConsert().compute_consensus_rankings(dataset, scheme, True)
    taken = time.process_time() - start
    order = [item for tied in consensus.consensus_rankings[0] for item in sorted(int(e.value) for e in tied)]
    return taken, np.tril(wins(judgements).toarray()[np.ix_(order, order)], -1).sum()


def igraph_seconds(margins):
    import igraph

    graph = igraph.Graph(margins.shape[0], np.c_[margins.row, margins.col].tolist(), directed=True)
    return seconds(lambda: graph.feedback_arc_set(margins.data.tolist(), method="ip"), 1, time.process_time)


def cpu_seconds(judgements, time_limit):
    return seconds(lambda: aggregate(judgements, time_limit=time_limit), 3, time.process_time)


def references():
    results = [
        (row, aggregate(DATA / "preflib" / row["file"], time_limit=10))
        for row in listed(DATA / "preflib" / "reference.csv")
    ]
    reached = sum(consensus.cost <= int(row["best_cost"]) for row, consensus in results)
    lower = sum(consensus.cost < int(row["best_cost"]) for row, consensus in results)
    yield Row("PrefLib: reference costs reached in 10 s", f"{reached} of {len(results)}, {lower} lower", goal="all")
    proofs = [consensus.optimal for row, consensus in results if row["proven_optimal"] == "True"]
    others = sum(consensus.optimal for _, consensus in results) - sum(proofs)
    yield Row("PrefLib: reference proofs in 10 s", f"{sum(proofs)} of {len(proofs)}, and {others} more", goal="all")
    for family in ("IO", "MB", "SGB"):
        rows = [row for row in listed(DATA / "lolib" / "published.csv") if row["file"].startswith(family)]
        results = [(int(row["published_cost"]), aggregate(lolib(row["file"]))) for row in rows]
        reached = sum(consensus.cost == cost for cost, consensus in results)
        ours = f"{reached} of {len(rows)}, {sum(consensus.optimal for _, consensus in results)} proven"
        yield Row(f"LOLIB {family}: optima reached in 5 s", ours, goal="" if family == "SGB" else "all")


def beside_bioconsert():
    for name in SEARCHED:
        judgements = read_judgements(DATA / "preflib" / name)
        peer, cost = bioconsert(judgements)
        measure = f"Time to BioConsert's cost, {name} ({len(judgements.items)} items)"
        limits = (0.0005 * 1.5**step for step in range(22))
        limit = next((limit for limit in limits if aggregate(judgements, time_limit=limit).cost <= cost), None)
        if limit:
            yield faster(measure, cpu_seconds(judgements, limit), "corankco", peer, "10× faster")
        else:
            yield Row(measure, "not reached", f"corankco: {duration(peer)}", goal="10× faster")


def beside_igraph():
    cases = {name: DATA / "preflib" / name for name in PROVEN}
    cases |= {name: lolib(name) for name in ("IO/N-stabu75", "IO/N-tiw56n67", "MB/N-r150b1")}
    for items, votes in ((100, 1000), (2000, 4500), (300, 2000)):
        pairs = noisy_votes(items, votes)
        cases[f"{votes:,} synthetic votes"] = sparse.coo_array((np.ones(votes), pairs), (items, items))
    for name, source in cases.items():
        judgements = read_judgements(source)
        votes = wins(judgements)
        # igraph's solver has no time limit, so it runs in a process that can be ended.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(igraph_seconds, [sparse.coo_array(np.roll(np.eye(3), 1, 1))])
            try:
                peer = pool.apply_async(igraph_seconds, [(votes - votes.T).maximum(0).tocoo()]).get(PEER_SECONDS)
            except multiprocessing.TimeoutError:
                peer = None
        measure = f"Time to a proof, {name} ({len(judgements.items):,} items)"
        ours = cpu_seconds(judgements, 10) if aggregate(judgements, time_limit=10).optimal else None
        if ours and peer:
            yield faster(measure, ours, "igraph", peer, "2× faster" if peer > 0.1 else "")
        else:
            peer_time = duration(peer) if peer else f"over {PEER_SECONDS} s"
            yield Row(measure, duration(ours) if ours else "no proof in 10 s", f"igraph: {peer_time}")


def many_items(scratch):
    path = scratch / "votes.csv"
    np.savetxt(path, np.c_[noisy_votes(20_000, 200_000)], "%d", ",", header="winner,loser", comments="")
    script = "import sys; from lookalike.tasks.judgements.aggregate import aggregate; aggregate(sys.argv[1])"
    with subprocess.Popen(
        [sys.executable, "-c", script + "; print(open('/proc/self/status').read())", path],
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        status = process.stdout.read()
    peak = int(status.split("VmHWM:")[1].split()[0])
    yield Row("Peak memory, 200,000 synthetic votes on 20,000 items", f"{peak / 1024:.0f} MB", goal="2 GB")


def run(scratch):
    yield from references()
    yield from beside_bioconsert()
    yield from beside_igraph()
    yield from many_items(scratch)
