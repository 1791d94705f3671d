"""A home of nanobot, as of 0.5."""

import json
from pathlib import Path

from gateway.cli.migration import accounts, models, schedules, servers, settings, workspace
from gateway.cli.migration.records import Found
from gateway.cli.migration.settings import Variables
from gateway.cli.terminal.asking import read_text
from harness.loose import Settings, plain

_MAKERS = {"claude": "anthropic", "gpt": "openai", "deepseek": "deepseek", "gemini": "gemini"}
_SIGNED_IN = ("openaicodex", "githubcopilot", "xaigrok")


def read(folder: Path) -> Found:
    config, variables = settings.load(folder / "config.json"), Variables(folder)
    agent = config["agents.defaults"]
    found = Found("nanobot", folder, agent["botName"].text or "nanobot")
    work = workspace.locate(found, agent["workspace"].text, "workspace")
    workspace.read(found, work)
    disabled = {each.text for each in agent["disabledSkills"]}
    workspace.take_skills(found, work / "skills", lambda skill: skill.name not in disabled)

    presets = config["modelPresets"]
    main = presets.named(agent["modelPreset"].text) or agent
    for choice in (main, *(presets.named(each.text) or each for each in agent["fallbackModels"])):
        if choice["model"]:
            _take_model(found, config["providers"], choice, variables)

    for job in _jobs(found, work / "cron" if (work / "cron").is_dir() else folder / "cron"):
        if job["payload.kind"].text != "system_event":  # Those are nanobot's own upkeep.
            schedules.take(found, job, job["payload.message"].text, agent["timezone"].text)
    if not (heartbeat := config["gateway.heartbeat"]).is_off:
        schedules.take_heartbeat(found, heartbeat["intervalS"].number or 1800)
    servers.take(found, config["tools.mcpServers"], variables)
    accounts.take(found, config["channels"], variables)
    found.secrets |= {*config.secrets(), *variables.secrets}
    return found


def _take_model(found: Found, providers: Settings, choice: Settings, variables: Variables) -> None:
    model, name = choice["model"].text, choice["provider"].text
    prefix, _, rest = model.partition("/")
    if name in ("", "auto"):
        ready = [key for key, each in providers.items() if each["apiKey"] or each["apiBase"]]
        makers = [maker for word, maker in _MAKERS.items() if word in model.lower()]
        usable = {*map(plain, ready), *_SIGNED_IN}
        likely = (prefix, *makers, "openrouter", *ready)
        name = next((each for each in likely if plain(each) in usable), prefix)
    provider = providers.named(name)
    if rest and plain(prefix) == plain(name):
        model = rest
    api = choice["api"] or provider["api"]
    models.take(
        found,
        name,
        model,
        base_url=variables.filled(provider["apiBase"]),
        api=next((each.text for each in api["preferredApi"] or api["supportedApis"]), ""),
        key=variables.filled(provider["apiKey"]),
    )
    if provider["extraHeaders"] or provider["extraBody"]:
        found.leave(f"The extra headers and fields of {name}", "See `botharness model update`.")


def _jobs(found: Found, folder: Path) -> list[Settings]:
    """A change that was made while nanobot's gateway was down waits in a file of its own."""
    jobs = {each["id"].text: each for each in settings.load(folder / "jobs.json")["jobs"]}
    waiting = folder / "action.jsonl"
    for line in filter(str.strip, read_text(waiting).split("\n") if waiting.is_file() else ()):
        try:
            change = Settings(json.loads(line))
        except ValueError:
            found.leave(f"A line of {waiting}", "It is not JSON.")
            continue
        if change["action"].text == "del":
            jobs.pop(change["params.job_id"].text, None)
        else:
            jobs[change["params.id"].text] = change["params"]
    return list(jobs.values())
