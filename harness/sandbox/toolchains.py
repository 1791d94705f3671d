"""The user's own compilers and interpreters, found from `PATH`.

A toolchain's folder is never shown whole, since credentials often lie at its top. Only the parts
that hold programs and libraries are.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from harness.sandbox.places import inside
from harness.sandbox.records import Mount, Show

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin", ".bin")
_PARTS = ("bin", "lib", "lib64", "libexec", "include", "share")
# What marks a folder as one installation, and the parts that it has beside the usual ones.
_INSTALLATIONS = {
    "pyvenv.cfg": ("pyvenv.cfg",),
    "conda-meta": ("condabin", "ssl", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu"),
    "lib/python3*": (),
    "lib/node_modules": (),
    "lib/ruby": (),
    "lib/jvm.cfg": ("conf", "jmods", "release"),
    "pkg/tool": ("pkg", "src", "VERSION", "go.env"),
    "Cellar": ("Cellar", "opt"),
}
_VERSION_MANAGER = ("bin", "libexec", "plugins", "shims", "versions", "version")
# By the variable that moves it: a toolchain's usual place in the home, and its parts.
_MANAGED = {
    "PYENV_ROOT": (".pyenv", (*_VERSION_MANAGER, "pyenv.d")),
    "RBENV_ROOT": (".rbenv", (*_VERSION_MANAGER, "rbenv.d")),
    "ASDF_DATA_DIR": (".asdf", ("bin", "lib", "plugins", "shims", "installs")),
    "RUSTUP_HOME": (".rustup", ("toolchains", "settings.toml")),
    "UV_PYTHON_INSTALL_DIR": (".local/share/uv/python", ("cpython-*", "pypy-*")),
}
# These are not shown: a read-only cache would only keep a package manager from downloading.
DOWNLOADS = ("CARGO_HOME", "GOPATH")


def mounts(
    environment: Mapping[str, str], pythons: Sequence[str], skip: Sequence[str]
) -> list[Mount]:
    """Nothing inside `skip` is looked at: a link that a command left there must open nothing."""
    home = Path(environment.get("HOME", "/"))
    search = _Search(home.resolve(), skip)
    for prefix in pythons:
        search.add_installation(search.follow(Path(prefix)))
    for variable, (usual, parts) in _MANAGED.items():
        search.add_parts(search.follow(Path(environment.get(variable) or home / usual)), parts)
    for folder in map(Path, environment.get("PATH", "").split(":")):
        with suppress(OSError):
            search.add_programs(search.follow(folder))
    return list(search.found)


def links_to(path: Path, skip: Sequence[str]) -> list[Mount] | None:
    """The links on the way to a file. None if the way leads through `skip`."""
    search = _Search(Path("/"), skip)
    return list(search.found) if search.follow(path) else None


def for_another_home(environment: Mapping[str, str]) -> dict[str, str]:
    """Version managers are told where they are, and what downloads is left to use the new home."""
    home = Path(environment.get("HOME", "/"))
    places = {name: str(home / usual) for name, (usual, _) in _MANAGED.items()}
    found = {name: place for name, place in places.items() if os.path.isdir(place)}  # noqa: PTH112
    downloading = (*DOWNLOADS, "UV_PYTHON_INSTALL_DIR")
    return {name: at for name, at in {**found, **environment}.items() if name not in downloading}


class _Search:
    def __init__(self, home: Path, skip: Sequence[str]) -> None:
        self.found: dict[Mount, None] = {}
        self._skip = skip
        # These can look like an installation, but their `share` holds every application's data.
        self._personal = {home / ".local", home, *home.parents}

    def follow(self, path: Path, hops: int = 40) -> Path | None:
        """The real path, if there is one to look at. The links on the way are shown too."""
        if not path.is_absolute() or not hops:
            return None
        here = Path("/")
        for depth, name in enumerate(path.parts[1:], 2):
            here = here.parent if name == ".." else here / name
            if inside(self._skip, str(here)) or not os.path.lexists(here):
                return None
            if here.is_symlink():
                target = here.readlink()
                self.found[Mount(Show.LINK, str(here), str(target))] = None
                return self.follow(here.parent.joinpath(target, *path.parts[depth:]), hops - 1)
        return here

    def add_programs(self, folder: Path | None) -> None:
        if folder is None or folder.name not in _PROGRAM_FOLDERS:
            return
        if not self.add_installation(folder.parent) or folder == Path("/usr/local/bin"):
            self.found[Mount(Show.READ, str(folder))] = None
            # Installers such as pipx and uv link to programs that they keep elsewhere.
            for link in filter(Path.is_symlink, folder.iterdir()):
                if (program := self.follow(link)) and program.parent.name == "bin":
                    self.add_installation(program.parent.parent)

    def add_installation(self, prefix: Path | None) -> bool:
        if prefix is None or prefix in self._personal:
            return False
        if Mount(Show.READ, str(prefix / "bin")) in self.found:
            return True
        kinds = [parts for mark, parts in _INSTALLATIONS.items() if any(_matches(prefix, mark))]
        for parts in kinds:
            self.add_parts(prefix, (*_PARTS, *parts))
        if kinds and (python := self.follow(prefix / "bin/python")):
            base = python.parent.parent
            if base != prefix and (prefix / "bin").resolve() == prefix / "bin":
                self.add_installation(base)
        return bool(kinds)

    def add_parts(self, prefix: Path | None, parts: Sequence[str]) -> None:
        for path in (path for part in parts if prefix for path in _matches(prefix, part)):
            if path.is_symlink():
                self.found[Mount(Show.LINK, str(path), str(path.readlink()))] = None
            elif path.resolve() == path:
                self.found[Mount(Show.READ, str(path))] = None


def _matches(folder: Path, pattern: str) -> Iterator[Path]:
    with suppress(OSError):
        yield from folder.glob(pattern)
