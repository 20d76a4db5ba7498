"""Images seen large: parts at full detail, and two images laid over each other."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from lookalike.arrays import Array
from lookalike.sources.ids import ImageId
from lookalike.tasks.review.alignment import align
from lookalike.tasks.review.dates import dates_of
from lookalike.web.messages import Received, answer, region_in

router = APIRouter()


@router.get("/part")
def part(call: Received, region: str, side: Annotated[int, Query(ge=1, le=4096)] = 1024) -> Response:
    with call.site.decoding:
        content, media_type = call.site.parts.of(call.picture(), region_in(region), side)
    return Response(content, media_type=media_type)


@router.get("/compare")
def compare(call: Received) -> Response:
    collection = call.site.collection

    def opened(id: ImageId) -> tuple[Array, dict[str, Any]]:
        picture = collection.picture(id)
        pixels = call.site.parts.pixels(picture)
        facts = {"id": id, "width": pixels.shape[1], "height": len(pixels)}
        return pixels, facts | dates_of(picture, collection.source.file_of(id))

    with call.site.decoding:
        pixels, images = zip(*map(opened, [call.id("first"), call.id("second")]), strict=True)
        return answer(align(*pixels).to_json() | {"images": images})
