async def test_an_asset_lists_the_stories_that_use_it(world):
    async def create(kind, name, **more):
        content = {"kind": kind, "name": name, **more}
        return (await world.call("library.create", content=content))["asset_id"]

    async def titles(asset_id):
        found = await world.call("story.list", asset_id=asset_id)
        return {each["title"] for each in found["stories"]}

    card, other = await create("card", "Mira", world="ÉCOLE"), await create("card", "Kit")
    named, chosen = await create("book", "école"), await create("book", "Sea")
    linked, persona = await create("book", "Own", card_id=other), await create("persona", "Me")
    for title, resources in {
        "with": {"card": card},
        "without": {"card": card, "card_books": False, "lorebooks": [chosen]},
        "other": {"card": other, "persona": persona},
    }.items():
        await world.call("story.create", profile={"title": title, "resources": resources})
    assert [await titles(each) for each in (card, named, chosen, linked, persona, "gone")] == [
        {"with", "without"},
        {"with"},
        {"without"},
        {"other"},
        {"other"},
        set(),
    ]
