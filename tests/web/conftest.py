import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from lookalike import Collection
from lookalike.web.server import Server
from tests.sample_photos import write_photos
from tests.web.albums import write_album

expect.set_options(timeout=60_000)  # A first run compiles kernels.
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def indexed(tmp_path_factory):
    root = tmp_path_factory.mktemp("indexed")
    Collection(write_photos(root / "photos"), root / "index").update("auto")
    return root


@pytest.fixture
def photos(indexed, tmp_path):
    """A collection of its own, on a copy of an index, so that nothing is extracted again."""
    root = shutil.copytree(indexed, tmp_path / "own")
    return Collection(root / "photos", root / "index")


@pytest.fixture(scope="session")
def indexed_album(tmp_path_factory):
    root = tmp_path_factory.mktemp("album")
    Collection(write_album(root / "photos"), root / "index").update("auto")
    return root


@pytest.fixture
def album(indexed_album, tmp_path):
    root = shutil.copytree(indexed_album, tmp_path / "album")
    return Collection(root / "photos", root / "index")


@pytest.fixture
def serve():
    """`serve(collection)` runs a server on a free port of loopback, and gives a client of it."""
    with ExitStack() as stack:

        def start(collection, **options):
            server = Server(collection, port=0, **options)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            base = server.url.partition("?")[0]
            client = stack.enter_context(httpx.Client(base_url=base, timeout=120, trust_env=False))
            client.page_url = server.url
            return client

        yield start


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu", *QUIET])


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a dialog from a file's name, or a request to another host."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults
