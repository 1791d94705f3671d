import os

import pytest

from benchmarks.contestants import botharness
from benchmarks.web import benchmark as web
from tests.conftest import forked_workers  # noqa: F401
from tests.kit.process import host_process


@pytest.fixture(autouse=True)
def forked_hosts(monkeypatch):
    """These tests judge no launch. A host on the slow disk needs a new interpreter."""

    def start(folder, env=None):
        return host_process(folder, env=env) if env else host_process(folder, program=None)

    for module in (botharness, web):
        monkeypatch.setattr(module, "host_process", start)


@pytest.fixture(autouse=True)
def no_flush_of_every_disk(monkeypatch):
    """It keeps timings apart, and would wait here for all that the other tests write."""
    monkeypatch.setattr(os, "sync", lambda: None)
