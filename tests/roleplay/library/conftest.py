import pytest

from tests.attachments.conftest import Http


class Library(Http):
    async def bring(self, data, name="file", **more):
        file_id = (await self.upload(data, name))["file_id"]
        return await self._world.call("library.import", file_id=file_id, **more)

    async def fetch(self, asset_id, rest="export", **params):
        return await self.request("GET", f"/library/{asset_id}/{rest}", params)

    async def names(self, **query):
        return [
            each["name"] for each in (await self._world.call("library.list", **query))["assets"]
        ]

    async def edit(self, asset_id, **fields):
        asset = await self._world.call("library.get", asset_id=asset_id)
        change = {"expected_revision": asset["revision"], "content": asset["content"] | fields}
        return await self._world.call("library.update", asset_id=asset_id, **change)

    async def bulk_rows(self):
        sql = (
            "SELECT (SELECT count(*) FROM library_entries) + (SELECT count(*) FROM library_pieces)"
        )
        return self._world.runtime.database.peek(lambda db: db.value(sql))


@pytest.fixture
def library(world):
    return Library(world)
