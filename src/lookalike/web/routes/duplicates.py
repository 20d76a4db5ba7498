"""Groups of copies, their export, and dismissals."""

import os
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Response

from lookalike.sources.tables.writing import csv_text
from lookalike.web.messages import Count, Received, Start, answer, download

if TYPE_CHECKING:
    from lookalike.tasks.copies.find import Group

router = APIRouter()


def _shortened(group: "Group", most: int) -> dict[str, Any]:
    return group._replace(copies=group.copies[:most]).to_json() | {"total": len(group.copies)}


@router.get("/duplicates")
def duplicates(
    call: Received, similar: bool = False, start: Start = 0, count: Count = 20, copies: Count = 50
) -> Response:
    groups = call.site.groups(similar, fresh=not start)
    page = [_shortened(group, copies) for group in groups[start : start + count]]
    return answer({"total": len(groups), "groups": page})


@router.get("/duplicates.csv")
def export(call: Received, similar: bool = False) -> Response:
    groups = call.site.groups(similar, fresh=True)
    rows = ((group.keep, copy.id, copy.kind, copy.score) for group in groups for copy in group.copies)
    text = csv_text([("keep", "copy", "kind", "score"), *rows])
    return download(os.fsencode(text), "duplicates.csv")


@router.post("/dismiss")
def dismiss(call: Received, undo: bool = False) -> Response:
    call.site.collection.dismiss(call.id("keep"), call.id("copy"), undo=undo)
    call.site.outdate_groups()
    return answer({"dismissed": not undo})
