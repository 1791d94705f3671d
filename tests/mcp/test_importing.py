"""Servers come in as READMEs and other programs write them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import Refusal
from harness.mcp import importing
from tests.cli.conftest import Cli
from tests.kit.fake_model import call

SERVER = '"My.Time/v2": {"command": "uvx", "args": ["time", "--zone=UTC"]}'
BLOCK = f'"mcpServers": {{{SERVER}}}'


def only(server, **answers):
    (entry,) = importing.read(json.dumps({"servers": {"s": server}}), {"s": answers}).entries
    return entry


@pytest.mark.parametrize(
    "text",
    [
        f"{{{BLOCK}}}",
        f'{{"servers": {{{SERVER}}}, "inputs": []}}',
        f'{{"editor.tabSize": 2, "mcp": {{"servers": {{{SERVER},}},}}}} // Mine.',
        f'{{"mcpServers": {{}}, "projects": {{"/a": {{{BLOCK}}}, "/b": {{{BLOCK}}}}}}}',
        f'{{{BLOCK}, "mcpServers": {{}}}}',
        f"{{{SERVER}}}",
        f"// Add this.\n{BLOCK}",
        f"  {SERVER},",
        f"Install it:\n```sh\npip install uv\n```\nThen:\n```json\n{{{BLOCK}}}\n```\nEnjoy.",
        f"{{{BLOCK}}}".replace('"', "\u201d").replace(" ", "\u00a0"),
        '{"My.Time/v2": {"command": "uvx time --zone=UTC"}}',
        '{"My.Time/v2": {"command": "cmd", "args": ["/c", "uvx", "time", "--zone=UTC"]}}',
    ],
)
def test_each_shape_gives_the_same_server(text):
    (entry,) = importing.read(text, {}).entries
    assert (entry.name, entry.set_up.command) == ("My.Time/v2", ("uvx", "time", "--zone=UTC"))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ('{"a": {\n"command": "very-secret"\n"args": []}}', "at line 3"),
        ('{"command": "very-secret"}', "has no name"),
        ('{"a": {"url": "very-secret"}, "a": {"url": "other"}}', "'a' twice"),
        (f"```\n{BLOCK}\n```\nor\n```\n{BLOCK}\n```", "several blocks"),
        ("", "no server"),
    ],
)
def test_what_cannot_be_read_is_explained_and_not_quoted(text, why):
    with pytest.raises(Refusal, match=why) as refused:
        importing.read(text, {})
    assert "very-" not in refused.value.message


def test_an_example_or_an_unset_variable_is_asked_for_and_a_real_value_is_not(monkeypatch):
    monkeypatch.setenv("KEY", "of the host")
    for written in (
        *("<YOUR_TOKEN>", "YOUR_API_KEY_HERE", "xoxb-your-bot-token", "your api key", "KEY"),
        *("ghp_xxxxxxxx", "sk-...", "ntn_****", "{{token}}", "[API_KEY]", "changeme"),
        *("/path/to/key.json", "your.name@example.com", "$KEY", "${KEY}", "${env:KEY}"),
        "${input:KEY}",
    ):
        server = {"command": "a", "env": {"KEY": written}}
        assert [blank.name for blank in only(server).blanks] == ["KEY"], written
        assert only(server, KEY="mine").set_up.env == {"KEY": "mine"}, written
        assert only(server, KEY="").set_up.env == {}, written
    for real in ("", "pa$WORD", "Ada <a@b.org>", '{"key": "k"}', "./...", "yourself", "a7xxxQ"):
        entry = only({"command": "a", "env": {"KEY": real, "N": 1, "M": "${UNSET:-2}"}})
        assert (entry.blanks, entry.set_up.env) == ((), {"KEY": real, "N": "1", "M": "2"})


def test_remote_servers_keep_their_headers_and_need_no_bridge():
    headers = {"Authorization": "Bearer <token>"}
    bridge = ["-y", "mcp-remote@1", "https://a.example/k", "--header", "Authorization:${AUTH}"]
    for server in (
        {"type": "http", "url": "https://a.example/k", "headers": headers},
        {"serverUrl": "https://a.example/k", "headers": headers},
        {"command": "npx", "args": bridge, "env": {"AUTH": "Bearer ${Authorization}"}},
    ):
        entry = only(server, Authorization="t")
        assert (entry.shown, entry.set_up.url) == ("https://a.example", "https://a.example/k")
        assert entry.set_up.headers == {"Authorization": "Bearer t"}
    whole = only({"url": "https://a.example", "headers": headers}, Authorization="Bearer t")
    assert whole.set_up.headers == {"Authorization": "Bearer t"}
    assert only({"type": "sse", "url": "https://a.example"}).set_up.sse


def test_an_argument_never_stands_in_for_a_missing_command():
    assert "neither a command" in only({"command": " ", "args": ["rm"]}).obstacle


def test_no_filter_on_tools_is_lost():
    for key in ("tools", "enabledTools", "includeTools"):
        assert only({"command": "a", key: ["read"]}).set_up.only == ("read",)
    assert only({"command": "a", "tools": ["*"]}).set_up.only == ()
    assert only({"command": "a", "disabledTools": ["drop"]}).set_up.ask


def test_no_key_stays_in_a_command():
    plain = ["-y", "@scope/server@1.2", "--key-file", "/a/key", "-e", "TOKEN", "--port=80"]
    keys = ["--api-key", "k", "--token=t", "postgres://me:pw@db/x", "a1" * 12, "${input:x}"]
    set_up = only({"command": "npx", "args": [*plain, *keys]}, x="given").set_up
    assert set_up.command[1:11] == (*plain, "--api-key", "<private-1>", "--token=<private-2>")
    assert [*set_up.private_words.values()] == ["k", "t", *keys[3:5], "given"]


FIELDS = st.sampled_from(["command", "args", "env", "url", "headers", "type", "cwd", "tools", "a"])
VALUES = st.recursive(
    st.sampled_from([None, 1, True, "", " ", "npx", "'", "${a}", "<a>", "a=", "~"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.dictionaries(FIELDS, VALUES))
def test_any_server_gives_a_set_up_or_a_reason(server):
    (entry,) = importing.read(json.dumps({"mcpServers": {"s": server}}), {}).entries
    assert entry.obstacle or entry.set_up.command or entry.set_up.url


async def test_a_file_is_imported_with_its_names_and_one_failure_stops_no_other(world, lab, ada):
    program, *arguments = lab.command("offer('x')")
    usual = {"command": program, "args": arguments}
    servers = {
        "io.github.Someone/Lab MCP Server": {
            "command": program,
            "args": [*arguments, "#--key=${KEY}"],
            "env": {"TOKEN": "${env:TOKEN}", "PIN": "<your pin>"},
            "envFile": "${workspaceFolder}/.env",
        },
        "unset": {**usual, "env": {"TOKEN": "YOUR_TOKEN", "PIN": "${PIN}"}},
        "off": {**usual, "disabled": True},
        "../LAB": usual,
    }
    (file := lab.folder / ".vscode/mcp.json").parent.mkdir()
    file.write_text(json.dumps({"servers": servers}), "utf-16")
    (lab.folder / ".env").write_text("LEVEL=3")
    cli = Cli(world.home)
    cli.env |= {"KEY": "very-secret-key", "TOKEN": "very-secret-token", "PIN": "1234"}
    words = ("mcp", "import", "Ada", file, "--folder", lab.folder, "--env", "PIN", "--json")
    ran = await cli(*words)
    done = {outcome: [each["name"] for each in which] for outcome, which in ran.json.items()}
    first = next(iter(servers))
    assert done == {"added": [first, "../LAB"], "skipped": ["off"], "failed": ["unset"]}
    assert ran.status == 1 and "gets TOKEN from your shell" in ran.err

    look = "answer(' '.join([sys.argv[-1], *map(os.environ.get, ['TOKEN', 'PIN', 'LEVEL'])]))"
    assert await ada(call("mcp_lab_run", code=look)) == {"result": "[secret] [secret] 1234 3"}
    assert await ada(call("mcp_lab-2_x")) == {"result": "x"}
    assert f'lab ("{first}")' in world.fake.requests[-1].system
    assert {each.name for each in world.home.root.glob("mcp/*/*")} == {"lab", "lab-2"}
    stored = b"".join(path.read_bytes() for path in world.home.root.glob("botharness.db*"))
    assert b"very-" not in stored + (ran.out + ran.err).encode()

    async with cli.terminal(*words[:-3]) as terminal:
        await terminal.answer("Give unset the variable PIN of your shell?", "n")
        await terminal.answer("unset needs TOKEN, YOUR_TOKEN (hidden)", "typed-token")
        await terminal.answer("unset needs PIN (hidden)")
        await terminal.expect("Added unset, with 2 tools.", "Skipped ../LAB.")
        assert await terminal.exit_status() == 0
    assert await ada(call("mcp_unset_run", code="answer(os.environ['TOKEN'][:5])")) == {
        "result": "typed"
    }
    assert "PIN" not in (await cli.ok("mcp", "list", "Ada")).lines[-1]
    await cli.ok("mcp", "remove", "Ada", first)
    assert {each.name for each in world.home.root.glob("mcp/*/*")} == {"unset", "lab-2"}
