"""Groups of copies, their export, and dismissals."""

import os
from typing import Any

from fastapi import APIRouter, Response

from lookalike.sources.tables.writing import csv_text
from lookalike.tasks.copies.results import COLUMNS, Group
from lookalike.web.messages import Count, Received, Start, answer, download

router = APIRouter()


def _shortened(group: Group, most: int) -> dict[str, Any]:
    shown = group._replace(copies=group.copies[:most]).to_json()
    return shown | {"total": len(group.copies), "spare_bytes": group.spare_bytes}


@router.get("/duplicates")
def duplicates(
    call: Received, similar: bool = False, start: Start = 0, count: Count = 20, copies: Count = 50
) -> Response:
    groups = call.site.groups(similar, fresh=not start)
    page = [_shortened(group, copies) for group in groups[start : start + count]]
    return answer({"total": len(groups), "spare": len(groups.spare), "spare_bytes": groups.spare_bytes, "groups": page})


@router.get("/duplicates.csv")
def export(call: Received, similar: bool = False) -> Response:
    groups = call.site.groups(similar, fresh=True)
    text = csv_text([COLUMNS, *groups.rows()])
    return download(os.fsencode(text), "duplicates.csv")


@router.post("/dismiss")
def dismiss(call: Received, undo: bool = False) -> Response:
    call.site.collection.dismiss(call.id("keep"), call.id("copy"), undo=undo)
    call.site.outdate_groups()
    return answer({"dismissed": not undo})
