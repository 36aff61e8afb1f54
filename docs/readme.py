"""Draws the README's tree and takes docs/story.png, both from the invented sample. `make readme` runs it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import storyforest
from tests.data import ROOT
from tests.news import SAMPLE, read_jsonl
from tests.serving import serving

README = ROOT / "README.md"
PICTURE = ROOT / "docs" / "story.png"
DRAWING = re.compile(r"(?<=<!-- make readme -->\n```\n).*?(?=```\n<!-- end -->)", re.DOTALL)
ARTICLE = "sample-001"  # Its story is the one that is shown.


def draw(store: Path) -> str:
    """Ingests the sample into a new store, and returns what `storyforest show` prints."""
    with storyforest.open(store, device="cpu") as forest:
        forest.add(read_jsonl(SAMPLE))
        story = forest.article(ARTICLE).story
    command = [Path(sys.executable).with_name("storyforest"), "show", story, "--store", store]
    shown = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    return "".join(f"{line.rstrip()}\n" for line in shown.splitlines())


def photograph(store: Path) -> None:
    with storyforest.open(store) as forest:
        story = forest.article(ARTICLE).story
    with serving(store) as site, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 860}, locale="en-GB", timezone_id="UTC")
        page.goto(f"{site}/stories/{story}")
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        drawing = draw(store := Path(folder) / "sample.db")
        README.write_text(DRAWING.sub(lambda _: drawing, README.read_text("utf-8")), "utf-8")
        photograph(store)
