"""What the actors of one host share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import trio

from actors.kernel.actor import Supervisor
from actors.mcp.servers import McpServers
from actors.memory.memories import Memories
from actors.memory.skills import Skills
from actors.models.caller import ModelCaller
from actors.monitoring.activity import LiveActivity
from actors.processes.sandbox import Sandbox
from actors.processes.workers import Workers
from actors.providers.link import AccountLinks
from actors.secrets import Secrets
from actors.store.database import Database
from actors.store.facts import Facts
from actors.toolbox.toolbox import Toolbox
from harness.home import Home
from harness.ids import SessionId

if TYPE_CHECKING:
    from actors.browser.browsers import Browsers
    from actors.computer.computers import Computers
    from actors.machines.directory import Machines
    from actors.marketplace import Marketplace
    from actors.plugins.directory import Plugins
    from actors.sandboxes.directory import Sandboxes


@dataclass(frozen=True)
class Runtime:
    home: Home
    now: Callable[[], float]  # The wall clock.
    started_at: float
    supervisor: Supervisor  # The root of the actor tree.
    facts: Facts
    database: Database
    activity: LiveActivity
    secrets: Secrets
    models: ModelCaller
    tools: Toolbox
    workers: Workers
    sandbox: Sandbox
    memories: Memories
    mcp: McpServers
    processes: Supervisor  # Of child processes. It outlasts the actors that may wait for one.
    providers: AccountLinks
    attended: set[SessionId] = field(default_factory=set)  # The Sessions that an actor runs now.
    being_purged: dict[SessionId, trio.Event] = field(default_factory=dict)  # Each waits for it.

    @cached_property
    def skills(self) -> Skills:
        return Skills(self.memories)

    @cached_property
    def browsers(self) -> "Browsers":
        from actors.browser.browsers import Browsers  # Most hosts never need it.

        return Browsers(
            self.home, self.facts, self.processes, lambda name: self.machines.open_browser(name)
        )

    @cached_property
    def marketplace(self) -> "Marketplace":
        from actors.marketplace import Marketplace

        return Marketplace(self.home, self.database, self.workers, self.now)

    @cached_property
    def machines(self) -> "Machines":
        from actors.machines.directory import Machines

        return Machines(self.database, self.facts, self.workers, self.processes, self.now)

    @cached_property
    def computers(self) -> "Computers":
        from actors.computer.computers import Computers

        return Computers(
            self.database,
            self.facts,
            self.workers,
            self.sandbox,
            self.processes,
            lambda bot_id, name: self.machines.open_desktop(bot_id, name),
        )

    @cached_property
    def plugins(self) -> "Plugins":
        from actors.plugins.directory import Plugins

        return Plugins(self.home, self.database, self.secrets, self.tools, self.processes)

    @cached_property
    def sandboxes(self) -> "Sandboxes":
        from actors.sandboxes.directory import Sandboxes
        from actors.sandboxes.hosted import Services

        writing = self.memories.publisher.still_writing
        services = Services(self.home, self.database, self.facts, writing)
        return Sandboxes(services, self.supervisor, self.attended)

    @property
    def sandboxed(self) -> set[SessionId]:
        """The Sessions that have a sandbox. Asking loads nothing."""
        return self.sandboxes.sessions() if "sandboxes" in vars(self) else set()
