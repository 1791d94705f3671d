"""`python -m benchmarks NAME... [OPTION...]`

A benchmark is a module with a `Plan`, whose fields are its options, and with
`async def measure(plan, folder) -> Result`, which keeps its files in the empty `folder`.
"""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Mapping
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any, get_args, get_origin

import msgspec
import rich
import trio
from rich.markdown import Markdown

from benchmarks.kit.isolation import isolate
from benchmarks.kit.machine import MEMORY_FILESYSTEMS, filesystem_of
from benchmarks.kit.markdown import as_markdown
from benchmarks.kit.options import Options, scratch_in
from benchmarks.kit.result import Result, as_json

# Imported only when named, since some need packages that others do not.
MODULES = {
    "wake": "wake",
    "harvest": "harvest",
}
USUAL = ("wake", "harvest")


def main(words: list[str]) -> int:
    names = list(takewhile(lambda word: not word.startswith("-"), words))
    if unknown := [name for name in names if name not in MODULES]:
        sys.exit(f"No benchmark is named {unknown[0]}. There are {', '.join(MODULES)}.")
    benchmarks = {
        name: import_module(f"benchmarks.{module}")
        for name, module in MODULES.items()
        if name in (names or USUAL)
    }
    parser = _parser(benchmarks)
    given = vars(parser.parse_args(words[len(names) :]))
    plans = {
        name: _plan(parser, name, benchmark, given)
        for name, benchmark in benchmarks.items()
        if not given.get(f"no_{name}")
    }
    if any([plan.prepare() for plan in plans.values()]):  # noqa: C419 (each must prepare)
        isolate()
    # The peers' bytecode is compiled, as any installed program's is. Ours must be too.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    results: dict[str, Result] = {}
    for name, plan in plans.items():
        with scratch_in(plan.folder.absolute()) as scratch:
            results[name] = trio.run(benchmarks[name].measure, plan, scratch)
        text = f"## {name}\n\n{as_markdown(results[name])}\n"
        rich.print(Markdown(text)) if sys.stdout.isatty() else print(text, flush=True)
        if file := given.get("json"):
            file.write_bytes(as_json(results))
    return any(result.failures for result in results.values())


def _parser(benchmarks: Mapping[str, ModuleType]) -> ArgumentParser:
    parser = ArgumentParser(
        prog="python -m benchmarks [NAME...]",
        description=f"The names are {', '.join(MODULES)}. With none, it runs {', '.join(USUAL)}. "
        "An option goes to each of the benchmarks that has it.",
        argument_default=SUPPRESS,
        conflict_handler="resolve",
        allow_abbrev=False,
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="Also write the results here.")
    for name, benchmark in benchmarks.items():
        group = parser.add_argument_group(name, benchmark.__doc__.partition("\n")[0])
        if len(benchmarks) > 1:
            group.add_argument(f"--no-{name}", action="store_true", help="Leave it out.")
        for field in msgspec.structs.fields(benchmark.Plan):
            kind, *_, meaning = get_args(field.type)
            action: Any = "append" if get_origin(kind) is tuple else "store"
            default = f" By default, {field.default}." if field.default else ""
            group.add_argument(
                f"--{field.name.replace('_', '-')}",
                action=BooleanOptionalAction if kind is bool else action,
                help=meaning + default,
            )
    return parser


def _plan(parser: ArgumentParser, name: str, benchmark: ModuleType, given: object) -> Options:
    try:
        plan: Options = msgspec.convert(
            given, benchmark.Plan, strict=False, dec_hook=lambda kind, text: kind(text)
        )
    except msgspec.ValidationError as error:
        parser.error(f"{name}: {str(error).replace('`$.', '`--').replace('_', '-')}")
    if filesystem_of(plan.folder) in MEMORY_FILESYSTEMS:
        parser.error(f"{plan.folder} is in memory, where an fsync is free. Choose a disk's folder.")
    return plan


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
