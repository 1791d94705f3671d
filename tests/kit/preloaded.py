"""What `forking.py` imports once, for all the processes that it forks."""

import gc
import importlib

gc.disable()
for name in (
    "actors.lenient.scanner",
    "actors.machines.worker",
    "actors.processes.worker",
    "gateway.cli.main",
    "gateway.daemon",
    "harness.memory.repository",
    "harness.sandbox.disarm",
    "harness.workspace.git_state",
    "markdown_it",
    "PIL.Image",
    "prompt_toolkit",
    "rich.console",
    "rich.table",
    "tests.kit.forking",
):
    importlib.import_module(name)
importlib.import_module("gateway.cli.commands").every()
importlib.import_module("gateway.methods").every()
gc.freeze()
gc.enable()
