"""Search, and the explanation of a hit."""

import threading

from fastapi import APIRouter, Response

from lookalike.api.viewing import explain
from lookalike.web.messages import Count, Received, answer

router = APIRouter()
_one_figure = threading.Lock()


@router.post("/search")
def search(call: Received, k: Count = 10, method: str | None = None, region: str | None = None) -> Response:
    site = call.site
    chosen, query = site.method_for(method), call.query(region)
    with site.working():
        hits = site.without_moved().search(query, k, chosen, within=call.all("within"))
    found = [hit.to_json() for hit in hits]
    return answer({"method": hits.method, "lower_is_better": chosen.lower_is_better, "hits": found})


@router.post("/explain")
def explanation(call: Received, method: str | None = None, region: str | None = None) -> Response:
    from lookalike.reports import explain as drawing
    from lookalike.reports.figures import encoded

    site = call.site
    chosen, query, hit = site.method_for(method), call.query(region), call.id("hit")
    with site.working():
        evidence = explain(query, site.collection, hit, chosen)
    # Matplotlib is not safe for threads.
    with _one_figure:
        figure = drawing.explanation(query, site.collection.picture(hit), evidence)
        return Response(encoded(figure, "png"), media_type="image/png")
