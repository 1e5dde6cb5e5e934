"""Noticing a log that shows a proxy's addresses in place of the visitors'."""

import polars as pl

from goeswith._logs.agents import Agent
from goeswith._logs.survey import Survey

REMEDY = (
    "This log cannot tell visitors apart: most of its traffic comes from the addresses of a proxy "
    "or CDN. Visits, and findings from them, would be wrong, so there are none. Page counts, "
    "transitions and broken links remain, but include bots that pose as browsers. To mend it, log "
    'the visitor\'s address. In nginx, add "$http_x_forwarded_for" to log_format, or use '
    'set_real_ip_from and real_ip_header. In Apache, add \\"%{X-Forwarded-For}i\\" to LogFormat, '
    "or use RemoteIPHeader. In Caddy, set trusted_proxies; in IIS, log X-Forwarded-For as a custom "
    "field."
)

_LEAST_VIEWS = 20
_MANY_BROWSERS = 10
_LEAST_VIEWS_WITHOUT_AGENTS = 200


def hides_visitors(survey: Survey) -> bool:
    """Whether most traffic is from a CDN's ranges, or from addresses that show many browsers."""
    clients = survey["clients"].cast(pl.Int64)
    views, assets = clients["views"].sum(), clients["assets"].sum()
    if survey["agents"]["agent"].is_in([Agent.BROWSER]).any():
        many = min(_MANY_BROWSERS, max(3, len(survey["browsers"]) // 2))
        is_crowd = (pl.col("visitors") >= many) & (pl.col("views") >= _LEAST_VIEWS)
        # A scraper that keeps changing its agent looks like a crowd too, but loads no assets.
        measure, most = "assets" if 5 * assets > views else "views", 0.5
    else:
        is_crowd = pl.col("views") >= max(_LEAST_VIEWS_WITHOUT_AGENTS, views / 20)
        measure, most = "views", 0.8
    hidden = clients.filter(is_crowd | (pl.col("proxies") > 0))
    return bool(hidden[measure].sum() > most * clients[measure].sum())  # type: ignore[operator]
