import base64
import io
import json
import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from harness.errors import Refusal
from harness.quoting import quoted
from harness.workspace import images, pages
from harness.workspace.pages import TextPosition
from tests.kit.hands import Hands


async def test_a_file_is_read_whole_or_by_lines(use, project):
    (project / "a.txt").write_text("\ufeffone\ntwo\nthree")
    assert await use("read_file", path="a.txt") == {"text": "one\ntwo\nthree"}
    page = await use("read_file", path="a.txt", line=2, limit=1)
    assert (page["text"], page["next"]) == ("two\n", {"line": 3})
    assert "only 3 lines" in (await use("read_file", path="a.txt", line=9))["message"]
    assert await use.refusal("read_file", path="b.txt") == "not-found"


async def test_next_leads_through_a_file_with_a_very_long_line(use, project):
    text = "short\n" + '北京"' * 7000 + "\nend\n"
    (project / "a.txt").write_text(text)
    read, page = [], {"next": {}}
    while "next" in page:
        page = await use("read_file", path="a.txt", **page["next"])
        read.append(page["text"])
    assert "".join(read) == text
    assert len(read) > 2


@given(st.lists(st.tuples(st.sampled_from('a\n\r"é北😀\x01\u2028'), st.integers(1, 900))))
def test_pages_fit_their_room_and_add_up_to_the_text(runs):
    content = "".join(character * count for character, count in runs).encode()
    at, offset = TextPosition(1), 0
    while at:
        assert sum(len(line) + 1 for line in content.split(b"\n")[: at.line - 1]) == (
            offset - at.column
        )
        page = pages.cut(content[offset:], at, 1000)
        assert len(quoted(page).encode()) <= 1000
        assert content[offset:].startswith(page.text.encode())
        at, offset = page.next, offset + len(page.text.encode())
    assert offset == len(content)


async def test_only_a_far_line_of_a_large_file_needs_a_worker(use, world, project):
    (project / "log").write_text("".join(f"line {n}\n" for n in range(1, 400_001)))
    ran, run = [], world.runtime.workers.run
    world.runtime.workers.run = lambda *arguments: ran.append(arguments) or run(*arguments)
    assert (await use("read_file", path="log", limit=1))["text"] == "line 1\n"
    await use("write_file", path="small", content="a")
    await use("edit_file", path="small", old_text="a", new_text="b")
    assert ran == []
    assert await use("read_file", path="log", line=400_000) == {"text": "line 400000\n"}
    assert len(ran) == 1


async def test_a_folder_gives_its_listing_in_pages(use, project):
    (project / "src").mkdir()
    (project / "link").symlink_to("src")
    assert await use("read_file", path=".") == {"entries": ["link@", "src/"]}
    for number in range(1500):
        (project / f"src/{number:04}").touch()
    page = await use("read_file", path="link", line=1001, limit=2)
    assert page == {"entries": ["1000", "1001"], "next": {"line": 1003}, "total": 1500}


async def test_what_is_not_utf8_text_says_so(use, project):
    (project / "a.bin").write_bytes(b"\x7fELF\0\0")
    (project / "old.txt").write_bytes("café".encode("latin-1"))
    os.mkfifo(project / "pipe")
    assert await use.refusal("read_file", path="a.bin") == "binary-file"
    assert "not UTF-8" in (await use("read_file", path="old.txt"))["note"]
    assert await use.refusal("read_file", path="pipe") == "not-a-file"
    assert await use.refusal("write_file", path="pipe", content="") == "not-a-file"
    assert await use.refusal("grep", pattern="a", path="pipe") == "not-a-file"


async def test_an_image_is_refused_for_a_model_without_vision(use, project):
    Image.new("RGB", (8, 8)).save(project / "a.png")
    assert await use.refusal("read_file", path="a.png") == "no-vision"


async def test_an_image_reaches_a_model_with_vision(world, project):
    Image.new("RGB", (8, 8)).save(project / "a.png")
    await world.add_model("seeing", images=True)
    await world.call("bot.update", bot_id="Ada", model="seeing")
    await world.call("workspace.grant", bot_id="Ada", path=str(project))
    ada = await Hands.of_orchestrator(world)
    await ada("read_file", path=str(project / "a.png"))
    assert "data:image/png;base64," in json.dumps(json.loads(ada.request.raw)["messages"])


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_a_large_image_is_scaled_down(reach, project, kind):
    noise = Image.frombytes("L", (3200, 800), random.Random(1).randbytes(3200 * 800))
    noise.save(project / f"a.{kind}", method=0)
    content = base64.b64decode((image := images.load_file(reach, f"a.{kind}")).data)
    shown = Image.open(io.BytesIO(content))
    assert (shown.size, shown.get_format_mimetype()) == ((1568, 392), image.mime)
    assert len(content) <= images.MAX_BYTES


def test_a_photo_is_turned_upright(reach, project):
    (exif := Image.Exif())[0x0112] = 6
    Image.new("RGB", (40, 20)).save(project / "a.jpg", exif=exif)
    content = base64.b64decode(images.load_file(reach, "a.jpg").data)
    assert Image.open(io.BytesIO(content)).size == (20, 40)


def test_a_damaged_or_huge_image_never_reaches_a_model(reach, project):
    Image.effect_noise((200, 200), 50).save(project / "cut.png")
    os.truncate(project / "cut.png", 2000)
    Image.new("1", (9000, 9000)).save(project / "huge.png")
    (project / "text.png").write_text("hello")
    with pytest.raises(Refusal, match="damaged"):
        images.load_file(reach, "cut.png")
    with pytest.raises(Refusal, match="pixels"):
        images.load_file(reach, "huge.png")
    assert images.load_file(reach, "text.png") is None
