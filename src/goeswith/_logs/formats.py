"""The formats that are read with no options."""

import functools
import re

from goeswith._logs.kernels import text
from goeswith._logs.kernels.fields import Field
from goeswith._logs.layouts import Format, JsonLayout, Step, TextLayout

# Common and combined, with any fields after them: this covers Traefik and ingress-nginx.
_NCSA = '[$time~] $request" $status $bytes? $referrer" $agent" $tail'
_NCSA_STARTS = (
    "$client, - $user~ ",
    '$forwarded" $client - $user~ ',
    "$host $client, - $user~ ",
    "$skip stdout F $client, - $user~ ",  # Kubernetes
    "$skip~| $client, - $user~ ",  # Docker Compose
    "$skip~: $client, - $user~ ",  # syslog
    "$forwarded, $client - $user~ ",
    '$host $forwarded" $client - $user~ ',
    "$host $forwarded, $client - $user~ ",
    "$client $skip $user ",  # With an identd name.
)
_ELB = (
    "$time $skip $endpoint $skip $skip $skip $skip $status $skip $skip $bytes "
    '$request" $agent"? $skip'
)
_S3 = (
    '$skip $host [$time~] $client $user $skip $skip $skip $request" $status $skip $bytes '
    '$skip $skip $skip $referrer" $agent"? $skip'
)
# The unnamed captured headers, if any, stand between the queue lengths and the request.
_HAPROXY = '$endpoint [$time~] $skip $skip $skip $status $bytes $skip~ "$request~"$skip?'

_JSON_KEYS = {
    Field.TIME: """time_iso8601 EdgeStartTimestamp StartUTC time_local msec ts timestamp(ms)
        timestamp start_time time datetime StartLocal EdgeEndTimestamp date""",
    Field.CLIENT: """client_ip ClientHost remote_ip remote_addr remote_address c-ip ClientAddr
        downstream_remote_address client ip remote""",
    Field.FORWARDED: """http_x_forwarded_for x_forwarded_for request_X-Forwarded-For forwarded_for
        xff proxy_add_x_forwarded_for http_cf_connecting_ip CF-Connecting-IP
        request_CF-Connecting-IP True-Client-IP http_x_real_ip X-Real-IP request_X-Real-IP""",
    Field.USER: "remote_user ClientUsername user_id user",
    Field.HOST: """ClientRequestHost RequestHost x-host-header http_host vhost authority host
        server_name cs(Host)""",
    Field.REQUEST: "request request_line",
    Field.METHOD: "request_method ClientRequestMethod method http_method cs-method verb",
    Field.TARGET: """request_uri ClientRequestURI RequestPath request_url ClientRequestPath
        cs-uri-stem uri url path""",
    Field.QUERY: "query_string args cs-uri-query request_query query",
    Field.STATUS: """EdgeResponseStatus DownstreamStatus status sc-status status_code
        response_status response_code http_status""",
    Field.BYTES: """body_bytes_sent EdgeResponseBodyBytes EdgeResponseBytes DownstreamContentSize
        bytes_sent size sc-bytes response_size bytes""",
    Field.REFERRER: """http_referer http_referrer ClientRequestReferer request_Referer referer
        referrer cs(Referer)""",
    Field.AGENT: """http_user_agent ClientRequestUserAgent request_User-Agent user_agent agent
        cs(User-Agent) ua""",
}

# Where two names give one field, the first wins.
_W3C_NAMES = {
    "date": Field.DATE,
    "time": Field.TIME,
    "c-ip": Field.CLIENT,
    "x-forwarded-for": Field.FORWARDED,
    "cs(x-forwarded-for)": Field.FORWARDED,
    "cf-connecting-ip": Field.FORWARDED,
    "originalip": Field.FORWARDED,
    "cs-username": Field.USER,
    "x-host-header": Field.HOST,
    "cs-host": Field.HOST,
    "cs(host)": Field.HOST,
    "cs-method": Field.METHOD,
    "cs-uri-stem": Field.TARGET,
    "cs-uri": Field.TARGET,
    "cs-uri-query": Field.QUERY,
    "sc-status": Field.STATUS,
    "sc-bytes": Field.BYTES,
    "bytes": Field.BYTES,
    "cs(referer)": Field.REFERRER,
    "cs(referrer)": Field.REFERRER,
    "cs(user-agent)": Field.AGENT,
}


@functools.cache
def known_formats() -> Format:
    """Every format that a line gives away by itself. The first layout that fits wins."""
    ncsa = [start + _NCSA for start in _NCSA_STARTS]
    others = [_ELB, "$skip " + _ELB, _S3, _HAPROXY, "$skip~: " + _HAPROXY]
    first, *rest = map(TextLayout.parse, ncsa + others)
    return Format((first, JsonLayout.of(_JSON_KEYS), *rest))


@functools.lru_cache(64)
def w3c_format(header: str) -> Format:
    """The format that a `#Fields:` line announces. Tabs or spaces may part the fields."""
    names = header.lower().split()
    chosen = {field: name for name, field in reversed(_W3C_NAMES.items()) if name in names}
    meanings = {name: field for field, name in chosen.items()}
    fields = [meanings.get(name, Field.SKIP) for name in names] or [Field.SKIP]
    layouts = [
        TextLayout.of(
            [*(Step(field, text.WORD, gap) for field in fields), Step(Field.SKIP, text.WORD, "")],
            required=len(fields),
        )
        for gap in "\t "
    ]
    cloudfront = bool(re.search(r"x-edge-|x-host-header", header))
    return Format(
        tuple(layouts if cloudfront else reversed(layouts)),
        backslashes=False,
        encoded_again=cloudfront,
        plus_for_space=not cloudfront,
    )
