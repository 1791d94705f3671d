"""The variables and files by which a command's programs find their way out, and its secrets."""

import re
import shlex
import shutil
import ssl
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from msgspec import structs

from actors.sandboxes import stand_ins
from actors.sandboxes.command import Given
from harness.access.secrets import Secret
from harness.sandbox.places import inside
from harness.sandbox.records import Confinement, Mount, Show

FOLDER = "/run/botharness"

_OWN_LOOPBACK = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"
# Their usual timeouts would be over before the Human has seen the card.
_PATIENCE = {"PIP_DEFAULT_TIMEOUT": "300", "UV_HTTP_TIMEOUT": "300"}
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
_TRUST = (
    "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT",
    "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
)  # fmt: skip


@dataclass(repr=False)
class Provisions:
    folder: str  # Of its files.
    variables: dict[str, str]
    files: dict[str, str] = field(default_factory=dict)
    # Nobody is there to confirm a host's key. One that changes while the sandbox lasts is refused.
    ssh: list[str] = field(
        default_factory=lambda: [
            "StrictHostKeyChecking accept-new",
            "UserKnownHostsFile /tmp/.known_hosts",
        ]
    )

    def add_proxy(self, port: int) -> None:
        url = f"http://127.0.0.1:{port}"
        named = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": _OWN_LOOPBACK}
        self.variables |= {**_PATIENCE, **named, **{k.upper(): v for k, v in named.items()}}
        self.variables["NODE_USE_ENV_PROXY"] = "1"
        self.files[script := f"{self.folder}/ssh_tunnel.py"] = _ssh_tunnel()
        python = shlex.quote(sys.executable).replace("%", "%%")
        self.ssh.append(f"ProxyCommand {python} -I -S {script} {port} %h %p")

    def add_secrets(self, given: Given, *, proxied: bool) -> None:
        """Those with hosts are of use only through the proxy."""
        for name, each in given.secrets.items():
            if proxied or not each.hosts:
                self.variables[name] = stand_ins.of(name) if each.hosts else each.secret
            if each.is_private_key and not each.hosts:
                self.files[key := f"{self.folder}/{name}.key"] = f"{each.secret}\n"
                self.ssh.append(f"IdentityFile {key}")
        if proxied and given.authority:
            self.files[bundle := f"{self.folder}/certificates.pem"] = (
                f"{_trusted_here()}\n{given.authority}"
            )
            self.files[config := f"{self.folder}/gitconfig"] = _git_sign_ins(given.secrets)
            self.variables |= dict.fromkeys(_TRUST, bundle)
            self.variables |= {  # Git reads this last, so a repository's own helper comes first.
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": "include.path",
                "GIT_CONFIG_VALUE_0": config,
            }

    def added_to(self, plan: Confinement) -> Confinement:
        """No file goes where a folder of the host is shown, since its place would be made there."""
        shown = [each.path for each in plan.mounts if each.show in (Show.READ, Show.WRITE)]
        files = self.files | {"/etc/ssh/ssh_config": "\n".join([*self.ssh, ""])}
        added = [Mount(Show.TEXT, at, text) for at, text in files.items() if not inside(shown, at)]
        return structs.replace(plan, mounts=[*plan.mounts, *added])

    def written(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Where nothing can be mounted. Writes the files, and returns the whole environment."""
        files, path = dict(self.files), environment["PATH"]
        if ssh := shutil.which("ssh", path=path):
            files[config := f"{self.folder}/ssh_config"] = "\n".join([*self.ssh, ""])
            files[f"{self.folder}/ssh"] = (
                f'#!/bin/sh\nexec {shlex.join([ssh, "-F", config])} "$@"\n'
            )
        for at, text in files.items():
            Path(at).write_text(text, "utf-8")
            Path(at).chmod(0o700)
        return {**environment, "PATH": f"{self.folder}:{path}", **self.variables}


def _git_sign_ins(secrets: Mapping[str, Secret]) -> str:
    """A host that asks for a password gets the first that names it, and a token before all."""
    lines = []
    for name in sorted(secrets, key=lambda each: ("TOKEN" not in each.upper(), each)):
        user = "grep -q ^username= || echo username=x-access-token"  # Unless the remote names one.
        helper = f"!f() {{ {user}; echo password={stand_ins.of(name)}; }}; f"
        for host in secrets[name].hosts:
            for scheme in ("https", "http") if re.search(r":\d+$", host) else ("https",):
                lines += [f'[credential "{scheme}://{host}"]', f'helper = "{helper}"']
    return "\n".join([*lines, ""])


@cache
def _trusted_here() -> str:
    files = filter(None, (ssl.get_default_verify_paths().cafile, *_SYSTEM_BUNDLES))
    usual = next(filter(Path.is_file, map(Path, files)), None)
    return usual.read_text("ascii", "ignore") if usual else ""


@cache
def _ssh_tunnel() -> str:
    return Path(__file__).with_name("ssh_tunnel.py").read_text("utf-8")
