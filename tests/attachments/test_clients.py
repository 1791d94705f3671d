import filecmp
import os
import tracemalloc

import pytest
import trio

from gateway.client import connect
from harness import disk
from harness.errors import Refusal
from tests.cli.conftest import Cli
from tests.kit.world import eventually

MIB = 2**20


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


def large(path, mebibytes):
    with path.open("wb") as file:
        for offset in range(0, mebibytes * MIB, MIB):
            file.seek(offset)
            file.write(os.urandom(16))
        file.truncate(mebibytes * MIB)
    return path


@pytest.mark.slow
async def test_a_large_file_goes_both_ways_in_bounded_memory(world, folder):
    """The host and the client are both in this process."""
    original, copy = large(folder / "large.bin", 64), folder / "copy.bin"
    async with connect(world.home) as client:
        await client.files.upload(large(folder / "warm-up", 1))
        tracemalloc.start()
        try:
            file = await client.files.upload(original)
            sent = await client.send("Ada", "", file_ids=[file.file_id])
            await client.files.download("Ada", sent.message_id, file.file_id, copy)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert filecmp.cmp(original, copy, shallow=False)
    assert peak < 20 * MIB
    for path in (original, copy, world.home.attachments / file.file_id):
        path.unlink()


@pytest.mark.slow
async def test_transfers_outlast_a_restart(world, http, folder):
    original, copy = large(folder / "a.bin", 64), folder / "b.bin"

    async def restart_when(look):
        await eventually(look, True)
        await world.restart()

    async def is_arriving():
        return copy.exists() and copy.stat().st_size > 0

    async with connect(world.home) as client:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(restart_when, http.has_bytes)
            file = await client.files.upload(original)
        sent = await client.send("Ada", "", file_ids=[file.file_id])
        async with trio.open_nursery() as nursery:
            nursery.start_soon(restart_when, is_arriving)
            await client.files.download("Ada", sent.message_id, file.file_id, copy)
    assert filecmp.cmp(original, copy, shallow=False)
    await eventually(http.on_disk, {file.file_id: 64 * MIB})


async def test_the_hosts_refusals_reach_the_caller(world, http, folder, monkeypatch):
    message_id, file_id = await http.share(b"new")
    mine = large(folder / "mine", 32)
    monkeypatch.setattr(disk, "LEAST_RESERVE_BYTES", 2**62)
    async with connect(world.home) as client:
        for code, function, *arguments in [
            ("disk-full", client.files.upload, mine),
            ("file-exists", client.files.download, "Ada", message_id, file_id, mine),
            ("not-found", client.files.download, "Ada", "other", file_id, folder / "new"),
        ]:
            with pytest.raises(Refusal) as refused:
                await function(*arguments)
            assert refused.value.code == code
    assert [(path.name, path.stat().st_size) for path in folder.iterdir()] == [("mine", 32 * MIB)]


@pytest.mark.slow
async def test_the_command_sends_lists_and_gets(world, http, folder):
    cli, into = Cli(world.home), folder / "into"
    into.mkdir()
    (folder / "报告.txt").write_text("report")
    await cli.fails("not-a-file", "file", "send", "Ada", folder / "报告.txt", into)
    assert await http.on_disk() == {}
    await cli.ok("file", "send", "Ada", folder / "报告.txt", "--text", "Here.")
    assert (await world.timeline())[0]["text"] == "Here."
    await http.share(b"hostile", "../\x1b[2Jescaped")
    listed = (await cli.ok("file", "list", "Ada")).out
    assert "报告.txt" in listed and "\x1b" not in listed
    assert "Attached 报告.txt (6 bytes): " in (await cli.ok("history", "Ada")).out

    (into / "报告.txt").symlink_to(folder / "elsewhere")
    await cli.ok("file", "get", "Ada", "报告.txt", "--to", into)
    await cli.ok("file", "get", "Ada", cwd=into)
    await cli.fails("not-found", "file", "get", "Ada", "missing.txt", cwd=into)
    assert (into / "报告 (2).txt").read_text() == "report"
    assert (into / "_.__[2Jescaped").read_text() == "hostile"
    assert {path.name for path in folder.iterdir()} == {"into", "报告.txt"}
