"""Working the studio's page."""

import io

from PIL import Image
from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_card(page, name=""):
    page.locator(".card:visible", has_text=name).first.click()
    expect(page.locator(".scene img")).to_be_visible()


def select(page, first, stop, width):
    page.keyboard.press("0")
    box = page.locator(".track").bounding_box()
    for column, action in ((first, page.mouse.down), (stop - 1, page.mouse.up)):
        page.mouse.move(box["x"] + box["width"] * (column + 0.5) / width, box["y"] + 20)
        action()
    expect(page.locator(".track .selection")).to_have_text(f"{first}:{stop}")


def shown(page):
    """The level's picture, as the page has it."""
    source = page.locator(".scene img").evaluate("image => image.src")
    return Image.open(io.BytesIO(page.request.get(source).body()))


def after(page, key):
    """Press a key that changes the level, and give the new picture."""
    image = page.locator(".scene img")
    source = image.get_attribute("src")
    page.keyboard.press(key)
    expect(image).not_to_have_attribute("src", source)
    return shown(page)


def same(one, other, first=0, stop=None):
    box = (16 * first, 0, 16 * stop if stop else one.width, one.height)
    return one.size == other.size and one.crop(box).tobytes() == other.crop(box).tobytes()


def approve(page, name):
    page.keyboard.press("a")
    page.get_by_label("File name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator(".toast", has_text=f"Saved as {name}")).to_be_visible()
