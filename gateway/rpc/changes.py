"""Tells a client which of its views have gone stale. It then reads them again."""

from contextlib import ExitStack
from functools import partial

import trio

from actors.kernel.pulse import Pulse
from actors.store.database import Database
from actors.store.facts import Facts
from actors.store.states import State
from gateway.protocol import MAX_NAMED, View, ViewsChanged, WritesPaused
from gateway.rpc import frames
from gateway.rpc.outgoing import Outgoing
from harness.access.approvals import ApprovalsChanged, AuditChanged
from harness.access.cards import CardsChanged
from harness.access.grants import GrantsChanged
from harness.access.secrets import SecretsChanged
from harness.assignments.directory import AssignmentChanged
from harness.attention.loop_guard import LoopPaused
from harness.attention.moves import AdmissionsMoved
from harness.attention.rules import PolicyChanged
from harness.audiences.registry import AudiencesChanged
from harness.bots.registry import BotChanged
from harness.browser.access import BrowserChanged, ExtensionsChanged
from harness.computer.access import ComputerChanged
from harness.groups.membership import RequestChanged
from harness.human_inbox.items import HumanDecided
from harness.machines.records import MachinesChanged
from harness.mcp.registry import McpServersChanged
from harness.memory.notices import MemoryMoved
from harness.memory.publications import HeldChanged
from harness.messaging.channels import ChannelChanged
from harness.messaging.posting import MessagePosted, MessageRevised
from harness.messaging.reading import AllRead, ReadMoved
from harness.models.registry import ModelsChanged
from harness.plugins.registry import PluginsChanged
from harness.providers.accounts import BridgesChanged
from harness.roleplay.library.assets import LibraryChanged
from harness.roleplay.stories.records import StoryRevised
from harness.roster.arrangement import RosterChanged
from harness.sandbox.records import SandboxesChanged
from harness.schedules.calendar import ScheduleChanged
from harness.settings.values import SettingsChanged
from harness.skills.records import SkillsInstalled
from harness.store.transaction import Fact

_GATHER_SECONDS = 0.1
_REPEAT_SECONDS = 2

_STALE: dict[type[Fact], set[View]] = {
    AdmissionsMoved: {View.HUMAN_INBOX},
    ApprovalsChanged: {View.APPROVALS, View.HUMAN_INBOX},
    AudiencesChanged: {View.PROVIDERS},
    AuditChanged: {View.APPROVALS},
    BridgesChanged: {View.PROVIDERS, View.HUMAN_INBOX},
    BrowserChanged: {View.BROWSER},
    ExtensionsChanged: {View.BROWSER},
    CardsChanged: {View.HUMAN_INBOX},
    ComputerChanged: {View.COMPUTER},
    GrantsChanged: {View.GRANTS},
    AssignmentChanged: {View.ASSIGNMENTS, View.HUMAN_INBOX},
    BotChanged: {View.BOTS, View.HUMAN_INBOX},
    ChannelChanged: {View.ROSTER, View.HUMAN_INBOX},
    HeldChanged: {View.HUMAN_INBOX},
    HumanDecided: {View.HUMAN_INBOX},
    LibraryChanged: {View.LIBRARY},
    LoopPaused: {View.HUMAN_INBOX},
    MachinesChanged: {View.MACHINES},
    MemoryMoved: {View.MEMORY},
    McpServersChanged: {View.MCP_SERVERS, View.HUMAN_INBOX},
    MessagePosted: {View.ROSTER, View.HUMAN_INBOX},
    MessageRevised: {View.ROSTER, View.HUMAN_INBOX},
    ModelsChanged: {View.MODELS},
    PluginsChanged: {View.PLUGINS},
    PolicyChanged: {View.ATTENTION},
    AllRead: {View.ROSTER, View.HUMAN_INBOX},
    ReadMoved: {View.ROSTER, View.HUMAN_INBOX},
    RequestChanged: {View.HUMAN_INBOX},
    RosterChanged: {View.ROSTER, View.HUMAN_INBOX},
    SandboxesChanged: {View.SANDBOXES},
    SecretsChanged: {View.SECRETS},
    SettingsChanged: {View.SETTINGS},
    ScheduleChanged: {View.SCHEDULES},
    SkillsInstalled: {View.MEMORY},
    StoryRevised: {View.STORIES},
}


async def tell_changes(
    facts: Facts, outgoing: Outgoing, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    """However busy the host is, the client hears at most ten times a second."""
    stale: set[View] = set()
    entries: set[str | None] = set()  # Of the roster. None stands for all of it.
    bots: set[str | None] = set()
    marked = Pulse()

    def mark(views: set[View], fact: Fact) -> None:
        stale.update(views)
        if View.ROSTER in views:
            is_one = isinstance(fact, MessagePosted | MessageRevised | ReadMoved | ChannelChanged)
            entries.add(str(fact.key) if is_one else None)
        if View.BOTS in views:
            bots.add(fact.bot_id if isinstance(fact, BotChanged) else None)
        marked.fire()

    with ExitStack() as listening:
        for kind, views in _STALE.items():
            listening.enter_context(facts.listen(kind, partial(mark, views)))
        task_status.started()
        while True:
            await marked.until(lambda: stale)
            await trio.sleep(_GATHER_SECONDS)
            outgoing.put(
                frames.notification(ViewsChanged(sorted(stale), _few(entries), _few(bots)))
            )
            for told in (stale, entries, bots):
                told.clear()


def _few(ids: set[str | None]) -> list[str] | None:
    return sorted(filter(None, ids)) if None not in ids and 0 < len(ids) <= MAX_NAMED else None


async def tell_pauses(database: Database, outgoing: Outgoing) -> None:
    """A client whose calls wait behind a write can tell by these that the host is alive."""
    while True:
        await database.changed.until(lambda: database.state is State.REWRITING)
        while database.state is State.REWRITING:
            outgoing.put(frames.notification(WritesPaused(True)))
            with trio.move_on_after(_REPEAT_SECONDS):
                await database.changed.until(lambda: database.state is not State.REWRITING)
        outgoing.put(frames.notification(WritesPaused(False)))
