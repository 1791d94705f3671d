from tests.kit.fake_search import KEY, serve_search


async def test_a_service_is_tried_shown_and_turned_off(cli):
    with serve_search("brave") as service:
        words = ("web-search", "set", "brave", "--base-url", service.url, "--api-key-stdin")
        await cli.fails("search-failed", *words, stdin=b"a-wrong-key\n")
        ran = await cli.ok(*words, stdin=f"{KEY}\n".encode())
    assert "with Brave Search" in ran.out and len(service.queries) == 1
    assert "cannot search" in (await cli.ok("web-search", "off")).out
