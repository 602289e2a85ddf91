"""Keeping ids out of traces. FastAPI makes the spans, and puts the whole address into them."""

from fastapi import FastAPI
from opentelemetry import trace
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send

# In the current conventions, and in those that OpenTelemetry's own instrumentation still follows.
_ADDRESSES = ("url.path", "url.query", "url.full", "http.target", "http.url")


def redact_addresses(app: FastAPI) -> None:
    """Ahead of all middleware that is added later, since that may answer by itself."""
    build = app.build_middleware_stack

    def build_redacted() -> ASGIApp:
        app.user_middleware.insert(0, Middleware(_Redacting))
        return build()

    app.build_middleware_stack = build_redacted  # type: ignore[method-assign]


class _Redacting:
    """`http.route` and the span's name have the route's template."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (span := trace.get_current_span()).is_recording():
            present = getattr(span, "attributes", _ADDRESSES)
            span.set_attributes({name: "REDACTED" for name in _ADDRESSES if name in present})
        await self._app(scope, receive, send)
