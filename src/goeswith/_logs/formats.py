"""The formats that are read with no options."""

import functools
import re
from collections.abc import Sequence

from goeswith._logs.escapes import Escapes
from goeswith._logs.kernels import text
from goeswith._logs.kernels.fields import Field
from goeswith._logs.layouts import Format, JsonLayout, Step, TextLayout, fields_named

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
_ENVOY = (
    '$skip[$time~] $request" $status $skip $skip $bytes $skip $skip $forwarded" $agent" $skip" '
    '$host"? $skip'
)
_ISTIO = (
    '$skip[$time~] $request" $status $skip $skip $skip $skip" $skip $bytes $skip $skip '
    '$forwarded" $agent" $skip" $host" $skip" $skip $skip $skip $endpoint? $skip'
)
_HAPROXY = "$endpoint [$time~] $skip $skip $skip $status $bytes $skip~ "
_HAPROXY_ENDS = ('{$captured~} "$request~"$skip?', '"$request~"$skip?')
# How CloudFront's lines begin unless other fields were chosen.
_CLOUDFRONT = """date time x-edge-location sc-bytes c-ip cs-method cs(host) cs-uri-stem sc-status
    cs(referer) cs(user-agent) cs-uri-query cs(cookie) x-edge-result-type x-edge-request-id
    x-host-header cs-protocol cs-bytes time-taken x-forwarded-for"""

# Of several names for one field, here and below, the first wins.
_JSON_KEYS = {
    Field.TIME: """time_iso8601 EdgeStartTimestamp StartUTC time_local msec ts timestamp
        start_time time datetime StartLocal EdgeEndTimestamp""",
    Field.DATE: "date",
    Field.CLIENT: """client_ip ClientHost remote_ip remote_addr remote_address ClientAddr
        downstream_remote_address client ip remote""",
    Field.FORWARDED: """http_x_forwarded_for x_forwarded_for request_X-Forwarded-For forwarded_for
        xff proxy_add_x_forwarded_for http_cf_connecting_ip CF-Connecting-IP
        request_CF-Connecting-IP True-Client-IP http_x_real_ip X-Real-IP request_X-Real-IP""",
    Field.USER: "remote_user ClientUsername user_id user",
    Field.HOST: """ClientRequestHost RequestHost http_host vhost authority host
        server_name""",
    Field.REQUEST: "request request_line",
    Field.METHOD: "request_method ClientRequestMethod method http_method verb",
    Field.TARGET: """request_uri ClientRequestURI RequestPath request_url ClientRequestPath
        uri url path""",
    Field.QUERY: "query_string args request_query query",
    Field.STATUS: """EdgeResponseStatus DownstreamStatus status status_code
        response_status response_code http_status""",
    Field.BYTES: """body_bytes_sent EdgeResponseBodyBytes EdgeResponseBytes DownstreamContentSize
        bytes_sent size response_size bytes""",
    Field.REFERRER: """http_referer http_referrer ClientRequestReferer request_Referer referer
        referrer""",
    Field.AGENT: """http_user_agent ClientRequestUserAgent request_User-Agent user_agent agent
        ua""",
}

_W3C_NAMES = {
    Field.DATE: "date",
    Field.TIME: "timestamp(ms) time timestamp",
    Field.CLIENT: "c-ip",
    Field.FORWARDED: "x-forwarded-for cs(x-forwarded-for) cf-connecting-ip originalip",
    Field.USER: "cs-username",
    Field.HOST: "x-host-header cs-host cs(host)",
    Field.METHOD: "cs-method",
    Field.TARGET: "cs-uri-stem cs-uri",
    Field.QUERY: "cs-uri-query",
    Field.STATUS: "sc-status",
    Field.BYTES: "sc-bytes bytes",
    Field.REFERRER: "cs(referer) cs(referrer)",
    Field.AGENT: "cs(user-agent)",
}


@functools.cache
def known_formats() -> Format:
    """Every format that a line gives away by itself. The first layout that fits wins."""
    ncsa = [start + _NCSA for start in _NCSA_STARTS]
    first, *texts = map(TextLayout.parse, [*ncsa, _ELB, "$skip " + _ELB, _S3, _ENVOY, _ISTIO])
    jsons = (
        JsonLayout.of(_JSON_KEYS, Escapes.BACKSLASH),
        JsonLayout.of(_W3C_NAMES, Escapes.BACKSLASH | Escapes.PERCENT),
    )
    haproxy = [
        TextLayout.parse(syslog + _HAPROXY + end, Escapes.HASH)
        for syslog in ("", "$skip~: ")
        for end in _HAPROXY_ENDS
    ]
    cloudfront = _w3c_layout(_CLOUDFRONT.split(), "\t", Escapes.PERCENT)
    return Format((first, *jsons, *texts, *haproxy, cloudfront))


@functools.lru_cache(64)
def w3c_format(header: str) -> Format:
    """The format that a `#Fields:` line announces. Tabs or spaces may part the fields."""
    is_cloudfront = re.search(r"x-edge-|x-host-header|timestamp\(ms\)|\t", header)
    gaps, escapes = ("\t ", Escapes.PERCENT) if is_cloudfront else (" \t", Escapes.PLUS)
    return Format(tuple(_w3c_layout(header.lower().split(), gap, escapes) for gap in gaps))


def _w3c_layout(names: Sequence[str], gap: str, escapes: Escapes) -> TextLayout:
    steps = [Step(field, text.STRING, gap) for field in fields_named(names or [""], _W3C_NAMES)]
    return TextLayout.of([*steps, Step(Field.SKIP, text.WORD, "")], len(steps), escapes)
