"""What the host still lacks of a home, as steps to show and then to take.

No step replaces anything, so a second run only adds what the first did not. A kill can come between
any two calls: none leaves anything running, and the next plan goes on from there.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import count

from msgspec import structs

from gateway.cli.migration.records import Found, FoundAccount, FoundModel, FoundSchedule
from gateway.cli.migration.workspace import ORIGIN
from gateway.cli.terminal.output import counted, listed
from gateway.client import Client
from gateway.protocol import AccountAdded
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.mcp.records import McpServerList
from harness.memory.records import PERSONA, MemoryFile, MemoryTree
from harness.models.presets import PRESETS
from harness.models.records import Api, Model, Plan, Route
from harness.providers.records import AccountList
from harness.skills.records import InstalledList

_DEMO = Model(name="demo", api=Api.DEMO, base_url=PRESETS["demo"].base_url, model="demo")
_MESSAGE = "Move in"
_WITH_KEYS = "Run this again with --keys."


@dataclass(frozen=True)
class Step:
    what: str
    detail: str
    take: Callable[[], Awaitable[object]]
    is_vital: bool = False  # The later ones cannot do without it.


class Planner:
    def __init__(self, client: Client, found: Found, *, keys: bool) -> None:
        self._client, self._found, self._keys = client, found, keys
        self._bot = found.name
        agent = f", agent {found.agent}" if found.agent else ""
        self._origin = f"Moved in from {found.program} at {found.folder}{agent}.\n"
        self._steps: list[Step] = []

    async def plan(self, model: str | None) -> list[Step]:
        """It changes nothing. What cannot be carried over is added to the `Found`."""
        bot, is_whole = await self._look_for_bot()
        exists = bot is not None
        routes = await self._models(model, is_needed=not is_whole)
        if not is_whole:
            persona = counted(len(self._found.persona), "character")
            detail = f"on {bot.model if bot else routes[0]}, with a persona of {persona}"
            create = partial(self._create, bot, routes)
            self._steps.append(Step(f"Bot {self._bot}", detail, create, is_vital=True))
        await self._memory(exists)
        await self._skills()
        await self._schedules(exists)
        await self._servers(exists)
        await self._accounts()
        return self._steps

    async def _look_for_bot(self) -> tuple[Bot | None, bool]:
        """The bot of an earlier run, and whether that run got to the end of making it."""
        bots = await self._client.bots()
        bot = next((each for each in bots if each.name.casefold() == self._bot.casefold()), None)
        origin = await self._text_of(ORIGIN) if bot else None
        if bot is None or origin == self._origin:
            return bot, bot is not None
        is_alike = origin is None and bot.persona == self._found.persona
        if not is_alike or not (bot.persona or await self._is_unused(bot)):
            raise Refusal(
                "conflict", f"There is another bot called {bot.name}. Name this one with --bot."
            )
        return bot, False

    async def _is_unused(self, bot: Bot) -> bool:
        top = await self._client.call("memory.tree", MemoryTree, bot_id=self._bot)
        said = await self._client.timeline(bot.dm_channel_id, limit=1)
        return not said.messages and all(each.name == PERSONA for each in top.entries)

    async def _models(self, chosen: str | None, *, is_needed: bool) -> list[str]:
        here = await self._client.models()
        if chosen:
            if all(each.name != chosen for each in here):
                raise Refusal(
                    "not-found", f"There is no model {chosen}. See `botharness model list`."
                )
            return [chosen]
        if not self._found.models and is_needed:
            why = "None was found, so the bot starts on the scripted demo. Run `botharness init`."
            self._found.leave("A model", why)
            return [self._model(FoundModel(_DEMO, ""), here)]
        return [self._model(each, here) for each in self._found.models]

    def _model(self, found: FoundModel, here: list[Model]) -> str:
        same = next((each for each in here if each.origin == found.model.origin), None)
        names = (f"{found.model.name}-{n}" if n > 1 else found.model.name for n in count(1))
        free = next(name for name in names if all(each.name != name for each in here))
        model = same or structs.replace(found.model, name=free)
        lacks_key = not (model.key_id or model.api_key_env)
        key = found.key if self._keys and lacks_key else ""
        if lacks_key and found.key and not key:
            self._found.leave(f"The key of {model.name}", _WITH_KEYS)
        elif lacks_key and not key and model.base_url.startswith("https:"):
            why = f"None was found. Run `botharness model update {model.name} --api-key-stdin`."
            self._found.leave(f"The key of {model.name}", why)
        if key or not same:
            here.append(model)
            detail = f"{model.model} at {model.server}{', with its key' if key else ''}"
            add = partial(self._client.add_model, model, key or None)
            self._steps.append(Step(f"Model {model.name}", detail, add, is_vital=True))
        return model.name

    async def _create(self, begun: Bot | None, routes: list[str]) -> None:
        if not begun:
            await self._client.create_bot(self._bot, routes[0], persona=self._found.persona)
        plain = Plan(Route(routes[0]))
        if routes[1:] and await self._client.call("plan.get", Plan, bot_id=self._bot) == plain:
            plan = structs.replace(plain, fallbacks=tuple(map(Route, routes[1:])))
            await self._call("plan.set", plan=plan)
        await self._call("memory.add", files={ORIGIN: self._origin}, message=_MESSAGE)

    async def _memory(self, exists: bool) -> None:
        files = self._found.files
        if missing := [path for path in files if not exists or await self._text_of(path) is None]:
            self._steps.append(Step("Memory", listed(sorted(missing)), partial(self._add, missing)))

    async def _add(self, paths: list[str]) -> None:
        """In halves, if they are too much for one request or if one of them is refused."""
        files = {path: self._found.files[path] for path in paths}
        try:
            await self._call("memory.add", files=files, message=_MESSAGE)
        except Refusal as refusal:
            why = reason(refusal)
            if half := len(paths) // 2:
                await self._add(paths[:half])
                await self._add(paths[half:])
            else:
                self._found.leave(paths[0], why)

    async def _text_of(self, path: str) -> str | None:
        try:
            file = await self._client.call("memory.file", MemoryFile, bot_id=self._bot, path=path)
        except Refusal as refusal:
            reason(refusal)
            return None
        return file.text or ""

    async def _skills(self) -> None:
        installed = (await self._client.call("skill.installed", InstalledList)).installed
        sources = {each.source for each in installed}
        for name, folder in self._found.skills.items():
            if str(folder) not in sources:
                add = partial(
                    self._client.call, "skill.install", object, source=str(folder), name=name
                )
                self._steps.append(
                    Step(f"Skill {name}", "for all bots, and their guests can read it", add)
                )

    async def _schedules(self, exists: bool) -> None:
        here = await self._client.schedules(self._bot) if exists else []
        names = {each.name.casefold() for each in here}
        for each in self._found.schedules:
            if each.name.casefold() not in names:
                detail = ", ".join([*_in_words(each), "paused"])
                params = {"name": each.name, "text": each.text, "paused": True, **each.when}
                add = partial(self._call, "schedule.create", **params)
                self._steps.append(Step(f"Schedule {each.name}", detail, add))

    async def _servers(self, exists: bool) -> None:
        here = []
        if exists:
            here = (await self._client.call("mcp.list", McpServerList, bot_id=self._bot)).servers
        for server in self._found.servers:
            what = f"MCP server {server.name}"
            if any(each.name == server.name for each in here):
                continue
            if server.has_secrets and not self._keys:
                self._found.leave(what, f"Its set-up may hold keys. {_WITH_KEYS}")
            else:
                add = partial(self._call, "mcp.add", name=server.name, **server.params)
                self._steps.append(Step(what, f"{server.shown}, tried once now", add))

    async def _accounts(self) -> None:
        here = (await self._client.call("provider.list", AccountList)).accounts
        names = {each.bot_id: each.name.casefold() for each in await self._client.bots()}
        owners = {each.account_id: names.get(each.bot_id) for each in here if each.bot_id}
        has = {
            each.platform for each in here if owners.get(each.account_id) == self._bot.casefold()
        }
        for account in (each for each in self._found.accounts if each.platform not in has):
            what = f"Account on {account.platform}"
            if self._keys:
                detail = f"with its credentials, checked with {account.base_url or 'the platform'}"
                add = partial(self._account, account, set(owners))
                self._steps.append(Step(what, f"{detail}, paused", add))
            else:
                self._found.leave(what, _WITH_KEYS)

    async def _account(self, found: FoundAccount, bound: set[str]) -> None:
        added = await self._client.call("provider.add", AccountAdded, **vars(found))
        if added.account_id in bound:
            raise Refusal("conflict", "Another bot has it here. See `botharness provider bind`.")
        # It connects only once it is bound, so it never competes with the old program.
        await self._client.call("provider.pause", object, account_id=added.account_id)
        await self._call("provider.bind", account_id=added.account_id)

    async def _call(self, method: str, /, **params: object) -> None:
        await self._client.call(method, object, bot_id=self._bot, **params)


def reason(refusal: Refusal) -> str:
    """Why one thing was turned down. Raises it again if all the rest would be too."""
    if refusal.code in ("connection-lost", "host-not-running", "database-unavailable"):
        raise refusal
    return refusal.message


def _in_words(schedule: FoundSchedule) -> Iterator[str]:
    for value in schedule.when.values():
        yield value if isinstance(value, str) else f"every {timedelta(seconds=min(value, 1e12))}"
