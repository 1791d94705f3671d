"""A disk that knows what was never flushed, and loses it when the power goes.

SQLite reaches it as an APSW VFS, and all else through `os.fsync`. Files are known by their
inode, so a rename keeps what was and was not flushed. Names themselves are durable at once.
"""

import errno
import os
import shutil
import stat
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from unittest.mock import patch

import apsw

SECTOR = 512


@dataclass
class Content:
    flushed: bytearray = field(default_factory=bytearray)
    # In order, the offset and bytes of each write since. Without bytes, the file was cut there.
    unflushed: list[tuple[int, bytes | None]] = field(default_factory=list)

    def copy(self):
        return Content(bytearray(self.flushed), list(self.unflushed))

    def flush(self):
        for offset, data in self.unflushed:
            _apply(self.flushed, offset, data)
        self.unflushed.clear()

    def after_power_cut(self, rng):
        """None of the unflushed writes, those up to some sector, or any sectors at all."""
        image = bytearray(self.flushed)
        pieces = [piece for write in self.unflushed for piece in _sectors(*write)]
        manner = rng.choice(["dropped", "torn", "reordered"]) if pieces else "clean"
        if manner == "torn":
            pieces = pieces[: rng.randint(0, len(pieces))]
        elif manner == "reordered":
            share = rng.choice([0.5, 0.9, 0.99])
            pieces = [piece for piece in pieces if rng.random() < share]
            rng.shuffle(pieces)
        for offset, data in [] if manner == "dropped" else pieces:
            _apply(image, offset, data)
        return manner, Content(image)


class Disk(apsw.VFS):
    """`before` hears of each `write` to the log, `checkpoint` and `flush`, and may raise."""

    def __init__(self, root, before=lambda operation: None):
        self.root = root
        self.before = before
        self.usual = apsw.vfs_names()[0]
        self._contents = {}
        self._held = []  # While a file is open, no other can get its inode.
        super().__init__("simulated", base=self.usual, makedefault=True)

    @contextmanager
    def mounted(self):
        try:
            with patch.multiple(
                os, fsync=self._fsync, fdatasync=self._fsync, sync=lambda: None, create=True
            ):
                yield self
        finally:
            self.unregister()
            self._forget()

    def freeze(self):
        """Every folder and file as a killed process leaves it: the kernel still has its writes."""
        image = {}
        for path in sorted(self.root.rglob("*")):
            if path.is_dir():
                image[path] = None
            elif not path.name.endswith("-shm"):  # Its first user rebuilds it.
                known = self._contents.get(path.stat().st_ino)
                image[path] = known.copy() if known else Content(unflushed=[(0, path.read_bytes())])
        return image

    def thaw(self, image):
        """Undoes whatever was written since `image` was frozen."""
        self._forget()
        shutil.rmtree(self.root)
        self.root.mkdir(0o700)
        for path, content in image.items():
            if content is None:
                path.mkdir(0o700)
            else:
                cached = content.copy()
                cached.flush()
                path.touch(0o600)
                path.write_bytes(cached.flushed)
                self._contents[self._hold(os.open(path, os.O_RDONLY))] = content

    def xOpen(self, name, flags):
        path = name.filename() if isinstance(name, apsw.URIFilename) else name
        if not (path or "").startswith(f"{self.root}/"):
            return apsw.VFSFile(self.usual, name, flags)
        return _File(self, path, name, flags)

    def content(self, path):
        inode = os.stat(path).st_ino  # noqa: PTH116
        if inode not in self._contents:
            descriptor = os.open(path, os.O_RDONLY)
            self._contents[self._hold(descriptor)] = Content(unflushed=[(0, _whole(descriptor))])
        return self._contents[inode]

    def has_unflushed_log(self):
        return any(self.content(path).unflushed for path in self.root.glob("*-wal"))

    def _fsync(self, file):
        status = os.fstat(file if isinstance(file, int) else file.fileno())
        if stat.S_ISREG(status.st_mode):
            # The log comes first, since it is flushed far more often than the Memory's many files.
            for path in chain(self.root.glob("*-wal"), self.root.rglob("*")):
                if os.path.samestat(status, path.lstat()):
                    content = self.content(path)
                    if path.name.endswith("-wal"):
                        self._flush_log(content)
                    else:
                        content.flushed, content.unflushed = bytearray(path.read_bytes()), []
                    return

    def _flush_log(self, content):
        """As Linux does, a flush that fails gives up on its pages, which stay in the cache."""
        try:
            self.before("flush")
        except apsw.IOError:
            content.unflushed.clear()
            raise OSError(errno.EIO, "disk I/O error") from None
        content.flush()

    def _hold(self, descriptor):
        self._held.append(descriptor)
        return os.fstat(descriptor).st_ino

    def _forget(self):
        self._contents = {}
        while self._held:
            os.close(self._held.pop())


class _File(apsw.VFSFile):
    def __init__(self, disk, path, name, flags):
        super().__init__(disk.usual, name, flags)
        self._disk, self._content = disk, disk.content(path)
        self._is_log = path.endswith("-wal")
        self._read_only = flags[0] & apsw.SQLITE_OPEN_READONLY

    def xLock(self, level):
        # The last reader to close tries this. SQLite ignores the error, but APSW would raise it.
        if self._read_only and level > apsw.SQLITE_LOCK_SHARED:
            raise apsw.BusyError
        super().xLock(level)

    def xWrite(self, data, offset):
        self._disk.before("write" if self._is_log else "checkpoint")
        self._content.unflushed.append((offset, bytes(data)))
        super().xWrite(data, offset)

    def xTruncate(self, size):
        self._content.unflushed.append((size, None))
        super().xTruncate(size)

    def xSync(self, flags):
        self._disk.before("flush")
        self._content.flush()


def _whole(descriptor):
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0)


def _sectors(offset, data):
    if data is None:
        return [(offset, None)]
    edges = [offset, *range(offset - offset % SECTOR + SECTOR, offset + len(data), SECTOR)]
    return [(at, data[at - offset : at - at % SECTOR + SECTOR - offset]) for at in edges]


def _apply(image, offset, data):
    image.extend(bytes(max(offset - len(image), 0)))
    if data is None:
        del image[offset:]
    else:
        image[offset : offset + len(data)] = data
