"""Who may ask. A page on any site can make a browser send requests to a port of this machine."""

import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # A port serves another collection tomorrow, so a browser must ask before it reuses anything.
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return "@" not in host_header and is_loopback(urlsplit(f"//{host_header}").hostname or "")
    return False


def _is_own_origin(request: Request) -> bool:
    """Browsers say where a request comes from. Other programs send neither header."""
    headers = request.headers
    is_own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return is_own_site and ("origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host"))


class Guard:
    """Without a token only loopback names are answered, which stops DNS rebinding. With one, the token does."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        path = request.scope["path"]
        if self._token is None:
            if not _names_loopback(request.headers.get("host", "")):
                return 403, "this server answers only to localhost; see --host"
        elif not path.startswith("/static/"):
            # Never a cookie: a browser would send that to every port of the host.
            given = request.query_params.get("token") or request.headers.get("authorization", "")
            if not hmac.compare_digest(given.removeprefix("Bearer ").encode(), self._token.encode()):
                return 401, "open the address that `lookalike serve` printed, with its token"
        if path != "/" and not _is_own_origin(request):
            return 403, "requests from other sites are refused"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(Request(scope))):
            app = JSONResponse({"error": refusal[1]}, refusal[0])
        await app(scope, receive, send_with_headers)
