"""Bring the index of a stack up to date. A segment covers a fixed block of rows, and lasts while they do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookalike import threads
from lookalike.engine import building
from lookalike.engine.writer import Recipes, Writer
from lookalike.sources.picture import content_digest
from lookalike.sources.source import Stack, StackFile
from lookalike.store.manifest import LIVE, SPARE, Segment


def sync_stack(writer: Writer, stack: Stack, removed: Sequence[int], scan: str) -> None:
    array = stack.array
    step = int(np.clip(building.SEGMENT_BYTES // np.prod(array.shape[1:]), 1, building.SEGMENT_ROWS))
    builder = writer.builder(Recipes([]))
    known = {segment.origin: segment for segment in writer.manifest.segments}
    removed_rows = np.array(removed, np.int64)

    def segment_at(start: int) -> Segment:
        block = array[start : start + step]
        # An array in memory can only grow, so its rows need no digest.
        digest = content_digest(np.ascontiguousarray(block).data).hex() if isinstance(stack, StackFile) else ""
        origin = f"{start} {block.shape} {block.dtype} {digest}"
        rows = np.arange(start, start + len(block))
        segment = known.get(origin) or builder.bare(rows, origin)
        return replace(segment, states=np.where(np.isin(rows, removed_rows), SPARE, LIVE).astype("u1").tobytes())

    segments = tuple(threads.parallel_map(segment_at, range(0, len(array), step)))
    shape = f"{array.shape[1]} {array.shape[2]}"
    writer.commit(replace(writer.manifest, segments=segments).with_facts(kind="stack", shape=shape, scan=scan))
