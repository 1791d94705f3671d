"""A real host against a Telegram that gives as little as it can, as another program's might."""

import pytest
from quart import request

from tests.kit.real_world import open_real_world
from tests.kit.world import eventually
from tests.providers.fake import FakePlatform, open_fake
from tests.providers.rig import answer


class Bare(FakePlatform):
    name = "bare"

    def __init__(self, date):
        super().__init__()
        self.date, self.updates, self.offset = date, [], 0

    def routes(self, app):
        @app.post("/bot1:abc/<method>")
        async def answer_call(method):
            params, result = await request.get_json(), {"id": 1, "is_bot": True}
            if method == "getUpdates":
                self.offset = params.get("offset", 0)
                result = [each for each in self.updates if each["update_id"] >= self.offset]
            elif method == "sendMessage":
                self.posted.append((params["chat_id"], params["text"]))
                result = {"message_id": 99}
            self.changed.fire()
            return {"ok": True, "result": result}

    async def offer(self, text):
        number = len(self.updates) + 1
        message = {"message_id": number, "date": self.date, "text": text}
        message |= {"chat": {"id": 42, "type": "private"}, "from": {"id": 42, "first_name": "G"}}
        self.updates.append({"update_id": number, "message": message})
        await self.until(lambda: self.offset > number)


@pytest.mark.slow
@pytest.mark.parametrize("date", [0, 1_700_000_000])
async def test_only_what_follows_the_grant_is_answered(tmp_path, date):
    async with (
        open_fake(Bare(date)) as fake,
        open_real_world(tmp_path, lambda _: answer("Hello")) as world,
    ):
        given = {"credentials": {"token": "1:abc"}, "base_url": fake.base_url}
        added = await world.call("provider.add", platform="telegram", **given)
        bound = await world.call("provider.bind", account_id=added["account_id"], bot_id="Ada")
        await fake.offer("early")
        await world.call("provider.grant", binding_id=bound["binding_id"], conversation_id="42")
        await fake.offer("granted")
        await eventually(world.states, ["handled"])
        await fake.until(lambda: fake.posted)
        assert fake.posted == [(42, "Hello")]
        assert "early" not in str([each.body for each in world.fake.requests])
