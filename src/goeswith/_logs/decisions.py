"""What is decided once for the whole log, so that every bucket is treated alike."""

from dataclasses import dataclass

import polars as pl

from goeswith._logs.agents import Agent
from goeswith._logs.background import find_background
from goeswith._logs.bots import find_assetless, find_linking_sites
from goeswith._logs.proxies import hides_visitors
from goeswith._logs.settings import Settings
from goeswith._logs.sites import Sites, find_sites
from goeswith._logs.survey import Survey


@dataclass(frozen=True)
class Decisions:
    settings: Settings
    sites: Sites
    name_of_target: pl.Series
    names: pl.Series | None  # Only where globs need them: this goes to every task.
    hides_visitors: bool
    empty_agent_is_bot: bool
    assetless: pl.DataFrame  # Each `bots.STYLE` in which loading no asset marks a bot.
    linking_sites: pl.Series  # Where sending no referrer is a sign of one.
    background: pl.Series  # Targets that are no pages after all.

    @property
    def judges_behaviour(self) -> bool:
        return not self.settings.keep_bots and not self.hides_visitors


def decide(
    survey: Survey,
    hosts: pl.Series,
    names: pl.Series,
    name_of_target: pl.Series,
    settings: Settings,
) -> Decisions:
    sites = find_sites(survey, hosts.to_list(), settings.site)
    agents = dict(survey["agents"].iter_rows())
    # A server that is told to log no headers leaves nearly all agents empty.
    logs_agents = 10 * agents.get(Agent.BROWSER, 0) > agents.get(Agent.EMPTY, 0)
    return Decisions(
        settings,
        sites,
        name_of_target,
        names if settings.include or settings.exclude else None,
        hides_visitors(survey),
        empty_agent_is_bot=logs_agents and not settings.keep_bots,
        assetless=find_assetless(survey.styles, sites),
        linking_sites=find_linking_sites(survey.styles, sites),
        background=find_background(survey["targets"]),
    )
