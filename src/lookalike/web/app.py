"""The application: the page, its files and the API, behind the guard."""

import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import PackageLoader
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lookalike.api.collection import Collection
from lookalike.errors import InputError, LookalikeError, UsageError
from lookalike.limits import MAX_UPLOAD_BYTES
from lookalike.methods.registry import MethodLike, method_named
from lookalike.reports.templating import environment
from lookalike.sources.readers.registry import IMAGE_SUFFIXES
from lookalike.sources.source import PathLike
from lookalike.web.guard import Guard
from lookalike.web.messages import answer
from lookalike.web.routes import duplicates, images, judge, review, search, spot, viewing
from lookalike.web.site import Site

_MEDIA_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}


class _OwnFiles(StaticFiles):
    """With types of our own. Windows' registry may call a script plain text, which a browser refuses to run."""

    def file_response(self, full_path: PathLike, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers["content-type"] = _MEDIA_TYPES.get(Path(full_path).suffix, "application/octet-stream")
        return response


async def _as_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return answer({"error": error.detail}, error.status_code)
    if isinstance(error, RequestValidationError):
        return answer({"error": "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())}, 400)
    return answer({"error": str(error)}, 400 if isinstance(error, UsageError | InputError) else 500)


def create_app(
    collection: Collection,
    method: MethodLike = "auto",
    *,
    votes: PathLike | None = None,
    token: str | None = None,
    prefer: Sequence[PathLike] = (),
    allow_moving: bool = False,
) -> FastAPI:
    """Indexing starts with the application and goes on behind it, so that the page can show its progress.

    An application cannot know who can reach it, so it moves files only with `allow_moving`.
    """
    site = Site(collection, method_named(method), votes, prefer, allow_moving)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=site.prepare, name="lookalike-indexing", daemon=True).start()
        yield
        site.close()

    # The framework's own pages of documentation load scripts from the network.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.site = site
    app.add_middleware(Guard, token=token)
    for kind in (LookalikeError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _as_error)
    for routes in (images, viewing, search, spot, duplicates, review, judge):
        app.include_router(routes.router, prefix="/api")
    app.mount("/static", _OwnFiles(packages=[("lookalike.web", "static"), ("lookalike.reports", "static")]))
    template = environment(PackageLoader("lookalike.web")).get_template("page.html")
    page = template.render(name=site.name, max_upload_bytes=MAX_UPLOAD_BYTES, suffixes=",".join(IMAGE_SUFFIXES))

    @app.get("/")
    async def home() -> Response:
        return HTMLResponse(page)

    return app
