"""Nothing on a turn's way, or in the Human's usual views, grows with the number of guests."""

from benchmarks.tests.test_query_plans import indexing, trace  # noqa: F401
from harness.providers.wire import Conversation, ConversationKind
from tests.audiences.town import Town
from tests.conftest import world  # noqa: F401
from tests.kit.fake_model import say
from tests.providers.direct_adapter import loft  # noqa: F401


async def test_no_turn_or_view_takes_more_steps_among_many_guests(trace, world, loft):  # noqa: F811
    """Half of them rest, and half have a message that waits for its digest."""

    async def most_steps():
        await loft.rest()
        trace.ran.clear()
        await town.write("ann", "Hello.")
        await world.ask("Hello.")
        await loft.rest()
        for method in ("human_inbox.list", "roster.get", "bot.list", "activity.subscribe"):
            await world.call(method)
        most = {}
        for sql, steps in trace.ran:
            most[sql] = max(steps, most.get(sql, 0))
        return most

    town = await Town(world, loft).open()
    world.fake.script = lambda _: say("Hi.")
    await most_steps()
    few = await most_steps()
    await town.grant("*", collect="all")
    for kind in (ConversationKind.DM, ConversationKind.GROUP):
        places = (Conversation(f"{kind}{number}", kind, "") for number in range(40))
        await loft.bring("Ada", *(town.message("bob", "Hello.", each) for each in places))
    many = await most_steps()

    grown = {sql: (few[sql], many[sql]) for sql in few.keys() & many.keys()}
    assert len(grown) > 60
    assert {sql for sql, (a, b) in grown.items() if b > a + 100} - indexing(grown) == set()
