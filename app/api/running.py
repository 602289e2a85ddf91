"""What the application has only while it runs."""

from app.api.access import Guard
from app.api.metrics import Metrics
from app.service.executor import BoundedExecutor
from app.service.site import Site


class Running:
    def __init__(self, site: Site) -> None:
        self.site, self.guard, self.metrics = site, Guard(site.settings), Metrics(site)
        self.large_bodies = BoundedExecutor("large bodies", 1, places=32)
        # Of all large bodies that are under way.
        self.body_bytes = 0
