"""The collection: its state, its ids and its pictures."""

from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from lookalike.methods.registry import METHODS, summary_of
from lookalike.sources.picture import Picture, content_digest
from lookalike.web.messages import Call, Count, Received, Start, answer, integers_in

router = APIRouter()
Side = Annotated[int, Query(ge=16, le=2048)]


@router.get("/status")
async def status(call: Received) -> Response:
    # On the event loop, as every thread may be waiting for the index.
    return answer(call.site.status())


@router.get("/methods")
async def methods() -> Response:
    entries = METHODS.items()
    return answer([{"name": n, "summary": summary_of(m), "lower_is_better": m.lower_is_better} for n, m in entries])


@router.post("/update")
def update(call: Received) -> Response:
    call.site.update()
    return answer(call.site.status())


@router.get("/images")
def images(call: Received, start: Start = 0, count: Count = 60) -> Response:
    collection = call.site.without_moved()
    return answer({"total": len(collection), "ids": collection.ids_between(start, start + count)})


@router.api_route("/thumbnail", methods=["GET", "POST"])
def small_picture(call: Received, side: Side = 256, outline: str | None = None) -> Response:
    return thumbnail_of(call, call.picture, side, [] if outline is None else integers_in(outline, "an outline", 8))


def thumbnail_of(call: Call, open: Callable[[], Picture], side: int, outline: Sequence[int] = ()) -> Response:
    with call.site.decoding:
        picture = open()
        tag = f'"{content_digest(picture.digest + repr((side, outline)).encode()).hex()}"'
        if call.request.headers.get("if-none-match") == tag:
            return Response(status_code=304, headers={"ETag": tag})
        small = call.site.thumbnails.of(picture, side, list(zip(outline[::2], outline[1::2], strict=True)))
    headers = {"ETag": tag, "X-Full-Size": "{},{}".format(*small.full_size)}
    return Response(small.content, headers=headers, media_type=small.media_type)
