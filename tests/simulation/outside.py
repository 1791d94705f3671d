"""Tools that stand for a shell command's effect, and for a folder that members may read."""

import trio

from actors.agent.call import Call
from actors.toolbox.tool import Tool
from harness.access.records import Need
from harness.audiences.records import Access


class Outside:
    def __init__(self, sim):
        self.effects = {}  # The bot behind each, by its mark.
        self.allowed = set()  # The marks that the Human has tried to approve.

        async def launch(call: Call, *, mark: str, risky: bool, seconds: float) -> str:
            """Do something that cannot be undone."""
            if sim.machine.is_up:
                sim.require(mark not in self.effects, "once", f"the tool ran twice for {mark}")
                sim.require(not risky or mark in self.allowed, "authority", f"{mark} ran unasked")
                self.effects[mark] = call.session.bot_id
                sim.moment("effect", mark)
            await trio.sleep(seconds)
            return "launched"

        def gate(db, call, *, mark, risky, seconds):
            return Need("launch", "launch", mark) if risky else None

        async def open_safe(call: Call) -> str:
            """Read what no guest may know."""
            return sim.canaries.written(sim.mark("m"), call.session)

        self.tools = [
            Tool(launch, outside=True, slow=True, gate=gate, open_to=Access.GUEST),
            Tool(open_safe, open_to=Access.MEMBER),
        ]
