"""Writing small access logs in tests."""

from datetime import UTC, datetime, timedelta

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
START = datetime(2025, 3, 3, 10, tzinfo=UTC)


def line(url="/a", at=0, client="10.0.0.1", status=200, referrer="-", agent=FIREFOX, **more):
    """A line in the combined format, `at` seconds after `START`."""
    time = (START + timedelta(seconds=at)).strftime("%d/Mar/%Y:%H:%M:%S +0000")
    request = f"{more.get('method', 'GET')} {url} HTTP/1.1"
    size = more.get("size", 9000)
    return f'{client} - - [{time}] "{request}" {status} {size} "{referrer}" "{agent}"'


def person(number):
    return f"10.1.{number // 250}.{number % 250}"


def visit(number, pages, at=0, site="site.example", assets=True):
    """The lines of one person who clicks through some pages, at a human pace."""
    lines, referrer = [], "https://www.google.com/"
    for step, page in enumerate(pages):
        at += 20 + 17 * (step * step % 7)
        lines.append(line(page, at, person(number), referrer=referrer))
        referrer = f"https://{site}{page}"
        if assets:
            lines.append(line("/site.css", at, person(number), referrer=referrer))
    return lines


def write(path, lines):
    path.write_text("".join(f"{text}\n" for text in lines), encoding="utf-8", newline="")
    return path


def outcomes(sessions):
    return {outcome: lines for outcome, lines in sessions.ledger.iter_rows() if lines}


def visits(sessions):
    return sessions.to_polars()["pages"].to_list()
