"""A published server on stdio, and one made with the official SDK on HTTP."""

import socket
import sys
from pathlib import Path

import pytest

from tests.kit.fake_model import call
from tests.kit.world import eventually, results
from tests.mcp.remote import serving

TOKEN = {"Authorization": "Bearer token-of-sums"}
TOKYO = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}


@pytest.fixture(scope="module")
def sums():
    with serving("http_server.py") as origin:
        yield origin


async def test_a_bot_and_its_assignment_use_the_published_time_server(world, model, ada):
    command = [sys.executable, "-I", "-m", "mcp_server_time", "--local-timezone", "UTC"]
    where = {"command": command, "read_folders": [str(Path(pytest.__file__).parents[1])]}
    await world.call("mcp.add", bot_id="Ada", name="time", purpose="Clocks", **where)
    converted = await ada(call("mcp_time_convert_time", **TOKYO))
    first = world.fake.requests[0]
    assert 'time ("Clocks")' in first.system and "find_tools" not in first.tool_names
    assert {"mcp_time_convert_time", "mcp_time_get_current_time"} < set(first.tool_names)
    assert converted["result"]["time_difference"] == "+9.0h"
    refused = await ada(call("mcp_time_get_current_time", timezone="Nowhere"))
    assert refused["code"] == "mcp-error" and "Nowhere" in refused["message"]

    await world.send("Hand it off.")
    await model.step(call("create_assignment", purpose="Tell the time", instructions="In Tokyo."))
    (await model.next_assignment()).answer(call("mcp_time_convert_time", **TOKYO))
    request = await model.next_assignment()
    assert "MCP servers: time" in request.system and "mcp_time_convert_time" in request.tool_names
    assert results(request) == [converted]


async def test_an_http_server_gets_its_secrets_and_nobody_else_does(world, ada, sums):
    url = f"{sums}/sse?key=key-in-the-url"
    added = await world.call("mcp.add", bot_id="Ada", name="sums", url=url, headers=TOKEN)
    assert (added["origin"], added["secret_names"]) == (sums, ["Authorization"])
    assert await ada(call("mcp_sums_add", a=1, b=2)) == {"result": "3"}
    assert await ada(call("mcp_sums_whoami")) == {"result": "[secret] at [secret]"}
    stored = b"".join(path.read_bytes() for path in world.home.root.glob("botharness.db*"))
    assert b"token-of-sums" not in stored and b"key-in-the-url" not in stored

    async def offers_more():
        (server,) = (await world.call("mcp.list", bot_id="Ada"))["servers"]
        return "grown" in [tool["name"] for tool in server["offer"]["tools"]]

    await ada(call("mcp_sums_grow"))
    await eventually(offers_more, True)


async def test_a_session_that_the_server_forgot_is_replaced_unnoticed(world, ada, sums):
    await world.call("mcp.add", bot_id="Ada", name="sums", url=f"{sums}/old", headers=TOKEN)
    assert await ada(call("mcp_sums_forget")) == {"result": "forgotten"}
    assert await ada(call("mcp_sums_add", a=1, b=2)) == {"result": "3"}
    await ada(call("mcp_sums_forget"))
    assert (await world.call("mcp.refresh", bot_id="Ada", name="sums"))["offer"]["tools"]


async def test_an_address_that_does_not_work_is_explained_and_not_stored(world, sums):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url, headers, explanation in [
            (f"{sums}/mcp", {}, "HTTP 401"),
            (f"{sums}/elsewhere", TOKEN, "Not Found"),
            (f"{sums}/huge", TOKEN, "more than 16 MiB"),
            (f"http://127.0.0.1:{closed.getsockname()[1]}/mcp", TOKEN, "cannot be reached"),
        ]:
            params = {"bot_id": "Ada", "name": "sums", "url": url, "headers": headers}
            refusal = await world.refusal("mcp.add", **params)
            assert (refusal.code, explanation in refusal.message) == ("mcp-unavailable", True)
    assert await world.call("mcp.list", bot_id="Ada") == {"servers": []}
