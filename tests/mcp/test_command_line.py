import trio

from tests.cli.conftest import Cli
from tests.mcp.scripted import SECRET, run


async def test_a_server_is_added_changed_tested_and_removed(world, lab, ada, tmp_path):
    cli = Cli(world.home)
    cli.env |= {"TOKEN": SECRET}
    add = cli.words("mcp", "add", "Ada", "lab", "--env", "TOKEN", "--env", "PIN")
    added = await trio.run_process(
        [*add, "--", *lab.command()],
        stdin=b"1234\n",
        capture_stdout=True,
        env=cli.env,
        cwd=tmp_path,
    )
    assert b"Runs Python." in added.stdout
    seen = await ada(run("answer(' '.join([os.environ['TOKEN'], os.environ['PIN'], os.getcwd()]))"))
    assert seen == {"result": f"[secret] 1234 {tmp_path.resolve()}"}
    updated = await cli.ok("mcp", "update", "Ada", "lab", "--ask", "--only", "run,typo")
    assert "no such tool" in updated.out
    assert (await cli.ok("mcp", "test", "Ada", "lab", "--json")).json["ask"] is True
    assert "TOKEN, PIN" in (await cli.ok("mcp", "list", "Ada")).out
    await cli.ok("mcp", "remove", "Ada", "lab")
    refused = await cli.fails("invalid-params", "mcp", "add", "Ada", "a", "b", "--env", "A=very-x")
    assert "very-" not in refused.err
