"""The host's part in a command, wherever that runs: its secrets, and its way out."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial

import trio
from msgspec import structs

from actors.net import network
from actors.net.addresses import Rules
from actors.sandboxes.box import Box
from actors.sandboxes.command import Command, Given
from actors.sandboxes.consent import Consent
from actors.sandboxes.proxy import Proxy
from actors.store.database import Database
from actors.store.facts import Facts
from harness.access import secrets
from harness.access.secrets import Secret
from harness.home import Home
from harness.ids import BotId
from harness.sessions.records import Session
from harness.settings import hosts, values


@dataclass(frozen=True)
class Services:
    home: Home
    database: Database
    facts: Facts
    writing: Callable[[BotId], AbstractContextManager[None]]  # While its Memory may be written.


@dataclass(eq=False)
class Hosted:
    session: Session
    command: Command
    on_asking: Callable[[bool], None]
    answered: trio.Event = field(default_factory=trio.Event)  # The outcome is whole.
    ended: trio.Event = field(default_factory=trio.Event)
    secrets: dict[str, Secret] = field(default_factory=dict)  # Its sandbox gives it these.

    async def run(self, services: Services, box: Box) -> None:
        command = self.command
        consent = Consent(
            services.database, services.facts, self.session, command.terms.text, self.on_asking
        )
        held = partial(secrets.of_session, services.home, self.session)
        proxy = Proxy(consent, partial(self._rules, services), held)
        if self.secrets:
            command.given = await trio.to_thread.run_sync(_given, self.secrets)

        def answer() -> None:
            command.outcome.notes += proxy.refusals
            command.outcome.went_out = bool(consent.reached)
            self.answered.set()

        async with trio.open_nursery() as nursery:
            await box.run(command, lambda way: nursery.start_soon(proxy.serve, way), answer)
            if not self.answered.is_set():
                if command.outcome.status and (unanswered := set(consent.asking)):
                    await self._await_late_answers(consent, unanswered)
                answer()
            nursery.cancel_scope.cancel()

    async def _await_late_answers(self, consent: Consent, unanswered: set[str]) -> None:
        """It gave up before the Human had answered. Its result waits, so the answer is of use."""
        await consent.answers()
        if allowed := sorted(unanswered & consent.reached):
            self.command.outcome.notes.append(
                f"It ended before the Human allowed {', '.join(allowed)}. Run it again."
            )

    async def _rules(self, services: Services) -> Rules:
        if not self.session.audience.is_home:
            return await network.rules(services.home, frozenset())
        opened = services.database.peek(values.current).fetch_private_hosts
        return await network.rules(services.home, hosts.parse(opened))


def _given(held: Mapping[str, Secret]) -> Given:
    shown = {n: structs.replace(s, secret="" if s.hosts else s.secret) for n, s in held.items()}
    if not any(each.hosts for each in held.values()):
        return Given(shown)
    from actors.sandboxes import certificates  # Slow to import, and seldom needed.

    return Given(shown, certificates.authority())
