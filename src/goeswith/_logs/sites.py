"""Which site each request belongs to, and which referrers are that site's own."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from goeswith._core.errors import InputError
from goeswith._logs.hits import FILE_MARK
from goeswith._logs.survey import Survey

# They refer many visitors from "/", which is also a page of every site.
_PORTALS = re.compile(
    r"^$|(^|\.)(google|bing|yahoo|baidu|yandex|duckduckgo|ecosia|facebook|reddit|linkedin|chatgpt)"
    r"\.\w+(\.\w\w)?$|^(t\.co|news\.ycombinator\.com)$"
)
_NO_NAME = re.compile(r"[\d.]+|\[.*\]|localhost")
_ALIAS_SHARE = 0.1
_STRAY_SHARE = 0.01


@dataclass(frozen=True)
class Sites:
    names: pl.Series  # A site is a position in here.
    of_host: pl.Series  # Null for a host that is not analysed.
    internal: pl.DataFrame  # site, from_host


def find_sites(survey: Survey, hosts: list[str], wanted: str | None) -> Sites:
    """`hosts` lists the hosts' names; `wanted` is the only site to keep, if one is."""
    views = {hosts[host]: count for host, count in survey["hosts"].iter_rows()}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for both, count in survey["votes"].iter_rows():
        host, other = (hosts[number] for number in divmod(both, 1 << 32))
        if not _PORTALS.search(other):
            votes[host][other] = count
    aliases = {host: _leaders(votes[host]) for host in views}
    site_of = _name_sites(views, aliases, wanted)
    site_of = _choose(site_of, views, aliases, wanted)

    names = sorted(set(site_of.values()))
    number = {name: index for index, name in enumerate(names)}
    position = {name: index for index, name in enumerate(hosts)}
    internal = {
        (number[site], position[name])
        for host, site in site_of.items()
        for name in (site, host, *aliases[host])
        if name in position and name and (name == site or name not in number)
    }
    return Sites(
        pl.Series(names, dtype=pl.String),
        pl.Series(
            [number[site_of[host]] if host in site_of else None for host in hosts], dtype=pl.UInt32
        ),
        pl.DataFrame(list(internal), {"site": pl.UInt32, "from_host": pl.Int32}, orient="row"),
    )


def _leaders(votes: Counter[str]) -> list[str]:
    ranked = sorted(votes, key=lambda name: (-votes[name], name))
    return [name for name in ranked if votes[name] >= _ALIAS_SHARE * votes[ranked[0]]]


def _name_sites(
    views: dict[str, int], aliases: dict[str, list[str]], wanted: str | None
) -> dict[str, str]:
    """A file with no host field, or a bare address, goes by what its referrers call it."""
    site_of, unknown = {}, []
    for host in views:
        if not host.startswith(FILE_MARK) and not _NO_NAME.fullmatch(host):
            site_of[host] = host
        elif aliases[host]:
            site_of[host] = wanted if wanted in aliases[host] else aliases[host][0]
        else:
            unknown.append(host)
    named = set(site_of.values())
    for host in unknown:
        if len(named) > 1:
            site_of[host] = PurePath(host.removeprefix(FILE_MARK)).name
        else:
            site_of[host] = next(iter(named), wanted or "")
    return site_of


def _choose(
    site_of: dict[str, str],
    views: dict[str, int],
    aliases: dict[str, list[str]],
    wanted: str | None,
) -> dict[str, str]:
    """Keep the site that was asked for, or else all but the stray names that scanners try."""
    sizes: Counter[str] = Counter()
    for host, site in site_of.items():
        sizes[site] += views[host]
    if wanted is not None:
        if sizes and wanted not in sizes:
            found = ", ".join(sorted(sizes, key=lambda site: (-sizes[site], site))[:10])
            raise InputError(f"These logs hold no page of {wanted}. They cover {found}.")
        return {host: site for host, site in site_of.items() if site == wanted}
    main = max(sizes, key=lambda site: sizes[site], default="")
    if sizes[main] < (1 - _STRAY_SHARE) * sizes.total():
        return site_of
    return {host: site for host, site in site_of.items() if site == main or site in aliases[host]}
