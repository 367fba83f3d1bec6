import base64
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from mscfast import load_image, qip
from mscfast.uglifier import Recipe, apply, palette_of
from tests.app.running import chromium, running_app
from tests.uglifier.pictures import scene

ODD_NAME = "=b & 'c' #1.png"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "in").mkdir()
    Image.fromarray(scene(90, 120)).save(folder / "in/7.png")
    Image.fromarray(scene(70, 50)[..., ::-1] // 2).save(folder / "in" / ODD_NAME)
    return folder


@pytest.fixture(scope="module")
def tab(folder):
    with chromium() as browser, running_app(folder / "in", "-o", folder / "edits") as address:
        yield browser.new_page(base_url=address, viewport={"width": 1280, "height": 800})


@pytest.fixture
def page(tab, folder):
    """The freshly loaded page, with no edit saved. A script's error or a blocked request fails the test."""
    shutil.rmtree(folder / "edits", ignore_errors=True)
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.goto(".")
    yield tab
    assert not faults


def shown(page, name):
    expect(page.locator("#preview")).to_have_attribute("aria-busy", "false")
    url = page.locator(f"#{name}").evaluate("canvas => canvas.toDataURL()")
    return load_image(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_sliders_undo_and_save_give_a_recipe_that_the_command_replays(page, folder, cli):
    page.get_by_label("Phase noise").fill("0.3")
    for _ in range(3):
        page.get_by_label("Lightness").press("ArrowLeft")
    page.get_by_role("checkbox", name="green").check()
    page.locator("#palette-file").set_input_files(folder / "in" / ODD_NAME)
    expect(page.locator("#palette option:checked")).to_have_text(ODD_NAME)
    page.get_by_label("Width").fill("0.8")

    box = page.get_by_label("Contrast").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"], steps=4)
    page.mouse.up()
    expect(page.get_by_label("Contrast")).to_have_value("1")
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Reset").click()
    np.testing.assert_array_equal(shown(page, "preview"), scene(90, 120))
    page.keyboard.press("Control+z")

    page.get_by_role("button", name="Save as uglified").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    recipe, saved = sorted((folder / "edits/uglified").iterdir())
    assert saved.name == "7_uglifier.png"
    palette = palette_of(folder / "in" / ODD_NAME)
    assert Recipe.load(recipe) == Recipe(
        phase_noise=0.3, lightness=-0.03, disable="g", palette=palette, crop_width=0.8, crop_height=0.8
    )
    cli("uglify", folder / "in/7.png", "--recipe", recipe, "-o", folder / "replayed.png")
    np.testing.assert_array_equal(load_image(folder / "replayed.png"), load_image(saved))
    np.testing.assert_array_equal(shown(page, "preview"), load_image(saved))
    np.testing.assert_array_equal(shown(page, "original"), scene(90, 120))

    expect(page.locator("#properties")).to_have_attribute("aria-busy", "false")
    live = [*map(float, page.locator("#row-mean_red td").all_inner_texts())]
    assert live == pytest.approx([scene(90, 120)[..., 0].mean(), load_image(saved)[..., 0].mean()], rel=1e-3)


def test_the_preview_does_not_wait_for_the_properties_and_each_picture_keeps_its_settings(page, folder):
    held = []
    page.route("**/properties", lambda route: held.append(route))
    for level in (0.2, 0.4):
        page.get_by_label("Noise", exact=True).fill(str(level))
        np.testing.assert_array_equal(shown(page, "preview"), apply(scene(90, 120), Recipe(noise=level)))
    page.keyboard.press("n")
    expect(page.locator("#picture option:checked")).to_have_text(ODD_NAME)
    np.testing.assert_array_equal(shown(page, "preview"), load_image(folder / "in" / ODD_NAME))
    page.get_by_role("button", name="Next picture").click()
    expect(page.get_by_label("Noise", exact=True)).to_have_value("0.4")
    page.unroute_all()


@pytest.mark.filterwarnings("ignore:.*weights")
def test_dropped_pictures_give_the_table_of_the_command(page, folder, cli):
    files = [(path.name, list(path.read_bytes())) for path in sorted((folder / "in").iterdir())]
    page.evaluate(
        """files => {
            const dataTransfer = new DataTransfer();
            for (const [name, data] of files) dataTransfer.items.add(new File([new Uint8Array(data)], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [*files, ("<img src=x>.png", [1, 2, 3])],
    )
    expect(page.get_by_role("status")).to_have_text("Measured 2 of 3.")
    expect(page.locator("#measured thead th").last).to_contain_text("Cannot read <img src=x>.png")
    size = page.locator("#measured tbody tr").first
    expect(size).to_contain_text(re.compile(f"{qip.COLUMNS[0].meaning}\\s*210120"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the table").click()
    cli("qip", folder / "in", "-o", folder / "qips.csv")
    assert (
        Path(download.value.path()).read_text().splitlines()[:3]
        == (folder / "qips.csv").read_text().splitlines()
    )


def test_a_participant_types_values_and_goes_on_after_a_reload(tab, folder):
    with running_app(folder / "in", "-o", folder / "theirs", "--hide-properties") as address:
        page, faults = tab.context.browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address)
        expect(page.get_by_text("image_size")).to_have_count(0)
        page.get_by_role("button", name="Save as beautified").click()
        expect(page.get_by_role("status")).to_contain_text("unchanged")
        saturation = page.locator("[data-for=saturation]")
        for typed, kept in (("-0.125", "-0.125"), ("7", "-0.125")):
            saturation.fill(typed)
            saturation.press("Enter")
            expect(saturation).to_have_value(kept)
        page.get_by_label("Edited by").press_sequentially("np1")
        page.get_by_role("button", name="Save as beautified").click()
        expect(page.get_by_role("status")).to_contain_text("Saved")
        assert Recipe.load(folder / "theirs/beautified/7_uglifier.json") == Recipe(
            saturation=-0.125, editor="np1"
        )

        page.reload()
        expect(page.locator("#picture option")).to_have_text(["7.png ✓ beautified", ODD_NAME])
        expect(page.locator("#picture option:checked")).to_have_text(ODD_NAME)
        page.get_by_role("button", name="Previous").click()
        expect(saturation).to_have_value("-0.125")
        page.get_by_label("Edited by").fill("p2")
        page.get_by_label("Edited by").press("Enter")
        expect(page.locator("#done")).to_have_text("0 of 2 done")
        expect(saturation).to_have_value("0.00")
        assert not faults
