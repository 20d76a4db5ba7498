"""Decode images once, and run every extractor on them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from lookalike import threads
from lookalike.arrays import Arrays, join
from lookalike.engine.executors.base import Advance
from lookalike.engine.lending import NO_LENDER, Lender
from lookalike.errors import InputError, LookalikeError
from lookalike.features.base import Extractor
from lookalike.sources.base import Source
from lookalike.sources.picture import Picture


class ExtractorError(InputError):
    """An extractor failed on an image that could be read. Another method may still serve it."""


@dataclass
class Extracted:
    ids: list[Any] = field(default_factory=list)
    features: dict[Extractor, Arrays] = field(default_factory=dict)
    skipped: dict[Any, InputError] = field(default_factory=dict)

    @property
    def tried(self) -> int:
        return len(self.ids) + len(self.skipped)


class _Row(NamedTuple):
    arrays: Arrays
    is_finished: bool


def _rows_of(picture: Picture, extractors: Sequence[Extractor], lender: Lender) -> list[_Row]:
    lent = lender.features(picture, extractors)
    if len(lent) < len(extractors):
        _ = picture.pixels  # A file that cannot be decoded is skipped, whatever the extractors would read of it.
    rows = []
    for extractor in extractors:
        try:
            rows.append(_Row(lent.get(extractor) or extractor.extract(picture), extractor in lent))
        except LookalikeError:
            raise
        except Exception as error:
            raise ExtractorError(f"{extractor.name} failed on it ({type(error).__name__}: {error})") from error
    return rows


def _finished(extractor: Extractor, rows: Sequence[_Row]) -> Arrays:
    runs = []
    for is_finished, run in groupby(rows, attrgetter("is_finished")):
        arrays = join([row.arrays for row in run])
        runs.append(arrays if is_finished else extractor.finish(arrays))
    return join(runs)


def _one_by_one(source: Source, extractors: Sequence[Extractor], lender: Lender, ids: Sequence[Any]) -> Extracted:
    result, rows = Extracted(), []
    for id in ids:
        try:
            rows.append(_rows_of(source.picture(id), extractors, lender))
        except InputError as error:
            # A new error, as the old one's traceback would keep the file's bytes alive.
            result.skipped[id] = type(error)(str(error))
        else:
            result.ids.append(id)
    if rows:
        for extractor, column in zip(extractors, zip(*rows, strict=True), strict=True):
            result.features[extractor] = _finished(extractor, column)
    return result


def _chunk(source: Source, extractors: Sequence[Extractor], lender: Lender, ids: Sequence[Any]) -> Extracted:
    if blocks := source.blocks(ids):
        try:
            features = {each: join([each.extract_stack(*block) for block in blocks]) for each in extractors}
            return Extracted(list(ids), features)
        except LookalikeError:
            raise
        except Exception:
            pass  # Row by row, only the images at fault are skipped.
    return _one_by_one(source, extractors, lender, ids)


def extract(
    source: Source,
    ids: Sequence[Any],
    extractors: Sequence[Extractor],
    lender: Lender = NO_LENDER,
    advance: Advance = lambda steps: None,
    seconds: float = float("inf"),
    max_bytes: float = float("inf"),
) -> Extracted:
    """Features of `ids`, on every core; of only the first `tried` once either budget is spent."""
    extractors = list(dict.fromkeys(extractors))
    share = len(ids) if threads.is_serial() or len(ids) < 2 else -(-len(ids) // threads.cores())
    step = max(1, min(source.images_a_task, share))
    deadline, size = time.monotonic() + seconds, 0

    def chunks() -> Iterator[Sequence[Any]]:
        for start in range(0, len(ids), step):
            yield ids[start : start + step]
            if time.monotonic() > deadline or size > max_bytes:
                return

    result, pieces = Extracted(), []
    for chunk in threads.parallel_map(partial(_chunk, source, extractors, lender), chunks(), ahead=2):
        result.ids += chunk.ids
        result.skipped |= chunk.skipped
        if chunk.ids:
            pieces.append(chunk.features)
        size += sum(array.nbytes for arrays in chunk.features.values() for array in arrays.values())
        advance(chunk.tried)
    if pieces:
        result.features = {each: join([piece.pop(each) for piece in pieces]) for each in extractors}
    return result
