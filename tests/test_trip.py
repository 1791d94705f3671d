import re
import sys
from pathlib import Path

from tests.kit.fake_model import say

ROOT = Path(__file__).parents[1]
PACKAGES = tuple(f"{ROOT / package}/" for package in ("harness", "actors", "gateway"))


def files_in_the_table():
    page = (ROOT / "docs" / "contributing" / "architecture.md").read_text()
    table = page.partition("## The trip of a DM")[2].partition("| Step |")[2].partition("\n\n")[0]
    named = re.findall(r"`([\w/]+/)\{?([\w,]+)\}?\.py`", table)
    return {f"{folder}{name}.py" for folder, names in named for name in names.split(",")}


async def test_the_architecture_page_names_each_file_that_a_dm_enters(clock, world):
    world.fake.script = lambda request: say("Hello.")
    await world.call("channel.subscribe", channel_id="Ada")
    for _ in range(2):
        await world.ask("to warm up")
    await world.settle()
    entered = set()
    sys.setprofile(lambda frame, event, _: entered.add(frame.f_code.co_filename))
    try:
        await world.send("Hi.")
        await world.rpc.until(lambda: len(world.rpc.notifications("channel.message")) == 6)
    finally:
        sys.setprofile(None)
    ours = {str(Path(each).relative_to(ROOT)) for each in entered if each.startswith(PACKAGES)}
    assert ours == files_in_the_table()
