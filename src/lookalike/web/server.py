"""Listen on a port, and run the application there."""

import secrets
import socket
from collections.abc import Sequence
from urllib.parse import urlencode

import uvicorn

from lookalike.api.collection import Collection
from lookalike.errors import LookalikeError, UsageError
from lookalike.methods.registry import MethodLike
from lookalike.sources.source import PathLike
from lookalike.web.app import create_app
from lookalike.web.guard import is_loopback

MIN_TOKEN_LENGTH = 16


def token_for(host: str, given: str | None) -> str | None:
    """Only loopback goes without a token."""
    if given is None:
        return None if is_loopback(host) else secrets.token_urlsafe(24)
    if len(given) < MIN_TOKEN_LENGTH or not (given.isascii() and given.isprintable()):
        raise UsageError(f"a token is at least {MIN_TOKEN_LENGTH} printable ASCII characters")
    return given


def _listening(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"a port is from 0 to 65535, not {port}")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise LookalikeError(f"cannot listen on {host}:{port}: {error.strerror}; try another --port") from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server:
    """Holds its port from the start, so `url` can be opened before `run`. Port 0 takes any free one.

    On any `host` but loopback, the page moves files only with `allow_moving`.
    """

    def __init__(
        self,
        collection: Collection,
        method: MethodLike = "auto",
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        votes: PathLike | None = None,
        token: str | None = None,
        prefer: Sequence[PathLike] = (),
        allow_moving: bool = False,
    ) -> None:
        token = token_for(host, token)
        allow_moving = allow_moving or is_loopback(host)
        app = create_app(collection, method, votes=votes, token=token, prefer=prefer, allow_moving=allow_moving)
        self._listener = _listening(host, port)
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{self._listener.getsockname()[1]}/"
        if token:
            self.url += "?" + urlencode({"token": token})
        # A log of requests would hold the token and the names of files.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, proxy_headers=False, ws="none", timeout_graceful_shutdown=2
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl-C or `stop`."""
        with self._listener:
            self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True
