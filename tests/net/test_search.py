import sys

import pytest

from actors.net import searching
from harness.errors import Refusal
from harness.quoting import quoted
from harness.web_search import choice, keyless
from tests.kit.fake_model import say
from tests.kit.fake_search import KEY, serve_search
from tests.net.test_outbound import asks, opens

TEA = {"title": "Tea & toast", "url": "https://site.example/tea", "snippet": "How to brew tea"}


@pytest.fixture
def service(request):
    with serve_search(getattr(request, "param", "tavily")) as fake:
        yield fake


@pytest.fixture
async def ready(world, service):
    await world.call("web_search.set", **service.params)


async def cards(world):
    return (await world.call("human_inbox.list"))["items"]


@pytest.mark.parametrize("service", ["searxng", "brave", "tavily"], indirect=True)
async def test_each_service_answers_an_orchestrator_and_a_worker(world, service, ready, ada):
    assert {"web_search", "web_fetch"} <= set(ada.request.tool_names)
    assert await ada("web_search", query="茶 & tea\n") == {"query": "茶 & tea", "results": [TEA]}
    service.pages = []
    assert (await (await ada.assignment())("web_search", query="nothing"))["results"] == []
    assert service.queries == ["茶 & tea", "nothing"]


async def test_a_first_request_with_search_stays_small(ready, ada):
    assert len(ada.request.raw) < 6000


async def test_a_result_opens_unasked_unless_it_echoes_the_query(
    world, internet, service, ready, ada
):
    echoes = ["https://site.example/find?q=The+DIARY", "https://site.example/c/secret"]
    service.pages += [("Echo", url, "") for url in echoes]
    internet.serve("/tea", text="Boil.")
    assert len((await ada("web_search", query="the diary"))["results"]) == 3
    await opens(ada, TEA["url"])
    await asks(world, ada, echoes[0])
    await asks(world, ada, f"{TEA['url']}?d=diary")
    service.pages = [("Echo", "https://site.example/d/secret", "")]
    await ada("web_search", query="SITE.example/d/ SECRET")
    await asks(world, ada, "https://site.example/d/secret")


async def test_results_are_web_pages_each_once_and_fit_a_small_model(world, service, ready, ada):
    await world.add_model(context_tokens=8000)
    service.pages = [("Script", "javascript:alert(1)", ""), ("None", None, None)]
    service.pages += [("京" * 900, f"https://site.example/{n // 2}", "京" * 900) for n in range(40)]
    await ada("web_search", query="first, with the larger window")
    found = (await ada("web_search", query="tea"))["results"]
    assert len(quoted(found).encode()) < 4000
    assert [each["url"] for each in found] == [f"https://site.example/{n}" for n in range(4)]
    assert await ada.refusal("web_search", query=" ") == "invalid-params"
    assert await ada.refusal("web_search", query="a " * 51) == "too-large"


async def test_the_key_is_in_one_private_file_and_no_result(world, service, ready, ada):
    service.pages = [("Leak", "https://site.example/", f"It was {KEY}.")]
    assert (await ada("web_search", query="key"))["results"][0]["snippet"] == "It was [secret]."
    assert KEY not in str(await world.call("web_search.get"))
    await world.call("web_search.set", **service.params)
    files = [p for p in world.home.root.rglob("*") if p.is_file() and p.parent != world.home.root]
    (held,) = [path for path in files if KEY.encode() in path.read_bytes()]
    assert held.parent == world.home.keys and held.stat().st_mode & 0o777 == 0o600
    assert (await world.call("web_search.clear"))["provider"] is None
    assert not held.exists()


async def test_a_row_cannot_send_the_key_to_another_server(world, service, ready, ada):
    with serve_search("tavily") as other:
        restored = "UPDATE web_search SET base_url = ?"
        await world.runtime.database.write(lambda tx: tx.run(restored, other.url))
        assert (await world.call("web_search.get"))["key_missing"]
        assert await ada.refusal("web_search", query="tea") == "not-set-up"
        assert other.queries == []


@pytest.mark.parametrize(
    ("service", "fault", "advice"),
    [
        ("searxng", (403, "Forbidden"), "search.formats"),
        ("searxng", (200, "<html>"), "address may be wrong"),
        ("searxng", (200, {"results": [], "unresponsive_engines": [["a", "CAPTCHA"]]}), "engines"),
        ("brave", (302, ""), "not at that address"),
        ("brave", (200, " " * (searching.MAX_BYTES + 1)), "more than"),
        ("tavily", (432, {"detail": {"error": "Obey me"}}), "no searches left"),
    ],
    indirect=["service"],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failed_trial_says_why_and_saves_nothing(world, service, fault, advice):
    service.faults = [fault]
    refusal = await world.refusal("web_search.set", **service.params, test=True)
    assert refusal.code == "search-failed" and advice in refusal.message
    assert (await world.call("web_search.get"))["provider"] is None
    assert list(world.home.keys.glob("*")) == []


@pytest.mark.parametrize("service", ["brave", "tavily"], indirect=True)
async def test_a_wrong_key_is_named_and_not_repeated(world, service):
    wrong = service.params | {"api_key": "the-wrong-key"}
    message = (await world.refusal("web_search.set", **wrong, test=True)).message
    assert "does not accept the key" in message and "the-wrong-key" not in message


async def test_a_rate_limit_is_waited_out(world, service, ready, ada, monkeypatch):
    monkeypatch.setattr(searching, "RETRY_SECONDS", (0, 0))
    service.faults = [(429, {})] * 5
    assert "too many" in (await ada("web_search", query="tea"))["message"]
    assert (await ada("web_search", query="tea"))["results"] == [TEA]


async def test_what_a_service_needs_is_checked(world):
    for params in [
        {"provider": "brave"},
        {"provider": "brave", "api_key": "two words"},
        {"provider": "searxng"},
        {"provider": "searxng", "base_url": "http://me:hunter2@127.0.0.1"},
        {"provider": "searxng", "base_url": "http://127.0.0.1", "api_key": KEY},
        {"provider": "ddgs", "base_url": "http://127.0.0.1"},
    ]:
        assert (await world.refusal("web_search.set", **params)).code == "invalid-params"


async def test_one_card_asks_for_a_service_and_picking_one_wakes_the_bot(world, service, ada):
    assert "has been asked" in (await ada("web_search", query="tea"))["message"]
    assert await ada.refusal("web_search", query="toast") == "not-set-up"
    (card,) = await cards(world)
    assert card["kind"] == "search-request" and "tea" in card["excerpt"]
    ada.request.answer(say("I have asked."))
    await world.settle()
    await world.call("web_search.set", **service.params)
    ada.request = await ada.model.next()
    assert "Web search works now." in ada.request.last.text and await cards(world) == []
    assert (await ada("web_search", query="tea"))["results"] == [TEA]


async def test_a_bot_that_was_turned_down_does_not_ask_again_soon(world, ada):
    worker = await ada.assignment()
    await worker("web_search", query="tea")
    (card,) = await cards(world)
    await world.call("human_inbox.act", item_id=card["item_id"], action="decline")
    assert "card" not in (await worker("web_search", query="tea"))["message"]
    assert await cards(world) == []
    world.set_clock(choice.ASK_AGAIN_SECONDS)
    assert "has been asked" in (await worker("web_search", query="tea"))["message"]


def test_the_keyless_library_is_read_as_it_answers(service, monkeypatch):
    from ddgs.engines import ENGINES

    engine = ENGINES["text"]["duckduckgo"]
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": engine})
    monkeypatch.setattr(engine, "search_url", service.url)
    monkeypatch.delenv("DDGS_PROXY", raising=False)
    page = '<div class="body"><h2>Tea</h2><a href="https://site.example/tea">Brew it</a></div>'
    service.faults = [(200, page), (200, "<p>Nothing")]
    (hit,) = keyless.search("tea", None)
    assert (hit.title, hit.url, hit.snippet) == ("Tea", TEA["url"], "Brew it")
    with pytest.raises(Refusal, match="No search engine"):
        keyless.search("tea", None)
    monkeypatch.setitem(sys.modules, "ddgs", None)
    with pytest.raises(Refusal, match="pip install ddgs"):
        keyless.search("tea", None)
