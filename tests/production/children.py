"""`slopeone` commands as processes of their own, forked from one that has the code loaded."""

import json
import multiprocessing
import os
import signal
import sys
import tempfile
from contextlib import suppress
from multiprocessing import forkserver
from unittest.mock import patch

import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import Client, eventually
from tests.support.serving import ROOT

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.production.preloaded"])


def _main(arguments, environment, log, variant):
    from app.cli import main

    out = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(out, 1)
    os.dup2(out, 2)
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.argv = ["slopeone", *arguments]
    if variant:
        variant()
    main()


class Child:
    """`variant` is called in the child first, to make it another release or a faulty one."""

    def __init__(self, arguments, environment, log, variant=None):
        self.log = log
        log.touch()
        with patch.dict(os.environ, PYTHONPATH=str(ROOT)):
            forkserver.ensure_running()
        self._process = _FORKS.Process(
            target=_main, args=(list(map(str, arguments)), environment, log, variant)
        )
        self._process.start()
        self.pid = self._process.pid

    @property
    def output(self):
        return self.log.read_text()

    @property
    def is_running(self):
        return self._process.is_alive()

    def send(self, number):
        if self.is_running:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def wait(self, seconds=120):
        """The exit code."""
        self._process.join(seconds)
        assert not self.is_running, f"still running after {seconds} s:\n{self.output}"
        return self._process.exitcode

    def kill(self):
        self.send(signal.SIGKILL)
        self.wait()

    def close(self):
        self.kill()


class Server(Child):
    def __init__(self, port, key, *arguments):
        super().__init__(["serve", "--port", port], *arguments)
        self.port, self.key, self.url = port, key, f"http://127.0.0.1:{port}"
        self.api = Client(self.url, key)

    def ready(self):
        def is_ready():
            assert self.is_running, self.output
            return self.api.is_ready()

        eventually(is_ready, 120)
        return self

    def stop(self):
        self.send(signal.SIGTERM)
        assert self.wait() == 0, self.output

    def close(self):
        self.api.close()
        super().close()

    @property
    def memory(self):
        return psutil.Process(self.pid).memory_info().rss

    def events(self, name=None):
        """The log's finished lines, each of which must be a JSON object."""
        lines = [json.loads(line) for line in self.output.split("\n")[:-1]]
        return [line for line in lines if name in (None, line["event"])]

    def metrics(self):
        answer = self.api.get("/metrics")
        assert answer.status_code == 200, answer.text
        return [s for family in text_string_to_metric_families(answer.text) for s in family.samples]

    def metric(self, name, **labels):
        found = [s for s in self.metrics() if s.name == name and labels.items() <= s.labels.items()]
        assert found, f"there is no {name} with {labels}"
        return sum(sample.value for sample in found)
