"""Who sent a request, and to which host. No address is ever looked up."""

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


def host_name(host: pl.Expr) -> pl.Expr:
    """A host in lower case, with no user, port or final dot."""
    return host.str.to_lowercase().str.replace_all(r"^.*@|\.?(?::\d*)?$", "")


def site_name(host: pl.Expr) -> pl.Expr:
    return host_name(host).str.strip_prefix("www.")
