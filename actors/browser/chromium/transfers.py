"""Files on their way between the host and the browser's own disk."""

import shutil
from pathlib import Path

import trio

from actors.browser.actions import Upload
from actors.browser.chromium import file_cache
from harness.ids import BotId

FOLDER = "transfers"  # In the profile's. It is emptied when the browser starts and ends.


class Transfers:
    """For a browser on the host."""

    def __init__(self, profile: Path) -> None:
        self.here = profile / FOLDER
        self.there = self.here  # As the browser has it. It saves downloads there.

    async def give(self, bot_id: BotId, upload: Upload) -> list[str]:
        """Returns the paths of the copies, as the browser has them."""
        folder = await trio.to_thread.run_sync(file_cache.make_room, self.here / bot_id)
        return list(map(str, await upload.stage(folder)))

    async def take(self, name: str, to: Path, most_bytes: int) -> None:
        await trio.to_thread.run_sync(shutil.move, self.there / name, to)

    async def discard(self, name: str) -> None:
        await trio.to_thread.run_sync(file_cache.discard, self.there / name)
