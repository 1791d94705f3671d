"""The container of backups and exports, which anybody may have made."""

import hashlib
import tempfile
from functools import cache
from pathlib import Path

from harness.errors import Refusal
from harness.portability.container import layout
from harness.portability.container.layout import zstd
from harness.portability.container.reading import Container, path_of
from harness.portability.container.space import refusing_file_errors
from harness.portability.container.writing import packing
from tests.fuzz.target import Target

_FOOT = layout.SKIPPED.size + layout.FOOTER.size


@cache
def _genuine():
    """A whole file, and its manifest."""
    with tempfile.TemporaryDirectory() as folder:
        with packing(path := Path(folder, "file"), "backup") as packer:
            packer.about = {"name": "Ada"}
            packer.add_folder("a")
            packer.add_bytes("a/b", b"content")
            packer.add_link("link", "../outside")
            packer.add_bytes("c/é", b"", program=True)
        data = path.read_bytes()
    length = layout.FOOTER.unpack(data[-layout.FOOTER.size :])[1]
    packed = data[-layout.FOOTER.size - length : -layout.FOOTER.size]
    return data, data[: -_FOOT - length], zstd.decompress(packed)


def check(data):
    """A refusal, or files that match their hashes. Either way nothing is written elsewhere."""
    with tempfile.TemporaryDirectory() as name:
        path, target, outside = (Path(name, each) for each in ("file", "target", "outside"))
        path.write_bytes(data)
        target.mkdir()
        outside.mkdir()
        try:
            container = Container(path, "backup")
            container.about(dict)
            with refusing_file_errors():
                container.unpack(target, wanted=lambda entry: True)
            for entry in container.entries:
                if entry.kind in ("file", "program"):
                    content = (target / path_of(entry)).read_bytes()
                    assert hashlib.sha256(content).hexdigest() == entry.content
        except Refusal:
            pass
        assert sorted(Path(name).iterdir()) == [path, outside, target]
        assert not any(outside.iterdir())


def check_manifest(manifest):
    """A forger would put the hash right, which random changes to a whole file never do."""
    packed = zstd.compress(manifest)
    end = packed + layout.FOOTER.pack(hashlib.sha256(packed).digest(), len(packed), layout.END)
    check(_genuine()[1] + layout.SKIPPED.pack(layout.SKIP, len(end)) + end)


def manifest_seeds():
    manifest = _genuine()[2]
    yield manifest.replace(b'"a/b"', b'"../outside/b"')
    yield manifest.replace(b'"c/', b'"link/')
    yield manifest


TARGETS = {
    "archive": Target(check, lambda: [_genuine()[0]]),
    "archive-manifest": Target(check_manifest, manifest_seeds),
}
