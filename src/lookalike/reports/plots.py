"""Precision at K, one line a method."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lookalike.reports import figures
from lookalike.tasks.evaluate import Evaluation

_MOST_MARKERS = 20


def precision_plot(evaluations: Sequence[Evaluation]) -> Figure:
    figure = Figure((8, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    # Seven markers against ten colours: no two lines look alike, even in grey.
    for each, marker in zip(evaluations, cycle("osD^vPX")):
        ks, values = zip(*each.precision_at.items(), strict=True)
        step = -(-len(ks) // _MOST_MARKERS)
        axes.plot(ks, values, marker=marker, markevery=step, label=f"{each.method} (mAP {each.map:.3f})")
    title = f"{evaluations[0].queries:,} queries against {evaluations[0].images:,} images"
    axes.set(xlabel="K, the number of hits", ylabel="Precision at K", ylim=(0, 1.03), title=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def save_precision_plot(evaluations: Sequence[Evaluation], path: str | Path) -> None:
    figures.save(precision_plot(evaluations), path)
