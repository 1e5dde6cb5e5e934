"""How well `read_logs` does on synthetic traffic whose truth is known, over many seeds.

python benchmarks/logs_accuracy.py [FIRST_SEED [SEEDS]]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import polars as pl

import goeswith as gw

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from traffic import Site, shares_kept, simulate, write_log

SITES = {
    "planted groups": Site(),
    "90% of assets on a CDN": Site(assets_on_cdn=0.9),
    "all assets on a CDN": Site(assets_on_cdn=1.0),
    "independent pages": Site(independent=True),
    "behind a CDN": Site(behind_cdn=True),
}


def score(site, seed):
    requests = simulate(site, seed)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        sessions = gw.read_logs(write_log(requests, Path(folder, "access.log")))
    people, bots = shares_kept(requests, sessions.views)
    found, planted = (
        {frozenset(g) for g in groups} for groups in (sessions.groups()["pages"], site.groups)
    )
    return {
        "people kept": people,
        "bots dropped": 1 - bots,
        "findings": len(sessions.together()),
        "planted groups": len(found & planted),
        "other groups": len(found - planted),
    }


if __name__ == "__main__":
    first, count = map(int, [*sys.argv[1:], *[1000, 10][len(sys.argv) - 1 :]])
    print(f"The least and the most over {count} seeds; {len(Site().groups)} groups are planted.")
    for name, site in SITES.items():
        scores = pl.DataFrame([score(site, seed) for seed in range(first, first + count)])
        print(f"{name:<24}", "   ".join(f"{c.name} {c.min():.3g}-{c.max():.3g}" for c in scores))
