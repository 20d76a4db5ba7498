"""The Duplicates tab in a real browser."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from lookalike import Collection
from lookalike.cli.main import main
from lookalike.sources.holding import HOLDING_NAME
from lookalike.web import server
from tests.sample_photos import AWKWARD_NAMES
from tests.web.albums import CAPTION_AT, SPARE, files_in, write_pairs


def card(page, id):
    return page.locator("#groups .card").filter(has=page.get_by_alt_text(id, exact=True))


def press(page, id, label):
    card(page, id).get_by_role("button", name=label).click()


def badge(page, id):
    return card(page, id).locator(".badge")


def visit(page, client, list=None):
    page.goto("about:blank")
    page.goto(client.page_url + "#duplicates")
    expect(page.locator("#totals")).to_be_visible()
    if list:
        page.click(f"#lists [value={list}]")


def test_all_that_is_spare_goes_after_a_confirmation_and_comes_back(page, serve, album):
    before = files_in(album.path)
    visit(page, serve(album))
    expect(page.locator("#spare-total")).to_contain_text("3 spare files")
    page.click("#move-spare")
    expect(page.locator("#confirmation")).to_contain_text("Set aside 3 spare files of")
    expect(page.locator("#holding-folders")).to_have_text(str(album.path / HOLDING_NAME))
    page.keyboard.press("Enter")  # Cancel has the focus.
    expect(page.locator("#confirmation")).to_be_hidden()
    assert files_in(album.path) == before
    page.click("#move-spare")
    page.click("#confirm-move")
    expect(page.locator("#spare-total")).to_have_text("No spare files")
    assert files_in(album.path) == before - SPARE
    page.click("nav [href='#search']")
    expect(page.locator("#gallery .card")).to_have_count(len(before - SPARE))
    page.click("nav [href='#duplicates']")
    page.click("#notice button")
    expect(page.locator("#spare-total")).to_contain_text("3 spare files")
    assert files_in(album.path) == before


def test_review_by_keyboard_and_undo_after_a_restart(page, serve, album):
    before = files_in(album.path)
    visit(page, serve(album))
    expect(page.locator("#groups .is-review .name")).to_have_text(["signed.jpg", "crop.jpg"])
    for key in ("ArrowDown", "x", "d"):
        page.keyboard.press(key)
    expect(page.locator("#review-total")).to_have_text("Nothing to review")
    expect(badge(page, "edits/signed.jpg")).to_have_text("set aside")
    assert files_in(album.path) == before - {"edits/signed.jpg"}
    assert album.dismissed() == [("coffee.jpg", "edits/crop.jpg")]

    visit(page, serve(Collection(album.path, album.index_path)), "aside")
    expect(page.locator("#decided img")).to_have_js_property("naturalWidth", 256)
    page.get_by_role("button", name="Bring back").click()
    expect(page.locator("#decided")).to_have_text("Nothing is set aside.")
    page.click("#lists [value=dismissed]")
    page.locator("#decided").get_by_role("button").click()
    expect(page.locator("#review-total")).to_contain_text("2 images to review")
    assert files_in(album.path) == before


def test_another_keeper_lasts_and_the_best_of_a_burst_stays(page, serve, album):
    visit(page, serve(album), "all")
    press(page, "backup/cat (2).jpg", "Make keeper")
    expect(badge(page, "cat.jpg")).to_have_text("spare")
    assert "backup/cat (2).jpg" in [group.keep for group in Collection(album.path, album.index_path).duplicates()]
    page.keyboard.press("u")
    expect(badge(page, "cat.jpg")).to_have_text("keeper")

    page.check("#similar")
    page.select_option("#folder", "burst")
    expect(page.locator("#groups .card")).to_have_count(3)
    press(page, "burst/2.jpg", "Make keeper")
    expect(badge(page, "burst/2.jpg")).to_have_text("keeper")
    press(page, "burst/1.jpg", "Keep only this")
    expect(page.locator("#groups")).to_contain_text("Settled")
    assert os.listdir(album.path / "burst") == ["1.jpg"]
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("Brought back 2 files")
    assert album.chosen_keepers() == ["burst/2.jpg"]


def test_a_caption_is_marked_and_zoomed_to_in_both_images(page, serve, album):
    visit(page, serve(album))
    card(page, "edits/signed.jpg").locator(".frame").click()
    expect(page.locator("#finding")).to_have_text("They differ in 1 place.")
    expect(page.locator("#sides")).to_contain_text("2 Jun 2019, 14:02:11")
    with page.expect_response("**/api/part?id=edits*") as part:
        page.keyboard.press("n")
        expect(page.locator("#magnification")).to_have_text("300%")
    assert part.value.headers["content-type"] == "image/png"

    def corners():
        """Of each pane's image and its mark, from the pane's own."""
        found = []
        for pane in page.locator(".pane:visible").all():
            own, *boxes = (each.first.bounding_box() for each in (pane, pane.locator("img"), pane.locator(".marked")))
            found.append([box[axis] - own[axis] for box in boxes for axis in "xy"])
        return found

    first, second = corners()
    assert first == pytest.approx(second)
    assert [(first[2] - first[0]) / 3, (first[3] - first[1]) / 3] == pytest.approx(CAPTION_AT, abs=8)
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(340, 320)
    page.mouse.up()
    assert corners()[1][:2] == pytest.approx([first[0] + 40, first[1] + 20], abs=1)
    page.mouse.wheel(0, -300)
    expect(page.locator("#magnification")).to_have_text("600%")
    for name in ("astronaut.jpg", "signed.jpg"):
        page.keyboard.press("f")
        expect(page.locator(".pane .layer:not([hidden]) img").first).to_have_attribute("src", re.compile(name))
    page.locator("#sides select").first.select_option(index=2)
    expect(page.locator("#sides section").first).to_contain_text("backup")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#sides")).to_contain_text("340×250")
    expect(page.locator("#finding")).to_contain_text("No difference")
    page.keyboard.press("x")
    page.keyboard.press("Escape")
    expect(badge(page, "edits/crop.jpg")).to_have_text("set aside")


def test_paging_skips_nothing_and_survives_a_failure(page, serve, tmp_path):
    client = serve(Collection(write_pairs(tmp_path / "pairs", 45)), method="pixels")
    visit(page, client)
    for number in (44, 43, 42):
        press(page, f"{number:03} copy.png", "Not a duplicate")
    expect(page.locator("#spare-total")).to_contain_text("42 spare")
    with page.expect_download() as download:
        page.click("#export-duplicates")
    assert download.value.path().read_text().count("copy.png") == 42
    assert client.get("api/duplicates").json()["total"] == 42
    page.route("**/api/review/groups?*", lambda route: route.abort(), times=1)
    page.click("#more-groups")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#groups > *")).to_have_count(40)
    client.post("api/update")
    card(page, "005.png").locator(".frame").focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#groups .current .name")).to_have_text("004 copy.png")
    expect(page.locator("#groups .lead .name")).to_have_text([f"{number:03}.png" for number in range(41, -1, -1)])


def test_identical_files_are_dismissed_together_and_the_command_line_restores_them(page, serve, album):
    client = serve(album)
    visit(page, client, "spare")
    press(page, "backup/cat (1).jpg", "Not duplicates (all 2 identical)")
    expect(badge(page, "backup/cat (2).jpg")).to_have_text("not a duplicate")
    visit(page, serve(Collection(album.path, album.index_path)), "spare")
    expect(page.locator("#groups > *")).to_have_count(1)
    main(
        ["duplicates", str(album.path), "--index", str(album.index_path), "--restore", "cat.jpg", "backup/cat (1).jpg"]
    )
    expect(badge(page, "backup/cat (2).jpg")).to_have_text("spare")


def test_several_folders_have_short_names_and_filters(page, serve, album, tmp_path):
    drive = shutil.move(album.path / "backup", tmp_path / "drive")
    visit(page, serve(Collection([album.path, drive]), prefer=[drive]), "all")
    expect(badge(page, "drive/astronaut.jpg")).to_have_text("keeper")
    expect(page.locator("#folder option")).to_have_text(["any", "photos (3)", "photos/edits (2)", "drive (2)"])
    assert str(tmp_path) not in page.locator("#groups").text_content()
    page.select_option("#kind", "cropped")
    expect(page.locator("#groups .name")).to_have_text(["coffee.jpg", "crop.jpg"])


def test_a_server_for_other_hosts_says_why_it_moves_nothing(page, serve, album, monkeypatch):
    monkeypatch.setattr(server, "is_loopback", lambda host: False)
    visit(page, serve(album))
    expect(page.locator("#why-not-move")).to_contain_text("--allow-moving")
    expect(page.locator("#move-spare")).to_be_disabled()
    expect(card(page, "edits/crop.jpg").locator(".actions button")).to_have_text(["Make keeper", "Not a duplicate"])
    visit(page, serve(album, allow_moving=True))
    expect(page.locator("#move-spare")).to_be_enabled()


def test_dismiss_a_copy_and_export(page, serve, photos):
    visit(page, serve(photos), "all")
    expect(card(page, "small.jpg")).to_contain_text("200×200")

    def exported():
        with page.expect_download() as download:
            page.click("#export-duplicates")
        return download.value.path().read_text()

    press(page, "small.jpg", "Not a duplicate")
    expect(card(page, "small.jpg")).to_contain_text("Undo")
    assert "small.jpg" not in exported()
    press(page, "small.jpg", "Undo")
    expect(card(page, "small.jpg")).to_contain_text("Not a duplicate")
    assert "small.jpg" in exported()


def test_awkward_names_are_compared_moved_and_brought_back_on_a_phone(page, serve, photos):
    for name in AWKWARD_NAMES:
        shutil.copy(photos.path / name, photos.path / name.replace(".jpg", " copy.jpg"))
    before = files_in(photos.path)
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, serve(photos, token="sixteen letters+&"), "spare")
    card(page, "caf\\xe9 copy.jpg").locator(".frame").click()
    expect(page.locator("#finding")).to_contain_text("No difference")
    assert page.locator("#comparison").evaluate("dialog => dialog.scrollWidth") <= 360
    page.click("#real-pixels")
    touch, middle = page.context.new_cdp_session(page), page.locator("#panes .pane").first.bounding_box()["y"] + 100
    for type, reach in (("touchStart", 40), ("touchMove", 80)):
        points = [{"x": 180 + side * reach, "y": middle} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("#magnification")).to_have_text("200%")
    page.click("#close-comparison")
    for name in AWKWARD_NAMES:
        copy = name.replace(".jpg", " copy.jpg").replace("\udce9", "\\xe9")
        press(page, copy, "Set aside")
        expect(badge(page, copy)).to_have_text("set aside")
        assert len(files_in(photos.path)) == len(before) - 1
        press(page, copy, "Bring back")
        expect(badge(page, copy)).to_have_text("spare")
    assert files_in(photos.path) == before


def test_a_refusal_is_told_and_a_double_click_decides_once(page, serve, album):
    (album.path / "edits/signed.xmp").write_text("notes")
    before = files_in(album.path)
    visit(page, serve(album))
    card(page, "edits/signed.jpg").locator(".frame").click()
    page.locator("#sides .front").get_by_role("button", name="Set aside").dblclick()
    expect(page.locator("#comparison-notice")).to_contain_text("belongs with signed.xmp")
    expect(page.locator("#finding")).to_contain_text("No difference")
    assert files_in(album.path) == before
    page.route("**/api/aside?*", lambda route: route.abort())
    page.keyboard.press("x")
    expect(page.locator("#comparison-notice")).to_contain_text("does not answer")
