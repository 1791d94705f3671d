"""The test's side of the servers on HTTP."""

import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def serving(program):
    """Gives its origin. A request made at once waits until it has started."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        descriptor = listener.fileno()
        command = [sys.executable, "-I", Path(__file__).with_name(program), str(descriptor)]
        with subprocess.Popen(command, pass_fds=[descriptor]) as process:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.kill()
