"""Git's smart HTTP, for a server of `http.server`."""

import shutil
import subprocess


def read_body(handler):
    """libgit2 sends a push in chunks."""
    body = handler.rfile.read(int(handler.headers["Content-Length"] or 0))
    while handler.headers["Transfer-Encoding"]:
        size = int(handler.rfile.readline(), 16)
        body += handler.rfile.read(size + 2)[:size]
        if not size:
            break
    return body


def serve_git(handler, root, body):
    """Answer the handler's request from the repositories under `root`."""
    path, _, query = handler.path.partition("?")
    variables = {
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": handler.headers.get("Git-Protocol", ""),
        "REMOTE_USER": "ada",
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "REQUEST_METHOD": handler.command,
        "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
    }
    command = [shutil.which("git"), "http-backend"]
    done = subprocess.run(command, input=body, env=variables, capture_output=True, check=True)
    head, answer = done.stdout.split(b"\r\n\r\n", 1)
    handler.send_response(200)
    for line in head.decode().splitlines():
        handler.send_header(*line.split(": ", 1))
    handler.send_header("Content-Length", str(len(answer)))
    handler.end_headers()
    handler.wfile.write(answer)
