"""What the host still lacks of a home, as steps to show and then to take.

No step replaces anything, so a second run only adds what the first did not.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import count

import trio
from msgspec import structs

from gateway.cli.migration.records import Found, FoundAccount, FoundModel, FoundSchedule
from gateway.cli.migration.workspace import ORIGIN
from gateway.cli.terminal.output import counted, listed
from gateway.client import Client
from gateway.protocol import AccountAdded
from harness.errors import Refusal
from harness.mcp.records import McpServerList
from harness.memory.records import MemoryFile, MemoryStatus
from harness.models.presets import PRESETS
from harness.models.records import Api, Model, Plan, Route
from harness.providers.records import AccountList
from harness.schedules.records import Schedule
from harness.skills.records import InstalledList

_DEMO = Model(name="demo", api=Api.DEMO, base_url=PRESETS["demo"].base_url, model="demo")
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
        exists = await self._is_here()
        routes = await self._models(model, is_needed=not exists)
        if not exists:
            persona = counted(len(self._found.persona), "character")
            detail = f"on {routes[0]}, with a persona of {persona}"
            self._steps.append(
                Step(f"Bot {self._bot}", detail, partial(self._create, routes), True)
            )
        await self._memory(exists)
        await self._skills()
        await self._schedules(exists)
        await self._servers(exists)
        await self._accounts()
        return self._steps

    async def _is_here(self) -> bool:
        bots = await self._client.bots()
        bot = next((each for each in bots if each.name.casefold() == self._bot.casefold()), None)
        if bot is None:
            return False
        origin = await self._text_of(ORIGIN)
        # A run that was cut short may have left only the bot.
        is_bare = origin is None and bot.persona and bot.persona == self._found.persona
        if origin != self._origin and not is_bare:
            raise Refusal(
                "conflict", f"There is another bot called {bot.name}. Name this one with --bot."
            )
        return True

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

    async def _create(self, routes: list[str]) -> None:
        with trio.CancelScope(shield=True):
            await self._client.create_bot(self._bot, routes[0], persona=self._found.persona)
            await self._save(ORIGIN, self._origin)
            if routes[1:]:
                plan = Plan(Route(routes[0]), fallbacks=tuple(map(Route, routes[1:])))
                await self._call("plan.set", plan=plan)

    async def _memory(self, exists: bool) -> None:
        files = dict(self._found.files)
        if exists:
            files[ORIGIN] = self._origin
            files = {
                path: text for path, text in files.items() if await self._text_of(path) is None
            }

        async def save() -> None:
            for path, text in files.items():
                try:
                    await self._save(path, text)
                except Refusal as refusal:
                    self._found.leave(path, reason(refusal))

        if files:
            self._steps.append(Step("Memory", listed(sorted(files)), save))

    async def _text_of(self, path: str) -> str | None:
        try:
            file = await self._client.call("memory.file", MemoryFile, bot_id=self._bot, path=path)
        except Refusal as refusal:
            reason(refusal)
            return None
        return file.text or ""

    async def _save(self, path: str, text: str) -> None:
        head = (await self._client.call("memory.status", MemoryStatus, bot_id=self._bot)).head
        await self._call("memory.save", path=path, text=text, head=head, message=f"Move in {path}")

    async def _skills(self) -> None:
        installed = (await self._client.call("skill.installed", InstalledList)).installed
        sources = {each.source for each in installed}
        for name, folder in self._found.skills.items():
            if str(folder) not in sources:
                add = partial(
                    self._client.call, "skill.install", object, source=str(folder), name=name
                )
                self._steps.append(Step(f"Skill {name}", "for all bots", add))

    async def _schedules(self, exists: bool) -> None:
        here = await self._client.schedules(self._bot) if exists else []
        names = {each.name.casefold() for each in here}
        for each in self._found.schedules:
            if each.name.casefold() not in names:
                detail = ", ".join([*_in_words(each), "paused"])
                self._steps.append(
                    Step(f"Schedule {each.name}", detail, partial(self._schedule, each))
                )

    async def _schedule(self, found: FoundSchedule) -> None:
        params = {"bot_id": self._bot, "name": found.name, "text": found.text, **found.when}
        with trio.CancelScope(shield=True):
            made = await self._client.call("schedule.create", Schedule, **params)
            await self._call("schedule.pause", schedule_id=made.schedule_id)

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
