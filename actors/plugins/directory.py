"""Finding plugins and calling their tools. One that hangs or crashes loses only its process."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from importlib import invalidate_caches
from importlib.metadata import EntryPoint, entry_points

import msgspec
import trio

from actors.kernel.actor import Supervisor
from actors.kernel.threads import in_thread
from actors.plugins import inside
from actors.processes.workers import Workers
from actors.secrets import Secrets
from actors.store.database import Database
from actors.toolbox.toolbox import Toolbox
from harness.access import secrets as bot_secrets
from harness.errors import Refusal
from harness.home import Home
from harness.ids import SessionId, mint
from harness.plugins import Caller, registry
from harness.plugins.records import Plugin, PluginOffer
from harness.quoting import clip
from harness.sessions.records import Session
from harness.store.transaction import as_json

logger = logging.getLogger(__name__)

GROUP = "botharness.toolsets"
LOAD_SECONDS = 60

_NAME = re.compile("[a-z][a-z0-9_-]{0,39}")
_HOST = "BotHarness"


class Plugins:
    def __init__(
        self, home: Home, database: Database, secrets: Secrets, tools: Toolbox, parent: Supervisor
    ) -> None:
        self._home = home
        self._database = database
        self._secrets = secrets
        self._tools = tools
        self._parent = parent
        self._running: dict[str, tuple[str, Workers]] = {}  # With its entry point's target.

    async def every(self) -> list[Plugin]:
        """Those that are installed or enabled, by name."""
        users, installed = self._database.peek(registry.users), await in_thread(_installed)
        found = [await self.look_at(name) for name in sorted({*users, *installed})]
        return self._database.peek(lambda db: [registry.with_users(db, each) for each in found])

    async def look_at(self, name: str) -> Plugin:
        """As it is on disk now, with an offer or a problem."""
        try:
            return await self.load(name)
        except Refusal as refusal:
            package, on_host = (refusal.details.get(each) for each in ("package", "on_host"))
            return Plugin(
                name, str(package or ""), None, refusal.message, str(on_host) if on_host else None
            )

    async def load(self, name: str) -> Plugin:
        """In a new process. Raises `not-found`, `name-clash` or `plugin-broken`."""
        entry = await _entry_point(name)
        plugin = Plugin(name, _package(entry))
        try:
            plugin = msgspec.structs.replace(plugin, offer=await self._offer(plugin, entry.value))
            if name in self._tools.own_toolsets:
                what = f"The toolset of {registry.titled(plugin)}"
                raise registry.clash(what, f"the toolset {name} of {_HOST}")
            registry.require_distinct(plugin, self._tools.own_names, _HOST)
        except Refusal as refusal:
            raise Refusal(
                refusal.code, refusal.message, **refusal.details, package=plugin.package
            ) from None
        return plugin

    def start_anew(self, name: str) -> None:
        """Later calls get the code that is on disk now. The old processes fall idle."""
        self._running.pop(name, None)

    async def refresh(self, names: Iterable[str]) -> None:
        for name in names:
            plugin = await self.look_at(name)
            await self._database.commit(partial(registry.refresh, plugin=plugin))

    async def call(
        self, name: str, offer: PluginOffer, tool: str, arguments: object, session: Session
    ) -> object:
        if name not in self._running:
            target = (await _entry_point(name)).value
            self._running.setdefault(name, (target, self._workers(name)))
        target, workers = self._running[name]
        held = bot_secrets.of_session(self._home, session).items()
        # Nothing here could hold a secret to its hosts.
        given = {key: each.secret for key, each in held if key in offer.secrets and not each.hosts}
        caller = Caller(*session.audience, session.access.value, given)
        with trio.move_on_after(offer.timeout_seconds):
            outcome = await workers.run_for(
                session.audience, inside.call, target, tool, as_json(arguments), caller
            )
            if outcome.trace:
                trace = self._secrets.redactor(session.root_id)(outcome.trace)
                logger.warning("the tool %s of the plugin %s failed:\n%s", tool, name, trace)
                raise Refusal("tool-failed", "The tool failed with an error, which was logged.")
            if outcome.code:
                said = self._secrets.redactor(session.root_id)(outcome.text)
                raise Refusal(outcome.code, clip(said, 2000))
            return msgspec.json.decode(outcome.text)
        raise Refusal(
            "timed-out",
            f"The tool was stopped after {offer.timeout_seconds:g} seconds. It may have taken "
            "effect, so check before you repeat it.",
        )

    async def _offer(self, plugin: Plugin, target: str) -> PluginOffer:
        why, workers = f"it took over {LOAD_SECONDS} seconds to load", self._workers(plugin.name)
        details = {}
        if not _NAME.fullmatch(plugin.name):
            raise _broken(plugin, "its entry point's name must be up to 40 of a to z, 0 to 9, _, -")
        try:
            with trio.move_on_after(LOAD_SECONDS):
                outcome = await workers.run(inside.describe, target)
                if not outcome.code:
                    return msgspec.json.decode(outcome.text, type=PluginOffer)
                why = "its code has an error"
                details["on_host"] = clip(self._secrets.redactor(SessionId(""))(outcome.text), 300)
        except Refusal:
            why = "its process ended while it loaded"
        finally:
            with trio.CancelScope(shield=True):
                await workers.stop()
        raise _broken(plugin, why, **details)

    def _workers(self, name: str) -> Workers:
        return Workers(self._home, self._parent, mint(f"plugin {name}"))


def _broken(plugin: Plugin, why: str, **details: str) -> Refusal:
    sentence = f"The host cannot load {registry.titled(plugin)}: {why}."
    return Refusal("plugin-broken", f"{sentence} Repair or reinstall it.", **details)


async def _entry_point(name: str) -> EntryPoint:
    found = (await in_thread(_installed)).get(name, [])
    if not found:
        raise Refusal(
            "not-found",
            f"No plugin named {clip(name, 80)!r} is installed. Install it in the host's Python "
            "environment.",
        )
    if len(found) > 1:
        one, other = (registry.titled(Plugin(name, _package(each))) for each in found[:2])
        raise registry.clash(f"The name of {one}", other)
    return found[0]


def _installed() -> dict[str, list[EntryPoint]]:
    invalidate_caches()  # It may have been installed just now.
    found = defaultdict(list)
    for each in sorted(entry_points(group=GROUP), key=_package):
        found[each.name].append(each)
    return found


def _package(entry: EntryPoint) -> str:
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
