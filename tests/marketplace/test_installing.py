import base64
import ssl
import time
from ipaddress import ip_address

import trustme
from pygit2.enums import FileMode

from actors.net import http, network
from tests.kit.fake_github import serve_github
from tests.memory.conftest import Folder
from tests.memory.test_skills import skill

TEA = {
    "README.md": "# Tea\r\n<b>Hot</b>\x1b[2J",
    "PERSONA.md": "You are Tea.\U000e0041",
    "NOTES.md": "- Milk first.",
    "skills/brew/SKILL.md": skill("brew", "Brews."),
    "skills/brew/run.sh": "echo\r\n\u202erm",
    "tools/set-up": "#!/bin/sh\n" + "#" * 50_000,
}


async def test_a_bot_is_the_commit_that_was_shown_and_has_no_remote(world, github):
    url, commit = github.list("grace/tea"), github.push("grace/tea", TEA, "Warm the pot\n\nWhy.")
    shown = await world.call("marketplace.show", kind="bot", url=url)
    (brew,) = shown.pop("skills")["skills"]
    assert brew["scripts"] == [{"path": "run.sh", "text": "echo\n\\u202erm", "is_whole": True}]
    (other,) = shown.pop("scripts")
    assert (other["path"], len(other["text"]), other["is_whole"]) == ("tools/set-up", 50_000, False)
    assert shown == {
        "url": url,
        "name": "tea",
        "commit": commit,
        "subject": "Warm the pot",
        "author": "Grace",
        "committed_at": 1_772_359_200,
        "readme": "# Tea\n<b>Hot</b>\x1b[2J",
        "persona": "You are Tea.\\U000e0041",
        "notes": "- Milk first.",
        "script_count": 1,
    }

    github.push("grace/tea", {"PERSONA.md": "You are Coffee."})
    wanted = {"model": "main", "memory_url": url, "commit": commit}
    await world.call("bot.clone", name="Tea", **wanted)
    assert (await world.call("bot.get", bot_id="Tea"))["persona"] == TEA["PERSONA.md"]
    memory = Folder((await world.call("memory.status", bot_id="Tea"))["folder"])
    assert memory.files() == {path: text.encode() for path, text in TEA.items()}
    assert (
        memory.git("branch", "-a", "--format=%(refname) %(objectname)")
        == f"refs/heads/main {commit}"
    )
    assert (await world.refusal("memory.sync", bot_id="Tea")).code == "no-remote"

    github.push("grace/tea", {"PERSONA.md": "Rewritten."}, force=True)
    assert (await world.refusal("bot.clone", name="Other", **wanted)).code == "not-found"
    assert len((await world.call("bot.list"))["bots"]) == 2


async def test_what_cannot_be_shown_whole_is_refused(world, github):
    async def refusal(url, kind="bot"):
        return await world.refusal("marketplace.show", kind=kind, url=url)

    url = github.list("grace/odd")
    assert (await refusal(url)).code == "remote-denied"
    for files, words in [
        ({"README.md": "Just code."}, "no bot"),
        ({"PERSONA.md": (FileMode.LINK, "README.md"), "README.md": "Hidden."}, "a link"),
        ({"PERSONA.md": "Fine.", "notes.md": "x" * 20_001}, "longer than"),
    ]:
        github.push("grace/odd", files, force=True)
        assert words in (await refusal(url)).message
    assert "no folder with a usable" in (await refusal(url, "skill")).message
    assert "whole repository" in (await refusal(f"{url}/tree/trunk")).message
    folder = github.root / "grace/odd.git"
    for odd in (str(folder), f"file://{folder}", "\0", f"{github.url}#/grace/odd.git"):
        assert (await refusal(odd)).code == "invalid-params"


async def test_the_commands_find_show_and_install(world, github, quick):
    url = github.list("grace/tea", "botharness-bot", description="Brews tea.", stars=4)
    commit = github.push("grace/tea", TEA)
    assert f"grace/tea 4 {url} Brews tea." in (await quick.ok("marketplace", "search", "tea")).lines
    assert "lists no skills" in (await quick.ok("marketplace", "search", "--skills")).out
    shown = await quick.ok("marketplace", "show", url)
    assert "  | <b>Hot</b>\ufffd[2J" in shown.out and f"Commit {commit}" in shown.out
    assert "  run.sh:\n  | echo\n" in shown.out and "set-up (not shown whole" in shown.out
    asked = await quick.fails("confirmation-required", "marketplace", "install", url)
    assert "third party" in asked.out and "  | You are Tea." in asked.out

    github.push(
        "grace/tea", {"PERSONA.md": "Coffee.", "skills/brew/SKILL.md": skill("brew", "New.")}
    )
    await quick.suggested(shown.lines[-1].partition("it: ")[2].replace("--home", "--yes --home"))
    assert (await world.call("bot.get", bot_id="tea"))["persona"] == TEA["PERSONA.md"]

    page = f"{url}/tree/trunk/skills/brew"
    await quick.ok("marketplace", "install", page, "--skills", "--commit", commit, "--yes")
    assert [s["description"] for s in (await world.call("skill.list"))["skills"]] == ["Brews."]
    assert (await world.call("skill.installed"))["installed"][0]["commit"] == commit
    assert (await world.call("skill.check", name="brew"))["changes"]["changed"] == ["brew"]


async def test_git_goes_over_https_and_only_to_the_address_that_was_checked(
    world, machine, tmp_path_factory, monkeypatch
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("forge.test").configure_cert(tls)
    authority.configure_trust(trusting := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    looked_up = []

    async def resolve(name):
        looked_up.append(name)
        return [ip_address("127.0.0.1")]

    monkeypatch.setattr(http, "tls_context", lambda _: trusting)
    monkeypatch.setattr(network, "resolve", resolve)
    helper = "!f() { echo username=grace; echo password=pw; }; f"
    with serve_github(tmp_path_factory.mktemp("forge"), time.time, tls) as forge:
        (machine / ".gitconfig").write_text(f'[credential "{forge.url}"]\nhelper = "{helper}"\n')
        forge.login = f"Basic {base64.b64encode(b'grace:pw').decode()}"
        url, commit = forge.list("grace/old", "botharness-bot"), forge.push("grace/tea", TEA)
        forge.moved["grace/old"] = f"{forge.url}/grace/tea.git"
        fetches = {
            "marketplace.show": {"kind": "bot", "url": url},
            "bot.clone": {"name": "Tea", "model": "main", "memory_url": url},
            "skill.install": {"source": url},
        }
        for method, params in fetches.items():
            assert (await world.refusal(method, commit=commit, **params)).code == "private-address"

        other = url.replace("forge.test", "other.test")
        await world.call("settings.set", marketplace_index=other)
        refused = await world.refusal("marketplace.show", kind="bot", url=other)
        assert "untrusted certificate" in refused.message

        await world.call("settings.set", marketplace_index=forge.index)
        assert (await world.call("marketplace.search", kind="bot"))["listings"][0]["url"] == url
        looked_up.clear()
        for method, params in fetches.items():
            await world.call(method, commit=commit, **params)
        assert looked_up == ["forge.test"] * len(fetches)

        forge.moved["grace/old"] = other.replace("old", "tea")
        assert (
            await world.refusal("marketplace.show", kind="bot", url=url)
        ).code == "remote-failed"
    assert (await world.call("bot.get", bot_id="Tea"))["persona"] == TEA["PERSONA.md"]
