"""How well `read_logs` does on synthetic traffic whose truth is known, over many seeds."""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import goeswith as gw

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from traffic import Site, shares_kept, simulate, write_log

SITES = {
    "Ordinary": Site(),
    "90% of the assets on a CDN": Site(assets_on_cdn=0.9),
    "All assets on a CDN": Site(assets_on_cdn=1.0),
    "Pages chosen independently": Site(independent=True),
    "Clients hidden by a CDN": Site(behind_cdn=True),
}


def score(site, seed):
    requests = simulate(site, seed)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        sessions = gw.read_logs(write_log(requests, Path(folder, "access.log")))
    people, bots = shares_kept(requests, sessions.views)
    found, planted = (
        {frozenset(g) for g in groups} for groups in (sessions.groups()["pages"], site.groups)
    )
    return people, 1 - bots, len(sessions.together()), len(found & planted), len(found - planted)


def spread(values):
    """The least and the most."""
    spell = "{:.1%}" if isinstance(values[0], float) else "{}"
    return " to ".join(dict.fromkeys(spell.format(end(values)) for end in (min, max)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print(
        "| Traffic | People's views kept | Bots' views dropped | Findings "
        "| Planted groups found exactly | Other groups |\n|---|---|---|---|---|---|"
    )
    for name, site in SITES.items():
        columns = zip(*(score(site, seed) for seed in seeds), strict=True)
        print(f"| {name} | {' | '.join(map(spread, columns))} |", flush=True)
