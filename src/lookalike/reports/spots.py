"""The report of `spot`: each hit cut out in its line, with its box drawn in."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from lookalike import threads
from lookalike.api.collection import Collection, as_queries
from lookalike.errors import LookalikeError
from lookalike.reports.layout import MAX_PICTURES, Card, Finder
from lookalike.reports.names import short_names
from lookalike.reports.templating import environment
from lookalike.reports.thumbnails import OUTLINE_COLOUR, data_uri
from lookalike.sources.picture import ImageId, Region
from lookalike.sources.tables.writing import readable
from lookalike.tasks.queries import Images, Target, one_picture
from lookalike.tasks.spot import Spots

_LEAST_HITS = 20
"""Shown for each query, however many queries there are."""
_SHOWN = np.array([640, 128])
"""The (width, height) of a hit's picture."""
_AROUND = np.array([1.6, 1.5])
"""The least that a picture shows, as multiples of its box's width and height."""


class _Cutting(NamedTuple):
    """A `box` of the card's image; None for all of it."""

    card: Card
    box: Region | None


def spot_report(
    results: Sequence[Spots], queries: Collection | Images, collection: Collection, region: Region | None = None
) -> str:
    target, folders = Target(collection.engine), short_names(collection.source.roots)
    find: Finder = (
        as_queries(queries, target=target).picture if region is None else lambda name: one_picture(name, target)[0]
    )
    most = max(_LEAST_HITS, MAX_PICTURES // max(1, len(results)) - 1)
    shown = results[: MAX_PICTURES // (min(most, max(map(len, results), default=0)) + 1)]

    def cuttings(hits: Spots) -> list[_Cutting]:
        query = _Cutting(Card(find, hits.query, "query", [f"by {hits.method}"], is_lead=True), region)
        lines = ([f"score {readable(hit.score)}, box {','.join(map(str, hit.box))}"] for hit in hits)
        return [query] + [
            _Cutting(Card(collection.picture, hit.id, rank, line).within(folders), hit.box)
            for rank, (hit, line) in enumerate(zip(hits[:most], lines, strict=False), 1)
        ]

    rows = list(map(cuttings, shown))
    sources = _sources([cutting for row in rows for cutting in row])
    template = environment().get_template("spots.html")
    return template.render(
        rows=[([each.card for each in row], len(hits)) for row, hits in zip(rows, shown, strict=True)],
        next_source=iter(sources).__next__,
        images=len(collection),
        queries=len(results),
    )


def _sources(cuttings: list[_Cutting]) -> list[str | None]:
    """Each page is decoded once. None stands for an image that is gone or damaged."""
    by_image: dict[tuple[Finder, ImageId], list[int]] = defaultdict(list)
    for number, (card, _) in enumerate(cuttings):
        by_image[card.find, card.id].append(number)

    def of_image(image: tuple[Finder, ImageId]) -> dict[int, str]:
        try:
            page = Image.fromarray(image[0](image[1]).decode()[0])
        except LookalikeError:
            return {}
        return {number: _in_its_line(page, cuttings[number].box) for number in by_image[image]}

    found = {number: source for each in threads.parallel_map(of_image, by_image, 2) for number, source in each.items()}
    return [found.get(number) for number in range(len(cuttings))]


def _in_its_line(page: Image.Image, box: Region | None) -> str:
    corner, size = np.reshape(box or (0, 0, *page.size), (2, 2))
    scale = (_SHOWN / (size * _AROUND)).min()
    extent = np.minimum(_SHOWN / scale, page.size)
    start = (corner + size / 2 - extent / 2).clip(0, page.size - extent)
    shape = np.maximum(np.rint(extent * scale), 1).astype(int)
    stop = np.minimum(start + extent, page.size)
    line = page.resize(tuple(shape), Image.Resampling.BICUBIC, (*start, *stop)).convert("RGB")
    if box:
        corners = (np.array([corner, corner + size]) - start) * scale
        ImageDraw.Draw(line).rectangle(corners.ravel().tolist(), outline=OUTLINE_COLOUR, width=3)
    file = io.BytesIO()
    line.save(file, "jpeg", quality=80)
    return data_uri(file.getvalue(), "image/jpeg")
