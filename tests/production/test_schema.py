"""Schemathesis against a running service: no 500, and no answer outside the OpenAPI document."""

import os
import subprocess
import sys

from tests.production.sites import KEY

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)


def test_generated_requests_get_only_documented_answers(request, soak):
    for site in map(request.getfixturevalue, ["sqlite_site"] * soak + ["postgres_site"]):
        server = site.seed(users=30).serve()
        done = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
                *("--header", f"X-API-Key: {KEY}", "--checks", ",".join(CHECKS)),
                *("--phases", "examples,coverage,fuzzing" if soak else "examples,fuzzing"),
                *("--max-examples", "100" if soak else "5", "--seed", "5"),
                *("--generation-database", "none", "--suppress-health-check", "all"),
                *("--request-timeout", "120", "--no-color"),
            ],
            cwd=site.folder,
            env={**os.environ, "NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
        print(done.stdout[-600:])
        assert done.returncode == 0, done.stdout + done.stderr
        assert server.events("crashed") == []
        assert server.metric("slopeone_request_seconds_count", status="200") > 50
        site.verify(server)
