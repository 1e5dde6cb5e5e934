"""Taking out what the pages of a site repeat: menus, footers and the site's name in titles."""

from collections import Counter, defaultdict

from goeswith._documents.pages import Page
from goeswith._documents.titles import TITLE_BREAK

_FEW_PAGES = 3
_MANY_PAGES = 10


def without_repeats(pages: dict[str, tuple[str, Page]]) -> dict[str, Page]:
    """Take pages by name, each with its site, and remove what others of that site also have."""
    # Copies of a page count once: they repeat its content too.
    distinct: dict[str, dict[tuple[str, ...], Page]] = defaultdict(dict)
    for site, page in pages.values():
        distinct[site].setdefault(tuple(page.blocks), page)
    templates = {site: _Template(list(own.values())) for site, own in distinct.items()}
    return {name: templates[site].remove_from(page) for name, (site, page) in pages.items()}


class _Template:
    def __init__(self, pages: list[Page]) -> None:
        self._blocks = Counter(block for page in pages for block in set(page.blocks))
        self._title_parts = Counter(p for page in pages for p in set(TITLE_BREAK.split(page.title)))
        self._most = max(min(_FEW_PAGES, len(pages)), len(pages) // 2 + 1, 2)
        self._many = min(max(_MANY_PAGES, len(pages) / 10), self._most)

    def remove_from(self, page: Page) -> Page:
        """Drop blocks on most pages, links on a few, and at either end, blocks on many."""
        marked = list(zip(page.blocks, page.linked, strict=True))
        # A table of contents is mostly links, and keeps them though other tables have them too.
        rare = ((block, linked) for block, linked in marked if self._blocks[block] < self._many)
        is_contents = sum(len(block) if linked else -len(block) for block, linked in rare) > 0
        few = self._many if is_contents else min(_FEW_PAGES, self._most)
        blocks = [b for b, linked in marked if self._blocks[b] < (few if linked else self._most)]
        own = [index for index, block in enumerate(blocks) if self._blocks[block] < self._many]
        blocks = blocks[own[0] : own[-1] + 1] if own else blocks
        return Page(self._title(page.title), blocks, [False] * len(blocks))

    def _title(self, title: str) -> str:
        parts = TITLE_BREAK.split(title)  # With the breaks at the odd places.
        own = [i for i in range(0, len(parts), 2) if self._title_parts[parts[i]] < self._many]
        if own:
            return "".join(parts[own[0] : own[-1] + 1])
        return min(parts[::2], key=self._title_parts.__getitem__) if len(parts) > 1 else ""
