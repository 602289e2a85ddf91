"""The service's account of itself."""

from typing import Literal, TypedDict

from app import __version__
from app.domain import times
from app.engine.directory import user_count
from app.engine.fitted import Quality
from app.engine.model import Model
from app.service.site import Site


class WorkerState(TypedDict):
    state: Literal["current", "behind", "failing"]
    lag: int
    fits: bool
    refreshing: bool
    refreshed_at: str | None
    changes_since_refresh: int
    events_in_memory: int
    table_items: int
    table_bytes: int
    queued_rows: int
    import_progress: float | None


class Stats(TypedDict):
    ratings: int
    events: int
    events_by_type: dict[str, int]
    users: int
    items: int
    position: int
    scale: list[float]
    algorithm: str
    version: str
    generated: bool
    degraded: bool
    problems: dict[str, str]
    worker: WorkerState
    quality: Quality | None


def stats(site: Site, model: Model) -> Stats:
    lag, problems = site.lag, dict(site.health.problems)
    table_items, table_bytes = model.tables.size
    return {
        "ratings": model.ratings.count,
        "events": model.events.count,
        "events_by_type": model.events.by_type,
        "users": user_count(model),
        "items": int(model.existing.sum()),
        "position": model.mark.position,
        "scale": [model.scale.minimum, model.scale.maximum],
        "algorithm": site.settings.algorithm,
        "version": __version__,
        "generated": site.settings.generated,
        "degraded": bool(problems),
        "problems": problems,
        "worker": {
            "state": "failing" if site.health.is_stale else "behind" if lag else "current",
            "lag": lag,
            "fits": site.lease.token is not None,
            "refreshing": site.upkeep.refresh_pace.running,
            "refreshed_at": times.format_time(model.refreshed_at),
            "changes_since_refresh": model.unfitted,
            "events_in_memory": model.events.held,
            "table_items": table_items,
            "table_bytes": table_bytes,
            "queued_rows": site.writer.queued_rows,
            "import_progress": site.import_progress,
        },
        "quality": model.fitted.quality,
    }
