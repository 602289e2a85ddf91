"""FastAPI runs the routes, so what its users add works as they expect."""

import gzip
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Annotated

import pytest
from fastapi import APIRouter, Depends, Header, HTTPException, Request
from fastapi.middleware.cors import CORSMiddleware
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from app.api import application
from app.api.application import create_app
from app.api.routes import ROUTERS
from tests.support.client import path
from tests.support.serving import Process

SECRET = "private/7 é%2F"
TEMPLATE = "/users/{user_id}/recommendations"


async def staff_only(x_staff: Annotated[bool, Header()] = False):
    if not x_staff:
        raise HTTPException(418, "staff only")


def on_the_app(dependency, *arguments):
    return create_app(*arguments, dependencies=[Depends(dependency)])


def on_a_router(dependency, *arguments):
    guarded = APIRouter(dependencies=[Depends(dependency)])
    for router in ROUTERS[:-1]:
        guarded.include_router(router)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(application, "ROUTERS", [guarded, ROUTERS[-1]])
        return create_app(*arguments)


@pytest.mark.parametrize("place", [on_the_app, on_a_router])
def test_a_dependency_guards_every_route_under_it_the_hot_ones_too(serve, sqlite_url, place):
    async def guard(request: Request, x_staff: Annotated[bool, Header()] = False):
        seen.append(request.path_params.get("user_id"))
        await staff_only(x_staff or request.scope["path"] in ("/ready", "/openapi.json"))

    seen = []
    with serve(sqlite_url, make_app=partial(place, guard)) as api:
        for template, operations in api.ok("GET", "/openapi.json")["paths"].items():
            for method, operation in operations.items():
                if operation["tags"] != ["operations"]:
                    answer = api.request(
                        method, template.replace("{", "").replace("}", ""), json={}
                    )
                    assert answer.status_code == 418, (method, template)
        api.headers["x-staff"] = "true"
        assert api.recommend(SECRET) == []
        assert seen[-1] == SECRET


REQUESTS = [
    ("POST", "/ratings", '[{"user_id": 1, "item_id": "a/b", "rating": 5, "timestamp": 10}]'),
    ("POST", "/ratings", '{"user_id": "org/7", "item_id": 2, "rating": 4, "timestamp": 11}'),
    ("POST", "/ratings", '[{"user_id": 1, "item_id": 2, "rating": "5"}]'),
    ("POST", "/ratings", '{"user_id": 1, "item_id": 2, "rating": 9}'),
    ("POST", "/ratings", '{"user_id": 1, "item_id": 2, "rating": 3, "stars": 1}'),
    ("POST", "/ratings", "{"),
    ("POST", "/ratings", " " * (9 * 2**20)),
    ("PUT", "/items/a%2Fb", '{"title": "Tent", "categories": ["x", "y"], "published_at": 9}'),
    ("POST", "/items", '[{"item_id": 3, "hidden": true}]'),
    ("GET", "/items/a%2Fb", None),
    ("GET", "/items/%FF", None),
    ("GET", "/items/none", None),
    ("GET", "/users/org%2F7/recommendations?category=x&category=z&algorithm=slope_one", None),
    ("GET", "/users/org%2F7/predictions/2?algorithm=weighted_slope_one", None),
    ("POST", "/recommendations", '{"candidates": [2, "new"], "algorithm": "slope_one"}'),
    ("POST", "/predictions", '{"pairs": [{"user_id": 1, "item_id": 2}], "algorithm": "slope_one"}'),
    ("GET", "/items/2/similar?algorithm=item_cosine", None),
    ("GET", "/popular?k=0", None),
    ("GET", "/popular?k=1&k=2", None),
    ("GET", "/popular?kk=1", None),
    ("GET", "/trending?category=%FF", None),
    ("PUT", "/users/1/dismissed/2", None),
    ("GET", "/users/1/dismissed", None),
    ("DELETE", "/users/1/dismissed/2", None),
    ("GET", "/users/1/ratings?limit=1", None),
    ("DELETE", "/users/1/ratings/a%2Fb?timestamp=5", None),
    ("GET", "/items?q=tent", None),
    ("GET", "/items/2/spread", None),
    ("GET", "/items/2/deviations/a%2Fb", None),
    ("GET", "/scale", None),
    ("GET", "/health?deep=1", None),
    ("GET", "/ready", None),
    ("DELETE", "/users/1?dry_run=true", None),
    ("POST", "/users/1/merge", '{"from": "org/7"}'),
]


def test_hot_routes_answer_alike_through_fastapis_own_handler(serve, tmp_path):
    def answers(api):
        for method, url, body in REQUESTS:
            answer = api.request(method, url, content=body)
            yield url, answer.status_code, answer.json() | {"refreshed_at": None, "list_id": None}

    stock = partial(on_the_app, lambda: None)
    with (
        serve(f"sqlite:///{tmp_path}/light.db") as light,
        serve(f"sqlite:///{tmp_path}/stock.db", make_app=stock) as guarded,
    ):
        assert list(answers(guarded)) == list(answers(light))


def test_a_hot_route_keeps_the_dependency_that_its_router_is_included_with(serve, sqlite_url):
    def twice(*arguments):
        app = create_app(*arguments)
        app.include_router(ROUTERS[0], prefix="/staff", dependencies=[Depends(staff_only)])
        return app

    with serve(sqlite_url, make_app=twice) as api:
        assert api.get("/popular").status_code == 200
        assert api.get("/staff/popular").status_code == 418
        assert api.get("/staff/popular", headers={"x-staff": "true"}).status_code == 200


def test_a_dependencys_query_parameter_opens_a_route_to_no_other(serve, sqlite_url):
    with serve(sqlite_url, make_app=partial(on_the_app, lambda tenant="": None)) as api:
        assert api.delete("/users/a?tenant=1").status_code == 200
        assert api.delete("/users/a?tenant=1&dry_run=true").status_code == 422


def test_middleware_runs_and_an_added_route_needs_the_key(serve, sqlite_url):
    def extended(*arguments):
        app = create_app(*arguments)

        @app.middleware("http")
        async def name_the_route(request, call_next):
            answer = await call_next(request)
            answer.headers["x-route"] = getattr(request.scope.get("route"), "path", "")
            return answer

        @app.get("/greetings/{name}")
        async def greet(name: str, query: int = 1):
            return [name] * query

        own = APIRouter()
        own.get("/café/{name}")(greet)
        app.include_router(own)
        return app

    with serve(sqlite_url, make_app=extended, api_key="key", no_key=False) as api:
        assert api.get(path("users", SECRET, "recommendations")).headers["x-route"] == TEMPLATE
        assert api.ok("GET", path("greetings", SECRET), query=2) == [SECRET] * 2
        assert api.ok("GET", path("café", "a b@c%")) == ["a b@c%"]
        assert api.get("/greetings/a", headers={"x-api-key": "wrong"}).status_code == 401
        assert api.post("/ratings", content="{", headers={"x-api-key": "wrong"}).status_code == 401


def test_spans_have_the_routes_template_and_no_id(serve, sqlite_url):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def traced(*arguments):
        app = create_app(*arguments, telemetry={"tracer_provider": provider})
        app.add_middleware(CORSMiddleware, allow_origins=["*"])
        return app

    with serve(sqlite_url, make_app=traced) as api:
        url = path("users", SECRET, "recommendations")
        api.ok("GET", url, exclude=SECRET)
        api.ok("DELETE", path("users", SECRET))
        assert api.get(path("users", SECRET, "ratings"), params={SECRET: 1}).status_code == 422
        assert api.get(path("nowhere", SECRET)).status_code == 404
        preflight = {"origin": "http://shop.example", "access-control-request-method": "GET"}
        assert api.options(url, headers=preflight).status_code == 200
    spans = exporter.get_finished_spans()
    assert {f"GET {TEMPLATE}", "DELETE /users/{user_id}", "OPTIONS"} <= {s.name for s in spans}
    assert TEMPLATE in {span.attributes.get("http.route") for span in spans}
    assert not any("private" in span.to_json() for span in spans)


def test_serve_sends_spans_to_the_collector_that_the_environment_names(
    sqlite_url, tmp_path, monkeypatch
):
    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            received.append(gzip.decompress(body) if self.headers["content-encoding"] else body)
            self.send_response(200)
            self.end_headers()

    received = []
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever).start()
        try:
            endpoint = f"http://127.0.0.1:{collector.server_port}"
            monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
            monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
            monkeypatch.setenv("NO_PROXY", "127.0.0.1")
            with Process(sqlite_url, tmp_path / "log") as server:
                server.client.recommend(SECRET)
                server.process.terminate()
                assert server.process.wait() == 0
        finally:
            collector.shutdown()
    assert f"GET {TEMPLATE}".encode() in b"".join(received)
    assert b"private" not in b"".join(received)


def test_a_wrong_method_is_told_all_the_right_ones(sqlite_api):
    answer = sqlite_api.post("/items/X")
    assert (answer.status_code, answer.headers["allow"]) == (405, "DELETE, GET, PUT")
    assert sqlite_api.head("/popular").status_code == 200
    assert "percent-encoded" in sqlite_api.get("/users/org/7/recommendations").text
    assert sqlite_api.delete("/users/a?force=true").status_code == 422
