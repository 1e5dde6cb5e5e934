"""What each request says by itself, before anything is known of its visitor."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from goeswith._logs import urls
from goeswith._logs.agents import Agent, classify_agents, take_agents
from goeswith._logs.kernels.fields import ABSENT, Field, Flags
from goeswith._logs.ledger import Outcome, count_outcomes
from goeswith._logs.records import Column, Records
from goeswith._logs.settings import Settings
from goeswith._logs.urls import Kind

# By `Kind`.
KIND_OUTCOMES = np.array(
    [Outcome.PAGE_VIEW, Outcome.ASSET, Outcome.FEED, Outcome.ENDPOINT, Outcome.ENDPOINT], np.uint8
)


class Role(IntEnum):
    """Why a request is kept as a hit."""

    NONE = -1
    VIEW = 0
    NOT_FOUND = 1
    IF_INCLUDED = 2  # No page by its looks, but `include` may say otherwise.


def take_url(records: Records, path: Field, query: Field) -> tuple[Column, Column]:
    """A URL's path, spelled as a page, and its query."""
    paths = records.take(path, keep=b"")
    return Column(paths.codes, urls.page_paths(paths.values)), records.take(query, keep=b"&=")


class Screened:
    """A batch of requests, each distinct text judged once.

    `outcomes` counts the requests whose fate is already certain.
    """

    def __init__(self, records: Records, settings: Settings) -> None:
        self.time, self.status, self.bytes = records.numbers()
        self.paths, self.queries = take_url(records, Field.PATH, Field.QUERY)
        self.agents = take_agents(records)
        self.agent_classes = classify_agents(self.agents.values).take(self.agents.codes)
        self.may_be_person = (self.agent_classes != Agent.BOT) | settings.keep_bots
        self.kinds = self._kinds()
        methods = records.take(Field.METHOD)
        self._is_get = methods.map(lambda method: method.fill_null("GET") == "GET").to_numpy()

        outcome = self._outcomes()
        self.roles = np.where(outcome == Outcome.PAGE_VIEW, np.int8(Role.VIEW), np.int8(Role.NONE))
        if settings.include:
            self.roles[np.isin(outcome, KIND_OUTCOMES[1:]) & self.may_be_person] = Role.IF_INCLUDED
        self.outcomes = count_outcomes(outcome.compress(self.roles == Role.NONE))
        self.roles[self._broken_links()] = Role.NOT_FOUND

    def gives_away(self) -> Flags:
        """The requests for what only crawlers and scanners want."""
        gives_away = self.kinds == Kind.ROBOTS
        refused = np.flatnonzero(self.status >= 400)
        gives_away[refused] |= self.paths.take(refused).map(urls.is_probe).to_numpy()
        return gives_away

    def _kinds(self) -> NDArray[np.uint8]:
        by_path = urls.path_kinds(self.paths.values).take(self.paths.codes)
        by_query = urls.query_kinds(self.queries.values).take(self.queries.codes)
        by_query[self.status == 204] = Kind.ENDPOINT  # There is nothing to read.
        return np.where(by_path == Kind.PAGE, by_query, by_path)

    def _outcomes(self) -> NDArray[np.uint8]:
        status, by_kind = self.status, KIND_OUTCOMES.take(self.kinds)
        has_path = self.paths.map(lambda path: path.str.starts_with("/").fill_null(False))
        answered = ((status >= 200) & (status < 300)) | (status == 304) | (status == ABSENT)
        reasons = {
            Outcome.MALFORMED: ~has_path.to_numpy() & self._is_get,
            Outcome.OTHER_METHOD: ~self._is_get,
            Outcome.REDIRECT: (status >= 300) & (status < 400) & ~answered,
            Outcome.ERROR: ~answered,
            Outcome.BOT_AGENT: (self.kinds == Kind.PAGE) & ~self.may_be_person,
        }
        return np.select(list(reasons.values()), [*map(np.uint8, reasons)], by_kind)

    def _broken_links(self) -> NDArray[np.intp]:
        is_gone = (self.status == 404) | (self.status == 410)
        missing = np.flatnonzero(is_gone & self._is_get & self.may_be_person)
        return missing[self.paths.take(missing).map(urls.could_be_link).to_numpy()]
