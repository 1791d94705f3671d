"""A real nginx with TLS, configured by the very text of the manual."""

import os
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import trustme

from tests.kit.process import child_process, until_listening, unused_port

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
PUBLIC_NAME = "127.0.0.2"  # On loopback, and yet no name that the host knows by itself.
_MANUAL = Path(__file__).parents[2] / "docs" / "hosting" / "running.md"


@asynccontextmanager
async def open_nginx(folder, upstream):
    """Yields its `host:port`. The authority to trust is in `folder/ca.pem`."""
    port = unused_port(PUBLIC_NAME)
    _configure(folder, f"{PUBLIC_NAME}:{port}", upstream)
    async with child_process([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]):
        await until_listening(PUBLIC_NAME, port)
        yield f"{PUBLIC_NAME}:{port}"


def _configure(folder, address, upstream):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert(PUBLIC_NAME)
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    block = re.search(r"```nginx\n(.*?)```", _MANUAL.read_text(), re.DOTALL)[1]
    block = block.replace("listen 443", f"listen {address}").replace(
        "bots.example.com", PUBLIC_NAME
    )
    block = re.sub(r"/etc/ssl/bots\.\w+", "site.pem", block)
    block = block.replace("http://127.0.0.1:7311", upstream)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    if os.geteuid() == 0:
        alone += " user root;"  # Else it gives its folders to an account that may not exist.
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {temporary}\n{block} }}")
