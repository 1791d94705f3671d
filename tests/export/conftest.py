import json

import pytest

from harness.portability.container.reading import Container, path_of
from tests.audiences.conftest import loft, town  # noqa: F401


class Desk:
    """Exports and imports through a world's gateway, with files outside its profile."""

    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "ada.botharness-export"

    async def export(self, world, bot="Ada", **choice):
        self.file.unlink(missing_ok=True)
        return await world.call("export.create", bot_id=bot, path=str(self.file), **choice)

    async def params(self, world, name="Copy", **more):
        shown = await world.call("export.inspect", path=str(self.file))
        return {
            "path": str(self.file),
            "digest": shown["digest"],
            "model": "main",
            "name": name,
        } | more

    async def adopt(self, world, name="Copy", **more):
        return await world.call("export.import", **await self.params(world, name, **more))

    async def remember(self, world, files, bot="Ada"):
        await world.call("memory.status", bot_id=bot)
        folder = world.home.memory((await world.call("bot.get", bot_id=bot))["bot_id"])
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        return folder

    def entries(self):
        contents = Container(self.file, "export").contents()
        return {path_of(entry): b"".join(chunks) for entry, chunks in contents}

    def everything(self):
        about = json.dumps(Container(self.file, "export").about(dict))
        return about + repr(self.entries())

    def lines(self, folder):
        parts = [v for path, v in self.entries().items() if path.startswith(f"archive/{folder}")]
        return [json.loads(line) for part in parts for line in part.splitlines()]


@pytest.fixture
def desk(tmp_path_factory):
    return Desk(tmp_path_factory.mktemp("desk"))
