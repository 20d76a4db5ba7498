import mimetypes
from codecs import BOM_UTF8

import lookalike
from lookalike.web.messages import download
from tests.drawings import characters


def test_the_pages_files_have_their_types_whatever_the_system_says(serve, monkeypatch, tmp_path):
    mimetypes.init()
    expected = {"main.js": "text/javascript", "page.css": "text/css", "icon.svg": "image/svg+xml"}
    for suffix in (".js", ".css", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    client = serve(lookalike.Collection(characters(6)), method="pixels", votes=tmp_path / "votes.csv")
    assert {name: client.get(f"static/{name}").headers["content-type"].split(";")[0] for name in expected} == expected


def test_a_download_tells_excel_that_it_is_utf8():
    table = "id\r\nthé.jpg\r\n".encode()
    assert download(table, "a.csv").body == download(BOM_UTF8 + table, "a.csv").body == BOM_UTF8 + table
    assert download(b"id\r\n", "a.csv").body == b"id\r\n"
