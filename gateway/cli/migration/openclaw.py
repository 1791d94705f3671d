"""A home of OpenClaw, as of 2026.9, or of an earlier one that kept jobs and keys in JSON files."""

import json
import re
from contextlib import suppress
from pathlib import Path

from gateway.cli.migration import accounts, models, schedules, servers, settings, workspace
from gateway.cli.migration.records import Found
from gateway.cli.migration.settings import Variables
from gateway.cli.terminal.output import listed
from harness import times
from harness.errors import Refusal
from harness.loose import Settings
from harness.store import foreign

_UPKEEP = ("heartbeat:", "memory-core:", "skill-collection-review:")  # Its own jobs.
_JOBS = "SELECT job_json FROM cron_jobs ORDER BY sort_order"
_CHECKLISTS = """
    SELECT json_object('content', content, 'agentId', agent_id)
    FROM cron_job_scratch JOIN cron_jobs USING (store_key, job_id)
    WHERE payload_kind = 'heartbeat'
"""
_SHARED_KEYS = "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'"
_OWN_KEYS = "SELECT store_json FROM auth_profile_store"


def read(folder: Path, wanted: str | None) -> Found:
    config = settings.with_includes(folder / "openclaw.json")
    inline = [*config["env"].items(), *config["env.vars"].items()]
    variables = Variables(folder, {name: each.text for name, each in inline if each.text})
    defaults = config["agents.defaults"]
    agents = dict(config["agents.entries"].items())
    agents = agents or {each["id"].text: each for each in config["agents.list"]}
    agents = agents or {"main": Settings()}
    first = next((name for name, each in agents.items() if each["default"]), next(iter(agents)))
    if (which := wanted or first) not in agents:
        raise Refusal("not-found", f"There is no agent {which}. It has {listed(agents)}.")
    agent, found = agents[which], Found("OpenClaw", folder, "", which)
    for other in (each for each in agents if each != which):
        found.leave(f"The agent {other}", f"Run this again with --agent {other}.")

    work = _workspace(found, config, agent, is_first=which == first)
    workspace.read(found, work)
    found.name = agent["identity.name"].text or workspace.name_in_identity(found)
    found.name = found.name or agent["name"].text or which
    found.name = "OpenClaw" if found.name == "main" else found.name
    for shelf in (work / "skills", work / ".agents/skills", folder / "skills"):
        workspace.take_skills(
            found, shelf, lambda skill: not config["skills.entries"].named(skill.name).is_off
        )
    for extra in config["skills.load.extraDirs"]:
        found.leave(
            f"The skills in {extra.text}", "Give that folder to `botharness skill install`."
        )

    state = folder / "state/openclaw.sqlite"
    jobs, checklists, shared = _documents(found, state, _JOBS, _CHECKLISTS, _SHARED_KEYS)
    for job in jobs or settings.load(folder / "cron/jobs.json")["jobs"]:
        is_upkeep = job["declarationKey"].text.startswith(_UPKEEP)
        if (job["agentId"].text or first) == which and not is_upkeep:
            text = (job["payload.message"] or job["payload.text"]).text
            schedules.take(found, job, text, "", seconds_at=0)
    for each in checklists:
        if each["content"] and (each["agentId"].text or first) == which:
            found.files["HEARTBEAT.md"] = each["content"].text
    every = (agent["heartbeat.every"] or defaults["heartbeat.every"]).text or "30m"
    schedules.take_heartbeat(found, times.length(every) or 0)

    own = folder / "agents" / which / "agent"
    stores = _documents(found, own / "openclaw-agent.sqlite", _OWN_KEYS)[0]
    stores += [settings.load(own / "auth-profiles.json"), *shared]
    profiles = [profile for each in stores for _, profile in each["profiles"].items()]
    choice = agent["model"] or defaults["model"]
    for named in filter(None, (choice["primary"] or choice, *choice["fallbacks"])):
        _take_model(found, config, named.text, profiles, variables)

    servers.take(found, config["mcp.servers"], variables)
    accounts.take(
        found,
        config["channels"],
        variables,
        lambda platform, channel: _account(found, config["bindings"], first, platform, channel),
    )
    found.secrets |= {*config.secrets(), *variables.secrets}
    found.secrets.update(*(each.secrets() for each in profiles))
    return found


def _workspace(found: Found, config: Settings, agent: Settings, *, is_first: bool) -> Path:
    root = config["agents.defaults.workspace"].text
    places = [f"{root}/{found.agent}"] if root else []
    places += [f"workspace-{found.agent}", *([root or "workspace"] if is_first else [])]
    if agent["workspace"]:
        places = [agent["workspace"].text]
    elif is_first and len(config["agents.entries"].items()) < 2:
        places = places[-1:]
    folders = [workspace.locate(found, each, "") for each in places]
    return next(filter(Path.is_dir, folders), folders[-1])


def _take_model(
    found: Found, config: Settings, named: str, profiles: list[Settings], variables: Variables
) -> None:
    aliases = {each["alias"].text: key for key, each in config["agents.defaults.models"].items()}
    name, _, model = (aliases.get(named, named) if named else "").partition("/")
    if not model:
        if named:
            found.leave(f"Model {named}", "It names no provider. See `botharness model add`.")
        return
    if name == "openrouter" and "/" not in model:  # One of its own, such as `openrouter/auto`.
        model = f"{name}/{model}"
    provider = config["models.providers"].named(name)
    stored = (each["key"] or each["keyRef"] for each in profiles if each["provider"].text == name)
    given = variables.filled(provider["apiKey"])
    if re.fullmatch(r"[A-Z][A-Z\d]*(_[A-Z\d]+)+", given):  # It may also name a variable.
        given = variables.named(given)
    keys = [given, *map(variables.filled, stored)]
    key = next(filter(None, keys), variables.first(*models.service(name).variables))
    base_url = variables.filled(provider["baseUrl"])
    models.take(found, name, model, base_url=base_url, api=provider["api"].text, key=key)
    if provider["headers"]:
        found.leave(f"The extra headers of {name}", "See `botharness model update`.")


def _account(
    found: Found, bindings: Settings, first: str, platform: str, channel: Settings
) -> Settings | None:
    """A binding for one conversation only does not make an account an agent's."""
    owners = {
        each["match.accountId"].text or "default": each["agentId"].text
        for each in bindings
        if each["match.channel"].text == platform and not each["match.peer"]
    }
    several = dict(channel["accounts"].items())
    if not several or any(channel[each] for each in ("botToken", "token", "appId")):
        several = {"default": Settings(), **several}
    ours = [
        name
        for name, each in several.items()
        if owners.get(name, owners.get("*", first)) == found.agent and not each.is_off
    ]
    for name in ours[1:]:
        found.leave(f"The account {name} on {platform}", "Add it with `botharness provider add`.")
    if not ours:
        return None
    return Settings({key: each.value for key, each in channel.items() + several[ours[0]].items()})


def _documents(found: Found, database: Path, *queries: str) -> list[list[Settings]]:
    if database.is_file():
        with suppress(Refusal, ValueError):
            answers = foreign.read(database, queries)
            return [[Settings(json.loads(each)) for each in rows] for rows in answers]
        found.leave(str(database), "It cannot be read. Stop OpenClaw, and run this again.")
    return [[] for _ in queries]
