"""The parts of the operating system that every sandbox shows."""

import os
from functools import cache
from pathlib import Path

from harness.sandbox.records import Mount, Show

_PROGRAMS = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
    "/nix/store", "/gnu/store",
)  # fmt: skip
# Where servers and containers keep their settings, data and code.
_NOT_PROGRAMS = ("/usr/local/etc", "/usr/local/var", "/usr/src")
# /etc also holds password hashes, private keys and registry tokens, so only these are shown.
_SETTINGS = (
    "alternatives", "ld.so.cache", "localtime", "os-release", "debian_version", "terminfo",
    "passwd", "group", "nsswitch.conf", "hosts", "resolv.conf", "protocols", "services",
    "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted",
    "pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "crypto-policies",
    "java", "java-*", "maven/m2.conf", "maven/logging", "php", "R", "texmf",
    "fonts", "mime.types",
)  # fmt: skip


@cache
def mounts() -> tuple[Mount, ...]:
    shown = [
        Mount(Show.PROCESSES, "/proc"),
        Mount(Show.DEVICES, "/dev"),
        Mount(Show.PRIVATE, "/tmp"),
        Mount(Show.PRIVATE, "/var/tmp"),
    ]
    for folder in filter(Path.exists, map(Path, _PROGRAMS)):
        show = Show.LINK if folder.is_symlink() else Show.READ
        shown.append(Mount(show, str(folder), str(folder.resolve())))
    shown += [Mount(Show.HIDDEN, each) for each in _NOT_PROGRAMS if _is_real_folder(each)]
    settings = [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
    for path in filter(os.path.exists, [*settings, Path("/sys/devices/system/cpu")]):
        shown.append(Mount(Show.READ, str(path), str(path.resolve())))
    return tuple(shown)


def shell() -> str:
    return "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"


def listening_sockets() -> list[str]:
    """The paths of the Unix sockets that programs on the host have bound."""
    lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
    return list({f"/{path}" for line in lines if (path := line.partition(" /")[2])})


def _is_real_folder(path: str) -> bool:
    return Path(path).is_dir() and os.path.realpath(path) == path
