"""The exchange as protocol.md gives it, written here with none of the project's code."""

import hmac

import pytest

from gateway import proofs
from gateway.http.tickets import RESUME_SECONDS, TICKET_SECONDS, Shown, Tickets
from harness.errors import Refusal
from tests.gateway.wire import get, open_wire, request

NONCE = "0123456789abcdef"


def sign(endpoint, *lines):
    return hmac.new(endpoint.token.encode(), "\n".join(lines).encode(), "sha256").hexdigest()


async def authorised(endpoint, target):
    told = (await get(endpoint, f"/challenge?nonce={NONCE}")).json
    challenge = told["challenge"]
    assert told["proof"] == sign(endpoint, "host", NONCE, challenge, told["address"])
    assert f"//{told['address'].replace(' ', ':')}/" in endpoint.url
    ticket = f"{challenge}.{sign(endpoint, 'client', challenge, 'GET', target)}"
    return challenge, {"Authorization": f"Ticket {ticket}"}


async def test_a_ticket_opens_a_socket_whose_first_frame_is_the_greeting(world):
    challenge, headers = await authorised(world.endpoint, "/ws")
    async with open_wire(world.endpoint, "/ws", headers) as wire:
        assert await wire.receive_text() == sign(world.endpoint, "greeting", challenge)
        assert "result" in await wire.exchange(request("host.status"))


async def test_a_ticket_is_for_one_request_once_and_ends_with_the_hosts_run(world):
    _, headers = await authorised(world.endpoint, "/memory/Ada")
    _, unused = await authorised(world.endpoint, "/memory/Ada")

    tried = ["/metrics", "/memory/Ada?path=a", "/memory/Ada", "/memory/Ada"]
    statuses = [(await get(world.endpoint, path, headers)).status for path in tried]
    await world.restart()

    assert statuses == [401, 401, 200, 401]
    assert (await get(world.endpoint, "/memory/Ada", unused)).status == 401


async def test_a_poor_nonce_or_ticket_is_refused(world):
    for nonce in ("", "short", "a" * 129, "a" * 16 + "%0A", "%C3%A9" * 16):
        assert (await get(world.endpoint, f"/challenge?nonce={nonce}")).status == 400
    for ticket in ("x", ".", "é.é", world.endpoint.token):
        headers = {"Authorization": f"Ticket {ticket}"}
        assert (await get(world.endpoint, "/metrics", headers)).status == 401


@pytest.mark.parametrize(("resumes", "seconds"), [(False, TICKET_SECONDS), (True, RESUME_SECONDS)])
def test_a_ticket_runs_out(resumes, seconds):
    now = 5.0
    tickets = Tickets(lambda: now)
    timely, late = (
        Shown(proofs.ticket("k", each.challenge, "GET", "/"), "GET", "/", resumes)
        for each in [tickets.challenge("k", NONCE, "") for _ in range(2)]
    )
    now += seconds - 1
    tickets.spend("k", timely)
    now += 1
    with pytest.raises(Refusal, match="too old"):
        tickets.spend("k", late)
