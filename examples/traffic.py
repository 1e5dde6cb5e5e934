"""Synthetic traffic for a cooking site: people who follow topics, their assets, and bots.

    python examples/traffic.py access.log

writes a small log to try `goeswith logs` on. The tests and the benchmarks use `simulate`, whose
table says who really made each request.
"""

import argparse
import itertools
import random
from dataclasses import dataclass
from pathlib import Path

import polars as pl

HOST = "www.kitchen.example"
FIRST_DAY = 1_740_960_000  # 3 March 2025
DAY = 86_400

TOPICS = {
    "bread": "sourdough-starter country-loaf shaping scoring dutch-ovens",
    "pasta": "egg-dough tagliatelle ragu ravioli",
    "coffee": "grinders pour-over espresso cold-brew",
    "preserves": "marmalade sterilising-jars pectin",
    "curry": "garam-masala dal naan paneer pilau",
    "knives": "whetstones honing choosing-a-knife",
    "ferments": "kimchi sauerkraut brine-table kombucha",
    "pastry": "shortcrust blind-baking lemon-tart",
}
SITE_ASSETS = ("/css/site.css?ver=6.4", "/js/app.js?ver=6.4", "/fonts/serif.woff2", "/img/logo.svg")
SOURCES = ("https://www.google.com/", "https://duckduckgo.com/", "https://t.co/", "-", "-")
BROWSERS = [
    *(
        f"Mozilla/5.0 ({platform}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version}.0.0.0 "
        "Safari/537.36"
        for platform in ("Windows NT 10.0; Win64; x64", "Linux; Android 10; K", "X11; Linux x86_64")
        for version in range(120, 134)
    ),
    *(
        f"Mozilla/5.0 (iPhone; CPU iPhone OS 17_{minor} like Mac OS X) AppleWebKit/605.1.15 "
        f"(KHTML, like Gecko) Version/17.{minor} Mobile/15E148 Safari/604.1"
        for minor in range(7)
    ),
    *(f"Mozilla/5.0 (X11; Linux; rv:{v}.0) Gecko/20100101 Firefox/{v}.0" for v in range(128, 136)),
]
CRAWLERS = (
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)",
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; ClaudeBot/1.0)",
    "python-requests/2.32.3",
    "RecipeHarvester/0.3",
)


@dataclass(frozen=True)
class Site:
    """The site and its audience."""

    visits: int = 3000  # By people, each day.
    topics: int = len(TOPICS)
    articles: int = 300  # Pages that belong to no topic.
    new_articles: int = 0  # Each day.
    independent: bool = False  # People pick each page with no regard to the others.
    assets_on_cdn: float = 0.0  # The share of asset requests that never reach this log.
    behind_cdn: bool = False  # The log has Cloudflare's addresses in place of the clients'.
    bots: bool = True

    @property
    def groups(self) -> list[list[str]]:
        """The planted groups: the pages of each topic."""
        named = [[f"/{topic}/{page}" for page in pages.split()] for topic, pages in TOPICS.items()]
        more = ([f"/series/{n}/part-{k}" for k in range(3 + n % 3)] for n in itertools.count())
        return list(itertools.islice(itertools.chain(named, more), self.topics))


def simulate(site: Site, seed: int = 0, day: int = 0) -> pl.DataFrame:
    """One day's requests in time order. `who` is "person" or a kind of bot."""
    traffic = _Day(site, random.Random(f"{seed} {day}"), day)
    for _ in range(site.visits):
        traffic.person()
    bots = (traffic.crawler, traffic.scraper, traffic.swarm, traffic.headless, traffic.poller)
    for bot in (*bots, traffic.scanner) if site.bots else ():
        for _ in range(1 + site.visits // 300):
            bot()
    names = ["time", "client", "agent", "who", "url", "referrer", "status", "is_view"]
    table = pl.DataFrame(dict(zip(names, zip(*traffic.rows, strict=True), strict=True)))
    time = pl.from_epoch(pl.col("time").cast(pl.Int64) + FIRST_DAY + day * DAY)
    size = 300 + pl.col("url").str.len_bytes() * 911 % 40_000
    return table.sort("time", maintain_order=True).with_columns(
        time=time.dt.replace_time_zone("UTC"), bytes=size
    )


class _Day:
    def __init__(self, site: Site, chance: random.Random, day: int) -> None:
        self.site, self.chance, self.groups = site, chance, site.groups
        self.articles = site.articles + day * site.new_articles
        self.rows: list[tuple] = []
        self.known: list[tuple[str, str]] = []  # People who came earlier, and may return.

    def person(self) -> None:
        chance = self.chance
        returns = bool(self.known) and chance.random() < 0.2
        self.arrive("person", chance.choice(self.known) if returns else None)
        self.known.append(self.identity)
        # Some have the site's files from an earlier day, and some of those even the pictures.
        has_cache, has_pictures = returns or chance.random() < 0.15, chance.random() < 0.2
        referrer = chance.choice(SOURCES)
        for step, page in enumerate(self.reading_list()):
            tracking = f"?utm_source=mail&fbclid={chance.getrandbits(60):x}"
            self.get(page + tracking * (step == 0 and chance.random() < 0.1), referrer)
            if not (has_cache and has_pictures):
                self.assets(page, first=step == 0 and not has_cache)
            referrer = f"https://{HOST}{page}"
            if page == "/pasta/ragu" and chance.random() < 0.1:
                self.get("/pasta/lasagne", referrer, status=404)
            self.time += 4 + min(chance.lognormvariate(3.8, 1), 1500)
            # No page links to this one or from it, so its readers go through a search engine.
            if page == "/coffee/grinders":
                referrer = SOURCES[0]

    def reading_list(self) -> list[str]:
        chance = self.chance
        pages = ["/"] * (chance.random() < 0.3)
        length = 1 + min(int(chance.expovariate(0.6)), 12)
        if self.site.independent:
            return pages + [self.any_page() for _ in range(length)]
        if chance.random() < 0.45:
            return pages + [self.article() for _ in range(length)]
        topic = self.groups[int(len(self.groups) * chance.random() ** 1.5)]
        pages += chance.sample(topic, min(length, len(topic)))
        if "/coffee/grinders" in pages:
            pages.insert(0, pages.pop(pages.index("/coffee/grinders")))
        return pages + [self.article()] * (chance.random() < 0.2)

    def article(self) -> str:
        return f"/articles/{int(self.articles * self.chance.random() ** 2.5)}"

    def any_page(self) -> str:
        in_topic = self.chance.random() < 0.5
        return self.chance.choice(self.chance.choice(self.groups)) if in_topic else self.article()

    def crawler(self) -> None:
        """Says what it is."""
        self.arrive("crawler", (self.address(), self.chance.choice(CRAWLERS)))
        self.get("/robots.txt", is_view=False)
        self.crawl(self.chance.randint(20, 200), pause=20)

    def scraper(self) -> None:
        """Claims to be a browser, takes its time, and loads no assets."""
        self.arrive("scraper")
        if self.chance.random() < 0.3:
            self.get("/robots.txt", is_view=False)
        self.crawl(self.chance.randint(5, 120), pause=60)

    def swarm(self) -> None:
        """Takes each page from another address."""
        for _ in range(self.chance.randint(20, 60)):
            self.arrive("swarm")
            self.get(self.any_page())

    def headless(self) -> None:
        """A real browser under a script's control."""
        self.arrive("headless")
        self.crawl(self.chance.randint(45, 120), pause=3, with_assets=True)

    def poller(self) -> None:
        """Watches two unrelated pages, which must not come out as a finding."""
        self.arrive("poller")
        interval = self.chance.choice((60, 300, 900))
        self.assets("/", first=True)
        for _ in range(self.chance.randint(15, 60)):
            self.get("/bread/scoring")
            self.get("/knives/honing")
            self.get("/feed/", is_view=False)
            self.time += interval + self.chance.random()

    def scanner(self) -> None:
        self.arrive("scanner")
        self.get("/")
        for path in ("/.env", "/wp-login.php", "/.git/config", "/backup.zip"):
            self.get(path, f"https://{HOST}/", status=404)

    def crawl(self, pages: int, pause: float, with_assets: bool = False) -> None:
        for step in range(pages):
            self.get(page := self.any_page())
            if with_assets:
                self.assets(page, first=step == 0)
            self.time += self.chance.uniform(0, pause)

    def arrive(self, who: str, identity: tuple[str, str] | None = None) -> None:
        self.who, self.time = who, self.chance.triangular(0, DAY, 0.7 * DAY)
        self.identity = identity or (self.address(), self.chance.choice(BROWSERS))

    def address(self) -> str:
        number = self.chance.getrandbits(32)
        if number % 5 == 0:
            return f"2001:db8:{number >> 16:x}:{number & 0xFFFF:x}::1"
        return f"10.{number >> 24}.{number >> 16 & 255}.{number >> 8 & 255}"

    def assets(self, page: str, first: bool) -> None:
        for url in (*SITE_ASSETS * first, f"/img{page.rstrip('/')}/photo.webp"):
            if self.chance.random() >= self.site.assets_on_cdn:
                self.get(url, f"https://{HOST}{page}", is_view=False)

    def get(self, url: str, referrer: str = "-", status: int = 200, is_view: bool = True) -> None:
        client, agent = self.identity
        if self.site.behind_cdn:
            client = f"172.{self.chance.randint(68, 71)}.{self.chance.randint(0, 99)}.10"
        is_view = is_view and status == 200
        self.rows.append((self.time, client, agent, self.who, url, referrer, status, is_view))


def shares_kept(requests: pl.DataFrame, kept: pl.DataFrame) -> tuple[float, float]:
    """Of people's views and of bots', the share that is among `kept`, going by time and page."""
    views = requests.filter("is_view").with_columns(page=pl.col("url").str.replace(r"\?.*", ""))
    marks = kept.select(pl.col("time").cast(views["time"].dtype), "page", kept=True).unique()
    views = views.join(marks, on=["time", "page"], how="left")
    is_kept, is_person = views["kept"].fill_null(False), views["who"] == "person"
    return is_kept.filter(is_person).mean(), is_kept.filter(~is_person).mean()


W3C_HEADER = (
    "#Fields: date time c-ip cs-method cs-uri-stem cs-uri-query sc-status sc-bytes cs(Referer) "
    "cs(User-Agent)\n"
)


def lines(requests: pl.DataFrame, layout: str = "combined") -> pl.DataFrame:
    """The requests as the lines of a log: "combined", "w3c" (under `W3C_HEADER`) or "json"."""
    time, url = pl.col("time").dt.strftime, pl.col("url")
    answer = "status", "bytes", "referrer"
    if layout == "combined":
        template = '{} - - [{}] "GET {} HTTP/2.0" {} {} "{}" "{}"'
        line = pl.format(template, "client", time("%d/%b/%Y:%T %z"), url, *answer, "agent")
    elif layout == "w3c":
        target = url.str.replace(r"\?.*", ""), url.str.extract(r"\?(.*)").fill_null("-")
        agent = pl.col("agent").str.replace_all(" ", "+")
        line = pl.format(
            "{} {} GET {} {} {} {} {} {}", time("%F %T"), "client", *target, *answer, agent
        )
    else:
        line = pl.struct(
            time=time("%FT%T%:z"),
            remote_addr="client",
            request=pl.format("GET {} HTTP/2.0", url),
            status="status",
            body_bytes_sent="bytes",
            http_referer="referrer",
            http_user_agent="agent",
        ).struct.json_encode()
    return requests.select(line=line)


def write_log(requests: pl.DataFrame, path: Path, layout: str = "combined") -> Path:
    """Add the requests to a log file."""
    with path.open("ab") as file:
        if layout == "w3c":
            file.write(W3C_HEADER.encode())
        lines(requests, layout).write_csv(file, include_header=False, quote_style="never")
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a synthetic access log.")
    parser.add_argument("path", type=Path)
    parser.add_argument("--visits", type=int, default=Site.visits)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.path.write_bytes(b"")
    write_log(simulate(Site(arguments.visits), arguments.seed), arguments.path)
