"""`make bench` runs every part, and `make bench ONLY="engine routes"` those that it names."""

import platform
import subprocess
import sys

import psutil

PARTS = [
    "engine",
    "routes",
    "lists",
    "events",
    "commands",
    "first_start",
    "replicas",
    "shapes",
    "sparse",
    "catalogue",
    "text",
    "experiments",
    "scale",
    "users",
    "history",
]
MODULES = {name: f"benchmarks.speed.{name}" for name in PARTS} | {"quality": "benchmarks.quality"}

wanted = sys.argv[1:] or list(MODULES)
if unknown := set(wanted) - set(MODULES):
    sys.exit(f"no part is called {unknown.pop()}; choose from {', '.join(MODULES)}")
memory = psutil.virtual_memory().total / 2**30
print(f"{psutil.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}")
for name in wanted:
    print(f"\n## {name}", flush=True)
    # A process each, so that no part inherits another's memory or threads.
    subprocess.run([sys.executable, "-m", MODULES[name]], check=True)
