"""What the browser tests do again and again."""

import httpx

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


def get(site, path):
    return httpx.get(f"{site}/v1/{path}", follow_redirects=True, timeout=60).json()


def post(site, article):
    """Returns where it was placed."""
    return httpx.post(f"{site}/v1/articles", json=article, timeout=60).raise_for_status().json()["items"][0]


def correct(site, action, **fields):
    sent = httpx.post(f"{site}/v1/corrections", json={"action": action, **fields}, timeout=60)
    return sent.raise_for_status().json()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
    return page


def form(page, name, within="#panel"):
    page.locator(f"{within} .corrections summary").get_by_text(name, exact=True).click()
    return page.locator(f"{within} .corrections details[open]")


def story_form(page, name):
    page.get_by_text("Correct the story").click()
    return form(page, name, ".tools")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
