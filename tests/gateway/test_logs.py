"""The log is bounded, private and whole, and repeats nothing that it should not."""

import json
import logging
import resource
import stat

import pytest

from gateway import log_files
from gateway.log_files import LogLevel
from gateway.logs import RotatingLog
from harness.errors import Refusal
from harness.home import Home

SECRET = "sk-" + "hush"  # In two parts, because a stack shows its source lines.


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def logger_of(home, name="actors.test"):
    logger = logging.Logger(name)
    logger.addHandler(RotatingLog(home))
    return logger


def records(home, count=1000):
    return list(log_files.read(home, count, LogLevel.INFO, follow=False))


def test_the_log_stays_bounded_and_private_and_keeps_its_newest_records(home, monkeypatch):
    monkeypatch.setattr(log_files, "MAX_BYTES", 1000)
    logger = logger_of(home)
    for number in range(500):
        logger.warning("line %d", number)

    files = [file.stat() for file in home.root.iterdir()]
    assert len(files) == 4 and max(file.st_size for file in files) <= 1000
    assert {stat.S_IMODE(file.st_mode) for file in files} == {0o600}
    assert [each.message for each in records(home, 20)] == [f"line {n}" for n in range(480, 500)]


def test_a_record_is_one_json_line_and_cannot_pass_for_two(home):
    logger_of(home).warning("one\n2027-01-01 00:00:00 ERROR two \udcff", extra={"model": "main"})

    record = json.loads(home.log.read_text())
    assert (record["level"], record["fields"]) == ("warning", {"model": "main"})
    assert records(home)[0].as_text().splitlines()[1].startswith("    2027")


def test_no_error_and_no_other_library_is_quoted(home):
    def fail():
        try:
            raise KeyError(SECRET)
        except KeyError:
            members = [Refusal("conflict", SECRET), FileNotFoundError(2, "No such file", SECRET)]
            raise ExceptionGroup(SECRET, members)  # noqa: B904

    with pytest.raises(ExceptionGroup) as raised:
        fail()
    logger_of(home).error("it failed: %r", ValueError(SECRET), exc_info=raised.value)
    logger_of(home, "mcp.client").warning(f"bad frame {SECRET}", extra={"frame": SECRET})

    ours, theirs = records(home)
    assert SECRET not in home.log.read_text()
    assert ours.error == "Refusal: conflict, FileNotFoundError: No such file"
    assert "in fail" in ours.traceback and "KeyError" in ours.traceback
    assert theirs.message.startswith("at test_logs.py:")


def test_a_write_that_does_not_fit_leaves_nothing_and_raises_nothing(home, monkeypatch):
    monkeypatch.setattr(logging, "raiseExceptions", False)
    logger = logger_of(home)
    logger.info("before")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (20, 0):
        resource.setrlimit(resource.RLIMIT_FSIZE, (home.log.stat().st_size + room, limits[1]))
        try:
            logger.info("lost")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    logger.info("after")

    lines = home.log.read_text().splitlines()
    assert [json.loads(line)["message"] for line in lines] == ["before", "after"]


def test_a_damaged_line_is_passed_over(home):
    home.log.write_bytes(b'\0\xff{"time"\n')
    logger_of(home).info("whole")

    assert [each.message for each in records(home)] == ["whole"]
