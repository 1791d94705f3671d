from tests.kit.fake_search import serve_search


async def test_a_guest_searches_once_there_is_a_service_and_raises_no_card(town):
    await town.grant("ann")
    ann = await town.turn("ann")
    assert await ann.refusal("web_search", query="tea") == "not-set-up"
    assert await town.needs() == [] and await town.world.notices() == []
    with serve_search("searxng") as service:
        await town.world.call("web_search.set", **service.params)
        assert len((await ann("web_search", query="tea"))["results"]) == 1
        service.faults = [(500, service.url)]
        assert service.url not in (await ann("web_search", query="tea"))["message"]
