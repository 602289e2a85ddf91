"""Running the shell blocks of a page as a reader would: in order, in one shell.

A `sh` or `bash` block is run, unless the line before it is a comment that starts `<!-- not run`.
A `json` or `text` block that follows with no prose in between shows what it prints.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tests.support.serving import environment

PAGE_PORT = 8000
ELLIPSIS = "…"
_BLOCK = re.compile(
    r"(?P<skip>^<!-- not run.*\n+)?^```(?:sh|bash)\n(?P<commands>(?s:.*?))^```\n"
    r"(?:\n*```(?P<form>json|text)\n(?P<shown>(?s:.*?))^```$)?",
    re.MULTILINE,
)
# Left to itself, curl exits with 0 on an error status. It takes only one of its two ways to fail.
_PRELUDE = """set -euo pipefail
curl() {
  local fail=--fail-with-body
  if [[ " $* " =~ [[:space:]](-[a-zA-Z]*f[a-zA-Z]*|--fail)[[:space:]] ]]; then fail=--fail; fi
  command curl --silent --show-error $fail --noproxy 127.0.0.1,localhost "$@"
}
"""


@dataclass(frozen=True)
class Block:
    line: int
    commands: str
    form: str | None
    shown: str | None
    output: str | None = None


def shell_blocks(page):
    text = Path(page).read_text()
    return [
        Block(text.count("\n", 0, found.start()) + 1, *found.group("commands", "form", "shown"))
        for found in _BLOCK.finditer(text)
        if not found["skip"]
    ]


def run_blocks(blocks, port, cwd, *, other_ports=None, variables=None, seconds=600):
    """Gives the blocks with their `output`. Fails if a command does, or prints something else.

    `port` stands in for the page's 8000, and `other_ports` maps any others. Our own programs are
    on the PATH, and whatever the blocks leave in the background is ended.
    """
    assert blocks, "there is nothing to run"
    ports = {PAGE_PORT: port, **(other_ports or {})}
    numbers = re.compile(rf"(?:(?<=:)|(?<=--port )|(?<=PORT=))({'|'.join(map(str, ports))})\b")

    def moved(text):
        return text and numbers.sub(lambda found: str(ports[int(found[0])]), text)

    blocks = [replace(b, commands=moved(b.commands), shown=moved(b.shown)) for b in blocks]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        script = "".join(f"exec >'{folder}/{n}'\n{b.commands}" for n, b in enumerate(blocks))
        status = _run(_PRELUDE + script, cwd, variables or {}, folder / "errors", seconds)
        done = [
            replace(block, output=(folder / str(n)).read_text())
            for n, block in enumerate(blocks)
            if (folder / str(n)).exists()
        ]
        errors = (folder / "errors").read_text()[-4_000:]
    assert status == 0, f"line {done[-1].line}:\n{done[-1].commands}\n{done[-1].output}\n{errors}"
    for block in done:
        assert _prints_what_is_shown(block), f"line {block.line} printed:\n{block.output}"
    return done


def run_page(page, port, cwd, **options):
    return run_blocks(shell_blocks(page), port, cwd, **options)


def _run(script, cwd, variables, errors, seconds):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with errors.open("wb") as log:
        shell = subprocess.Popen(
            ["bash", "-c", script],
            cwd=cwd,
            env=environment("") | {"PATH": path} | variables,
            stdin=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        )
    try:
        return shell.wait(seconds)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()


def _prints_what_is_shown(block):
    """Text must appear as shown, with … for anything. JSON must have the shape that is shown."""
    if block.form == "text":
        pattern = ".*".join(map(re.escape, block.shown.strip().split(ELLIPSIS)))
        return re.search(pattern, block.output, re.DOTALL) is not None
    if block.form == "json":
        return _same_shape(json.loads(block.shown), _last_json(block.output))
    return True


def _last_json(output):
    """curl ends no line, so the answers of several requests run together."""
    value, rest = None, output
    while start := re.search(r"[{\[]", rest):
        value, end = json.JSONDecoder().raw_decode(rest, start.start())
        rest = rest[end:]
    return value


def _same_shape(shown, real):
    """The same fields and kinds of value. Figures and times differ from run to run."""
    if isinstance(shown, dict):
        same_fields = isinstance(real, dict) and shown.keys() == real.keys()
        return same_fields and all(_same_shape(shown[name], real[name]) for name in shown)
    if isinstance(shown, list):
        enough = isinstance(real, list) and len(real) >= len(shown)
        return enough and all(map(_same_shape, shown, real, strict=True))
    kinds = {type(shown), type(real)}
    return len(kinds) == 1 or kinds == {int, float} or shown == ELLIPSIS
