"""The gate of every tool that opens an address of the model's choosing."""

from contextlib import suppress
from functools import partial
from ipaddress import ip_address

from actors.agent.call import Call
from actors.net.addresses import is_public
from actors.runtime import Runtime
from harness.access import approvals, outbound
from harness.access.addresses import WebAddress
from harness.access.exposure import Circle
from harness.access.records import Need
from harness.errors import Refusal
from harness.sessions.records import Session
from harness.settings.hosts import HostPort
from harness.store.transaction import Db


async def is_free(runtime: Runtime, session: Session, *, url: str, **_: object) -> bool:
    """For `before_gate`: whether the Session may open it unasked. No name is looked up."""
    return await runtime.database.query(partial(_is_free, session, url.strip()))


def need(call: Call, url: str, opened: frozenset[HostPort]) -> Need | None:
    """`opened` has the private hosts that the tool reaches. Nobody is asked about another."""
    if call.learnt is True:
        return None
    address = WebAddress.of(url)
    name = address.name.strip("[]")
    with suppress(ValueError):
        is_private = name == "localhost" or not is_public(ip_address(name))
        if is_private and HostPort.of(name, address.port) not in opened:
            return None
    return outbound.need(address, url.strip())


def _is_free(session: Session, url: str, db: Db) -> bool:
    try:
        address = WebAddress.of(url)
    except Refusal:
        return not Circle(db, session).is_exposed()
    # Where nobody would be asked anyway, only the audit trail depends on the answer.
    asks = approvals.allowed_by(db, session, "", outbound.need(address, url)) is None
    return not outbound.is_composed(db, session, address, thorough=asks)
