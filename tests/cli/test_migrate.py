import json
import logging
import sys
from contextlib import closing
from hashlib import md5

import apsw
import pytest

from gateway.cli.migration import homes
from gateway.client import Client
from harness.errors import Refusal
from tests.providers.fake import open_fake
from tests.providers.fakes.telegram import FakeTelegram

KEY = "sk-made-up-0123456789abcdef"
SKILL = "---\nname: {0}\ndescription: Use for {0}.\n---\nDo it.\n"


def write(folder, files, encoding="utf-8", newline="\n"):
    for path, content in files.items():
        (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        file.write_text(text, encoding, newline=newline)
    return folder


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def job(name, schedule, **more):
    return {"id": name, "name": name, "schedule": schedule, "payload": {"message": name}, **more}


def left(found):
    return {each.what for each in found.left}


@pytest.fixture
def source(tmp_path_factory):
    return tmp_path_factory.mktemp("source")


@pytest.mark.slow
async def test_a_bot_moves_in_once_paused_and_with_keys_only_when_told(
    world, quick, source, caplog
):
    caplog.set_level(logging.INFO)
    async with open_fake(FakeTelegram()) as telegram:
        token = telegram.credentials["token"]
        clock = {"command": sys.executable, "args": ["-m", "mcp_server_time"], "env": {"K": KEY}}
        config = {
            "agents": {"defaults": {"model": {"primary": "lab/big", "fallbacks": ["lab/small"]}}},
            "models": {"providers": {"lab": {"baseUrl": "http://127.0.0.1:9", "apiKey": "${K}"}}},
            "channels": {"telegram": {"botToken": token, "apiRoot": telegram.base_url}},
            "mcp": {"servers": {"My Clock": clock}},
        }
        jobs = [
            job("brief", {"kind": "cron", "expr": "0 30 8 * * 1-5", "tz": "Asia/Tokyo"}),
            job("brief", {"kind": "every", "everyMs": 7_200_000}),
            job("odd", {"kind": "cron", "expr": "whenever"}),
        ]
        files = {
            "openclaw.json": config,
            ".env": f"K={KEY}\n",
            "cron/jobs.json": {"jobs": jobs},
            "workspace/IDENTITY.md": "- **Name:** Pinch\n",
            "workspace/SOUL.md": "Be dry.\n",
            "workspace/USER.md": "- Metric only.\n- **Age:** _(optional)_\n## Allergies\n- Nuts",
            "workspace/memory/2026-01-02.md": f"The lab's key is {KEY}.\n",
            "workspace/skills/tides/SKILL.md": SKILL.format("tides"),
            "skills/leaky/SKILL.md": SKILL.format("leaky") + KEY,
        }
        before, printed = contents(write(source, files)), []

        async def migrate(*words):
            printed.append(ran := await quick.ok("migrate", source, "--json", *words))
            return ran.json

        shown = await quick.fails("confirmation-required", "migrate", source)
        assert "Bot Pinch: on big" in shown.out
        assert (await migrate("--dry-run", "--keys", "--yes"))["done"] == []
        await quick.fails("conflict", "migrate", source, "--bot", "ada", "--yes")
        assert len((await world.call("bot.list"))["bots"]) == 1

        first = await migrate("--yes")
        assert {"The key of big", "Account on telegram", "Skill leaky", "Schedule odd"} <= {
            each["what"] for each in first["left"]
        }
        assert telegram.calls == []
        assert not any(KEY.encode() in each for each in contents(world.home.root).values())
        bot = await world.call("bot.get", bot_id="Pinch")
        assert bot["persona"] == "- **Name:** Pinch\n\nBe dry."
        assert (await world.call("plan.get", bot_id="Pinch"))["fallbacks"] == [{"model": "small"}]
        memory = world.home.memory(bot["bot_id"])
        notes = (memory / "NOTES.md").read_text().splitlines()
        assert notes[1:] == ["- Metric only.", "- Allergies: Nuts"]
        assert (memory / "memory/2026-01-02.md").read_text() == "The lab's key is [secret].\n"
        skills = (await world.call("skill.list", bot_id="Pinch"))["skills"]
        assert [each["name"] for each in skills] == ["tides"]
        made = {each["name"]: each for each in (await world.call("schedule.list"))["schedules"]}
        assert (made["brief"]["cron"], made["brief"]["time_zone"]) == ("30 8 * * 1-5", "Asia/Tokyo")
        assert made["brief 2"]["every_seconds"] == 7200
        assert [each["paused"] for each in made.values()] == [True, True]

        await world.call("schedule.pause", bot_id="Pinch", schedule_id="brief", paused=False)
        (memory / "USER.md").write_text("Mine now.")
        assert (await migrate("--yes", "--keys"))["done"] == [
            "Model big",
            "Model small",
            "MCP server My Clock",
            "Account on telegram",
        ]
        assert (await migrate("--yes", "--keys"))["done"] == []
        (account,) = (await world.call("provider.list"))["accounts"]
        assert (account["state"], account["bot_id"]) == ("paused", bot["bot_id"])
        assert "getUpdates" not in str(telegram.calls)
    assert (memory / "USER.md").read_text() == "Mine now."
    schedules = (await world.call("schedule.list"))["schedules"]
    assert sorted(each["paused"] for each in schedules) == [False, True]
    assert contents(source) == before
    for secret in (KEY, token):
        assert secret not in f"{printed}{shown}{caplog.text}"
        holders = [at for at, each in contents(world.home.root).items() if secret.encode() in each]
        assert {each.parent for each in holders} == {world.home.keys}


@pytest.mark.slow
async def test_runs_that_are_each_cut_after_one_change_start_nothing_and_double_nothing(
    world, quick, source, monkeypatch
):
    call, changes = Client.call, []

    async def cut(client, method, *kind, **params):
        result = await call(client, method, *kind, **params)
        if method.endswith(("add", "create", "set", "install", "pause")):
            changes.append(method)
            raise Refusal("connection-lost", "Cut.")
        return result

    notes = {f"workspace/memory/{day}.md": "x" * 800_000 for day in range(3)}
    files = {
        "openclaw.json": {
            "agents": {"defaults": {"model": {"primary": "lab/big", "fallbacks": ["lab/small"]}}},
            "models": {"providers": {"lab": {"baseUrl": "http://127.0.0.1:9"}}},
        },
        "cron/jobs.json": {"jobs": [job("a", {"kind": "every", "everyMs": 60_000}, enabled=False)]},
        "workspace/skills/tides/SKILL.md": SKILL.format("tides"),
        "workspace/memory/huge.md": "x" * 1_000_001,
    }
    write(source, files | notes)
    monkeypatch.setattr(Client, "call", cut)
    while (ran := await quick("migrate", source, "--yes", "--json")).status:
        assert "connection-lost" in ran.out + ran.err and len(changes) < 15
        assert all(each["paused"] for each in (await world.call("schedule.list"))["schedules"])
    monkeypatch.undo()
    assert {"memory/huge.md", "That a was switched off"} <= {e["what"] for e in ran.json["left"]}
    once = ["bot.create", "plan.set", "skill.install", "schedule.create"]
    assert [each for each in changes if not each.endswith("add")] == once
    assert changes.count("model.add") == 2
    assert (await world.call("plan.get", bot_id="OpenClaw"))["fallbacks"] == [{"model": "small"}]
    tree = await world.call("memory.tree", bot_id="OpenClaw", path="memory", revision="main")
    assert [each["name"] for each in tree["entries"]] == ["0.md", "1.md", "2.md"]


def test_openclaws_databases_and_agents_are_read_without_a_trace(source):
    config = """// By hand.
    {agents: {defaults: {model: 'anthropic/claude'}, entries: {
       main: {workspace: '/home/old/.openclaw/workspace'},
       work: {name: "Bo", model: 'openrouter/auto'},}},
     bindings: [{agentId: 'work', match: {channel: 'slack', accountId: 'office'}}],
     channels: {$include: 'channels.json5'}}"""
    slack = "{slack: {accounts: {office: {botToken: 'b', appToken: 'a'}}}, signal: {enabled: true}}"
    user = (
        "# USER\nHow to write this.\n## Directives\n"
        "<!-- status: superseded -->\n\n- Use miles.\n\n<!-- status: active -->\n- Use metres.\n"
    )
    files = {"openclaw.json": config, "channels.json5": slack, "workspace/USER.md": user}
    write(source, {**files, "workspace-work/SOUL.md": "Work.", "state/.keep": ""})
    with closing(apsw.Connection(str(source / "state/openclaw.sqlite"))) as running:
        running.pragma("journal_mode", "wal")
        running.execute("CREATE TABLE cron_jobs (job_json, sort_order)")
        running.execute("CREATE TABLE config_machine_state (state_key, value_json)")
        for each in (
            job("dentist", {"kind": "at", "at": "2200-03-01T09:00:00.000Z"}, declarationKey="a"),
            job("past", {"kind": "at", "at": "2020-03-01T09:00:00.000Z"}),
            job("beat", {"kind": "every", "everyMs": 60_000}, declarationKey="heartbeat:main"),
            job("report", {"kind": "every", "everyMs": 60_000}, agentId="work"),
        ):
            running.execute("INSERT INTO cron_jobs VALUES (?, 0)", [json.dumps(each)])
        store = json.dumps({"profiles": {"a": {"provider": "anthropic", "key": KEY}}})
        running.execute(
            "INSERT INTO config_machine_state VALUES ('authProfiles.store', ?)", [store]
        )
        before = contents(source)
        main, work = homes.read(source, None), homes.read(source, "work")
        assert contents(source) == before
    assert [each.when for each in main.schedules] == [{"at": "2200-03-01T09:00:00+00:00"}]
    assert {"Schedule past", "The agent work", "The account on signal"} <= left(main)
    assert main.files["NOTES.md"].splitlines()[1:] == ["- Use metres."]
    assert (main.models[0].key, main.models[0].model.preset) == (KEY, "anthropic")
    assert (main.accounts, work.name, work.persona) == ([], "Bo", "Work.")
    assert work.accounts[0].credentials == {"app_token": "a", "bot_token": "b"}
    assert work.models[0].model.model == "openrouter/auto"
    assert [each.name for each in work.schedules] == ["report"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_home_of_hermes_however_it_was_saved(source, encoding, newline):
    config = """
model: {default: claude-4.5, provider: anthropic, base_url: "https://openrouter.ai/api/v1"}
fallback_model: {provider: custom, model: local, base_url: "http://127.0.0.1:9/v1"}
timezone: Europe/Vienna
mcp_servers:
  open: {url: "https://docs.example/mcp", tools: {exclude: [drop]}}
  keyed: {url: "https://docs.example/s/abc/mcp"}
  db: {command: npx, args: [server, "postgres://me:pw@db/x"]}
  unset: {command: npx, env: {A: "${NOT_SET_ANYWHERE}"}}
"""
    jobs = [
        {"name": "a", "prompt": "Look.", "schedule": {"kind": "interval", "minutes": 90}},
        {"name": "b", "script": "b.sh", "schedule": {"kind": "cron", "expr": "0 9 * * *"}},
    ]
    files = {
        "config.yaml": config,
        ".env": f"export ANTHROPIC_API_KEY='{KEY}' # Mine.\nDISCORD_BOT_TOKEN = d\n",
        "SOUL.md": "Sei höflich.\n",
        "memories/USER.md": "Wohnt in Graz.\n§\nMag Tee.",
        "cron/jobs.json": {"jobs": jobs},
        "skills/home/tea/SKILL.md": SKILL.format("tea"),
        "skills/.bundled_manifest": f"stock:{md5(b'SKILL.mdAs shipped.').hexdigest()}\ntea:0\n",
    }
    write(source, {"skills/stock/SKILL.md": "As shipped."})
    found = homes.read(write(source, files, encoding, newline), None)
    assert (found.persona, list(found.skills)) == ("Sei höflich.", ["tea"])
    assert found.files["NOTES.md"].splitlines()[1:] == ["- Wohnt in Graz.", "- Mag Tee."]
    assert [(each.model.server, each.model.model, each.key) for each in found.models] == [
        ("https://api.anthropic.com", "claude-4-5", KEY),
        ("http://127.0.0.1:9", "local", ""),
    ]
    assert found.schedules[0].when == {"every_seconds": 5400, "time_zone": "Europe/Vienna"}
    assert found.accounts[0].credentials == {"token": "d"}
    assert [(each.shown, each.has_secrets, each.params["ask"]) for each in found.servers] == [
        ("https://docs.example", False, True),
        ("https://docs.example", True, False),
        ("npx server '<private-1>'", True, False),
    ]
    assert {"Schedule b", "MCP server unset"} <= left(found)


def test_a_home_of_nanobot_with_more_than_fits(source):
    config = {
        "agents": {"defaults": {"model": "anthropic/claude", "bot_name": "Cat"}},
        "providers": {"anthropic": {"apiKey": None}, "openrouter": {"apiKey": KEY}},
        "channels": {
            "telegram": {"enabled": False, "token": "t"},
            "feishu": {"enabled": True, "appId": "i", "appSecret": "s"},
        },
    }
    waiting = [
        {"action": "add", "params": job("new\u200d\0", {"kind": "every", "every_ms": 60_000})},
        {"action": "del", "params": {"job_id": "old"}},
    ]
    files = {
        "config.json": config,
        "workspace/SOUL.md": (soul := "Purr.\n" * 4000),
        "workspace/memory/MEMORY.md": "".join(f"- Fact {n}.\n" for n in range(900)),
        "workspace/HEARTBEAT.md": "# Tasks\n<!--\nNone yet.\n-->\n",
        "workspace/NOTES.md": "Its own.",
        "workspace/memory/history.jsonl": "{}",
        "workspace/cron/jobs.json": {"jobs": [job("old", {"kind": "cron", "expr": "0 9 * * *"})]},
        "workspace/cron/action.jsonl": "\n".join(map(json.dumps, waiting)),
    }
    found = homes.read(write(source, files), None)
    ((model, key),) = [(each.model, each.key) for each in found.models]
    assert (found.name, model.preset, model.model, key) == (
        "Cat",
        "openrouter",
        "anthropic/claude",
        KEY,
    )
    assert [each.name for each in found.schedules] == ["new"]
    assert [(a.platform, a.base_url) for a in found.accounts] == [
        ("lark", "https://open.feishu.cn")
    ]
    assert f"memory/history.jsonl in {source / 'workspace'}" in left(found)
    assert len(found.persona) <= 20_000
    assert len(found.files["NOTES.md"]) <= 3000
    assert (found.files["SOUL.md"], found.files["old-NOTES.md"]) == (soul, "Its own.")
    assert {"The end of the persona", "Part of memory/MEMORY.md, as standing notes"} <= left(found)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("config.yaml", f"a: 1\nkey: {KEY}: [", "at line 2"),
        ("openclaw.json", f'{{\nkey: "{KEY}" oops}}', "at line 2"),
        ("openclaw.json", '{$include: "openclaw.json"}', "includes itself"),
        ("config.json", '{"agents": 3}', "workspace"),
        ("config.json", "[]", "Name a folder"),
    ],
)
def test_a_broken_home_is_refused_without_a_quote(source, name, text, said):
    with pytest.raises(Refusal, match=said) as refused:
        homes.read(write(source, {name: text}), None)
    assert KEY not in refused.value.message
