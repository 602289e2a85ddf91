"""The rates of the servers that ours is measured beside."""

from benchmarks.speed import stage
from benchmarks.speed.load import measure


def peer_rate(name, make_requests, **variables):
    """Requests a second, in the better of two runs."""
    with stage.peer_server(name, **variables) as url:
        return max(measure(url, make_requests()).rate for _ in range(2))


def als_rate(rows, folder, make_requests):
    """Of ALS behind FastAPI, fitted on these ratings."""
    return peer_rate("als_app", make_requests, RATINGS=stage.export_for_peers(rows, folder))
