"""A home of Hermes Agent, as of 0.19."""

import hashlib
from pathlib import Path

from gateway.cli.migration import accounts, models, schedules, servers, settings, workspace
from gateway.cli.migration.records import Found
from gateway.cli.migration.settings import Variables
from gateway.cli.terminal.asking import read_text
from gateway.cli.terminal.output import counted, listed
from harness.loose import Settings

_OTHER_PLATFORMS = ("WHATSAPP", "SIGNAL", "MATRIX", "MATTERMOST", "EMAIL", "WEIXIN", "DINGTALK")


def read(folder: Path) -> Found:
    config, variables = settings.load(folder / "config.yaml"), Variables(folder)
    found = Found("Hermes", folder, folder.name if folder.parent.name == "profiles" else "Hermes")
    workspace.take(found, folder / "memories", folder.glob("memories/*.md"))
    found.files = {path: text.replace("\n§\n", "\n\n") for path, text in found.files.items()}
    workspace.take(found, folder, [folder / "SOUL.md"])
    _take_skills(found, config["skills"])

    for choice in (config["model"], *config["fallback_providers"], *config["fallback_model"]):
        if model := choice.text or (choice["default"] or choice["model"]).text:
            _take_model(found, config, choice, model, variables)

    stored = settings.load(folder / "cron" / "jobs.json")
    for job in stored if isinstance(stored.value, list) else stored["jobs"]:
        skills = [f"Use the skill {each.text}." for each in job["skills"] or job["skill"]]
        text = "" if job["script"] else " ".join([*skills, job["prompt"].text]).strip()
        schedules.take(found, job, text, config["timezone"].text)
        if job["repeat.times"] and job["schedule.kind"].text != "once":
            found.leave(f"The number of runs of {job['name'].text}", "Here it runs until deleted.")
    servers.take(found, config["mcp_servers"], variables)
    accounts.take(found, config["platforms"], variables)
    for name in _OTHER_PLATFORMS:
        if any(each.startswith(f"{name}_") for each in variables.own):
            found.leave(f"The account on {name.lower()}", "See `botharness provider add --help`.")
    for profile in sorted(folder.glob("profiles/*/")):
        found.leave(f"The profile {profile.name}", f"Run this again on {profile}.")
    found.secrets |= {*config.secrets(), *variables.secrets}
    return found


def _take_model(
    found: Found, config: Settings, choice: Settings, model: str, variables: Variables
) -> None:
    name = choice["provider"].text.removeprefix("custom:")
    listed_ones = {
        each["name"].text.replace(" ", "-"): each.value for each in config["custom_providers"]
    }
    own = config["providers"].named(name) or Settings(listed_ones).named(name)
    base_url = variables.filled(own["base_url"] or own["url"] or own["api"] or choice["base_url"])
    there = models.service_at(base_url)
    if name in ("", "auto", "custom"):
        keyed = (key for key, each in models.SERVICES.items() if variables.first(*each.variables))
        usual = "openrouter" if variables.first("OPENROUTER_API_KEY") else next(keyed, "")
        name = there or ("custom" if base_url or name == "custom" else usual)
    elif not own and there and models.service(there) != models.service(name):
        base_url = ""  # It was left from an earlier provider, who must not get this one's key.
    if name != "openrouter" and models.service(name).base_url:
        model = model.removeprefix(f"{name}/") if name != "nvidia" else model
    if name == "anthropic":
        model = model.replace(".", "-")
    key = variables.filled(own["api_key"] or choice["api_key"])
    key = key or variables.named((own["key_env"] or own["api_key_env"] or choice["key_env"]).text)
    key = key or variables.first(*models.service(name).variables)
    api = (own["api_mode"] or choice["api_mode"]).text
    models.take(found, name, model, base_url=base_url, api=api, key=key)


def _take_skills(found: Found, options: Settings) -> None:
    manifest = found.folder / "skills" / ".bundled_manifest"
    lines = read_text(manifest).splitlines() if manifest.is_file() else []
    as_shipped = {line.rpartition(":")[2].strip() for line in lines}
    disabled = {each.text for each in options["disabled"]}
    bundled = []

    def is_wanted(skill: Path) -> bool:
        if as_shipped and _digest(skill) in as_shipped:
            bundled.append(skill.name)
            return False
        return skill.name not in disabled

    for shelf in ("skills", *(each.text for each in options["external_dirs"])):
        workspace.take_skills(found, workspace.locate(found, shelf, ""), is_wanted)
    if bundled:
        what = f"{counted(len(bundled), 'skill')} that came with Hermes ({listed(bundled, 3)})"
        found.leave(what, "To have one, give its folder to `botharness skill install`.")


def _digest(skill: Path) -> str:
    """By which Hermes tells that a skill of its own is unchanged."""
    digest = hashlib.md5(usedforsecurity=False)
    for file in sorted(filter(Path.is_file, skill.rglob("*"))):
        digest.update(bytes(file.relative_to(skill)) + file.read_bytes())
    return digest.hexdigest()
