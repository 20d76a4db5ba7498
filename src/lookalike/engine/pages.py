"""Whether a collection has pages, which `auto` indexes at full detail.

A new file is judged as it is read. Segments that were written for another task, or by format version 1, have no such
record. Of those, only the images that look like pages in their thumbnails are decoded to find out.
"""

import numpy as np

from lookalike import progress
from lookalike.arrays import Array, chunked
from lookalike.engine import migration
from lookalike.engine.extraction import extract
from lookalike.engine.lending import Lender
from lookalike.engine.snapshot import Snapshot
from lookalike.engine.writer import Recipes, Writer
from lookalike.features.detail import PAGE_DETAIL, without_features
from lookalike.features.pages import are_large, may_be_pages
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.sources.ids import decode_ids
from lookalike.store.bundles import BundleStore
from lookalike.store.manifest import FEATURES, LIVE, OFFLINE, Segment

_AT_ONCE = 8


def has_pages(snapshot: Snapshot) -> bool | None:
    """None where only a writer can tell. Every segment must have its summary."""
    answer: bool | None = False
    for segment in migration.with_current_keys(snapshot.manifest, [THUMBNAILS]).segments:
        if not segment.live_count:
            continue
        if bundle := segment.components.get(PAGE_DETAIL.key):
            if np.diff(snapshot.store.mapped(bundle)["offsets"])[segment.live].any():
                return True
        elif len(_candidates(snapshot.store, segment, segment.rows_in(LIVE))):
            answer = None
    return answer


def look_for_pages(writer: Writer) -> bool:
    """Records which segments have no pages. True also if that is known only once they have been read anyway."""
    builder, store = writer.builder(Recipes([], [THUMBNAILS])), writer.catalog.store
    unknown = [each for each in writer.snapshot().segments if PAGE_DETAIL.key not in each.components]
    plain = []
    for segment in unknown:
        if not _may_hold_pages(writer, segment, builder.lender):
            arrays = without_features(len(segment.states))
            bundle = store.write(f"segments/{segment.name}", PAGE_DETAIL.key, FEATURES, arrays)
            plain.append(segment.with_components({PAGE_DETAIL.key: bundle}))
    if plain:
        writer.commit(writer.manifest.with_segments(plain))
    return len(plain) < len(unknown) or bool(has_pages(writer.snapshot()))


def _candidates(store: BundleStore, segment: Segment, rows: Array) -> Array:
    sizes = store.mapped(segment.components[SUMMARY.key])["size"][rows]
    is_large = are_large(sizes)
    rows, sizes = rows[is_large], sizes[is_large]
    if len(rows) and (thumbnails := segment.components.get(THUMBNAILS.key)):
        return rows[may_be_pages(sizes, store.mapped(thumbnails)["cells"][rows])]
    return rows


def _may_hold_pages(writer: Writer, segment: Segment, lender: Lender) -> bool:
    rows = _candidates(writer.catalog.store, segment, segment.rows_in(LIVE, OFFLINE))
    if not len(rows):
        return False
    if THUMBNAILS.key not in segment.components:
        return True
    advance = progress.stage("Looking for pages", len(rows))
    for ids in chunked(decode_ids(writer.ids(segment)[rows]), _AT_ONCE):
        found = extract(writer.source, ids, [PAGE_DETAIL], lender, advance)
        if found.skipped or len(found.features[PAGE_DETAIL]["codes"]):
            return True
    return False
