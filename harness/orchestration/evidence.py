"""An answer that no call backs.

Models tell what a file holds without opening it, and say "done" or "I will remind you" without a
call. The person cannot see that. So where a request needs a tool and none was used, the Host holds
the answer back and objects. If the model then makes no call, its next answer is sent as it is.

The Host never makes the call itself: it cannot tell "read this" from "do not read this".
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.access.records import Reach
from harness.assignments.prompt import instructions_of
from harness.quoting import from_host, quoted
from harness.sessions import inputs
from harness.sessions.events import (
    Entry,
    Gives,
    Input,
    InputCause,
    Response,
    Stop,
    ToolCall,
    ToolResult,
)
from harness.sessions.transcript import Transcript
from harness.workspace import path_guessing

_LONGEST_REQUEST = 2000  # A longer one is mostly pasted text, which names files by the way.
_MOST_OBJECTIONS = 2
_MOST_NAMES = 50
_MOST_PATHS = 3
_DO_IT = "Make the function call that does what the user asked. Return only the call."
_OR_NOT = "Should no call be needed, give your whole answer again: nobody has seen it."
_LEAD = r"(?:^|[.,:;!?] |\n|\b(?:and|then|please|now|also|(?:can|could|would|will) you) )"


def _order(english: str, chinese: str) -> re.Pattern[str]:
    """An English verb where it gives an order, or a Chinese one outside a question of how."""
    return re.compile(
        rf"(?is){_LEAD}(?:{english})\b|\A(?!.*(?:怎么|怎样|如何|为什么)).*(?:{chinese})"
    )


# What is to be done with a file, by the tool that usually does it. The first that fits counts.
_ORDERS = {
    "move_file": _order("rename|move", "改名|命名|移到|移动"),
    "write_file": _order("create|make|save|write|put|copy", "新建|创建|保存|存到|写入|写到|复制"),
    "edit_file": _order(
        "add|append|change|correct|edit|fix|insert|remove|replace|set|update",
        "改成|改为|修改|替换|换成|添加|追加|加上|加到|加一|去掉",
    ),
    "shell": _order("run|execute|delete", "运行|执行|删除|删掉"),
}
_REMIND = _order(
    r"(?:remind|ping|nudge) me(?! (?:wh|how))|set (?:\w+ ){0,3}reminder", "提醒我|叫我"
)
_WHEN = re.compile(
    r"(?i)\b(?:at|in|on|by|every) (?:the )?\d|\d[:/-]\d"
    r"|\d ?(?:[ap]\.?m|secs?|mins?|hrs?|[smhdw])\b"
    r"|\b(?:seconds|minute|hour|daily|\w*day|week|month|tomorrow|tonight|morning|noon|evening)"
    "|[分点天时周]"
)
_KEEP = _order(
    r"(?:remember|don['\u2019]t forget|(?:keep|bear) (?:\w+ )?in mind|make a note)(?![^.!\n]*\?)",
    "(?:记住|记下)(?!了)|记一下|别忘",
)
_SEARCH = re.compile(r"(?i)\b(?:mention|contain|talks? about|search)|提到|包含|含有|写着|搜")
_WORKER = re.compile(r"(?i)worker|background|assignment|delegat|后台|委派")
_FILE = re.compile(r"\w\.[a-z][a-z0-9]{1,3}(?![a-z0-9])", re.IGNORECASE)
_FOLDER = re.compile(r"(?i)\b(?:file|folder|director(?:y|ie))s?\b|文件|目录")
_OWN_FOLDER = re.compile(
    r"(?i)\bmy (?:files|folder|director)|\bwhich (?:of my )?file|我的文件|哪个文件"
)
# What the user forbids, up to the end of the sentence or the Chinese clause.
_FORBIDDEN = re.compile(
    rf"(?i)(?:{_LEAD}|\bbut )(?:don['\u2019]?t|do not|never|no need to) (?!forget|mind)"
    r"(?:[^.;!?\n]|\.\w)*"
    r"|(?:不要|不用|不许|不准|请勿|(?<![特分区类级性个识差])别)(?![忘的人])[^,\uff0c。\uff1b\uff01\uff1f\n]*"
)
_TOUCHING = re.compile(r"(?i)\b(?:open|read|look|tools?|it|them|yet)\b|打开|读|看|它")
_NO_FILE = re.compile(
    r"(?ia)https?://[!-~]+|[\w.+@-]+\.(?:com|org|net|edu|gov|io|cn)\b(?!\.\w)"
    r"|(?<![\w./-])(?:node|vue|next|nuxt|react|three|express|d3)\.js\b"
)
_ANY_NAME = re.compile(r"[~/\w][\w./-]*")
_ASCII_NAME = re.compile(_ANY_NAME.pattern, re.ASCII)

_LOOKING = frozenset({"read_file", "grep", "glob", "load_toolset", "find_tools"})
_SLIPS = frozenset(
    {"not-found", "no-match", "ambiguous", "invalid-arguments", "invalid-params", "unknown-tool"}
)


class Doubt(NamedTuple):
    """What a request may have needed, by its words alone."""

    tool: str
    names: Sequence[str] | None = None  # For a file tool, words that may name what it is to touch.
    anywhere: bool = False  # Whether it is about the user's folder even if none of these is there.


def is_about_files(text: str) -> bool:
    return bool(_FILE.search(text) or _FOLDER.search(text))


def likely_tools(text: str) -> str:
    """To name after a message about files. A small model takes the first that could do.

    Told of `write_file` or `create_assignment` each time, it overwrites files or hands off all.
    """
    if _WORKER.search(text):
        return "read_file, edit_file, grep, shell or create_assignment"
    changing = "write_file" if _ORDERS["write_file"].search(text) else "edit_file"
    tools = ["grep"] * bool(_SEARCH.search(text)) + ["read_file", changing, "grep", "shell"]
    *others, last = dict.fromkeys(tools)
    return f"{', '.join(others)} or {last}"


def doubt(transcript: Transcript, answer: Response) -> Doubt | None:
    """For a response that would end the turn."""
    if answer.calls or not answer.text.strip() or answer.stop is Stop.CUT:
        return None
    asked, since = _request(transcript.turn_entries)
    if not 0 < len(asked) <= _LONGEST_REQUEST:
        return None
    if any(map(_TOUCHING.search, _FORBIDDEN.findall(asked))):
        return None
    asked, made = _NO_FILE.sub("", _FORBIDDEN.sub("\n", asked)), _made(since)
    if any(result.gives is Gives.PROMISE for _, result in made):
        return None
    if any(call.name not in _LOOKING for call, _ in made):
        return None
    if _REMIND.search(asked) and _WHEN.search(asked):
        return Doubt("schedule_create")
    if not is_about_files(asked):
        return Doubt("remember") if _KEEP.search(asked) else None
    names, anywhere = _names(asked), bool(_OWN_FOLDER.search(asked))
    if tool := next((tool for tool, order in _ORDERS.items() if order.search(asked)), None):
        return Doubt(tool, names, anywhere)
    if made:
        is_unsearched = _SEARCH.search(asked) and not any(_looks_inside(call) for call, _ in made)
        return Doubt("read_file", names, anywhere) if is_unsearched else None
    seen = [call.arguments + result.content for call, result in _made(transcript.entries)]
    unseen = [name for name in names if not any(name in each for each in seen)]
    return Doubt("read_file", unseen, anywhere and not seen)


def objection(found: Doubt, reach: Reach) -> Input | None:
    """None if the request is about nothing in the user's folders. It looks at the disk."""
    have = f"the function {found.tool}"
    if found.names is not None:
        tool, paths = _target(found, reach)
        if not paths:
            return None
        have = f"{', '.join(map(quoted, paths[:_MOST_PATHS]))} with the function {tool}"
    return Input(from_host(f"You have access to {have}. {_DO_IT} {_OR_NOT}"), InputCause.OBJECTION)


def _target(found: Doubt, reach: Reach) -> tuple[str, list[str]]:
    """`write_file` is named only for a file that is not there, since it would overwrite one."""
    there = {name: path_guessing.named(reach, name) for name in found.names or ()}
    paths = list(dict.fromkeys(path for each in there.values() for path in each))
    folders = path_guessing.granted(reach)
    if found.tool == "write_file":
        new = [n for n in there if _FILE.search(n) and not there[n] and n[0] not in "/~"]
        if new:
            return found.tool, [f"{folder}/{new[-1]}" for folder in folders]
    paths = paths or folders * found.anywhere
    if found.tool == "read_file" and all(Path(each).is_dir() for each in paths):
        return "grep", paths
    return found.tool.replace("write", "edit"), paths


def _request(entries: Sequence[Entry]) -> tuple[str, Sequence[Entry]]:
    """The last that the Human or an Orchestrator asked for, if the Host may still object to it."""
    if any(isinstance(each, Input) and each.cause is InputCause.SUMMARY for each in entries):
        return "", ()  # The calls that were made or denied may be gone with the rest.
    objections, has_called = 0, False
    for index in reversed(range(len(entries))):
        match entries[index]:
            case ToolResult():
                has_called = True
            case Input(cause=InputCause.OBJECTION):
                if (objections := objections + 1) == _MOST_OBJECTIONS or not has_called:
                    break
            case Input(cause=InputCause.REMINDER):
                break
            case Input(text) as said if inputs.is_by_the_human(said):
                return text, entries[index + 1 :]
            case Input(text, InputCause.REQUEST):
                return instructions_of(text), entries[index + 1 :]
    return "", ()


def _made(entries: Sequence[Entry]) -> list[tuple[ToolCall, ToolResult]]:
    """Calls that worked or were refused. One that the model only got wrong backs nothing."""
    calls = {c.id: c for entry in entries if isinstance(entry, Response) for c in entry.calls}
    return [
        (calls[entry.call_id], entry)
        for entry in entries
        if isinstance(entry, ToolResult) and entry.call_id in calls
        if entry.code not in _SLIPS
    ]


def _looks_inside(call: ToolCall) -> bool:
    """A listing tells nothing of what the files hold."""
    return call.name == "grep" or (call.name == "read_file" and bool(_FILE.search(call.arguments)))


def _names(asked: str) -> list[str]:
    """With no file among them, any word may be a folder. Chinese has no space before a name."""
    found = _ANY_NAME.findall(asked) + _ASCII_NAME.findall(asked)
    words = list(dict.fromkeys(word.rstrip("./") for word in found))
    files = [word for word in words if _FILE.search(word)]
    return (files or words)[:_MOST_NAMES]
