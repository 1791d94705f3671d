"""Stands in for `docker`: fake_engine.py STATE COMMAND… It takes no option that Docker does not.

STATE has `image/`, a folder in `volumes/` for each volume, and a file in `containers/` for each
container. A container outlives a client that is killed, as it would under a daemon.
"""

import argparse
import json
import os
import re
import shutil
import sys
from pathlib import Path

from enclosure import enclosed

IMAGE = "botharness-worker"
STATE = Path(sys.argv[1])
VOLUMES, CONTAINERS = STATE / "volumes", STATE / "containers"


def matching(pattern):
    def check(value):
        if not re.fullmatch(pattern, value):
            raise ValueError(value)
        return value

    return check


NAME, LABEL = matching(r"[a-zA-Z0-9][a-zA-Z0-9_.-]+"), matching(r"[a-z.]+=\w+")
SIZE = matching(r"\d+[bkmg]")


def parsed(words, switches=(), rest=(), **options):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for each in switches:
        parser.add_argument(f"--{each}", action="store_true")
    for name, kind in options.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind)
    for name in rest:
        parser.add_argument(name, **({"nargs": "..."} if name == "command" else {"type": NAME}))
    return parser.parse_args(words)


def fail(why, status=1):
    print(f"Error response from daemon: {why}", file=sys.stderr)
    sys.exit(status)


def listing(words, records, field, switches=()):
    given = parsed(words, switches, format=matching(re.escape(field)), filter=matching("label=.+"))
    for each in sorted(records):
        if json.loads(each.read_text())["label"] == given.filter.removeprefix("label="):
            print(each.stem)


def run(words):
    given = parsed(
        words,
        ("interactive", "rm", "init", "read-only"),
        ("image", "command"),
        pull=matching("always|missing|never"),
        name=NAME,
        label=LABEL,
        log_driver=matching("none"),
        network=matching("none"),
        cap_drop=matching("ALL"),
        security_opt=matching("no-new-privileges"),
        tmpfs=matching(r"/tmp:((rw|exec|mode=\d+|size=\d+m),?)+"),
        mount=matching(r"type=volume,source=[\w.-]+,target=/\w+"),  # No folder of the host.
        memory=SIZE,
        memory_swap=SIZE,
        cpus=float,
        pids_limit=int,
        entrypoint=str,
    )
    if given.image != IMAGE:
        fail(f"No such image: {given.image}:latest", 125)
    if (record := CONTAINERS / f"{given.name}.json").exists():
        fail(f'Conflict. The container name "/{given.name}" is already in use.', 125)
    mount = dict(each.split("=") for each in given.mount.split(","))
    (volume := VOLUMES / mount["source"]).mkdir(exist_ok=True)  # Then it has no label.
    record.write_text(json.dumps(vars(given) | {"volume": volume.name}))
    argv = [given.entrypoint, *given.command]
    argv = enclosed(STATE / "image", volume, mount["target"], argv, network=not given.network)
    if not given.interactive:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    status = os.spawnvp(os.P_WAIT, argv[0], argv)
    if given.rm:
        record.unlink(missing_ok=True)
    sys.exit(status)


match sys.argv[2:]:
    case ["run", *words]:
        run(words)
    case ["ps", *words]:
        listing(words, CONTAINERS.glob("*.json"), "{{.Names}}", ["all"])
    case ["rm", *words]:
        given = parsed(words, ["force"], ["name"])
        if not given.force:
            fail("cannot remove container: container is running")
        (CONTAINERS / f"{given.name}.json").unlink(missing_ok=True)
    case ["volume", "ls", *words]:
        listing(words, VOLUMES.glob("*.json"), "{{.Name}}")
    case ["volume", "create", *words]:
        given = parsed(words, rest=["name"], label=LABEL)
        (VOLUMES / given.name).mkdir()  # Podman refuses a name that is taken.
        (VOLUMES / f"{given.name}.json").write_text(json.dumps(vars(given)))
    case ["volume", "rm", *words]:
        name = parsed(words, rest=["name"]).name
        if any(json.loads(each.read_text())["volume"] == name for each in CONTAINERS.iterdir()):
            fail(f"remove {name}: volume is in use")
        shutil.rmtree(VOLUMES / name)
        (VOLUMES / f"{name}.json").unlink()
    case other:
        fail(f"unknown command {other}")
