"""What an open page says when the store, the server or its token goes, and how it comes back."""

import httpx
from playwright.sync_api import expect

from storyforest.shells.web.access import Access
from tests.news import DAM, VOTE
from tests.services import free_port, redis_process
from tests.serving import serving
from tests.shells.pages.acts import post, sign_in


def test_pages_blame_the_store_and_come_back_with_it(redis_installed, fast, visit):
    with redis_process() as redis, serving(redis.address, pipeline=fast) as site:
        post(site, DAM)
        opened_before, ops = visit(site), visit(f"{site}/ops")
        # Even a selection of everything must not hide that something has died.
        ops.keyboard.press("ControlOrMeta+a")
        redis.kill()
        opened_during = visit(site)
        expect(opened_during.locator("h1")).to_have_text("The stories cannot be reached just now")
        expect(opened_before.locator("#offline p:visible")).to_contain_text("is away")
        expect(ops.locator("#processes")).to_contain_text("Not ready")
        expect(ops.locator("#offline p:visible")).to_contain_text("paused where text is selected")
        ops.evaluate("getSelection().empty()")

        redis.start()
        expect(opened_during.locator("#latest")).to_contain_text(DAM["title"])
        expect(opened_before.locator("#offline")).to_be_hidden()
        expect(ops.locator("#state .warning")).to_have_count(0)
        expect(ops.locator("#offline")).to_be_hidden()


def test_signing_in_and_a_token_that_is_changed_under_an_open_page(tmp_path, fast, visit):
    store, port = tmp_path / "news.db", free_port()
    with serving(store, port, pipeline=fast, access=Access(["old-key"], ["writer"])) as site:
        httpx.post(
            f"{site}/v1/articles", json=[DAM, VOTE], auth=("", "writer"), timeout=60
        ).raise_for_status()
        page = visit(f"{site}/?q=Harrow")
        expect(page.get_by_role("alert")).to_have_count(0)
        expect(page.locator(".sign-in")).to_have_css("border-top-style", "solid")
        expect(sign_in(page, "guess").get_by_role("alert")).to_contain_text("may be mistyped")
        expect(sign_in(page, "old\N{EN DASH}key").get_by_role("alert")).to_contain_text("long dash")
        expect(sign_in(page, "old-key")).to_have_url(f"{site}/?q=Harrow")
    warning = page.locator("#offline p:visible")
    expect(warning).to_contain_text("The server is not answering")

    with serving(store, port, pipeline=fast, access=Access(["new-key"])):
        expect(warning).to_contain_text("your token has been changed")
        warning.get_by_role("link", name="Sign in").click()
        expect(page.locator("#fault")).to_contain_text("your token has been changed")
        expect(sign_in(page, "new-key").locator("#stories")).to_contain_text(DAM["title"])
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert page.goto(site).status == 401
