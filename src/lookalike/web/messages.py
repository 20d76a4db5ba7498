"""What the routes share: the arguments of a request, and the form of an answer."""

from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import Depends, HTTPException, Query, Request, Response

from lookalike.errors import InputError, UsageError
from lookalike.limits import MAX_UPLOAD_BYTES, MAX_UPLOAD_PIXELS
from lookalike.sources.picture import ImageId, Picture, Region
from lookalike.sources.readers.memory import pixel_limit
from lookalike.sources.source import read_picture
from lookalike.sources.tables.writing import json_text, marked_for_excel
from lookalike.web.site import Site

MAX_PAGE = 1000
_MAX_DIGITS = 18

Start = Annotated[int, Query(ge=0, le=10**12)]
Count = Annotated[int, Query(ge=1, le=MAX_PAGE)]


def answer(value: Any, status: int = 200) -> Response:
    return Response(json_text(value), status, media_type="application/json")


def download(table: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(marked_for_excel(table), headers=headers, media_type="text/csv")


def integers_in(text: str, name: str, count: int) -> list[int]:
    with suppress(ValueError):
        numbers = [int(part) for part in text.split(",")]
        if len(numbers) == count and max(map(abs, numbers)) < 10**_MAX_DIGITS:
            return numbers
    raise UsageError(f"{name} is {count} whole numbers joined by commas")


def region_in(text: str) -> Region:
    x, y, width, height = integers_in(text, "a region", 4)
    return x, y, width, height


class Call:
    """One request to a site."""

    def __init__(self, request: Request, upload: bytes) -> None:
        self.site: Site = request.app.state.site
        self.request = request
        self._upload = upload
        # The framework would replace the bytes of a file's name that are not UTF-8.
        query = request.scope["query_string"].decode("utf-8", "surrogateescape")
        self._arguments = parse_qs(query, errors="surrogateescape")

    def id(self, name: str) -> ImageId:
        """As given. Only the catalogue turns an id into a picture."""
        return self.ids(name)[-1]

    def ids(self, name: str) -> list[ImageId]:
        if name not in self._arguments:
            raise UsageError(f"give `{name}`, the id of an image")
        has_rows = not self.site.collection.source.has_files
        texts = self._arguments[name]
        return [int(text) if has_rows and text.isdecimal() and len(text) <= _MAX_DIGITS else text for text in texts]

    def all(self, name: str) -> list[str]:
        """Of an argument that may be repeated."""
        return self._arguments.get(name, [])

    def picture(self) -> Picture:
        """The image in the body, or else the one that `id` names, which is not yet decoded."""
        if not self._upload:
            if "id" not in self._arguments:
                raise UsageError("send an image as the body, or give `id`")
            return self.site.collection.picture(self.id("id"))
        try:
            upload = Picture(self._upload)
            with pixel_limit(MAX_UPLOAD_PIXELS):
                _ = upload.pixels
            return upload
        except InputError as error:
            raise InputError(f"cannot read the upload: {error}") from error

    def query(self, region: str | None) -> Picture:
        picture = self.picture()
        with self.site.decoding:
            picture = read_picture(picture)
            return picture if region is None else picture.cropped(region_in(region))


async def _received(request: Request) -> Call:
    too_large = HTTPException(413, f"an upload may have {MAX_UPLOAD_BYTES >> 20} MB")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_UPLOAD_BYTES:
            raise too_large
    return Call(request, bytes(body))


Received = Annotated[Call, Depends(_received)]
