"""Who sent a request, and to which host. No address is ever looked up."""

import functools
import ipaddress

import numpy as np
import polars as pl

from goeswith._logs.kernels.fields import Field
from goeswith._logs.records import Column, Records

_V4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_V6 = r"(?:[0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}|[0-9a-fA-F:]*::[0-9a-fA-F:.]*"
_ADDRESS = f"(?:{_V6}|{_V4})"
_PRIVATE = (
    r"(?i)^(?:::ffff:)?(?:0|10|127|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01])"
    r"|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.|^(?:::1?$|f[cd]..:|fe[89ab].:)"
)
# Among unnamed fields, a quoted list of addresses. With a port it would be an upstream server.
_QUOTED_LIST = f'(?:^|[ =])"((?:unknown, ?)*{_ADDRESS}(?:, ?(?:{_ADDRESS}|unknown))*)"'

# Published ranges from which proxies, and never people, reach a server.
_PROXY_NETWORKS = {
    "Cloudflare": """173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18
        108.162.192.0/18 190.93.240.0/20 188.114.96.0/20 197.234.240.0/22 198.41.128.0/17
        162.158.0.0/15 104.16.0.0/13 104.24.0.0/14 172.64.0.0/13 131.0.72.0/22""",
    "Fastly": """23.235.32.0/20 43.249.72.0/22 103.244.50.0/24 103.245.222.0/23 103.245.224.0/24
        104.156.80.0/20 140.248.64.0/18 140.248.128.0/17 146.75.0.0/17 151.101.0.0/16
        157.52.64.0/18 167.82.0.0/17 172.111.64.0/18 185.31.16.0/22 199.27.72.0/21
        199.232.0.0/16""",
    "CloudFront": "130.176.0.0/16 15.158.0.0/16 64.252.64.0/18 64.252.128.0/18 70.132.0.0/18",
    "Google Cloud": "35.191.0.0/16 130.211.0.0/22",
}
_PROXY_V6 = "2400:cb00:|2606:4700:|2803:f800:|2405:b500:|2405:8100:|2a06:98c[0-7]:|2c0f:f248:"


ADDRESS_FIELDS = (Field.CLIENT, Field.TAIL, Field.FORWARDED, Field.HOST)


def clients_and_hosts(records: Records) -> tuple[Column, Column]:
    """A client is the left-most public forwarded address, else the left-most one, else the peer."""
    clients, hosts = records.take(Field.CLIENT), records.take(Field.HOST)
    if clients.values.str.contains(r'[,\["]|\.\d+:|^::ffff:').any():
        clients = clients.map(lambda text: pl.coalesce(_first_address(text), _first_word(text)))
    # A line that starts with a public and then a private address names no virtual host: the first
    # is a forwarded list of one.
    is_client = hosts.map(lambda host: _matches(host, f"^{_ADDRESS}$") & ~_matches(host, _PRIVATE))
    if is_client.values.any():
        swap = is_client.to_numpy() & clients.map(lambda peer: _matches(peer, _PRIVATE)).to_numpy()
        clients = clients.replace(swap, hosts)
        hosts = Column(np.where(swap, np.int32(0), hosts.codes), hosts.values)
    tails = records.take(Field.TAIL).map(lambda tail: tail.str.extract(_QUOTED_LIST))
    for lists in (tails, records.take(Field.FORWARDED)):
        if lists.values.count():
            forwarded = lists.map(_first_address)
            clients = clients.replace(forwarded.map(pl.Expr.is_not_null).to_numpy(), forwarded)
    return clients, hosts


def _matches(text: pl.Expr, pattern: str) -> pl.Expr:
    return text.str.contains(pattern).fill_null(False)


def _first_address(text: pl.Expr) -> pl.Expr:
    found = text.str.replace_all("::ffff:", "", literal=True).str.extract_all(_ADDRESS)
    public = found.list.filter(~pl.element().str.contains(_PRIVATE))
    return pl.coalesce(public.list.first(), found.list.first())


def _first_word(text: pl.Expr) -> pl.Expr:
    return text.str.replace(",.*", "")


def is_proxy(client: pl.Expr) -> pl.Expr:
    return _matches(client, _proxy_pattern())


@functools.cache
def _proxy_pattern() -> str:
    prefixes = []
    for text in " ".join(_PROXY_NETWORKS.values()).split():
        network = ipaddress.IPv4Network(text)
        *fixed, first = network.network_address.packed[: -(-network.prefixlen // 8)]
        values = "|".join(str(first + step) for step in range(1 << (-network.prefixlen % 8)))
        prefixes.append(r"\.".join([*map(str, fixed), f"(?:{values})", ""]))
    return f"^(?:{'|'.join(prefixes)}|{_PROXY_V6})"


def host_name(host: pl.Expr) -> pl.Expr:
    """A host in lower case, with no user, port or final dot."""
    return host.str.to_lowercase().str.replace_all(r"^.*@|\.?(?::\d*)?$", "")


def site_name(host: pl.Expr) -> pl.Expr:
    return host_name(host).str.strip_prefix("www.")
