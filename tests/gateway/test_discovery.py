import json
import re
from pathlib import Path

from gateway.reference import markdown
from tests.kit.fake_model import say

DOCS = Path(__file__).parents[2] / "docs" / "programming"


async def test_discovery_gives_a_whole_openrpc_document(world):
    document = await world.call("rpc.discover")
    assert re.fullmatch(r"1\.\d+\.\d+", document["openrpc"])
    assert document["info"].keys() >= {"title", "version"}
    for method in document["methods"]:
        assert method["description"], method["name"]
        assert method["result"].keys() == {"name", "schema"}
        required = [param["required"] for param in method["params"]]
        assert required == sorted(required, reverse=True), "OpenRPC puts required params first"
    referred = re.findall(r'"\$ref": "#/components/schemas/([^"]+)"', json.dumps(document))
    assert set(referred) == document["components"]["schemas"].keys()
    assert all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in referred)


async def test_each_method_requires_what_discovery_says_it_does(world):
    world.fake.script = lambda request: say("ok")  # `host.check` tries the model.
    for method in (await world.call("rpc.discover"))["methods"]:
        if required := [param["name"] for param in method["params"] if param["required"]]:
            refusal = await world.refusal(method["name"])
            assert refusal.code == "invalid-params"
            assert f"`{required[0]}`" in refusal.message
        else:
            assert isinstance(await world.call(method["name"]), dict)


def test_the_reference_in_the_docs_is_up_to_date():
    written = (DOCS / "rpc-reference.md").read_text("utf-8")
    assert written == markdown.markdown(), "run `make reference`"
