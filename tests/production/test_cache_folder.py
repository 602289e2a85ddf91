"""A cache folder that cannot be written to, as on a read-only root or a full disk."""

import os

from app.engine.compiled import kernel
from tests.support.client import eventually


def compile_a_kernel_with_nowhere_to_keep_it():
    os.environ["SLOPEONE_CACHE_DIR"] = f"{os.devnull}/cache"
    assert kernel(lambda: 1)() == 1


def test_the_service_works_names_the_cure_and_recovers(sqlite_site):
    blocked = sqlite_site.folder / "blocked"
    blocked.touch()
    server = sqlite_site.serve(cache_dir=blocked / "cache")
    server.api.rate("a: X3")
    problem = eventually(lambda: server.api.stats()["problems"])["snapshot"]
    assert str(blocked / "cache") in problem
    assert "set SLOPEONE_CACHE_DIR" in problem
    blocked.unlink()
    eventually(lambda: not server.api.stats()["degraded"], 90)


def test_a_kernel_that_is_not_saved_is_a_warning_to_serve_and_a_failure_to_compile(sqlite_site):
    variant = compile_a_kernel_with_nowhere_to_keep_it
    [warning] = sqlite_site.serve(variant=variant).events("kernels not saved")
    assert "set SLOPEONE_CACHE_DIR" in warning["problem"]
    assert (
        sqlite_site.run("compile", variant=variant, code=1) == f"slopeone: {warning['problem']}\n"
    )
