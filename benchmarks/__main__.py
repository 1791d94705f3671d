"""`python -m benchmarks NAME... [OPTION...]`

A benchmark is `NAME.py` or `NAME/benchmark.py`. It has a `Plan`, which holds its options, and
`async def measure(plan, folder) -> Result`, which keeps its files in the empty `folder`.
"""

import os
import re
import sys
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Annotated, get_args, get_origin

import msgspec
import rich
import trio
from rich.markdown import Markdown

from benchmarks.kit.isolation import isolate
from benchmarks.kit.markdown import as_markdown
from benchmarks.kit.options import Options, scratch_in
from benchmarks.kit.result import Result, as_json

NAMES = (
    "wake", "harvest", "growth", "groups", "peers", "load", "large", "sweep", "tools", "providers",
    "guests", "memory", "roleplay", "lore", "backup", "year", "web", "browser", "jobs", "errands",
    "purge", "history", "computer", "machines", "chat_api", "mcp_tools",
)  # fmt: skip
USUAL = ("wake", "harvest", "growth", "groups")


def main(words: list[str]) -> int:
    plans, json_file = plans_of(words)
    leaving_the_network = [plan.prepare() for plan in plans.values()]
    if any(leaving_the_network):
        isolate()
    # The peers' bytecode is compiled, as any installed program's is. Ours must be too.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    results: dict[str, Result] = {}
    for name, plan in plans.items():
        results[name] = _run(name, plan)
        text = f"## {name}\n\n{as_markdown(results[name])}\n"
        if sys.stdout.isatty():
            rich.print(Markdown(text))
        else:
            print(text, flush=True)
        if json_file:
            json_file.write_bytes(as_json(results))
    return any(result.failures for result in results.values())


def plans_of(words: list[str]) -> tuple[dict[str, Options], Path | None]:
    """The plan of each benchmark that the command line names, and the file for `--json`."""
    names = list(takewhile(lambda word: not word.startswith("-"), words))
    chosen = [name for name in NAMES if name in (names or USUAL)]
    parser = _parser(chosen)
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"No benchmark is named {unknown[0]}. There are {', '.join(NAMES)}.")
    given = vars(parser.parse_args(words[len(names) :]))
    plans = {name: _plan(parser, name, given) for name in chosen if f"no_{name}" not in given}
    return plans, given.get("json")


def _run(name: str, plan: Options) -> Result:
    try:
        with scratch_in(plan.folder) as scratch:
            result: Result = trio.run(_load(name).measure, plan, scratch)
    except BaseExceptionGroup as group:
        # Each running contestant wraps an error in more groups, and Python shows only ten.
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None
    return result


def _load(name: str) -> ModuleType:
    """Only those that are named, since some need packages that the others do not."""
    module = import_module(f"benchmarks.{name}")
    return module if hasattr(module, "measure") else import_module(f"benchmarks.{name}.benchmark")


def _parser(names: list[str]) -> ArgumentParser:
    parser = ArgumentParser(
        prog="python -m benchmarks [NAME...]",
        description=f"The names are {', '.join(NAMES)}. With none, it runs {', '.join(USUAL)}. "
        "An option goes to each of the benchmarks that has it.",
        argument_default=SUPPRESS,
        conflict_handler="resolve",
        allow_abbrev=False,
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="Also write the results here.")
    for name in names:
        benchmark = _load(name)
        group = parser.add_argument_group(name, (benchmark.__doc__ or "").partition("\n")[0])
        if len(names) > 1:
            group.add_argument(f"--no-{name}", action="store_true", help="Leave it out.")
        for field in msgspec.structs.fields(benchmark.Plan):
            if get_origin(field.type) is not Annotated:
                continue
            kind, *_, meaning = get_args(field.type)
            action = "append" if get_origin(kind) is tuple else "store"
            default = f" By default, {field.default}." if field.default else ""
            group.add_argument(
                f"--{field.name.replace('_', '-')}",
                action="store_true" if kind is bool else action,
                help=meaning + default,
            )
    return parser


def _plan(parser: ArgumentParser, name: str, given: object) -> Options:
    try:
        plan: Options = msgspec.convert(
            given, _load(name).Plan, strict=False, dec_hook=lambda kind, text: kind(text)
        )
    except msgspec.ValidationError as error:
        why, _, field = str(error).rpartition(" - at `$.")
        parser.error(f"--{re.split('[`[]', field)[0].replace('_', '-')} of {name}: {why}")
    return plan


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
