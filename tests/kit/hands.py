"""Calling tools one at a time, as the model of a Session would."""

from tests.kit.fake_model import call, calls
from tests.kit.world import is_assignment, results


class Hands:
    """Holds a Session's turn open. `request` is its latest, which is not answered yet."""

    def __init__(self, model, request):
        self.model = model
        self.request = request

    @classmethod
    async def of_orchestrator(cls, world):
        await world.call("settings.set", orchestrator_steps=1000, assignment_steps=1000)
        await world.send("Get to work.")
        return cls(world.fake.script, await world.fake.script.next())

    async def __call__(self, tool, /, **arguments):
        found = await self.together(call(tool, **arguments))
        return found[0] if found else None  # A picture may follow its result as a message.

    async def together(self, *made):
        works = is_assignment(self.request)
        self.request.answer(calls(*made))
        self.request = await self.model.next(lambda request: is_assignment(request) == works)
        return results(self.request)

    async def refusal(self, tool, /, **arguments):
        return (await self(tool, **arguments))["code"]

    async def assignment(self, **more):
        await self("create_assignment", purpose="Work", instructions="Go.", **more)
        return Hands(self.model, await self.model.next_assignment())
