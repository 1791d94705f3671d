"""The least that an agent can be: nine small tools, plain user text, and plain text as the reply.

It reads one JSON line for each message, and writes one with the reply and its reminders.
"""

import inspect
import json
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cronsim import CronSim

from benchmarks.jobs.completion import Completion, read_completion

_RESULT_CHARACTERS = 8000
_PROMPT = """\
You are a helpful assistant. Answer general questions yourself, in plain text, without any tool. \
Call a tool only to work with the user's files, run a command, save a note or set a reminder. Once \
you have the result, tell the user briefly. The files are in the current folder, {folder}. Today \
is {today:%A, %Y-%m-%d}."""

notes: list[str] = []
reminders: list[dict[str, object]] = []


def read_file(path: str) -> str:
    """Read a text file."""
    return Path(path).read_text()


def write_file(path: str, content: str) -> str:
    """Create a file, or replace all that it holds."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content)
    return f"Wrote {path}."


def edit_file(path: str, old_text: str, new_text: str) -> str:
    """Replace one piece of text in a file."""
    text = read_file(path)
    if (count := text.count(old_text)) != 1:
        raise ValueError(f"old_text must occur once, not {count} times. The file holds:\n{text}")
    Path(path).write_text(text.replace(old_text, new_text))
    return f"Edited {path}."


def list_files(path: str = ".") -> str:
    """List a folder."""
    return "\n".join(each.name + "/" * each.is_dir() for each in sorted(Path(path).iterdir()))


def find_files(pattern: str) -> str:
    """Find files by name, such as *.txt, in all folders."""
    return "\n".join(map(str, sorted(Path().rglob(pattern))))


def search_files(text: str, path: str = ".") -> str:
    """Find the files that contain a text."""
    return _run("grep", "-rniFH", "--", text, path)[1]


def shell(command: str) -> str:
    """Run a program or script. To tell the user something, just reply: do not use echo."""
    status, output = _run("bash", "-c", command)
    return f"{output}\nExit status: {status}".lstrip()


def remember(text: str) -> str:
    """Save a note for later conversations."""
    notes.append(text)
    return "Saved."


def set_reminder(text: str, in_minutes: float = 0, cron: str = "") -> str:
    """Remind the user: once, in_minutes from now, or repeatedly, by a five-field cron line."""
    if float(in_minutes or 0) > 0:
        due, cron = time.time() + float(in_minutes) * 60, ""
    elif cron:
        due = next(CronSim(cron, datetime.now(UTC))).timestamp()
    else:
        raise ValueError("Give in_minutes or cron.")
    reminders.append({"text": str(text), "next_at": due, "cron": cron or None})
    return f"Set. It is next due at {datetime.fromtimestamp(due, UTC):%Y-%m-%d %H:%M}."


_FUNCTIONS: list[Callable[..., str]] = [
    read_file, write_file, edit_file, list_files, find_files, search_files,
    shell, remember, set_reminder,
]  # fmt: skip
TOOLS = {function.__name__: function for function in _FUNCTIONS}


def _run(*command: str) -> tuple[int, str]:
    ended = subprocess.run(command, input=b"", capture_output=True, timeout=120)
    return ended.returncode, (ended.stdout + ended.stderr).decode(errors="replace").strip()


def _declared(function: Callable[..., str]) -> dict[str, object]:
    parameters = inspect.signature(function).parameters.values()
    kinds = {str: "string", float: "number"}
    schema = {
        "type": "object",
        "properties": {each.name: {"type": kinds[each.annotation]} for each in parameters},
        "required": [each.name for each in parameters if each.default is each.empty],
    }
    about = {"name": function.__name__, "description": function.__doc__, "parameters": schema}
    return {"type": "function", "function": about}


def _result(name: str, arguments: str) -> str:
    if name not in TOOLS:
        return f"Error: there is no tool {name}. There are {', '.join(TOOLS)}."
    try:
        return TOOLS[name](**json.loads(arguments or "{}"))[:_RESULT_CHARACTERS] or "Nothing found."
    except Exception as error:
        return f"Error: {error}"


def _complete(url: str, messages: list[dict[str, Any]]) -> Completion:
    body = {"messages": messages, "tools": list(map(_declared, _FUNCTIONS)), "stream": True}
    try:
        with urllib.request.urlopen(f"{url}/chat/completions", json.dumps(body).encode()) as answer:
            return read_completion(answer.read())
    except urllib.error.HTTPError as error:
        return Completion(error=error)


def _reply(url: str, messages: list[dict[str, Any]]) -> str:
    while True:
        completion = _complete(url, messages)
        messages.append(completion.message)
        if not completion.calls:
            return completion.text
        for call in completion.calls.values():
            result = _result(**call["function"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def main(url: str) -> None:
    messages: list[dict[str, Any]] = []
    for line in sys.stdin:
        order = json.loads(line)
        if order["fresh"]:
            prompt = _PROMPT.format(folder=Path.cwd(), today=datetime.now(UTC))
            saved = ["", "Your notes from earlier conversations:", *notes] if notes else []
            messages = [{"role": "system", "content": "\n".join([prompt, *saved])}]
        messages.append({"role": "user", "content": order["text"]})
        print(json.dumps({"text": _reply(url, messages), "reminders": reminders}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
