"""Adding the servers of a file, one after another. One that fails does not stop the rest."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from gateway.cli.invocation import Invocation
from gateway.cli.terminal.asking import ask, ask_secret, confirm, read_text
from gateway.cli.terminal.output import counted, printable
from gateway.client import Client
from harness.errors import Refusal, require
from harness.loose import Settings
from harness.mcp import importing
from harness.mcp.importing import McpEntry, McpImported, NotAdded
from harness.mcp.placeholders import Filler
from harness.mcp.records import McpServer, McpServerList

_FOR_COMMANDS = ("folders", "read_folders", "unconfined", "machine")


@dataclass
class Import:
    cli: Invocation
    client: Client
    bot: str
    file: Path
    options: Mapping[str, object]  # Of `mcp.add`, for each server that they fit.
    answers: Mapping[str, str] = field(repr=False)

    async def run(self, chosen: Sequence[str]) -> McpImported:
        document = importing.parsed(read_text(self.file))
        servers, inputs = dict(importing.servers_in(document)), importing.inputs_of(document)
        require(set(chosen) <= {*servers}, f"The file has only these: {', '.join(servers)}.")
        listed = await self.client.call("mcp.list", McpServerList, bot_id=self.bot)
        here = {each.name for each in listed.servers if not self.options["replace"]}
        done = McpImported()
        for name in chosen or servers:
            if name.strip() in here:
                done.skipped.append(NotAdded(name, "The bot has it already. See --replace."))
                continue
            entry = self._filled(name, servers[name], inputs)
            if entry.obstacle == importing.SWITCHED_OFF:
                done.skipped.append(NotAdded(name, entry.obstacle))
                continue
            try:
                done.added.append(await self._add(entry))
            except Refusal as refusal:
                done.failed.append(NotAdded(name, refusal.message))
        return done

    @property
    def _project(self) -> Path:
        """Where the file's relative paths start."""
        folder = self.file.absolute().parent
        if folder.name in (".vscode", ".cursor", ".devcontainer"):
            return folder.parent
        return folder if self.file.name == ".mcp.json" else Path.cwd()

    def _filled(self, name: str, server: Settings, inputs: Mapping[str, str]) -> McpEntry:
        answers, variable = dict(self.answers), self._variables(name)
        while True:
            filler = Filler(answers, variable, inputs)
            entry = importing.entry(name, server, filler, self._env_file)
            new = [blank for blank in entry.blanks if blank.name not in answers]
            if not (new and self.cli.interactive):
                return entry
            for blank in new:
                hint = f", {blank.hint}" * bool(blank.hint)
                question = printable(f"{name} needs {blank.name}{hint}")
                answer = ask(question, "") if blank.is_path else ask_secret(f"{question} (hidden)")
                answers[blank.name] = answer

    def _env_file(self, path: str) -> dict[str, str]:
        from gateway.cli.migration.settings import env_file  # It loads YAML too.

        file = self._project / path
        self.cli.tell(f"Reading variables from {file}.")
        return env_file(file)

    def _variables(self, server: str) -> Callable[[str], str]:
        """A file from a stranger may name any variable, so the Human hears of each one used."""
        project = self._project
        known = {"workspaceFolder": str(project), "workspaceFolderBasename": project.name}

        def variable(name: str) -> str:
            if name not in known:
                known[name] = os.environ.get(name, "")
                if known[name] and name not in self.answers:
                    if not self.cli.interactive:
                        self.cli.tell(f"{server} gets {name} from your shell.")
                    elif not confirm(f"Give {server} the variable {name} of your shell?"):
                        known[name] = ""
            return known[name]

        return variable

    async def _add(self, entry: McpEntry) -> McpServer:
        require(not entry.obstacle, entry.obstacle)
        require(
            not entry.blanks,
            f"It needs a value for {', '.join(blank.name for blank in entry.blanks)}. Fill that "
            "in, run this in a terminal, or export it and pass --env NAME.",
        )
        set_up, options = entry.set_up, dict(self.options)
        if not set_up.command:
            options = {key: value for key, value in options.items() if key not in _FOR_COMMANDS}
        elif not options.get("machine"):
            command = with_whole_program(set_up.command)
            set_up = structs.replace(
                set_up, command=command, cwd=str(self._project / (set_up.cwd or ""))
            )
            if options.keys().isdisjoint(_FOR_COMMANDS):
                options["folders"] = [each for each in entry.folders if self._opens(entry, each)]
        self.cli.tell(f"Connecting to {entry.name}: {entry.shown}")
        params = structs.asdict(set_up) | options
        added = await self.client.call(
            "mcp.add", McpServer, bot_id=self.bot, name=entry.name, **params
        )
        if added.sign_in_asked_at is None:
            asks = ", and each call asks for approval" * added.ask
            self.cli.tell(
                f"Added {added.name}, with {counted(len(added.offer.tools), 'tool')}{asks}."
            )
        return added

    def _opens(self, entry: McpEntry, folder: str) -> bool:
        if self.cli.interactive:
            return confirm(f"May {entry.name} read and change {folder}?", default=False)
        self.cli.tell(f"{entry.name} cannot see {folder} unless you pass it with --folder.")
        return False


def with_whole_program(command: Sequence[str]) -> tuple[str, ...]:
    """The host may have another PATH than this shell."""
    found = shutil.which(command[0])
    return (str(Path(found).absolute()) if found else command[0], *command[1:])
