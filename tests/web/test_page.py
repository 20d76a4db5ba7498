"""The page in a real browser."""

import base64
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import lookalike
from tests.drawings import character
from tests.sample_photos import AWKWARD_NAMES


def drag(page, selector, *shares):
    box = page.locator(selector).bounding_box()
    for step, (x, y) in enumerate(shares):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if not step:
            page.mouse.down()
    page.mouse.up()


def test_search_by_click_region_and_second_method(page, serve, photos):
    page.goto(serve(photos).page_url)
    expect(page.locator("#draw")).to_be_hidden()
    page.locator("#gallery").get_by_alt_text("collage.jpg").click()
    expect(page.locator("#results .name").first).to_have_text("collage.jpg")
    page.locator("#stage img").evaluate("image => image.decode()")
    with page.expect_request("**/api/search?*region=*") as asked:
        drag(page, "#stage", (0.05, 0.15), (0.4, 0.7))
    region = [int(field.input_value()) for field in page.locator("#region input").all()]
    assert region == pytest.approx([32, 64, 224, 235], abs=4)
    assert "%2C".join(map(str, region)) in asked.value.url
    page.select_option("#second-method", "eacsm")
    expect(page.locator("#results section").nth(1)).to_contain_text("by eacsm")
    page.locator("#results section").first.get_by_alt_text("astronaut.jpg").click()
    expect(page.locator("#evidence img")).to_be_visible()
    page.click("#search-hit")
    expect(page.locator("#query-name")).to_have_text("astronaut.jpg")


def test_search_by_file_drop_and_paste(page, serve, photos):
    page.goto(serve(photos).page_url)
    expect(page.locator("#gallery .card")).to_have_count(8)
    page.set_input_files("#file", {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"words"})
    expect(page.locator("#error")).to_contain_text("not an image")
    page.set_input_files("#file", photos.path / "collage.jpg")
    expect(page.locator("#results .name").first).to_have_text("collage.jpg")
    expect(page.locator("#error")).to_be_hidden()
    script = """([kind, content]) => {
        const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], kind));
        dispatchEvent(kind === "drop" ? new DragEvent(kind, { dataTransfer: data })
                                      : new ClipboardEvent(kind, { clipboardData: data }));
    }"""
    for kind, name in zip(("drop", "paste"), AWKWARD_NAMES, strict=False):
        page.evaluate(script, [kind, base64.b64encode((photos.path / name).read_bytes()).decode()])
        expect(page.locator("#results .name").first).to_have_text(name)


def test_awkward_names_by_keyboard_on_a_narrow_screen_with_a_token(page, serve, photos):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve(photos, token="sixteen letters+&").page_url)
    for name in AWKWARD_NAMES:
        shown = name.replace("\udce9", "\\xe9")
        page.locator("#gallery .card", has_text=shown).get_by_role("button").press("Enter")
        expect(page.locator("#results .name").first).to_have_text(shown)
        assert page.locator("#results img").first.evaluate("image => image.decode().then(() => image.naturalWidth)")
    for tab in ("search", "duplicates", "judge"):
        page.click(f"nav [href='#{tab}']")
        expect(page.locator(f"#{tab} .card").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_draw_a_character_and_turn_pages(page, serve):
    glyphs = np.stack([character("OLXV"[n % 4], 28, 0.6 + n / 400) for n in range(100)])
    page.goto(serve(lookalike.Collection(glyphs)).page_url)
    page.click("#next")
    expect(page.locator("#gallery .name").first).to_have_text("#60")
    expect(page.locator("#gallery .card")).to_have_count(40)
    page.click("#draw")
    drag(page, "#pad", (0.35, 0.2), (0.35, 0.8), (0.7, 0.8))
    assert int(page.locator("#results .name").first.inner_text()[1:]) % 4 == 1
    page.click("nav [href='#judge']")
    expect(page.locator("#error")).to_contain_text("--votes")


def test_judge_by_click_and_key(page, serve, photos):
    page.goto(serve(photos).page_url + "#judge")
    judging = lookalike.judging(photos)

    def press(key, votes):
        expect(page.locator("#pair")).to_have_attribute("aria-busy", "false")
        shown = page.locator("#pair .name").all_inner_texts()
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.keyboard.press(key) if key else page.locator("#pair button").first.click()
        expect(page.locator("#pair")).to_have_attribute("aria-busy", "false")
        assert len(judging.votes()) == votes
        return [name.replace("\\xe9", "\udce9") for name in shown]

    first, second, tied = press(None, 1), press("ArrowRight", 2), press("t", 3)
    assert judging.votes() == [(*first, False, "me"), (*second[::-1], False, "me"), (*tied, True, "me")]
    press("u", 2)
    assert press("s", 2) == tied
    assert set(press("ArrowLeft", 3)) != set(tied)
    expect(page.locator("#order .card")).to_have_count(len(lookalike.aggregate(judging.path).ranking))


def test_empty_folder_then_rescan(page, serve, photos, tmp_path):
    (folder := tmp_path / "new").mkdir()
    page.goto(serve(lookalike.Collection(folder)).page_url)
    expect(page.locator("#empty")).to_be_visible()
    shutil.copy(photos.path / "small.jpg", folder)
    (folder / "broken.jpg").write_bytes(b"")
    page.click("#rescan")
    expect(page.locator("#gallery .name")).to_have_text(["small.jpg"])
    expect(page.locator("#skipped")).to_contain_text("broken.jpg")
    shutil.copy(photos.path / "collage.jpg", folder / "small.jpg")
    page.click("#rescan")
    picture = page.locator("#gallery img")
    expect(picture).to_have_js_property("naturalHeight", 171)


def test_a_region_of_a_tall_image_is_where_it_was_dragged(page, serve):
    page.goto(serve(lookalike.Collection(np.zeros((1, 1000, 200), np.uint8)), method="pixels").page_url)
    page.click("#gallery button")
    expect(page.locator("#stage img")).to_have_js_property("naturalHeight", 640)
    drag(page, "#stage img", (0.25, 0.5), (0.75, 1.2))
    region = [int(field.input_value()) for field in page.locator("#region input").all()]
    assert region == pytest.approx([50, 500, 100, 500], abs=4)
