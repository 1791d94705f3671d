from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.roleplay import choosing
from gateway.cli.roleplay.choosing import StoryName
from gateway.cli.roleplay.playing import state_table
from gateway.cli.terminal.asking import read_text
from gateway.client import Client
from harness.roleplay.stories.records import StoryState
from harness.roleplay.stories.state.records import StateChange, StateDefinition

commands = Commands("state", "See, define and correct a story's state.")

_Namespace = Annotated[str, Option(metavar="NAME")]
_Json = Annotated[str, Argument(metavar="JSON")]


@commands.add("show")
async def show(cli: Invocation, client: Client, story: StoryName) -> None:
    """Show the values. --json adds the definitions."""
    story_id = (await choosing.find(client, story)).story.story_id
    state = await client.call("story_state.get", StoryState, story_id=story_id)
    cli.show(state, state_table(state))


@commands.add("define")
async def define(
    cli: Invocation,
    client: Client,
    story: StoryName,
    initial: _Json,
    definition: Annotated[
        Path | None, Option(metavar="FILE", help="JSON: title, update_mode, schema and rules.")
    ] = None,
    namespace: _Namespace = "story",
) -> None:
    """Create a namespace with this initial value, or change that and its definition."""
    params = {"initial_value": choosing.parsed(initial, object, "The initial value")}
    if definition:
        params["definition"] = choosing.parsed(read_text(definition), StateDefinition, "The file")
    await _change(cli, client, story, namespace, "define", **params)


@commands.add("set")
async def set_(
    cli: Invocation,
    client: Client,
    story: StoryName,
    path: Annotated[str, Argument(metavar="PATH", help="A JSON Pointer, such as /hp.")],
    value: _Json,
    namespace: _Namespace = "story",
) -> None:
    """Correct one value, whatever the rules."""
    change = StateChange("set", path, "By the user.", choosing.parsed(value, object, "The value"))
    await _change(cli, client, story, namespace, "correct", changes=[change])


@commands.add("reset")
async def reset(
    cli: Invocation, client: Client, story: StoryName, namespace: _Namespace = "story"
) -> None:
    """Go back to the initial value."""
    await _change(cli, client, story, namespace, "reset")


@commands.add("delete")
async def delete(
    cli: Invocation, client: Client, story: StoryName, namespace: _Namespace = "story"
) -> None:
    """Remove a namespace."""
    await _change(cli, client, story, namespace, "delete")


async def _change(
    cli: Invocation, client: Client, story: str, namespace: str, verb: str, **params: Any
) -> None:
    params["story_id"] = (await choosing.find(client, story)).story.story_id
    before = await client.call("story_state.get", StoryState, story_id=params["story_id"])
    known = before.namespaces.get(namespace)
    params |= {"namespace": namespace, "expected_revision": known.revision if known else 0}
    if verb == "define":
        params.setdefault("definition", known.definition if known else StateDefinition())
    state = await client.call(f"story_state.{verb}", StoryState, **params)
    cli.show(state, state_table(state))
