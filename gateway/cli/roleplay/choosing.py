"""Naming a story, its messages and its setup on the command line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import structs
from typer import Argument, Option

from gateway.cli.roleplay import assets
from gateway.cli.terminal.asking import read_text
from gateway.client import Client
from harness.errors import Refusal
from harness.ids import name_key
from harness.roleplay.library.records import Kind
from harness.roleplay.stories.profile import StoryProfile, StoryScene
from harness.roleplay.stories.records import StoryDetail, StoryList

T = TypeVar("T")

StoryName = Annotated[str, Argument(metavar="STORY", help="Its title or id.")]
MessageName = Annotated[str, Argument(metavar="MESSAGE", help="Its id, as `story show` lists it.")]

_UNBIND = "`none` unbinds."


async def find(client: Client, title_or_id: str, *, deleted: bool = False) -> StoryDetail:
    """`deleted` says which stories to look among first."""
    ids = await _titled(client, title_or_id, deleted) or await _titled(
        client, title_or_id, not deleted
    )
    if len(ids) > 1:
        choices = ", ".join(ids[:10])
        raise Refusal("ambiguous-story", f"Several have that title. Give an id: {choices}.")
    return await client.call("story.get", StoryDetail, story_id=ids[0] if ids else title_or_id)


async def _titled(client: Client, title: str, deleted: bool) -> list[str]:
    ids: list[str] = []
    cursor = None
    while not title.startswith("ses_"):
        page = await client.call("story.list", StoryList, deleted=deleted, limit=200, cursor=cursor)
        ids += [s.story_id for s in page.stories if name_key(s.title) == name_key(title)]
        if not (cursor := page.cursor):
            break
    return ids


def parsed(text: str, kind: type[T], what: str) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal("invalid-params", f"{what} cannot be read: {error}.") from None


@dataclass(frozen=True)
class StorySetup:
    title: Annotated[str | None, Option(help="By default the card's name.")] = None
    model: Annotated[str | None, Option(metavar="NAME", help="One from `model list`.")] = None
    mode: Annotated[Literal["adaptive", "actor", "director"] | None, Option()] = None
    execution: Annotated[
        Literal["chat", "agent"] | None, Option(help="An agent may set up state and edit assets.")
    ] = None
    persona: Annotated[str | None, Option(help=f"Who you are. {_UNBIND}")] = None
    preset: Annotated[str | None, Option(help=_UNBIND)] = None
    book: Annotated[list[str] | None, Option(help=f"Repeatable. {_UNBIND}")] = None
    style: Annotated[list[str] | None, Option(help=f"Repeatable. {_UNBIND}")] = None
    greeting: Annotated[
        int | None, Option(min=0, metavar="N", help="The card's Nth opening, or 0 for none.")
    ] = None
    opening: Annotated[str | None, Option(metavar="TEXT", help="An opening of your own.")] = None
    profile: Annotated[
        Path | None, Option(metavar="FILE", help="A whole profile as JSON, to start from.")
    ] = None

    async def applied(self, client: Client, base: StoryProfile, card: str | None) -> StoryProfile:
        async def ids(names: list[str], kind: Kind) -> tuple[str, ...]:
            return tuple(
                [(await assets.find(client, n, kind)).asset_id for n in names if n != "none"]
            )

        if self.profile:
            base = parsed(read_text(self.profile), StoryProfile, "The profile")
        bound: dict[str, Any] = {}
        single: dict[Kind, str | None] = {
            "card": card,
            "persona": self.persona,
            "preset": self.preset,
        }
        for kind, name in single.items():
            if name:
                bound[kind] = next(iter(await ids([name], kind)), None)
        if self.book:
            bound["lorebooks"] = await ids(self.book, "book")
        if self.style:
            bound["writing_styles"] = await ids(self.style, "style")
        return structs.replace(
            base,
            title=self.title or base.title,
            model=self.model or base.model,
            mode=self.mode or base.mode,
            execution_mode=self.execution or base.execution_mode,
            scene=self._scene() or base.scene,
            resources=structs.replace(base.resources, **bound),
        )

    def _scene(self) -> StoryScene | None:
        if self.opening is not None:
            return StoryScene(opening_source="custom", opening_text=self.opening)
        if self.greeting:
            return StoryScene(opening_index=self.greeting - 1)
        return None if self.greeting is None else StoryScene(opening_source="skip")
