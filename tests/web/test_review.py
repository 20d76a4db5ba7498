"""Deciding about copies over HTTP."""

import io
import threading
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from lookalike import Collection
from lookalike.tasks.review import review
from lookalike.web.app import create_app
from tests.drawings import characters
from tests.web.albums import SPARE, files_in, write_pairs


def spare_ids(client):
    groups = client.get("api/duplicates").json()["groups"]
    return {copy["id"] for group in groups for copy in group["copies"] if copy["is_spare"]}


@pytest.mark.parametrize("second_reader_goes_on", [False, True])
def test_a_program_that_pages_skips_nothing(serve, tmp_path, second_reader_goes_on):
    client = serve(Collection(write_pairs(tmp_path / "pairs", 11)), method="pixels")

    def page(start):
        answer = client.get("api/duplicates", params={"start": start, "count": 5}).json()
        return [group["keep"] for group in answer["groups"]], answer["total"]

    def read_on(seen):
        total = len(seen) + 1
        while len(seen) < total:
            keepers, total = page(len(seen))
            seen += keepers
        return seen

    everything = [f"{number:03}.png" for number in range(11)]
    first, _ = page(0)
    for keep in first[:3]:
        client.post("api/dismiss", params={"keep": keep, "copy": keep.replace(".", " copy.")})
    client.get("api/duplicates.csv")
    client.post("api/update")
    second, _ = page(0)
    if second_reader_goes_on:
        assert set(read_on(second)) == set(everything[3:])
    assert read_on(first) == everything
    assert set(read_on(page(0)[0])) == set(everything[3:])
    after = client.get("api/duplicates?count=5").json()["next"]
    last = client.get("api/duplicates", params={"count": 5, "after": after}).json()
    assert ([group["keep"] for group in last["groups"]], last["next"]) == (everything[8:], None)


def test_waiters_hold_no_thread_and_copies_are_found_once(serve, album, monkeypatch):
    find, calls, started, go_on = review.find_duplicates, [], threading.Event(), threading.Event()

    def held(*arguments, among):
        calls.append(among)
        started.set()
        go_on.wait(120)
        return find(*arguments, among=among)

    monkeypatch.setattr(review, "find_duplicates", held)
    client = serve(album)
    with ExitStack() as stack:
        stack.callback(go_on.set)
        for _ in range(45):
            with pytest.raises(httpx.ReadTimeout):
                client.get("api/duplicates", timeout=httpx.Timeout(60, read=0.01))
        assert started.wait(60)
        assert client.get("api/thumbnail?id=cat.jpg", timeout=60).status_code == 200
    assert spare_ids(client) == SPARE
    client.post("api/dismiss?keep=coffee.jpg&copy=edits/crop.jpg")
    client.post("api/aside?keep=astronaut.jpg&id=edits/signed.jpg")
    client.post("api/keep", params={"id": "backup/cat (1).jpg"})
    assert spare_ids(client) == SPARE ^ {"cat.jpg", "backup/cat (1).jpg"}
    assert [among and sorted(*among) for among in calls] == [
        None,
        ["backup/cat (1).jpg", "backup/cat (2).jpg", "cat.jpg"],
    ]


@pytest.mark.parametrize("becomes_link", [False, True])
def test_nothing_is_spare_beside_a_keeper_that_is_gone(serve, album, becomes_link):
    client = serve(album)
    plan = client.get("api/spare").json()["plan"]
    (album.path / "cat.jpg").unlink()
    if becomes_link:
        (album.path / "cat.jpg").symlink_to("backup/cat (1).jpg")
    before = files_in(album.path)
    groups = client.get("api/review/groups?key=0&key=1&key=2").json()["groups"]
    assert [each["id"] for group in groups for each in group["images"] if each["state"] == "spare"] == [
        "backup/astronaut.jpg"
    ]
    assert client.get("api/duplicates.csv").text.lower().count(",true,") == 1
    assert "nothing was moved" in client.post("api/spare", params={"plan": plan}).json()["error"]
    client.post("api/aside", params={"keep": "cat.jpg", "id": ["backup/cat (1).jpg", "backup/cat (2).jpg"]})
    assert files_in(album.path) == before


def test_only_what_was_shown_is_moved(serve, album):
    client, before = serve(album), files_in(album.path)
    client.post("api/dismiss?keep=astronaut.jpg&copy=backup/astronaut.jpg")
    shown = client.get("api/spare").json()
    assert {file["id"] for file in shown["files"]} == SPARE - {"backup/astronaut.jpg"}
    album.dismiss("astronaut.jpg", "backup/astronaut.jpg", undo=True)
    assert client.post("api/spare", params={"plan": shown["plan"]}).status_code == 400
    assert files_in(album.path) == before


def test_a_group_keeps_one_file(serve, album):
    client, before = serve(album), files_in(album.path)
    for query in (
        "keep=coffee.jpg&id=coffee.jpg&id=edits/crop.jpg",
        "keep=cat.jpg&id=coffee.jpg",
        "keep=cat.jpg&id=../x",
    ):
        assert client.post(f"api/aside?{query}").status_code == 400
    assert client.post("api/aside?keep=edits/crop.jpg&id=coffee.jpg").json()["count"] == 1
    # A second tab still shows both.
    for similar in (False, True):
        assert client.post(f"api/aside?keep=coffee.jpg&id=edits/crop.jpg&similar={similar}").status_code == 400
    assert files_in(album.path) == before - {"coffee.jpg"}


def test_moves_and_choices_of_another_process_show_at_once(serve, album):
    client, other = serve(album), Collection(album.path, album.index_path)
    assert spare_ids(client) == SPARE
    other.choose_keeper("backup/astronaut.jpg")
    assert spare_ids(client) == SPARE ^ {"astronaut.jpg", "backup/astronaut.jpg"}
    other.tidy(apply=True)
    assert client.get("api/review").json()["totals"].items() >= {"spare": 0, "aside": 3, "groups": 2}.items()
    other.undo_tidy(files="backup/cat (2).jpg")
    assert spare_ids(client) == {"backup/cat (2).jpg"}


def test_an_embedded_application_moves_files_only_if_told_to(album):
    before = files_in(album.path)
    with TestClient(create_app(album), base_url="http://localhost") as client:
        plan = client.get("api/spare").json()["plan"]
        for path in (f"spare?plan={plan}", "aside?keep=coffee.jpg&id=edits/crop.jpg", "restore?run=1"):
            assert client.post(f"api/{path}").status_code == 403
    assert files_in(album.path) == before
    with TestClient(create_app(album, allow_moving=True), base_url="http://localhost") as client:
        assert client.post(f"api/spare?plan={plan}").json()["count"] == len(SPARE)


def test_rows_are_compared_but_never_moved(serve):
    client = serve(Collection(characters(3).repeat(2, axis=0)), method="pixels")
    assert "rows" in client.get("api/review").json()["why_not_move"]
    assert client.get("api/compare?first=0&second=1").json()["matrix"] == np.eye(3).tolist()
    assert client.post("api/aside?keep=0&id=1").status_code == 403


def test_a_part_has_the_real_pixels(serve, album):
    client = serve(album)
    exact = Image.open(io.BytesIO(client.get("api/part?id=coffee.jpg&region=10,20,100,50").content))
    assert np.array_equal(exact, album.picture("coffee.jpg").decode()[0][20:70, 10:110])
    assert Image.open(io.BytesIO(client.get("api/part?id=coffee.jpg&region=10,20,100,50&side=40").content)).size == (
        40,
        20,
    )
    assert client.get("api/part?id=coffee.jpg&region=400,0,100,50").status_code == 400
