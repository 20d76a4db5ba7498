"""What every benchmark shares: the data folder, timing, and the row of the results table."""

import importlib
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("LOOKALIKE_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Row(NamedTuple):
    """One line of docs/benchmarks.md. A benchmark module's `run(scratch)` yields these."""

    measure: str
    ours: str
    peer: str = ""
    ratio: str = ""
    goal: str = ""


def seconds(function, repeats=5, clock=time.perf_counter):
    """The best of several runs."""
    best = float("inf")
    for _ in range(repeats):
        start = clock()
        function()
        best = min(best, clock() - start)
    return best


def as_new_file(path):
    """An image's bytes with another digest. A query that the collection holds would not be extracted."""
    return path.read_bytes() + b"\0"


def duration(value):
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if value * scale >= 1:
            return f"{float(f'{value * scale:.3g}'):g} {unit}"
    return f"{value * 1e9:.0f} ns"


def faster(measure, ours, peer_name, peer, goal=""):
    """A row that says how many times faster than the peer we are."""
    return Row(measure, duration(ours), f"{peer_name}: {duration(peer)}", f"{peer / ours:,.1f}× faster", goal)


def costs(measure, ours, baseline_name, baseline, goal=""):
    """A row that says how many times the baseline's time we take."""
    peer = f"{baseline_name}: {duration(baseline)}"
    return Row(measure, duration(ours), peer, f"{ours / baseline:.2f}× the time", goal)


def section(name):
    """Run one benchmark module, and give its Markdown table."""
    lines = ["| Measure | lookalike | Peer or baseline | Ratio | Goal |", "|---|---|---|---|---|"]
    with tempfile.TemporaryDirectory(prefix="lookalike-benchmark-") as scratch:
        os.environ["LOOKALIKE_HOME"] = os.path.join(scratch, "home")
        for row in importlib.import_module(f"benchmarks.{name}").run(Path(scratch)):
            lines.append(f"| {' | '.join(row)} |")
            print(lines[-1], flush=True)
    return "\n".join(lines)
