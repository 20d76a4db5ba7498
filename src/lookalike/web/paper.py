"""The ground of the pad that a query is drawn on."""

from contextlib import suppress

import numpy as np

from lookalike.api.collection import Collection
from lookalike.errors import InputError
from lookalike.features.summary import SUMMARY

_PAPER_SAMPLE = 16


def glyph_paper(collection: Collection) -> str | None:
    """The ground of a collection of glyphs, "dark" or "light", for a drawn query to match. None for photos."""
    step = max(1, len(collection) // _PAPER_SAMPLE)
    places, grounds = range(0, len(collection), step), []
    for start in places:
        for id in collection.ids_between(start, start + 1):
            with suppress(InputError):
                picture = collection.picture(id)
                if SUMMARY.extract(picture)["is_glyph"][0]:
                    grounds.append(np.median(picture.grey))
    if 2 * len(grounds) <= len(places):
        return None
    return "dark" if np.median(grounds) < 128 else "light"
