"""Every relative link in the README, the docs and the model cards leads to a file, and to a heading in it."""

import re

from tests.data import ROOT

PAGES = [
    *ROOT.glob("*.md"),
    *(page for folder in ("docs", "models", "recipes") for page in (ROOT / folder).rglob("*.md")),
]
CODE_BLOCK = re.compile(r"^```.*?^```$", re.DOTALL | re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    """Each link's file, and its anchor or ""."""
    found = RELATIVE_LINK.findall(prose_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def test_no_link_is_broken():
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_in(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page_of_the_docs():
    linked = {target for target, _ in links_in(ROOT / "README.md")}
    assert {page.resolve() for page in (ROOT / "docs").glob("*.md")} <= linked
