"""Prometheus metrics. Every label comes from a fixed set, or the site's types and placements."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.domain import times
from app.domain.counts import CLICKS, IGNORED, NOWHERE
from app.domain.experiments import RATING
from app.domain.list_ids import FIRST_PLACEMENT, Route
from app.engine.model import Model
from app.service.health import PARTS
from app.service.site import Site

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics(Collector):
    def __init__(self, site: Site) -> None:
        self._site = site
        self._registry = CollectorRegistry()
        self._latency = Histogram(
            "slopeone_request_seconds",
            "Time to answer.",
            ("method", "route", "status"),
            buckets=_BUCKETS,
            registry=self._registry,
        )
        self._series: dict[tuple[str, str, int], Histogram] = {}
        # By the source of a list's first item.
        self.lists = Counter[str]()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def observe_request(self, method: str, route: str, status: int, seconds: float) -> None:
        labels = (method, route, status)
        if labels not in self._series:
            self._series[labels] = self._latency.labels(*labels)
        self._series[labels].observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        site, writer = self._site, self._site.writer
        lists = CounterMetricFamily(
            "slopeone_lists", "Recommendation lists, by the first item's source.", labels=["source"]
        )
        for source, count in self.lists.items():
            lists.add_metric([source], count)
        yield lists
        failing = GaugeMetricFamily(
            "slopeone_failing", "1 while a part is failing.", labels=["part"]
        )
        for part in PARTS:
            failing.add_metric([part], part in site.health.problems)
        yield failing
        yield CounterMetricFamily("slopeone_commits", "Transactions of the writer.", writer.commits)
        yield CounterMetricFamily(
            "slopeone_ratings_written",
            "Ratings set or deleted by requests.",
            writer.ratings_written,
        )
        yield CounterMetricFamily(
            "slopeone_events_written", "New events from requests.", writer.events_written
        )
        yield CounterMetricFamily(
            "slopeone_history_reads", "Reads of a user's events for a list.", site.histories.reads
        )
        gauges: dict[str, tuple[str, float]] = {
            "write_queue_rows": ("Rows waiting to be stored.", writer.queued_rows),
            "waiting_exposures": ("Exposures not yet stored.", site.tally.waiting_exposures),
            "worker_lag_positions": ("Positions stored but not applied.", site.lag),
            "lease_held": ("1 on the instance that fits.", site.lease.token is not None),
        }
        if model := site.loaded:
            events = GaugeMetricFamily("slopeone_events", "Stored events.", labels=["type"])
            for name, count in model.events.by_type.items():
                events.add_metric([name], count)
            yield events
            yield from self._traffic(model)
            age = (times.now() - model.refreshed_at) / times.SECOND
            gauges |= {
                "position": ("The applied position.", model.mark.position),
                "ratings": ("Ratings in memory.", model.ratings.count),
                "events_in_memory": ("Events in memory.", model.events.held),
                "similarity_age_seconds": ("Time since the last refresh.", age),
                "table_bytes": ("Memory of the deviation table.", model.tables.size[1]),
            }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"slopeone_{name}", meaning, value)

    def _traffic(self, model: Model) -> Iterator[Metric]:
        """A deleted placement's series end with it, and a type's when another takes its place."""
        tally, clicks = self._site.tally, self._site.writer.clicks.copy()
        labels = {route.value: ["", route.name.lower()] for route in Route}
        labels |= {FIRST_PLACEMENT + one.key: [name, ""] for name, one in model.placements.items()}
        names = ["placement", "route"]
        served = CounterMetricFamily("slopeone_lists_served", "Lists of any kind.", labels=names)
        for surface, count in tally.served.copy().items():
            if surface in labels:
                served.add_metric(labels[surface], count)
        yield served
        clicked = CounterMetricFamily(
            "slopeone_clicks", "New events and ratings with a list's id.", labels=[*names, "type"]
        )
        types = {CLICKS + name: name for name in (*model.events.type_names, RATING)}
        for (surface, measure), count in clicks.items():
            if surface in labels and measure in types:
                clicked.add_metric([*labels[surface], types[measure]], count)
        yield clicked
        yield CounterMetricFamily(
            "slopeone_ignored_list_ids",
            "List ids that this site did not issue.",
            clicks[NOWHERE.surface, IGNORED],
        )
        yield CounterMetricFamily(
            "slopeone_dropped_exposures",
            "Exposures that found the queue full.",
            tally.dropped_exposures,
        )
