import trio

from tests.cli.conftest import Cli
from tests.kit.world import echo
from tests.mcp.scripted import SECRET, run


async def test_a_server_is_added_changed_tested_and_removed(world, lab, ada):
    cli = Cli(world.home)
    cli.env |= {"TOKEN": SECRET}
    add = cli.words("mcp", "add", "Ada", "lab", "--env", "TOKEN", "--env", "PIN")
    added = await trio.run_process(
        [*add, "--folder", ".", "--", *lab.command()],
        stdin=b"1234\n",
        capture_stdout=True,
        env=cli.env,
        cwd=lab.folder,
    )
    assert b"Runs Python." in added.stdout
    seen = await ada(run("answer(' '.join([os.environ['TOKEN'], os.environ['PIN'], os.getcwd()]))"))
    assert seen == {"result": f"[secret] 1234 {lab.folder.resolve()}"}
    updated = await cli.ok("mcp", "update", "Ada", "lab", "--ask", "--only", "run,typo")
    assert "no such tool" in updated.out
    assert (await cli.ok("mcp", "test", "Ada", "lab", "--json")).json["ask"] is True
    assert "TOKEN, PIN" in (await cli.ok("mcp", "list", "Ada")).out
    world.fake.script = echo
    assert "It runs unconfined" in (await cli.ok("mcp", "update", "Ada", "lab", "--unconfined")).out
    assert "note  MCP server lab of Ada: It runs unconfined" in (await cli("doctor")).out
    confined = await cli.ok("mcp", "update", "Ada", "lab", "--confined", "--read-folder", "/usr")
    assert "It runs in the sandbox, reads /usr." in confined.out
    await cli.ok("mcp", "remove", "Ada", "lab")
    refused = await cli.fails("invalid-params", "mcp", "add", "Ada", "a", "b", "--env", "A=very-x")
    assert "very-" not in refused.err
