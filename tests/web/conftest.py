import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest

from lookalike import Collection
from lookalike.web.server import Server
from tests.sample_photos import write_photos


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
