"""Named arrays with one row an image: the shape of all features.

Features whose length varies from image to image carry `offsets`: image i then owns
`offsets[i]:offsets[i + 1]` of every other array.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]
Items = TypeVar("Items", list[Any], Sequence[Any], Array)


def frozen(array: Array) -> Array:
    """A contiguous read-only view. Mapped files are read-only, so one compiled kernel serves both."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def chunked(items: Items, size: int) -> list[Items]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def spans(starts: Array, lengths: Array) -> Array:
    """The ranges start..start + length, joined."""
    offsets = offsets_of(lengths)
    indices: Array = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return indices


def take(arrays: Arrays, rows: Array) -> Arrays:
    """The features of some images, in the order of `rows`."""
    taken = {}
    if "offsets" in arrays:
        starts = arrays["offsets"][rows]
        lengths = arrays["offsets"][rows + 1] - starts
        taken["offsets"] = frozen(offsets_of(lengths))
        rows = spans(starts, lengths)
    return taken | {name: frozen(array.take(rows, 0)) for name, array in arrays.items() if name != "offsets"}


def join(pieces: Sequence[Arrays]) -> Arrays:
    """The features of one or more runs of images, end to end."""
    joined = {}
    for name in pieces[0]:
        if name == "offsets":
            joined[name] = offsets_of(np.concatenate([np.diff(piece[name]) for piece in pieces]))
        else:
            joined[name] = np.concatenate([piece[name] for piece in pieces])
    return {name: frozen(array) for name, array in joined.items()}
