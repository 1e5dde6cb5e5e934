import shutil

import polars as pl
import pytest
import traffic
from articles import articles
from baskets import make_baskets

import goeswith as gw

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 300_000  # Milliseconds, for a busy machine.


@pytest.fixture(scope="session")
def read_log(tmp_path_factory):
    def read(requests, **options):
        path = traffic.write_log(requests, tmp_path_factory.mktemp("log") / "access.log")
        return gw.read_logs(path, **options)

    return read


@pytest.fixture(scope="session")
def requests() -> pl.DataFrame:
    return traffic.simulate(traffic.Site())


@pytest.fixture(scope="session")
def sessions(read_log, requests):
    return read_log(requests)


@pytest.fixture(scope="session")
def clustering():
    return gw.cluster(articles())


@pytest.fixture(scope="session")
def itemsets():
    return gw.mine(make_baskets(), min_count=20, algorithm="apriori")


@pytest.fixture(scope="session")
def rules(itemsets):
    return itemsets.rules(measures=["conviction"])


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=QUIET_CHROMIUM, timeout=PATIENCE
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's report. The test fails if the page logs anything or asks for anything."""
    path, pages, complaints = tmp_path / "report.html", [], []

    def open_report(result, width=1200, **options):
        gw.write_report(result, path)
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        pages.append(page)
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or complaints.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert complaints == []
