import shutil
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright

from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from tests.requirements import unavailable
from tests.serving import serving

FLAGS = (
    "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)

PATIENCE = 60_000  # In milliseconds.

expect.set_options(timeout=PATIENCE)


# Not for the session: Playwright keeps an event loop running, and other tests start their own.
@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        unavailable("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS.split())


@pytest.fixture
def visit(browser):
    """Opens an address in a new tab. A script's error, a breach of the policy or a foreign request fails."""
    faults = []

    def open_tab(address, **options):
        def check(request):
            if not request.url.startswith(("http://127.0.0.1:", "file:")):
                faults.append(request.url)

        page = stack.enter_context(
            browser.new_context(**{"locale": "en-GB", "timezone_id": "UTC"} | options)
        ).new_page()
        page.set_default_timeout(PATIENCE)
        page.on("request", check)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(address)
        return page

    with ExitStack() as stack:
        yield open_tab
    assert not faults


@pytest.fixture(scope="session")
def sample_store(tmp_path_factory, pipeline, sample):
    path = tmp_path_factory.mktemp("pages") / "sample.db"
    with closing(open_store(str(path), "default")) as store:
        Engine(store, pipeline.models).apply(sample)
    return path


@pytest.fixture
def own_store(sample_store, tmp_path):
    return shutil.copy(sample_store, tmp_path)


@pytest.fixture
def site(own_store, pipeline):
    """The address of a server with a copy of the sample."""
    with serving(own_store, pipeline=pipeline) as address:
        yield address
