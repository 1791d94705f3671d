"""Plugins, made up on the spot."""

import shutil
import textwrap

from actors.plugins import directory

HEAD = "import os, sys, time\nfrom harness.plugins import Caller, ToolError, Toolset\n"


def install(site, name, source, package=None):
    """Leaves what an installer would."""
    package = package or name
    (site / f"plug_{package}.py").write_text(HEAD + textwrap.dedent(source))
    shutil.rmtree(site / "__pycache__", ignore_errors=True)
    (info := site / f"{package}-1.0.dist-info").mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{directory.GROUP}]\n{name} = plug_{package}:toolset")


def with_tool(name, more=""):
    return (
        f"async def {name}(caller) -> str:\n 'Say who calls.'\n return caller.access\n"
        f"toolset = Toolset('a test', [{name}], {more})"
    )
