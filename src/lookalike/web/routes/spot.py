"""The places where a query appears on the pages."""

from fastapi import APIRouter, Response

from lookalike.api.viewing import sizes_of
from lookalike.web.messages import Count, Received, answer, region_in

router = APIRouter()


@router.post("/spot")
def spot(call: Received, k: Count = 10, region: str | None = None) -> Response:
    site, query = call.site, call.query(None)
    with site.working():
        pages = site.without_moved()
        hits = pages.spot(query, k, None if region is None else region_in(region), call.all("within"))
    sizes = sizes_of(pages, [hit.id for hit in hits])
    found = [hit.to_json() | {"size": size} for hit, size in zip(hits, sizes, strict=True)]
    return answer({"method": hits.method, "hits": found})
