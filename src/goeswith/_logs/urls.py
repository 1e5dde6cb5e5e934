"""What a URL asks for, and how it is spelled as a page."""

from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray


class Kind(IntEnum):
    PAGE = 0
    ASSET = 1
    FEED = 2
    ENDPOINT = 3
    ROBOTS = 4  # An endpoint that only crawlers ask for.


def _extensions(names: str) -> str:
    return rf"\.(?:{'|'.join(names.split())})$"


def _folders(names: str) -> str:
    return rf"/(?:{'|'.join(names.split())})(?:/|$)"


_ASSETS = _extensions("""
    css m?js map wasm png jpe?g gif webp avif svgz? ico bmp tiff? x[bp]m heic cur woff2? ttf otf eot
    swf htc class axd webmanifest mp[34] m4[asv] mpe?g mov avi webm og[gv] wav au flac flv m3u8 mpd
    ts vtt
""")
# For other paths, the first kind that matches wins. Paths have no final slash here.
_PATHS = {
    Kind.ROBOTS: (r"^/(?:robots\.txt|(?:wp-)?sitemap[^/]*\.xml(?:\.gz)?)$",),
    Kind.ASSET: (
        _folders("_next/(?:static|image) _nuxt _astro _vercel/image cdn-cgi/image"),
        r"/(?:load|load-styles|load-scripts|timthumb|css|js|thumb|captcha)\.php$",
    ),
    Kind.FEED: (
        _extensions("rss atom rdf"),
        r"/(?:feeds?|rss2?|atom)(?:\.(?:xml|php|json|aspx))?$|/(?:index|[^/]*(?:rss|atom|feed))\.xml$",
        "^/(?:feeds?|rss)/",
    ),
    Kind.ENDPOINT: (
        _extensions("json jsonp xml xsl ashx asmx svc"),
        _folders(r"""ajax xhr wp-json graphql socket\.io sockjs signalr \.well-known cdn-cgi
            _next/data oembed trackback autodiscover"""),
        r"^/(?:api|rest|rpc|actuator|_api|_matrix|ocs|remote\.php|plugins/servlet)(?:/|$)",
        r"^/(?:healthz|health|health-?check|livez|readyz|ping|metrics|(?:server|nginx)[-_]status)$",
        r"/(?:xmlrpc|wp-cron|cron|[^/]*ajax[^/]*|matomo|piwik)\.php$|/info/refs$",
        r"/wp-admin(?:/|$)|/wp-login\.php$",  # The owner at work, or a guesser of passwords.
        r"^/(?:ads|app-ads|humans|security|llms)\.txt$",
    ),
}
_QUERIES = {
    Kind.FEED: r"(?:^|&)(?:feed=|(?:flav|format|type|output|alt|view)=(?:rss|atom|feed))",
    Kind.ENDPOINT: r"(?:^|&)(?:(?:_rsc|wc-ajax|rest_route|ajax|jsonp|_data)=|\w+=json\b)",
}

# Where a site has these, its owner visits them. Where it has not, whoever asks is scanning.
_PROBES = (
    r"/\.(?:env|git|aws|ssh|svn|htpasswd)|/(?:wp-login|wp-config|xmlrpc|phpinfo|eval-stdin)\.php"
    r"|/phpmyadmin|/etc/passwd|\.(?:sql|bak)$"
)
# Browsers ask for these unbidden, so their absence is no broken link.
_UNBIDDEN = r"/(?:favicon\.ico|apple-touch-icon[^/]*)$|\.map$"

_NOISE = r"""
    utm_\w* \w*clid [gw]braid gad_\w+ _ga _gl _hs\w+ hsa_\w+ mc_[ce]id mtm_\w+ pk_\w+ mkt_tok
    igsh\w* srsltid spm ref ref_\w+ referr?er source campaign via share trk cmpid aff aff_?id
    _ _dc ver timestamp cb cache\w* nocache rand random rnd __cf\w+ replytocom
    sid \w*sess\w*id \w*session cfid \w*token \w*nonce csrf\w* \w*secret pass pwd \w*passw\w+
    api_?key auth sig signature otp jwt x-amz-[\w-]+ e?-?mail redirect\w* return\w* next callback
"""
# `v` and `t` name a video or a thread on some sites. A version or a time stamp names nothing.
_STAMP = r"(?:v|t|ts)=(?:\d+\.\d|1\d{9})"
_NOISY_PARAMETER = (
    rf"&(?i-u:(?:{'|'.join(_NOISE.split())})=|{_STAMP})[^&]*|&[^&]*@[^&]*"  # Or a mail address.
)


def page_paths(paths: pl.Series) -> pl.Series:
    """One spelling for `/docs`, `/docs/`, `//docs`, `/docs/index.html` and `/docs;jsessionid=1`."""
    # Here and below, one quick test spares most values the slow ones.
    odd = paths.str.contains(r"//|;|/index\.|efault\.|/$|^$").arg_true()
    single = pl.first().str.replace_all(r"(?i);jsessionid=[^/]*", "").str.replace_all("//+", "/")
    bare = single.str.replace(r"/(?:index\.(?:s?html?|php|jsp)|[dD]efault\.(?:aspx?|html?))$", "")
    spelled = paths.gather(odd).to_frame().select(bare.str.strip_suffix("/").replace("", "/"))
    return paths.clone().scatter(odd, spelled.to_series())


def path_kinds(paths: pl.Series) -> NDArray[np.uint8]:
    patterns = {kind: "|".join(patterns) for kind, patterns in _PATHS.items()}
    is_asset = paths.str.contains(f"(?i){_ASSETS}").fill_null(False).to_numpy()
    kinds = np.full(len(paths), Kind.ASSET, np.uint8)
    kinds[~is_asset] = _first_match(paths.filter(~is_asset), patterns)
    return kinds


def query_kinds(queries: pl.Series) -> NDArray[np.uint8]:
    return _first_match(queries, _QUERIES)


def _first_match(texts: pl.Series, patterns: dict[Kind, str]) -> NDArray[np.uint8]:
    special = texts.str.contains("(?i)" + "|".join(patterns.values())).arg_true()
    tests = [
        pl.when(pl.first().str.contains(f"(?i){pattern}")).then(int(kind))
        for kind, pattern in patterns.items()
    ]
    kinds = np.full(len(texts), Kind.PAGE, np.uint8)
    kinds[special] = texts.gather(special).to_frame().select(pl.coalesce(tests)).to_series()
    return kinds


def is_probe(path: pl.Expr) -> pl.Expr:
    return path.str.contains(f"(?i){_PROBES}").fill_null(False)


def could_be_link(path: pl.Expr) -> pl.Expr:
    return ~path.str.contains(_UNBIDDEN).fill_null(True) & ~is_probe(path)


def page_query(query: pl.Expr, keep_query: object) -> pl.Expr:
    """What of a query may belong to a page's name: by default, no known noise."""
    text = query.fill_null("").str.strip_prefix("?")
    text = pl.when(text != "-", keep_query != "none").then(text).otherwise(pl.lit(""))
    if keep_query != "auto":
        return text
    return ("&" + text).str.replace_all(_NOISY_PARAMETER, "").str.strip_chars("&")
