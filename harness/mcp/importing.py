"""Reading MCP servers as other programs set them up. It starts nothing, and quotes no secret."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from itertools import pairwise
from os.path import isdir

from msgspec import Struct

from harness.errors import Refusal, require
from harness.loose import Settings, from_json, mistake
from harness.mcp.placeholders import Blank, Filler
from harness.mcp.records import McpServer

SWITCHED_OFF = "It is switched off there."

_BLOCKS = ("mcpServers", "servers", "mcp.servers", "customizations.vscode.mcp.servers")
_URLS = ("url", "serverUrl", "httpUrl")
_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)
_ODD_SPACES = dict.fromkeys(map(ord, "\u00a0\u202f\u3000"), " ") | {0x200B: "", 0xFEFF: ""}
_TYPESET = str.maketrans({"\u201c": '"', "\u201d": '"', "\u201e": '"'})
_FLAG = re.compile(r"(?:[\w-]+=)?")
_FLAG_OF_A_KEY = re.compile(r"(?i)--?[\w-]*(key|token|secret|pass(word)?|pat|auth|headers?)|-H")
_KEY = re.compile(
    r"(?i)(key|token|secret|password|pwd|authorization|bearer)\"?[=: ]|://[^/\s]*@|://\S*\?"
    r"|(?<![a-z\d])(?=[a-z]*\d)[a-z\d]{20}|[\da-f]{8}(-[\da-f]{4}){3}"
)


class McpSetUp(Struct, frozen=True, omit_defaults=True):
    """As `mcp.add` takes it."""

    command: tuple[str, ...] = ()
    private_words: dict[str, str] = {}
    cwd: str | None = None
    env: dict[str, str] = {}
    url: str = ""
    sse: bool | None = None
    headers: dict[str, str] = {}
    only: tuple[str, ...] = ()
    ask: bool = False  # Its tools were filtered in a way that cannot be carried over.

    def __repr__(self) -> str:
        return "McpSetUp(…)"


class McpEntry(Struct, frozen=True):
    """A server of a file. It can be added if it has neither an obstacle nor blanks."""

    name: str
    shown: str = ""  # Its command or its origin, without secrets.
    set_up: McpSetUp = McpSetUp()
    obstacle: str = ""
    blanks: tuple[Blank, ...] = ()
    folders: tuple[str, ...] = ()  # Those that its command names. That does not open them.


class McpEntries(Struct, frozen=True):
    entries: list[McpEntry]
    taken: tuple[str, ...] = ()  # The names of the servers that the bot has.


class NotAdded(Struct, frozen=True):
    name: str
    why: str


class McpImported(Struct):
    added: list[McpServer] = []
    skipped: list[NotAdded] = []
    failed: list[NotAdded] = []


def _unset(_: str) -> str:
    return ""


def _no_files(path: str) -> dict[str, str]:
    raise Refusal("invalid-params", "It has an envFile. Import it with `botharness mcp import`.")


def parsed(text: str) -> Settings:
    """JSON as people copy it: with comments, in a fence, or cut out of a larger file."""
    fenced = [each for each in _FENCED.findall(text) if re.search('(?i)(command|url)"', each)]
    require(len(fenced) < 2, "That has several blocks of settings. Give one at a time.")
    text = (fenced[0] if fenced else text).translate(_ODD_SPACES)
    if not re.search(r'"\s*:', text):
        text = text.translate(_TYPESET)
    is_cut_out = re.match(r"(?:\s|//[^\n]*+|/\*(?s:.*?)\*/)*+[\"']", text)
    try:
        return Settings(from_json(f"{{{text}\n}}" if is_cut_out else text, _without_loss))
    except (ValueError, RecursionError) as error:
        raise mistake("The JSON", error) from None


def _without_loss(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """People paste a second `mcpServers` below the first."""
    whole: dict[str, object] = {}
    for key, value in pairs:
        earlier = whole.get(key)
        if key in _BLOCKS and type(earlier) is dict and type(value) is dict:
            value = _without_loss([*earlier.items(), *value.items()])
        elif key in whole:
            require(earlier == value, f"The JSON has {key[:80]!r} twice. Remove or rename one.")
        whole[key] = value
    return whole


def servers_in(document: Settings) -> list[tuple[str, Settings]]:
    """Claude Code also keeps servers under each project. Of two with a name, the first counts."""
    holders = [document, *(each for _, each in document["projects"].items())]
    blocks = [holder[name] for holder in holders for name in _BLOCKS]
    found = [pair for block in blocks for pair in block.items()]
    found = found or [(name, each) for name, each in document.items() if _is_server(each)]
    require(
        found or not _is_server(document),
        'That server has no name. Put it inside {"mcpServers": {"NAME": ...}}.',
    )
    require(found, 'There is no server in that. It should have a block "mcpServers".')
    return [*{name: dict(reversed(found))[name] for name, _ in found}.items()]


def _is_server(server: Settings) -> bool:
    return any(
        server[key].text or isinstance(server[key].value, list) for key in ("command", *_URLS)
    )


def inputs_of(document: Settings) -> dict[str, str]:
    """What VS Code would ask for, with the description of each."""
    inputs = (*document["inputs"], *document["mcp.inputs"])
    return {each["id"].text: each["description"].text for each in inputs}


def read(text: str, answers: Mapping[str, Mapping[str, str]]) -> McpEntries:
    """For a worker. No variable or file of the host's is read for pasted text."""
    document = parsed(text)
    inputs = inputs_of(document)
    return McpEntries(
        [
            entry(name, server, Filler(answers.get(name, {}), _unset, inputs))
            for name, server in servers_in(document)
        ]
    )


def entry(
    name: str,
    server: Settings,
    filler: Filler,
    env_file: Callable[[str], dict[str, str]] = _no_files,
) -> McpEntry:
    is_off = server.is_off or server["disabled"].text == "true"
    if is_off or server["enabledTools"].value == []:
        return McpEntry(name, obstacle=SWITCHED_OFF)
    try:
        set_up = _set_up(name, server, filler, env_file)
    except Refusal as refusal:
        return McpEntry(name, obstacle=refusal.message)
    shown = shlex.join(set_up.command) or re.sub(r"//(?:[^/]*@)?([^/?#]*).*", r"//\1", set_up.url)
    folders = tuple(word for word in set_up.command if word.startswith("/") and isdir(word))  # noqa: PTH112
    return McpEntry(name, shown, set_up, blanks=tuple(filler.blanks.values()), folders=folders)


def _set_up(
    name: str, server: Settings, filler: Filler, env_file: Callable[[str], dict[str, str]]
) -> McpSetUp:
    words, url = _words(server), next(filter(None, (server[key].text for key in _URLS)), "")
    kind = (server["type"].text or server["transport"].text).lower()
    require(words or url, "It has neither a command nor a URL.")
    require(not url.startswith(("ws:", "wss:")), "It uses WebSocket. Ask for its HTTP address.")
    require(not server["headersHelper"], "A program makes its headers. Give them as `headers`.")
    only, ask = _filter(name, server)
    headers = {key: _text(each) for key, each in server["headers"].items()}
    if words and (not url or kind in ("", "stdio")):
        file = server["envFile"].text
        env = env_file(filler.needed(file)) if file else {}
        given = {key: _text(each) for key, each in server["env"].items() if each.value is not None}
        filler.own = env = env | _filled(given, filler)
        if (bridged := _bridged(words)) is None:
            command, private = _command(words, filler)
            cwd = filler.needed(server["cwd"].text) or None
            return McpSetUp(command, private, cwd, env, only=only, ask=ask)
        (url, headers), kind = bridged, ""
    sse = kind == "sse" if kind else None
    url, headers = filler.needed(url), _filled(headers, filler)
    return McpSetUp(url=url, sse=sse, headers=headers, only=only, ask=ask)


def _text(setting: Settings) -> str:
    """OpenClaw can refer to a variable with an object. Any other is passed on as JSON."""
    if setting["source"].text == "env":
        return f"${{{setting['id'].text}}}"
    return (
        json.dumps(setting.value, default=str)
        if isinstance(setting.value, dict | list)
        else setting.text
    )


def _filled(given: Mapping[str, str], filler: Filler) -> dict[str, str]:
    filled = {name: filler.optional(name, text) for name, text in given.items()}
    return {name: value for name, value in filled.items() if value is not None}


def _words(server: Settings) -> list[str]:
    """Cursor takes a whole line as the command, and READMEs for Windows start with `cmd /c`."""
    if not any(each.text for each in server["command"]):
        return []
    words: list[str] = []
    try:
        for part in (server["command"], server["args"]):
            is_line = isinstance(part.value, str) and not (
                part.text.startswith(("/", "~", "$")) and not words and " -" not in part.text
            )
            words += shlex.split(part.text) if is_line else [each.text for each in part]
    except ValueError:
        raise Refusal("invalid-params", "A quote in its command is not closed.") from None
    return words[2:] if [each.lower() for each in words[:2]] == ["cmd", "/c"] else words


def _bridged(words: list[str]) -> tuple[str, dict[str, str]] | None:
    """The URL and headers of `npx mcp-remote`, which could not open a browser in the sandbox."""
    match [word for word in words if word not in ("-y", "--yes")]:
        case ["npx", package, url, *rest] if package.partition("@")[0] == "mcp-remote":
            if "://" in url and len(rest) % 2 == 0 and set(rest[::2]) <= {"--header"}:
                pairs = (each.partition(":") for each in rest[1::2])
                return url, {name.strip(): value.strip() for name, _, value in pairs}
    return None


def _command(words: list[str], filler: Filler) -> tuple[tuple[str, ...], dict[str, str]]:
    """A command is stored and shown, so a mark stands for each word that may be a secret."""
    command, private = [filler.needed(words[0])], dict[str, str]()
    for before, written in pairwise(words):
        word = filler.needed(written)
        value = _FLAG.sub("", word, count=1)
        flag = word.removesuffix(value)
        is_suspect = word != written or _KEY.search(word)
        is_suspect = is_suspect or _FLAG_OF_A_KEY.fullmatch(flag.removesuffix("=") or before)
        if is_suspect and value and not value.startswith(("/", "./", "-")):
            if set(value) == {"="}:  # The padding of a key in Base64.
                flag, value = "", word
            private[mark := f"<private-{len(private) + 1}>"] = value
            word = flag + mark
        command.append(word)
    return tuple(command), private


def _filter(name: str, server: Settings) -> tuple[tuple[str, ...], bool]:
    """The tools to offer. If that cannot be said, all of them, with approval for each call."""
    filters = server["toolFilter"] or server["tools"]
    named = filters if isinstance(filters.value, list) else filters["include"]
    only = [each.text for each in server["enabledTools"] or server["includeTools"] or named]
    only = [each.removeprefix(f"mcp_{name}_") for each in only if "*" not in only]
    excludes = filters["exclude"] or server["disabledTools"] or server["excludeTools"]
    return ((), True) if excludes or any("*" in each for each in only) else (tuple(only), False)
