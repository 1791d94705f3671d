"""Reading a container that anybody may have made.

Only the manifest decides what is written, and how much of it. It is checked before any byte is.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar
from urllib.parse import unquote_to_bytes

import msgspec

from harness.errors import Refusal
from harness.files import opened_below, opened_folder
from harness.portability.container import layout
from harness.portability.container.layout import Advance, Entry, zstd
from harness.portability.container.space import require_room
from harness.quoting import clip

T = TypeVar("T")

_MAX_HEADER_BYTES = 32 * 1024
_MAX_ENTRY_BYTES = 2**53
_DISK_BLOCK_BYTES = 4096


def path_of(entry: Entry) -> str:
    return _decoded(entry.path)


class _Folders:
    """Makes and opens folders by descriptors, so no path is too long or leads through a link."""

    def __init__(self, top: int) -> None:
        self._top = top
        self._last = os.dup(top)
        self._way: list[str] = []

    def reach(self, way: list[str]) -> int:
        """It is open until the next is reached."""
        if way != self._way:
            known = len(self._way) if way[: len(self._way)] == self._way else 0
            with opened_below(self._last if known else self._top, way[known:], create=True) as new:
                os.dup2(new, self._last, inheritable=False)
            self._way = way
        return self._last

    def close(self) -> None:
        os.close(self._last)


class Container:
    """Refuses with `foreign-file`, `file-cut`, `file-altered` or `upgrade-required`."""

    def __init__(self, path: Path, kind: str) -> None:
        self._path = path
        if not path.is_file():
            raise Refusal("not-found", f"There is no file {path}. Check the path.")
        with path.open("rb") as file, self._decoding():
            self._check_label(file, kind)
            manifest = self._read_manifest(file)
        self._about = manifest.about
        self.entries = manifest.entries
        self.size = sum(entry.size for entry in self.entries)  # Unpacked.
        self._check_entries()

    def about(self, shape: type[T]) -> T:
        with self._decoding():
            return msgspec.json.decode(self._about, type=shape)

    def verify(self, advance: Advance = lambda _: None) -> None:
        for _ in self.contents(advance):
            pass

    def unpack(
        self,
        folder: Path,
        advance: Advance = lambda _: None,
        wanted: Callable[[Entry], bool] = lambda entry: entry.kind != "link",
    ) -> None:
        """Verify all, and write what is `wanted` into an empty folder. Nothing is flushed.

        After a refusal the folder holds unverified files, and must be discarded.
        """
        require_room(folder, self.size + _DISK_BLOCK_BYTES * len(self.entries))
        links = []
        with opened_folder(folder.resolve()) as top, closing(_Folders(top)) as folders:
            for entry, chunks in self.contents(advance):
                if not wanted(entry):
                    continue
                *way, name = path_of(entry).split("/")
                parent = folders.reach([*way, name] if entry.kind == "folder" else way)
                if entry.kind == "link":
                    links.append((way, name, _decoded(entry.content)))
                elif entry.kind != "folder":
                    mode = 0o700 if entry.kind == "program" else 0o600
                    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                    with os.fdopen(os.open(name, flags, mode, dir_fd=parent), "wb") as file:
                        file.writelines(chunks)
                    os.utime(name, (entry.modified, entry.modified), dir_fd=parent)
            # Last, so that none takes the name of a folder.
            for way, name, destination in links:
                os.symlink(destination, name, dir_fd=folders.reach(way))

    def contents(
        self, advance: Advance = lambda _: None
    ) -> Iterator[tuple[Entry, Iterator[bytes]]]:
        """Each entry with its bytes, which are verified as the last of them is taken."""
        with self._decoding(), zstd.ZstdFile(self._path) as body:

            def take(count: int) -> bytes:
                with self._decoding():
                    data = body.read(count)
                if len(data) != count:
                    raise self._altered("it holds less than its manifest lists")
                return data

            def chunks_of(entry: Entry) -> Iterator[bytes]:
                take(entry.header)
                digest = hashlib.sha256()
                for start in range(0, entry.size, layout.CHUNK_BYTES):
                    digest.update(chunk := take(min(entry.size - start, layout.CHUNK_BYTES)))
                    yield chunk
                    advance(len(chunk))
                take(layout.padding(entry.size))
                if entry.kind in ("file", "program") and digest.hexdigest() != entry.content:
                    raise self._altered(f"{clip(entry.path, 200)} does not match its hash")

            for entry in self.entries:
                yield entry, (chunks := chunks_of(entry))
                for _ in chunks:
                    pass
            take(2 * layout.BLOCK_BYTES)
            if body.read(1):
                raise self._altered("it holds more than its manifest lists")

    def _check_label(self, file: BinaryIO, kind: str) -> None:
        start = layout.SKIPPED.pack(layout.SKIP, layout.LABEL.size)
        label = file.read(len(start) + layout.LABEL.size)
        if not label.startswith(start + layout.BRAND):
            raise Refusal("foreign-file", f"The file is not a BotHarness {kind} file.")
        if len(label) < len(start) + layout.LABEL.size:
            raise self._cut()
        _, padded, version = layout.LABEL.unpack(label[len(start) :])
        if (found := padded.rstrip(b"\0").decode(errors="replace")) != kind:
            known = f" Use `botharness {found} import`." * (found in ("backup", "export"))
            raise Refusal(
                "foreign-file", f"The file is of the kind {found!r}, not {kind!r}.{known}"
            )
        if version != layout.FORMAT:
            raise Refusal(
                "upgrade-required",
                "The file was made by a newer BotHarness. Upgrade this one.",
            )

    def _read_manifest(self, file: BinaryIO) -> layout.Manifest:
        end = file.seek(0, os.SEEK_END) - layout.FOOTER.size
        if end < 0:
            raise self._cut()
        file.seek(end)
        digest, length, mark = layout.FOOTER.unpack(file.read())
        if mark != layout.END:
            raise self._cut()
        if length > min(end, layout.MAX_MANIFEST_BYTES):
            raise self._altered("its manifest has an impossible length")
        file.seek(end - length)
        if hashlib.sha256(packed := file.read(length)).digest() != digest:
            raise self._altered("its manifest does not match its hash")
        text = zstd.ZstdDecompressor().decompress(packed, layout.MAX_MANIFEST_BYTES)
        return msgspec.json.decode(text, type=layout.Manifest)

    def _check_entries(self) -> None:
        seen: set[str] = set()
        for entry in self.entries:
            path = path_of(entry)
            if "\0" in path or path in seen or {"", ".", ".."} & set(path.split("/")):
                raise self._altered(f"the path {clip(path, 200)!r} is not allowed")
            if not (
                0 <= entry.size <= _MAX_ENTRY_BYTES
                and 0 <= entry.header <= _MAX_HEADER_BYTES
                and abs(entry.modified) < layout.LATEST
                and "\0" not in _decoded(entry.content)
            ):
                raise self._altered(f"the entry {clip(path, 200)!r} is impossible")
            seen.add(path)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (
            zstd.ZstdError,
            EOFError,
            msgspec.DecodeError,
            UnicodeError,
            RecursionError,
        ) as error:
            raise self._altered(clip(str(error), 200)) from None

    def _cut(self) -> Refusal:
        return Refusal("file-cut", "The file is cut short: its end is missing. Copy it again.")

    def _altered(self, cause: str) -> Refusal:
        return Refusal(
            "file-altered", f"The file is damaged or was altered: {cause}. Use another copy."
        )


def _decoded(name: str) -> str:
    return os.fsdecode(unquote_to_bytes(name))
