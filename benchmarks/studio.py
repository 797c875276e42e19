"""The time from a click in the studio to its picture on the screen, in headless Chromium.

    python benchmarks/studio.py DATA [--sets smb retux]

DATA holds `data/smb` and `data/retux`. Each is copied first, since a refit is timed by approving a level.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

CLICKS = 20
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# The clock stops when the frame that holds all the new pictures in view has been painted.
CLICK_TO_PICTURE = """async ([button, images]) => {
  const isInView = (image) => image.getBoundingClientRect().top < innerHeight;
  const inView = () => [...document.querySelectorAll(images)].filter(isInView);
  const before = inView()[0].src;
  const start = performance.now();
  document.querySelector(button).click();
  do {
    await new Promise(requestAnimationFrame);
    if (document.querySelector(".toast.bad")) throw new Error(document.querySelector(".toast.bad").textContent);
  } while (inView()[0].src === before || !inView().every((image) => image.complete && image.naturalWidth));
  await new Promise((painted) => setTimeout(painted));
  return performance.now() - start;
}"""
CLICK_TO_ROUTES = """async () => {
  const [before, start] = [document.querySelector(".course"), performance.now()];
  document.querySelector("[aria-label='wall jump']").click();
  while (before.isConnected) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""
REROLL = [".toolbar .primary", ".scene img"]
NEXT_SEED = [".seed button", ".card img"]


def copied(source: Path, scratch: Path) -> Path:
    """A copy of a set. Where it lists some of its levels, only those, with its game.toml beside them."""
    copy = shutil.copytree(source, scratch / source.name, copy_function=shutil.copyfile)
    for folder in (copy, *(path for path in copy.rglob("*") if path.is_dir())):
        folder.chmod(0o700)
    if not (listing := copy / "fourteen-high.txt").exists():
        return copy
    for level in set(copy.glob("levels/*.tmx")) - {copy / line for line in listing.read_text().split()}:
        level.unlink()
    return (copy / "game.toml").rename(copy / "levels/game.toml").parent


def timed(page: Page, target: list[str], clicks: int = CLICKS) -> list[float]:
    return [page.evaluate(CLICK_TO_PICTURE, target) for _ in range(clicks)]


def measure(page: Page, url: str) -> Iterator[tuple[str, list[float]]]:
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_selector(".card img", timeout=300_000)
    yield "open, fit and show", [1000 * (time.perf_counter() - start)]
    page.get_by_label("length").fill("200")
    page.get_by_text("200 columns").first.wait_for()
    yield "next seed: 8 candidates", timed(page, NEXT_SEED)

    page.locator(".card").first.click()
    page.wait_for_selector(".scene img")
    page.keyboard.press("0")
    yield "re-roll all 200 columns", timed(page, REROLL)
    track = page.locator(".track").bounding_box()
    page.mouse.move(track["x"] + 0.401 * track["width"], track["y"] + 10)
    page.mouse.down()
    page.mouse.move(track["x"] + 0.599 * track["width"], track["y"] + 10)
    page.mouse.up()
    for _ in range(3):
        page.keyboard.press("+")
    yield "re-roll 40 columns", timed(page, REROLL)

    page.keyboard.press("a")
    page.keyboard.press("Enter")
    page.wait_for_selector("#status progress")
    start, times = time.perf_counter(), []
    while page.locator("#status progress").count():
        times += timed(page, REROLL, 1)
    yield "re-roll 40 columns during a refit", times
    yield "that refit", [1000 * (time.perf_counter() - start)]

    page.keyboard.press("5")
    page.wait_for_selector(".routes[aria-busy=false] .course")
    yield "change a move, to every level's route", [page.evaluate(CLICK_TO_ROUTES) for _ in range(CLICKS // 4)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["smb", "retux"])
    arguments = parser.parse_args()
    print("| set | click | times | median, ms | slowest, ms |\n| --- | --- | --- | --- | --- |")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        for name in arguments.sets:
            folder = copied(arguments.data / "data" / name, Path(scratch))
            command = [Path(sys.executable).with_name("undertile"), "studio", folder, "--port", "0", "--no-browser"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                        for click, times in measure(page, re.search(r"http\S+", server.stdout.readline())[0]):
                            figures = f"{len(times)} | {np.median(times):.0f} | {max(times):.0f}"
                            print(f"| {name} | {click} | {figures} |", flush=True)
                finally:
                    server.terminate()


if __name__ == "__main__":
    main()
