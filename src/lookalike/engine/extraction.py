"""Decode images once, and run every extractor on them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from lookalike import threads
from lookalike.arrays import Arrays, join
from lookalike.engine.executors.base import Advance
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.sources.source import Source, Stack

_STACK_CHUNK_BYTES = 1 << 19
_FILE_CHUNK = 16


@dataclass
class Extracted:
    ids: list[Any] = field(default_factory=list)
    features: dict[Extractor, Arrays] = field(default_factory=dict)
    skipped: dict[Any, InputError] = field(default_factory=dict)

    @property
    def tried(self) -> int:
        return len(self.ids) + len(self.skipped)


def _chunk(source: Source, extractors: Sequence[Extractor], ids: Sequence[Any]) -> Extracted:
    if isinstance(source, Stack):
        runs = [ids] if ids[-1] - ids[0] + 1 == len(ids) else [[id] for id in ids]
        blocks = [(source.block(run[0], run[-1] + 1), run[0]) for run in runs]
        features = {each: join([each.extract_stack(*block) for block in blocks]) for each in extractors}
        return Extracted(list(ids), features)
    result = Extracted()
    rows = []
    for id in ids:
        try:
            picture = source.picture(id)
            _ = picture.pixels
        except InputError as error:
            # A new error, as the old one's traceback would keep the file's bytes alive.
            result.skipped[id] = type(error)(str(error))
        else:
            rows.append([extractor.extract(picture) for extractor in extractors])
            result.ids.append(id)
    if rows:
        for extractor, pieces in zip(extractors, zip(*rows, strict=True), strict=True):
            result.features[extractor] = extractor.finish(join(pieces))
    return result


def extract(
    source: Source,
    ids: Sequence[Any],
    extractors: Sequence[Extractor],
    advance: Advance = lambda steps: None,
    seconds: float = float("inf"),
    max_bytes: float = float("inf"),
) -> Extracted:
    """Features of `ids`, on every core; of only the first `tried` once either budget is spent.

    The ids of a stack ascend.
    """
    step = _STACK_CHUNK_BYTES // source.array[0].size if isinstance(source, Stack) else _FILE_CHUNK
    step = max(1, min(step, len(ids) if threads.is_serial() else -(-len(ids) // threads.cores())))
    deadline, size = time.monotonic() + seconds, 0

    def chunks() -> Iterator[Sequence[Any]]:
        for start in range(0, len(ids), step):
            yield ids[start : start + step]
            if time.monotonic() > deadline or size > max_bytes:
                return

    result, pieces = Extracted(), []
    for chunk in threads.parallel_map(partial(_chunk, source, extractors), chunks(), ahead=2):
        result.ids += chunk.ids
        result.skipped |= chunk.skipped
        if chunk.ids:
            pieces.append(chunk.features)
        size += sum(array.nbytes for arrays in chunk.features.values() for array in arrays.values())
        advance(chunk.tried)
    if pieces:
        result.features = {each: join([piece.pop(each) for piece in pieces]) for each in set(extractors)}
    return result
