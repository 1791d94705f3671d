import io
from pathlib import Path

import pytest
import trio
from PIL import Image

from harness import disk
from harness.attachments import records
from tests.attachments.conftest import picture
from tests.kit import papers
from tests.kit.fake_model import call, calls
from tests.kit.world import items, reply, report, results

OPEN, SAVE, IMPORT = (f"channel_attachment_{verb}" for verb in ("open", "save", "import"))


@pytest.fixture
def use(world, model):
    """Have Ada call one tool in a turn of its own. Returns the tool's result."""

    async def use(tool, /, **arguments):
        message_id = await world.send(f"Use {tool}.")
        await model.step(call(tool, **arguments))
        (result,) = results(await model.step(reply("ok")))
        await world.wait(message_id)
        return result

    return use


@pytest.fixture
def given(world, http, model):
    """Send Ada a file, which she acknowledges. Returns its id."""

    async def given(data, name="a.txt"):
        message_id, file_id = await http.share(data, name)
        await model.step(reply("Got it."))
        await world.wait(message_id)
        return file_id

    return given


@pytest.fixture
async def folder(world, tmp_path_factory):
    """One that Ada may read."""
    path = tmp_path_factory.mktemp("granted").resolve()
    await world.call("workspace.grant", bot_id="Ada", path=str(path), orchestrator_writes=False)
    return path


async def test_text_is_read_whole_in_pages(given, use):
    text = "".join(f"第 {n} 行\n" for n in range(6000))
    file_id = await given(text.encode())
    pages = [await use(OPEN, file_id=file_id)]
    while position := pages[-1].get("next"):
        pages.append(await use(OPEN, file_id=file_id, **position))
    assert len(pages) > 1 and "".join(page["text"] for page in pages) == text


async def test_a_document_and_a_windows_file_are_read_as_text(given, use):
    for data in (papers.word("The rent is 900."), "The rent is 900.".encode("utf-16")):
        assert "The rent is 900." in (await use(OPEN, file_id=await given(data)))["text"]


async def test_what_cannot_be_shown_gets_advice(world, given, use):
    for data, code in [(b"PK\3\4\0\0", "binary-file"), (picture(), "no-vision")]:
        file_id = await given(data)
        refused = await use(OPEN, file_id=file_id)
        assert refused["code"] == code and "create_assignment" in refused["message"]
    (world.home.attachments / file_id).unlink()
    assert (await use(OPEN, file_id=file_id))["code"] == "file-missing"


async def test_a_picture_can_be_opened_again(world, http, model):
    await world.add_model(images=True)
    _, file_id = await http.share(picture("JPEG", (40, 30)), "cat.jpg")
    assert OPEN in (await model.step(call(OPEN, file_id=file_id))).tool_names
    (image,) = (await model.step(reply("A red square."))).last.images
    assert Image.open(io.BytesIO(image.data)).size == (40, 30)


async def test_saving_makes_a_separate_copy_and_never_overwrites(world, given, use, folder):
    file_id = await given(b"data", "../../PERSONA.md")
    saved = trio.Path((await use(SAVE, file_id=file_id, path="inbox/a.txt"))["path"])
    assert await saved.read_bytes() == b"data"
    await saved.write_bytes(b"edited")
    await saved.with_name("link").symlink_to(world.home.root / "planted")
    async with await (saved.parents[1] / ".git/config").open("a") as config:
        await config.write("[core]\nhooksPath = hooks\n")
    for path, code in [
        ("hooks/pre-commit", "read-only"),
        ("inbox/a.txt", "file-exists"),
        ("inbox/link", "out-of-reach"),
        (".git/hooks/post-commit", "read-only"),
        (str(folder / "a.txt"), "read-only"),
    ]:
        assert (await use(SAVE, file_id=file_id, path=path))["code"] == code
    assert await saved.read_bytes() == b"edited"
    assert (await use(OPEN, file_id=file_id))["text"] == "data"


async def test_a_save_that_finds_no_room_leaves_no_file(world, given, use, monkeypatch):
    file_id = await given(b"data")
    monkeypatch.setattr(disk, "LEAST_RESERVE_BYTES", 2**62)
    assert (await use(SAVE, file_id=file_id, path="copy.bin"))["code"] == "disk-full"
    assert not list(world.home.root.rglob("copy.bin"))


async def test_an_import_is_independent_and_within_reach(world, use, folder, monkeypatch):
    (folder / "a.txt").write_text("before")
    (folder / "link").symlink_to(world.home.token)
    imported = await use(IMPORT, path=str(folder / "a.txt"))
    (folder / "a.txt").write_text("after!")
    assert imported["name"] == "a.txt"
    assert (await use(OPEN, file_id=imported["file_id"]))["text"] == "before"
    monkeypatch.setattr(records, "MAX_BYTES", 5)
    for path, code in [
        (folder / "a.txt", "too-large"),
        (folder, "not-a-file"),
        (folder / "link", "out-of-reach"),
        (world.home.attachments / imported["file_id"], "out-of-reach"),
    ]:
        assert (await use(IMPORT, path=str(path)))["code"] == code


async def test_a_bot_has_only_the_files_of_its_present_channels(world, http, use):
    await world.add_bot("Bob")
    await world.call("bot.pause", bot_id="Bob")
    await world.call("group.create", name="Team", bot_ids=["Ada", "Bob"])
    await world.call("attention.set", bot_id="Ada", channel_id="Team", mode="silent")
    _, shared = await http.share(b"for the team", to="Team")
    _, private = await http.share(b"for Bob", to="Bob")
    unsent = (await http.upload(b"for nobody"))["file_id"]
    assert (await use(OPEN, file_id=shared))["text"] == "for the team"
    await world.call("group.remove", channel_id="Team", bot_id="Ada")
    for file_id in (shared, private, unsent):
        for tool, arguments in [
            (OPEN, {"file_id": file_id}),
            (SAVE, {"file_id": file_id, "path": "a"}),
            ("channel_send", {"text": "", "file_ids": [file_id]}),
            ("create_assignment", {"purpose": "p", "instructions": "i", "file_ids": [file_id]}),
        ]:
            assert (await use(tool, **arguments))["code"] == "not-found"


async def test_an_assignment_has_only_the_files_that_it_was_given(world, given, model):
    lent, other = await given(b"lent"), await given(b"other")
    await world.send("Go.")
    await model.step(call("create_assignment", purpose="p", instructions="i", file_ids=[lent]))
    orchestrating = await model.next()
    (await model.next_assignment()).answer(calls(*(call(OPEN, file_id=f) for f in (lent, other))))
    request = await model.next_assignment()
    assert [each.get("text") or each["code"] for each in results(request)] == ["lent", "forbidden"]
    assert IMPORT not in request.tool_names

    (created,) = results(orchestrating)
    more = {"assignment_id": created["assignment_id"], "text": "This too.", "file_ids": [other]}
    orchestrating.answer(call("send_assignment_request", **more))
    await model.step(reply("ok"))
    request.answer(call(OPEN, file_id=other))
    assert '{"text":"other"}' in [seen.text for seen in (await model.next_assignment()).messages]


async def test_an_assignment_that_may_read_a_channel_may_read_its_files(world, given, model):
    file_id = await given(b"in the DM")
    await world.send("Go.")
    await model.step(call("create_assignment", purpose="p", instructions="i", read_channel=True))
    (await model.next_assignment()).answer(call(OPEN, file_id=file_id))
    assert results(await model.next_assignment()) == [{"text": "in the DM"}]


async def test_a_bot_has_a_file_worked_on_and_replies_with_the_result(world, http, model):
    message_id, file_id = await http.share(b"1\n2\n", "numbers.txt")
    await model.step(
        calls(
            call("create_assignment", purpose="Sum", instructions="Add up.", file_ids=[file_id]),
            reply("On it."),
        )
    )
    request = await model.next_assignment()
    assert items(request.last)[0]["attachments"][0]["name"] == "numbers.txt"
    assert SAVE in request.tool_names
    request.answer(
        calls(
            call(SAVE, file_id=file_id, path="in.txt"),
            call("read_file", path="in.txt"),
            call("write_file", path="总和.txt", content="3\n"),
        )
    )
    request = await model.next_assignment()
    saved, read, _ = results(request)
    assert read["text"] == "1\n2\n"
    request.answer(report("completed", str(Path(saved["path"]).with_name("总和.txt"))))

    request = await model.next()
    request.answer(call(IMPORT, path=items(request.last)[0]["text"]))
    request = await model.next()
    (imported,) = results(request)
    request.answer(call("channel_send", text="", file_ids=[imported["file_id"]], end_turn=True))
    assert await world.wait(message_id) == "done"
    answer = (await world.timeline())[-1]
    assert answer["attachments"] == [imported] and imported["name"] == "总和.txt"
    assert (await http.get(answer["message_id"], imported["file_id"])).content == b"3\n"
