"""A generated news site, whose regulars read the few articles of the day."""

import numpy as np

from app.domain.rows import RatingRows
from app.domain.times import DAY, SECOND

READERS, DAYS, ARTICLES_A_DAY, TOPICS = 300, 90, 12, 5
VISITS_A_DAY = 200
ARTICLE_HALF_LIFE = DAY // 4
# Nobody scrolls further back than this many articles.
FRONT_PAGE = 60


def news_site(like: int) -> RatingRows:
    """A reader picks by an article's appeal and age, and by their own taste for its topic."""
    random, articles = np.random.default_rng(0), DAYS * ARTICLES_A_DAY
    published = np.sort(random.integers(DAYS * DAY, size=articles))
    appeal, topics = random.lognormal(0, 0.7, articles), random.integers(TOPICS, size=articles)
    tastes = random.dirichlet(np.full(TOPICS, 2), READERS)
    unread, table = np.ones((READERS, articles), np.bool_), []
    for moment in np.sort(random.integers(DAY, DAYS * DAY, DAYS * VISITS_A_DAY)):
        reader, out = random.integers(READERS), np.searchsorted(published, moment)
        page = np.arange(max(out - FRONT_PAGE, 0), out)
        page = page[unread[reader, page]]
        pull = appeal[page] * tastes[reader, topics[page]]
        pull *= 0.5 ** ((moment - published[page]) / ARTICLE_HALF_LIFE)
        read = page[np.argsort(random.exponential(size=len(page)) / pull)[: random.integers(1, 4)]]
        unread[reader, read] = False
        table += [(reader, item, like, moment + at * 90 * SECOND) for at, item in enumerate(read)]
    return RatingRows.from_table(table)
