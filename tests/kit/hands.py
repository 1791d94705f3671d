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
        self.request.answer(calls(*made))
        return await self.results()

    async def results(self):
        """Those of the calls that `request` was answered with."""
        works = is_assignment(self.request)
        self.request = await self.model.next(lambda request: is_assignment(request) == works)
        return results(self.request)

    async def refusal(self, tool, /, **arguments):
        return (await self(tool, **arguments))["code"]

    async def assignment(self, **more):
        created = await self("create_assignment", purpose="Work", instructions="Go.", **more)
        worker = type(self)(self.model, await self.model.next_assignment())
        worker.id, worker.grant_id = created["assignment_id"], more.get("grant_id")
        return worker
