from datetime import UTC, datetime

import httpx
from playwright.sync_api import expect

from storyforest.shells.alerts.settings import settings_in
from tests.news import DAM, VOTE
from tests.serving import serving, wait_for

NAME = 'Dams <b>& "more"</b>'


def test_save_a_search_get_its_alert_and_open_its_briefing(visit, tmp_path, fast, receiver):
    alerts = settings_in({"destination": [receiver.destination("Newsroom")]})
    with serving(tmp_path / "db", pipeline=fast, alerts=alerts) as address:

        def post(row):
            now = {"published_at": datetime.now(UTC).isoformat()}
            httpx.post(f"{address}/v1/articles", json=row | now, timeout=60).raise_for_status()

        def save():
            page.goto(f"{address}/?q=Orlu+OR+dam&since=2020-01-01")
            page.get_by_role("link", name="Save", exact=True).click()
            page.get_by_label("Name").fill(NAME)
            page.get_by_label("Send alerts to").select_option("Newsroom")
            page.get_by_label("It spreads").uncheck()
            page.get_by_role("button", name="Save").click()

        post(VOTE)
        page = visit(f"{address}/searches")
        save()
        expect(page.locator("#notice")).to_contain_text("The search is saved.")
        expect(page.locator("#saved h2")).to_have_text(NAME)
        expect(page.locator("#saved .meta > *")).to_have_text(
            ["Alerts to Newsroom", "A story breaks", "It has a significant new event"]
        )

        post(DAM)
        (alert,) = wait_for(lambda: receiver.bodies)
        assert (alert["type"], alert["search"], alert["story"]["title"]) == (
            "story.broke",
            NAME,
            DAM["title"],
        )
        page.locator("#saved").get_by_role("link", name="Briefing").click()
        expect(page).to_have_url(f"{address}/briefing?q=Orlu+OR+dam")
        expect(page.locator("main")).to_contain_text(DAM["title"])
        page.goto(address + alert["links"]["briefing"])
        expect(page.locator("main")).to_contain_text(DAM["title"])

        save()
        expect(page.locator("#save output")).to_contain_text("There is already a saved search called")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove").click()
        expect(page.locator("#saved")).to_contain_text("No search is saved.")
