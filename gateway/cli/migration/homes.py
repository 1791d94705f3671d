"""Telling whose home a folder is, and reading it."""

from dataclasses import replace
from pathlib import Path

from gateway.cli.migration import hermes, nanobot, openclaw, settings, workspace
from gateway.cli.migration.records import Found
from harness.errors import Refusal, require
from harness.redaction import MARK, Redactor

_LONGEST_DUMMY = 19  # Local servers are given keys such as "not-needed".


def read(folder: Path, agent: str | None) -> Found:
    """None of the keys that its settings hold is in any text of the result."""
    try:
        found = _by_program(folder, agent)
        _take_keys_out(found)
    except OSError as error:
        raise Refusal("file-error", f"Cannot read {error.filename}: {error.strerror}.") from None
    except RecursionError:
        raise Refusal("invalid-params", f"The settings in {folder} contain themselves.") from None
    workspace.arrange(found)
    found.leave("Past conversations, plugins and other settings", "They have no place here.")
    return found


def _by_program(folder: Path, agent: str | None) -> Found:
    if (folder / "openclaw.json").is_file():
        return openclaw.read(folder, agent)
    require(not agent, "--agent is for a home of OpenClaw.")
    if (folder / "config.yaml").is_file() or (folder / "memories").is_dir():
        return hermes.read(folder)
    config = settings.load(folder / "config.json")
    if config["agents"] or config["providers"]:
        return nanobot.read(folder)
    raise Refusal(
        "not-found",
        f"{folder} has no openclaw.json, config.yaml of Hermes or config.json of nanobot. Name a "
        "folder such as ~/.openclaw, ~/.hermes or ~/.nanobot.",
    )


def _take_keys_out(found: Found) -> None:
    """People paste keys into chats, and bots note them down."""
    found.secrets.update(each.key for each in found.models if len(each.key) > _LONGEST_DUMMY)
    redactor = Redactor(found.secrets)
    for path, text in found.files.items():
        found.files[path] = redactor.whole(text)
        if found.files[path] != text:
            found.leave(f"A key in {path}", f"The copy has {MARK} in its place.")
    found.schedules = [
        replace(each, name=redactor(each.name), text=redactor.whole(each.text))
        for each in found.schedules
    ]
    for server in list(found.servers):
        if redactor.whole(server.shown) != server.shown:
            found.servers.remove(server)
            found.leave(f"MCP server {server.name}", "Its command holds a key, and would be shown.")
    for name, folder in list(found.skills.items()):
        files = (each for each in folder.rglob("*") if not each.name.startswith(".env"))
        contents = (each.read_bytes() for each in files if each.is_file() and not each.is_symlink())
        if found.secrets and any(redactor.in_bytes(each) != each for each in contents):
            del found.skills[name]
            found.leave(f"Skill {name}", "It holds a key. Take that out, and run this again.")
