"""Draw why two images are alike: their common squares, or their correspondences and outline."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch, Polygon, Rectangle
from matplotlib.ticker import MaxNLocator

from lookalike import algorithms
from lookalike.arrays import Array
from lookalike.methods.photos.verification import Correspondences
from lookalike.reports import figures
from lookalike.sources.picture import Picture
from lookalike.sources.tables.writing import readable
from lookalike.tasks.compare import CommonSquares, Comparison

_MOST_LINES = 40
_SQUARE_COLOURS = (figures.ORANGE, figures.BLUE, "#1fa855", "#d63ea8", "#e0b000")
_LARGEST_SIDE = 1000
_CRISP_SIDE = 128
_INK_SHAPE = (64, 64)
_TITLES = ("Query", "Other image")


def save_explanation(comparison: Comparison, path: str | Path) -> None:
    direction = "lower" if comparison.lower_is_better else "higher"
    heading = f"{comparison.method}: {readable(comparison.score)} ({direction} is more alike)"
    figures.save(explanation(comparison.a, comparison.b, comparison.evidence(), heading), path)


def explanation(a: Picture, b: Picture, evidence: CommonSquares | Correspondences, heading: str = "") -> Figure:
    figure = Figure((11, 5), dpi=110, layout="constrained")
    if isinstance(evidence, CommonSquares):
        caption = _draw_squares(figure, evidence)
    elif len(evidence.in_a):
        caption = _draw_correspondences(figure, a, b, evidence)
    else:
        caption = _draw_without_evidence(figure, a, b)
    figure.suptitle(heading, fontweight="bold")
    figure.supxlabel(caption, fontsize=12)
    return figure


def _show(axes: Axes, pixels: Array, title: str, size: tuple[int, int] | None = None, **style: Any) -> Any:
    """In the coordinates of the full `size`, whatever the resolution that is drawn."""
    width, height = size or pixels.shape[1::-1]
    step = -(-max(pixels.shape) // _LARGEST_SIDE)
    if pixels.dtype == np.uint8:
        style = {"vmin": 0, "vmax": 255} | style
    style = {"cmap": "gray", "interpolation": "nearest" if max(width, height) <= _CRISP_SIDE else "auto"} | style
    image = axes.imshow(pixels[::step, ::step], extent=(0, width, height, 0), **style)
    axes.set(title=title, xticks=[], yticks=[], xlim=(0, width), ylim=(height, 0))
    axes.spines[:].set_color("0.75")
    return image


def _largest_squares(sides: Array) -> list[tuple[int, int, int]]:
    """(top, left, side) of the few largest squares that do not overlap."""
    free, squares = sides.astype(np.int32), []
    rows, columns = np.ogrid[: sides.shape[0], : sides.shape[1]]
    for _ in _SQUARE_COLOURS:
        bottom, right = map(int, np.unravel_index(free.argmax(), free.shape))
        if not (side := int(free[bottom, right])):
            break
        top, left = bottom - side + 1, right - side + 1
        squares.append((top, left, side))
        reach = free[top:, left:]
        reach[(reach > rows[top:] - bottom) & (reach > columns[:, left:] - right)] = 0
    return squares


def _draw_squares(figure: Figure, found: CommonSquares) -> str:
    first, second, heat = figure.subplots(1, 3)
    for axes, matrix, title in zip((first, second), (found.a, found.b), _TITLES, strict=True):
        _show(axes, matrix, f"{title}, {matrix.shape[1]}×{matrix.shape[0]}")
    squares = _largest_squares(found.sides)
    for (top, left, side), colour in zip(squares, _SQUARE_COLOURS, strict=False):
        cells = np.s_[top : top + side, left : left + side]
        # Only some measures find a square at its own place in the other image.
        for axes in (first, second) if np.array_equal(found.a[cells], found.b[cells]) else (first,):
            axes.add_patch(Rectangle((left, top), side, side, edgecolor=colour, facecolor=(colour, 0.2), linewidth=2))
    shades = colormaps["viridis_r"].with_extremes(bad="white")
    largest = squares[0][2] if squares else 1
    sides = np.ma.masked_equal(found.sides, 0)
    image = _show(heat, sides, "Common square at each cell", cmap=shades, vmin=0, vmax=largest)
    figure.colorbar(image, shrink=0.6, label="side, in cells", ticks=MaxNLocator(integer=True))
    if not squares:
        return "The images have no square in common that is large enough to count."
    return (
        f"Outlined: the largest squares of the query that the other image has too, up to {largest}×{largest}.\n"
        f"{np.count_nonzero(found.sides) / found.sides.size:.0%} of the query's cells are the bottom-right corner "
        "of a common square; the map shows its side."
    )


def _side_by_side(figure: Figure, a: Picture, b: Picture, count: int = 2) -> list[Axes]:
    panels = list(figure.subplots(1, count))
    for axes, picture, title in zip(panels, (a, b), _TITLES, strict=False):
        _show(axes, picture.pixels, title, picture.size)
    return panels


def _draw_correspondences(figure: Figure, a: Picture, b: Picture, found: Correspondences) -> str:
    first, second = _side_by_side(figure, a, b)
    count = len(found.in_a)
    for axes, points in ((first, found.in_a), (second, found.in_b)):
        axes.scatter(points[:, 0], points[:, 1], s=14, color="white", edgecolors="black", linewidths=0.6)
    spread = np.linspace(0, count - 1, min(count, _MOST_LINES)).astype(int)
    for shade, point in enumerate(np.argsort(found.in_a[:, 1])[spread]):
        colour = colormaps["cool"](shade / len(spread))
        ends = tuple(found.in_a[point]), tuple(found.in_b[point])
        line = ConnectionPatch(*ends, first.transData, second.transData, color=colour, linewidth=1, in_layout=False)
        figure.add_artist(line)
    second.add_patch(Polygon(found.outline, fill=False, edgecolor=figures.ORANGE, linewidth=4))
    lines = "Lines join them" if count <= _MOST_LINES else f"Lines join {_MOST_LINES} of them"
    return (
        f"{count:,} details match, in the same arrangement{', mirrored' * found.mirrored}.\n"
        f"{lines}; the orange outline is where the query lies in the other image."
    )


def _draw_without_evidence(figure: Figure, a: Picture, b: Picture) -> str:
    if not all(algorithms.glyphs.ink.are_glyphs(picture.grey[None])[0] for picture in (a, b)):
        _side_by_side(figure, a, b)
        return (
            "No details match in the same arrangement.\n"
            "Any likeness lies in overall colour, texture or shape, or is chance."
        )
    # Characters have too few details to match, but their strokes can be compared by eye.
    first, second = (
        algorithms.glyphs.ink.aligned(picture.grey[None], _INK_SHAPE)[0, ..., None] / 255 for picture in (a, b)
    )
    overlay = (1 - first * [0.05, 0.58, 0.89]) * (1 - second * [0.88, 0.56, 0.08])
    _show(_side_by_side(figure, a, b, 3)[2], overlay, "One over the other")
    return (
        "No details match, as is usual for characters. On the right, both are centred, scaled and straightened:\n"
        "orange ink is the query's alone, blue the other image's alone, and dark ink is shared."
    )
