"""The JSON API, over HTTP."""

import io
import os
import shutil
import threading
from codecs import BOM_UTF8
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from PIL import Image

import lookalike
from lookalike import progress
from lookalike.web import messages
from tests.drawings import characters
from tests.sample_photos import AWKWARD_NAMES, PLACE


def test_search_answers_as_python_does(serve, photos):
    client, file = serve(photos), photos.path / "collage.jpg"
    expected = [hit.to_json() for hit in photos.search(file, 3, region=(20, 60, 240, 240))]
    arguments = {"k": 3, "region": "20,60,240,240"}
    assert client.post("api/search", params=arguments, content=file.read_bytes()).json()["hits"] == expected
    assert client.post("api/search", params=arguments | {"id": "collage.jpg"}).json()["hits"] == expected
    assert [entry["name"] for entry in client.get("api/methods").json()] == list(lookalike.METHODS)


def test_the_servers_method_keeps_its_parameters(serve):
    glyphs = lookalike.Collection(characters(6))
    client = serve(glyphs, method=lookalike.METHODS["eacsm"](normalize=True))
    for arguments in ({"id": 4}, {"id": 4, "method": "eacsm"}):
        assert client.post("api/search", params=arguments).json()["hits"][0] == {"id": 4, "score": 1}
    assert Image.open(io.BytesIO(client.post("api/explain?id=4&hit=2").content)).format == "PNG"


def test_every_name_gives_its_picture_without_metadata(serve, photos):
    client = serve(photos)
    ids = client.get("api/images").json()["ids"]
    assert set(AWKWARD_NAMES) < set(ids)
    for id in ids:
        address = f"api/thumbnail?side=64&id={quote(os.fsencode(id))}"
        small = client.get(address)
        assert max(Image.open(io.BytesIO(small.content)).size) == 64
        assert small.headers["x-full-size"] == "{},{}".format(*photos.picture(id).size)
        assert PLACE.encode() not in small.content
        assert client.get(address, headers={"If-None-Match": small.headers["etag"]}).status_code == 304


def test_only_ids_of_the_catalogue_are_served(serve, photos):
    outside = shutil.copy(photos.path / "small.jpg", photos.path.parent / "outside.jpg")
    client = serve(photos)
    for id in ("../outside.jpg", outside, photos.path / "small.jpg", "./small.jpg", "small.jpg\0", ""):
        assert client.get("api/thumbnail", params={"id": str(id)}).status_code == 400


@pytest.mark.parametrize(
    ("path", "complaint"),
    [
        ("search", "send an image"),
        ("search?id=6", "no image 6"),
        ("search?id=-1", "no image"),
        ("search?id=" + "9" * 5000, "no image"),
        ("search?id=0&k=0", "k: "),
        ("search?id=0&k=1001", "k: "),
        ("search?id=0&method=hammming", "did you mean hamming"),
        ("search?id=0&region=1,2,3", "4 whole numbers"),
        ("search?id=0&region=0,0,29,5", "not inside"),
        ("thumbnail?id=0&outline=nan", "8 whole numbers"),
        ("explain?id=0", "`hit`"),
        ("vote?winner=1&loser=1", "two different"),
        ("vote?winner=1&loser=2&judge=%0A", "judge's name"),
        ("vote?winner=1&loser=2&undo=true", "no such vote"),
    ],
    ids=lambda text: text[:32],
)
def test_mistakes_are_named(serve, tmp_path, path, complaint):
    client = serve(lookalike.Collection(characters(6)), method="pixels", votes=tmp_path / "votes.csv")
    response = client.post(f"api/{path}")
    assert response.status_code == 400
    assert complaint in response.json()["error"]


def test_uploads_are_limited(serve, monkeypatch):
    client, file = serve(lookalike.Collection(characters(6))), io.BytesIO()
    Image.new("1", (11_000, 11_000)).save(file, "png")
    assert "110 megapixels" in client.post("api/search", content=file.getvalue()).json()["error"]
    monkeypatch.setattr(messages, "MAX_UPLOAD_BYTES", 1000)
    for content in (bytes(1001), iter([bytes(600), bytes(600)])):
        assert client.post("api/search", content=content).status_code == 413


def test_status_shows_progress_and_then_the_fault(serve, monkeypatch):
    glyphs, started, go_on = lookalike.Collection(characters(6)), threading.Event(), threading.Event()

    def held(method):
        progress.stage("Indexing", 6)(2)
        started.set()
        go_on.wait(60)
        raise lookalike.StoreError("the disk is full")

    monkeypatch.setattr(glyphs, "ready", held)
    client = serve(glyphs)
    started.wait(60)
    status = client.get("api/status").json()
    go_on.set()
    assert (status["ready"], status["progress"]) == (False, {"stage": "Indexing", "done": 2, "total": 6})
    while not (status := client.get("api/status").json())["error"]:
        pass
    assert status["error"] == "the disk is full"
    assert client.post("api/update").json()["ready"]


def test_a_dismissal_does_not_shift_later_pages(serve):
    client = serve(lookalike.Collection(characters(3).repeat(2, axis=0)))
    before = client.get("api/duplicates").json()["groups"]
    assert len(before) == 3
    client.post("api/dismiss", params={"keep": before[0]["keep"], "copy": before[0]["copies"][0]["id"]})
    assert client.get("api/duplicates?start=1").json()["groups"] == before[1:]
    assert client.get("api/duplicates").json()["groups"] == before[1:]


def test_votes_from_many_clients_are_all_kept(serve, photos):
    client = serve(photos)

    def vote(judge):
        return client.post(f"api/vote?winner=caf%E9.jpg&loser=small.jpg&judge=judge{judge}").status_code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(vote, range(24))) == {200}
    consensus = client.get("api/consensus").json()
    assert [item["id"] for item in consensus["ranking"]] == ["caf\udce9.jpg", "small.jpg"]
    assert len(consensus["agreement"]) == 24
    assert client.get("api/votes.csv").content == BOM_UTF8 + lookalike.judging(photos).path.read_bytes()
