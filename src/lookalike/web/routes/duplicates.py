"""Groups of copies for programs: by pages and as a table. Also dismissals."""

import os
from typing import Any

from fastapi import APIRouter, Response

from lookalike.sources.tables.writing import csv_text
from lookalike.tasks.copies.results import COLUMNS, Group
from lookalike.tasks.review.review import Review
from lookalike.web.messages import Count, Received, Start, answer, download

router = APIRouter()


def _shortened(group: Group, most: int) -> dict[str, Any]:
    shown = group._replace(copies=group.copies[:most]).to_json()
    return shown | {"total": len(group.copies), "spare_bytes": group.spare_bytes}


@router.get("/duplicates")
async def duplicates(
    call: Received,
    similar: bool = False,
    start: Start = 0,
    count: Count = 20,
    copies: Count = 50,
    after: int | None = None,
) -> Response:
    desk = call.site.desks[similar]

    def page(review: Review) -> Response:
        if not start and after is None:
            review.recheck_all()
        keys = review.open_keys()
        rest = desk.bookmarks.rest(keys, start, count) if after is None else [key for key in keys if key > after]
        review.recheck(rest[:count])
        whole = review.duplicates()
        groups = [_shortened(review.entries[key].now, copies) for key in rest[:count]]
        # A reader that counts its groups stops at `total`, so those that it has seen stay counted.
        total = start + len(rest) if start and rest else len(whole)
        totals = {"total": total, "spare": len(whole.spare), "spare_bytes": whole.spare_bytes}
        return answer(totals | {"groups": groups, "next": rest[count - 1] if len(rest) > count else None})

    return await desk.read(call.request, page)


@router.get("/duplicates.csv")
async def export(call: Received, similar: bool = False) -> Response:
    def table(review: Review) -> Response:
        review.recheck_all()
        return download(os.fsencode(csv_text([COLUMNS, *review.duplicates().rows()])), "duplicates.csv")

    return await call.site.desks[similar].read(call.request, table)


@router.post("/dismiss")
def dismiss(call: Received, undo: bool = False) -> Response:
    call.site.collection.dismiss(call.id("keep"), call.id("copy"), undo=undo)
    return answer({"dismissed": not undo})


@router.get("/dismissed")
def dismissed(call: Received, count: Start = 60) -> Response:
    pairs = call.site.collection.dismissed()[::-1]
    return answer({"total": len(pairs), "pairs": [{"keep": keep, "copy": copy} for keep, copy in pairs[:count]]})
