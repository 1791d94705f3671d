"""An adapter whose platform calls the Host, at `POST /hooks/ACCOUNT_ID[/CONVERSATION]`."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import trio

from actors.providers.adapter import Adapter, Port
from harness.providers.wire import Event


@dataclass(frozen=True)
class Delivery:
    """A request from anyone at all."""

    conversation_id: str
    headers: Mapping[str, str]  # By their names in lower case.
    body: bytes


class Receiver(Adapter):
    async def listen(self, port: Port) -> None:
        port.online(resumed=True)
        await trio.sleep_forever()

    @abstractmethod
    def receive(self, delivery: Delivery) -> list[Event]:
        """Raises `Rejected`, whose text the caller sees, unless it proves who sent it."""
