"""The published ranges from which CDNs and load balancers, and never people, reach a server.

They need not be complete: it is enough that most of a log's traffic is recognised.
"""

import functools
import ipaddress

import polars as pl

_IPV4 = {
    "Cloudflare": """173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18
        108.162.192.0/18 190.93.240.0/20 188.114.96.0/20 197.234.240.0/22 198.41.128.0/17
        162.158.0.0/15 104.16.0.0/13 104.24.0.0/14 172.64.0.0/13 131.0.72.0/22""",
    "Fastly": """23.235.32.0/20 43.249.72.0/22 103.244.50.0/24 103.245.222.0/23 103.245.224.0/24
        104.156.80.0/20 140.248.64.0/18 140.248.128.0/17 146.75.0.0/17 151.101.0.0/16
        157.52.64.0/18 167.82.0.0/17 167.82.128.0/20 167.82.160.0/20 167.82.224.0/20
        172.111.64.0/18 185.31.16.0/22 199.27.72.0/21 199.232.0.0/16""",
    "CloudFront": """3.172.0.0/17 15.158.0.0/16 18.68.0.0/16 24.110.32.0/19 24.110.128.0/17
        52.46.0.0/18 52.82.128.0/19 54.182.0.0/16 54.239.128.0/18 54.239.192.0/19 64.252.64.0/18
        64.252.128.0/18 70.132.0.0/18 130.176.0.0/17 130.176.128.0/18 130.176.192.0/19
        130.176.224.0/20 204.246.164.0/22""",
    "Google Cloud": "35.191.0.0/16 130.211.0.0/22",
}
# How the addresses begin, as regular expressions.
_IPV6 = {
    "Cloudflare": """2400:cb00: 2606:4700: 2803:f800: 2405:b500: 2405:8100: 2a06:98c[0-7]:
        2c0f:f248:""",
    "Fastly": "2a04:4e4[02]:",
    "Google Cloud": "2600:2d00:1:1:",
}


def is_cdn(client: pl.Expr) -> pl.Expr:
    return client.str.contains(_pattern()).fill_null(False)


@functools.cache
def _pattern() -> str:
    prefixes = " ".join(_IPV6.values()).split()
    for text in " ".join(_IPV4.values()).split():
        network = ipaddress.IPv4Network(text)
        *fixed, first = network.network_address.packed[: -(-network.prefixlen // 8)]
        values = "|".join(str(first + step) for step in range(1 << (-network.prefixlen % 8)))
        prefixes.append(r"\.".join([*map(str, fixed), f"(?:{values})", ""]))
    return f"^(?:{'|'.join(prefixes)})"
