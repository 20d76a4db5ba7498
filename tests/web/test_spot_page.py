"""The Spot tab in a real browser, and its route."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from lookalike import Collection
from tests.pages import word_image, write_pages


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    root = tmp_path_factory.mktemp("spot-page")
    truth = write_pages(root / "pages")
    return Collection(root / "pages", root / "index"), truth


def test_the_route_answers_as_the_library_does(serve, pages):
    collection, truth = pages
    id, _, box = truth[3]
    client = serve(collection)
    found = client.post("/api/spot", params={"id": id, "region": ",".join(map(str, box)), "k": 5, "within": "1*"})
    hits = [hit.to_json() | {"size": [900, 700]} for hit in collection.spot(id, 5, box, "1*")]
    assert found.json() == {"method": "ink", "hits": hits}
    assert client.post("/api/spot", params={"id": id, "region": "890,0,50,50"}).status_code == 400


def test_a_box_on_a_zoomed_page_finds_its_word_and_keys_step_through_the_hits(page, serve, pages):
    collection, truth = pages
    page.goto(serve(collection).page_url + "#spot")
    page.locator("#spot-gallery").get_by_alt_text("1.png").click()
    expect(page.locator("#sheet-name")).to_have_text("1.png")
    page.keyboard.press("+")
    shown = page.locator("#sheet-pane img").first.bounding_box()
    scale = shown["width"] / 900
    words = [box for id, word, box in truth if id == "1.png" and len(word) > 5]
    x, y, width, height = box = min(words, key=lambda box: abs(box[0] - 400) + abs(box[1] - 330))
    page.mouse.move(shown["x"] + x * scale, shown["y"] + y * scale)
    page.mouse.down()
    page.mouse.move(shown["x"] + (x + width) * scale, shown["y"] + (y + height) * scale)
    with page.expect_response("**/api/spot?*") as answered:
        page.mouse.up()
    hits = answered.value.json()["hits"]
    (region,) = parse_qs(urlsplit(answered.value.url).query)["region"]
    assert list(map(int, region.split(","))) == pytest.approx(box, abs=2)
    expect(page.locator("#spots .card")).to_have_count(len(hits))
    for place, hit in enumerate(hits[:4], 1):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#spot-summary")).to_have_text(f"Hit {place} of {len(hits)}")
        expect(page.locator("#sheet-name")).to_have_text(hit["id"])
        expect(page.locator("#sheet-pane .current")).to_be_in_viewport(ratio=1)


def test_an_image_file_is_spotted_and_a_broken_one_is_named(page, serve, pages, tmp_path):
    word_image("harbour").save(tmp_path / "word.png")
    (tmp_path / "broken.png").write_bytes(b"no image")
    page.goto(serve(pages[0]).page_url + "#spot")
    expect(page.locator("#sheet-name")).to_have_text("0.png")
    page.set_input_files("#spot-file", tmp_path / "broken.png")
    expect(page.locator("#error")).to_contain_text("Cannot read the upload")
    page.set_input_files("#spot-file", tmp_path / "word.png")
    expect(page.locator("#spots .card").first).to_be_visible()
    page.click("#spot-clear")
    expect(page.locator("#spot-gallery .card")).to_have_count(3)
