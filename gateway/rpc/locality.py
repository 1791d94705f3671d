"""Whether a client is on the host's own machine.

A loopback address does not tell, since a tunnel or a proxy has one too. So this also finds the
program at the other end, which must be this user's and no known tunnel.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

TUNNELS = ("ssh", "autossh", "dropbear", "socat", "cloudflared", "tailscale", "ngrok", "frpc",
           "kubectl", "rootlessport", "pasta", "slirp4netns", "code-tunnel")  # fmt: skip


def is_local(client_port: int, host_port: int) -> bool:
    """For a connection over loopback. It looks at every process, so call it on a thread."""
    find = _programs_on_macos if sys.platform == "darwin" else _programs_on_linux
    try:
        names = list(find(client_port, host_port))
    except (OSError, subprocess.SubprocessError):
        return False
    return bool(names) and not any(name.lower().startswith(TUNNELS) for name in names)


def _programs_on_linux(client_port: int, host_port: int) -> Iterator[str]:
    wanted = (f"{client_port:04X}", f"{host_port:04X}", str(os.getuid()))
    sockets = set()
    for table in Path("/proc/net").glob("tcp*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if (row[1][-4:], row[2][-4:], row[7]) == wanted:
                sockets.add(f"socket:[{row[9]}]")
    for process in Path("/proc").glob("[0-9]*") if sockets else ():
        with suppress(OSError):  # It has ended, or is another user's.
            if any(_target(each) in sockets for each in (process / "fd").iterdir()):
                yield (process / "comm").read_text(errors="replace")


def _target(descriptor: Path) -> str | None:
    with suppress(OSError):
        return str(descriptor.readlink())
    return None


def _programs_on_macos(client_port: int, host_port: int) -> Iterator[str]:
    command = ["/usr/sbin/lsof", "-nP", "-a", f"-u{os.getuid()}", f"-iTCP:{client_port}", "-Fcn"]
    listed = subprocess.run(command, capture_output=True, timeout=10, check=False)
    name = ""
    for line in listed.stdout.decode(errors="replace").splitlines():
        if line.startswith("c"):
            name = line[1:]
        elif f":{client_port}->" in line and line.endswith(f":{host_port}"):
            yield name
