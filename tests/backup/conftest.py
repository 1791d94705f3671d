import os

import pytest

from tests.audiences.conftest import loft, town  # noqa: F401


@pytest.fixture(autouse=True)
def no_flush_of_the_whole_machine(monkeypatch):
    """It would wait for the files of every other test."""
    monkeypatch.setattr(os, "sync", lambda: None)
