"""A bot with more tools than a request should hold finds them by search."""

import json

from harness.mcp import finding, registry
from harness.mcp.records import LeftOut, Offer
from harness.search import ranking
from tests.kit.fake_model import call, calls
from tests.kit.world import eventually, results

MANY = """
number = {'type': 'object', 'properties': {'n': {'type': 'integer'}}, 'required': ['n']}
offer(*(f'tool{n:03}' for n in range(150)), description='Does a thing.')
offer('archivePage', description='Moves a page to the bin.', inputSchema=number)
"""


async def test_every_tool_of_a_large_server_is_found_and_called_at_no_cost_to_the_cache(
    world, lab, ada
):
    offer = (await lab.add(MANY, name="big"))["offer"]
    assert (len(offer["tools"]), offer["left_out"]) == (152, [])
    await lab.add()

    (found,) = (await ada(call("find_tools", query="archiving pages")))["tools"]
    assert (found["name"], found["parameters"]["required"]) == ("mcp_big_archivePage", ["n"])
    used = await ada(call("use_tool", name=found["name"], arguments={"n": 3}))
    assert used == {"result": "archivePage"}
    assert await ada(call("mcp_big_tool149")) == {"result": "tool149"}
    assert "n: integer" in (await ada(call("use_tool", name=found["name"])))["message"]
    assert (await ada(call("use_tool", name="stay_silent")))["code"] == "invalid-arguments"

    broad = await ada(call("find_tools", query="big"))
    assert (len(broad["tools"]), len(broad["more"]), broad["note"][:3]) == (5, 20, "127")
    assert len((await ada(call("find_tools", query=broad["more"][0])))["tools"]) == 1
    assert (await ada(call("find_tools", query="zebra")))["tools"] == []
    (declared,) = {tuple(request.tool_names) for request in world.fake.requests}
    assert declared[-3:] == ("find_tools", "use_tool", "mcp_lab_run")

    await world.call("mcp.update", bot_id="Ada", name="big", only=["tool149"])
    assert (await ada(call("use_tool", name="mcp_big_tool001")))["code"] == "unknown-tool"
    assert world.fake.requests[-1].tool_names[-2:] == ["mcp_big_tool149", "mcp_lab_run"]
    assert "find_tools" not in world.fake.requests[-1].tool_names


async def test_a_slip_with_use_tool_reaches_the_tool_meant_with_all_its_arguments_or_none(lab, ada):
    await lab.add(MANY + "offer('read_file', 'twin')", name="big")
    await lab.add("offer('twin')")
    name, whole = "mcp_big_archivePage", {"n": 3, "more": {"price": 1.5}}
    slips = [
        {"name": name, "arguments": whole},
        {"name": name, "arguments": json.dumps(whole)},
        {"name": name, **whole},
        {"name": name, "parameters": whole},
        {"name": name, "n": "3", "server": "big", "arguments": {"more": whole["more"]}},
        {"arguments": {"name": name, "arguments": whole}},
        {"tool_name": "archivePage", "arguments": whole},
        {"name": "big_archive_page", "arguments": whole},
    ]
    await ada(calls(*(call("use_tool", **slip) for slip in slips)))
    for wrong, hint in [
        ("twin", "mcp_big_twin or mcp_lab_twin?"),
        ("read_file", "itself, or give the whole name of mcp_big_read_file."),
    ]:
        assert hint in (await ada(call("use_tool", name=wrong, arguments=whole)))["message"]
    assert [each["params"]["arguments"] for each in lab.noted("tools/call")] == [whole] * len(slips)


async def test_a_small_context_is_not_filled_and_an_approval_names_the_real_tool(world, model, lab):
    await world.add_model(context_tokens=8000)
    await lab.add("offer('a', 'b', description='word ' * 300)", ask=True)

    async def subjects():
        return [item["subject"] for item in (await world.call("human_inbox.list"))["items"]]

    await world.send("Go on.")
    request = await model.step(call("use_tool", name="mcp_lab_a"))
    assert request.tool_names[-2:] == ["find_tools", "use_tool"]
    await eventually(subjects, ["call `mcp_lab_a`"])
    assert lab.noted("tools/call") == []
    (item,) = (await world.call("human_inbox.list"))["items"]
    await world.call("approval.decide", item_id=item["item_id"], allow=True)
    assert results(await model.next()) == [{"result": "a"}]


async def test_a_server_that_an_earlier_release_had_no_room_for_is_listed_by_a_search(
    world, lab, ada
):
    server_id = (await lab.add())["server_id"]
    migrated = Offer(left_out=(LeftOut("run", "The bot has no room for more tools."),))
    await world.runtime.database.write(lambda tx: registry.set_offer(tx, server_id, migrated))
    (found,) = (await ada(call("find_tools", query="python")))["tools"]
    assert found["name"] == "mcp_lab_run" and "find_tools" in world.fake.requests[0].tool_names
    assert await ada(call("use_tool", name=found["name"])) == {"result": "run"}


def test_the_closest_tool_comes_first():
    tools = [
        finding.Wording("add_issue_comment", "GitHub", "Create a comment on an issue."),
        finding.Wording("create_issue", "Linear tickets", "Makes one."),
        finding.Wording("create_issue", "GitHub", "Create a new issue in a repository."),
        finding.Wording("listIssues", "GitHub", "Shows what is open."),
        finding.Wording("maps_weather", "高德", "查询城市的天气"),
    ]
    for query, first in [
        ("github create an issue", 2),
        ("create ticket", 1),
        ("comment on issue", 0),
        ("list issues", 3),
        ("天气", 4),
    ]:
        assert finding.ranked(ranking.words_in(query), tools)[0] == first
