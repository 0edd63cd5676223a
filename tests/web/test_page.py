"""In real Chromium, where that is installed."""

import base64
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import polytrait
from polytrait.preprocessing.decoding import encode

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HOSTILE = "<img src=x onerror=alert(1)>"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=camera)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on(
        "request", lambda r: r.url.startswith(("http://127.0.0.1", "blob:", "data:")) or faults.append(r.url)
    )
    yield page
    page.close()
    assert not faults


def vein(person, take=9):
    return {
        "name": f"{take}.png",
        "mimeType": "image/png",
        "buffer": encode(polytrait.draw("vein", person, take)),
    }


def outcome(page):
    return page.locator("section:visible .outcome")


def test_identifying_by_keyboard_on_a_phone_keeps_a_name_as_text(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    # Listened for from the start: a key press does not wait for a new listener to take effect.
    page.on("filechooser", lambda chooser: chooser.set_files(vein(2)))
    page.goto(server.links[0])
    expect(outcome(page)).to_contain_text("No answer yet")
    assert "token" not in page.url
    for _ in range(3):  # the folder, gait, then vein
        page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Add Vein pictures")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".slot li")).to_have_count(1)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(outcome(page).locator("strong")).to_have_text(HOSTILE)
    expect(page.get_by_role("img", name="Vein: enrolled")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_folder_a_drop_and_the_camera(page, server, tmp_path):
    (tmp_path / "Gait/one").mkdir(parents=True)
    (tmp_path / "Gait/notes.txt").write_text("not a picture")
    for n, frame in enumerate(polytrait.draw("gait", 1, 9)):
        Image.fromarray(frame).save(tmp_path / f"Gait/one/{n}.png")
    page.goto(server.links[0])
    page.locator("#identify-view [name=folder]").set_input_files(tmp_path)
    transfer = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
            transfer.items.add(new File([bytes], "dropped.png"));
            return transfer;
        }""",
        base64.b64encode(vein(1)["buffer"]).decode(),
    )
    page.get_by_role("group", name="Vein").dispatch_event("drop", {"dataTransfer": transfer})
    page.get_by_role("button", name="Camera for Vein").click()
    page.get_by_role("button", name="Take picture").click()
    expect(page.locator(".slot li")).to_have_count(3)
    page.get_by_role("button", name="Identify").click()
    expect(outcome(page).locator("strong")).to_have_text("second")
    expect(page.get_by_role("row").filter(has_text="Gait")).to_contain_text("second")


def test_from_an_empty_gallery_to_enrolment_and_removal(page, serving, tmp_path):
    with serving(tmp_path / "gallery", "--create", tokens={}) as server:
        page.goto(server.links[0])
        page.get_by_role("link", name="Enrol the first person").click()
        broken = {"name": "broken.png", "mimeType": "image/png", "buffer": b"text"}
        page.locator("#enrol-view [name=vein]").set_input_files([vein(0, 0), broken])
        expect(page.get_by_role("row").filter(has_text="0.png")).to_contain_text("good")
        expect(page.get_by_role("row").filter(has_text="broken.png")).to_contain_text("unusable: not a JPEG")
        page.get_by_label("They have agreed").check()
        page.get_by_label("Person's id").fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(outcome(page)).to_contain_text("Not enrolled")
        page.get_by_role("button", name="Take away broken.png").click()
        page.get_by_role("button", name="Enrol").click()
        expect(outcome(page)).to_contain_text(f"Enrolled {HOSTILE}")

        page.get_by_role("link", name="People").click()
        page.get_by_role("searchbox").fill("nobody")
        expect(outcome(page)).to_contain_text("Nobody matches")
        page.get_by_role("searchbox").fill("IMG")
        page.get_by_role("button", name="Remove").click()
        page.get_by_role("button", name="Erase").click()
        expect(outcome(page)).to_contain_text(f"Erased {HOSTILE}")
        assert polytrait.people(server.path).total == 0
    page.get_by_role("searchbox").fill("")
    expect(outcome(page)).to_contain_text("The server does not answer")


def test_signing_in_as_a_kiosk(page, server):
    page.goto(f"{server.address}/#token=stale")
    expect(outcome(page)).to_contain_text("not valid")
    page.get_by_label("Token").fill("for-the-kiosk")
    page.keyboard.press("Enter")
    page.locator("#identify-view [name=vein]").set_input_files(vein(0))
    page.get_by_role("button", name="Identify").click()
    expect(outcome(page).locator("strong")).to_have_text("first")
    expect(page.get_by_role("link", name="People")).to_be_hidden()
    expect(page.locator(".slot li")).to_have_count(0)
