"""An MCP server on stdio with no SDK, so that it can break any rule.

    python scripted_server.py JOURNAL [PYTHON]

It runs PYTHON first, and notes in the file JOURNAL each start and each message. Its tool `run`
runs the Python that it is given, which can use all that is defined here.
"""

import fcntl
import json
import os  # noqa: F401
import subprocess  # noqa: F401
import sys
import time  # noqa: F401
from pathlib import Path

tools = [{"name": "run", "description": "Runs Python.", "inputSchema": {"type": "object"}}]


def note(**entry):
    with Path(sys.argv[1]).open("a") as journal:
        print(json.dumps(entry), file=journal)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(text=None, *content, **more):
    texts = [] if text is None else [{"type": "text", "text": text}]
    send(id=request["id"], result={"content": [*texts, *content], **more})


def fail(message):
    send(id=request["id"], error={"code": -32601, "message": message})


def offer(*names, **more):
    tools.extend({"name": name, "inputSchema": {"type": "object"}, **more} for name in names)


def list_tools(cursor):
    start = int(cursor or 0)
    more = {"nextCursor": str(start + 30)} if tools[start + 30 :] else {}
    return {"tools": tools[start : start + 30], **more}


alive = Path(sys.argv[1]).open("a")  # noqa: SIM115 - The lock lasts as long as the process.
fcntl.flock(alive, fcntl.LOCK_SH)
note(method="start")
exec("".join(sys.argv[2:]))
for line in sys.stdin:
    request = json.loads(line)
    request.setdefault("method", "answered")
    note(**request)
    params = request.get("params", {})
    match request["method"]:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
            send(id=request["id"], result={"protocolVersion": "2025-06-18", **about})
        case "tools/list":
            send(id=request["id"], result=list_tools(params.get("cursor")))
        case "tools/call":
            exec(params["arguments"].get("code", "answer(params['name'])"))
        case method if "id" in request and method != "answered":
            fail("Unknown method.")
note(method="end")
