"""A purge takes from files only what the reading turns put there, and names what it leaves."""

import trio

from actors.admin import purges
from harness.portability.backup import restoring, saving
from tests.kit.fake_model import call
from tests.kit.world import Puppet, open_world, reply, report
from tests.purge.test_purge import SECRET, WORD, purge, upload
from tests.purge.test_reading_turns import OWN, of, turn

LONG = "A line that is long enough to be unmistakable."
LITERAL = f"and the {WORD} key lies under the mat"


def contents(folder):
    return {each.name: each.read_text() for each in folder.iterdir()}


async def test_nothing_of_the_humans_goes_and_no_purged_text_comes_back(tmp_path):
    (work := tmp_path / "work").mkdir()
    before = {
        "overwritten": "A year of work.\n",
        "twice": f"{LONG}\nOld.\n",
        "number": "timeout = 5\n",
        "shortened": "One. Two.\n",
        "cleaned": f"{LITERAL}\n",
        "added": f"{LITERAL}\n",
        "every": "a\nb\na\n",
    }
    for name, text in before.items():
        (work / name).write_text(text)

    def edit(name, old, new, **more):
        return call("edit_file", path=f"{work}/{name}", old_text=old, new_text=new, **more)

    async with open_world(tmp_path / "home", puppet := Puppet()) as world:
        await world.call("workspace.grant", bot_id="Ada", path=str(work))
        await turn(world, puppet, "First.", call("remember", text="Stays."), reply("Yes."))
        file_id = await upload(world, b"An attachment.")
        calls = [
            call("remember", text="Stays."),
            call("write_file", path=f"{work}/overwritten", content="A year of work.\nMore.\n"),
            edit("twice", "Old.", LONG),
            edit("number", "timeout = 5", "timeout = 10"),
            edit("shortened", "One. Two.", "One."),
            edit("cleaned", LITERAL, "Taken out."),
            edit("added", "", OWN),
            edit("every", "a", OWN, replace_all=True),
            call("write_file", path=f"{work}/made", content="It is a draft."),
            edit("made", "draft", OWN),
            call("write_file", path=f"{work}/grown", content=f"{OWN}\n"),
            call("channel_attachment_save", file_id=file_id, path=f"{work}/saved"),
            call("channel_attachment_save", file_id=file_id, path=f"{work}/annotated"),
        ]
        message_id, _ = await turn(world, puppet, SECRET, *calls, reply("Ok."), file_ids=[file_id])
        (work / "number").write_text("timeout = 100\n")
        (work / "grown").write_text(f"{OWN}\nMine.\n")
        (work / "annotated").write_text("An attachment. Mine.")
        expected = contents(work) | {name: before[name] for name in ("added", "every")}
        expected["grown"] = "[purged]\nMine.\n"
        del expected["made"], expected["saved"]

        found = await purge(world, of(message_id))

        assert contents(work) == expected
        listed = [each["excerpt"] for each in found["published"]]
        assert listed == [
            *(f"{work}/{name}" for name in ("added", "every", "made", "grown", "saved")),
            "Ok.",
        ]
        staying = ("overwritten", "twice", "number", "cleaned", "annotated")
        assert found["not_undone"] == [f"{work}/{name}" for name in staying]
        assert [each["path"] for each in found["files"]] == [f"{work}/added", f"{work}/annotated"]
        _, request = await turn(world, puppet, "Well?", reply("Yes."))
        assert "Stays." in next(world.home.memories.glob("*/NOTES.md")).read_text()
        assert WORD.encode() not in request.raw


async def test_a_file_that_the_report_did_not_list_stays_and_is_named(tmp_path):
    (work := tmp_path / "work").mkdir()
    async with open_world(tmp_path / "home", puppet := Puppet()) as world:
        await world.call("workspace.grant", bot_id="Ada", path=str(work))
        selection = of(message_id := await world.send(SECRET))
        await puppet.step(call("write_file", path=f"{work}/early", content=OWN))
        waiting = await puppet.next()
        confirmation = (await world.call("purge.report", selection=selection))["confirmation"]
        waiting.answer(call("write_file", path=f"{work}/late", content=OWN))
        await puppet.step(reply("Done."))
        await world.wait(message_id)

        error = await world.refusal("purge.run", selection=selection, confirmation=confirmation)

        assert "The purge is done" in str(error) and "late: it was written after" in str(error)
        assert contents(work) == {"late": OWN}


async def test_a_replay_undoes_what_was_listed_and_a_restore_names_it(tmp_path, monkeypatch):
    async def cut_short(*_):
        raise OSError(28, "No space left on device")

    (work := tmp_path / "work").mkdir()
    async with open_world(tmp_path / "home", puppet := Puppet()) as world:
        await world.call("workspace.grant", bot_id="Ada", path=str(work))
        writing = call("write_file", path=f"{work}/a", content=OWN)
        selection = of((await turn(world, puppet, SECRET, writing, reply("Done.")))[0])
        await trio.to_thread.run_sync(saving.save, world.home, tmp_path / "backup")
        confirmation = (await world.call("purge.report", selection=selection))["confirmation"]
        monkeypatch.setattr(purges._Purge, "_carry_out", cut_short)

        error = await world.refusal("purge.run", selection=selection, confirmation=confirmation)

        assert (error.code, contents(work)) == ("purge-unfinished", {})
        (work / "a").write_text(OWN)
        await world.crash()
        summary = restoring.restore(world.home, tmp_path / "backup", replace=True)
        assert (summary.unpurged, contents(work)) == ((f"{work}/a",), {"a": OWN})


async def test_an_assignments_later_work_stays_in_its_folder(tmp_path):
    async def works(text, asking, name):
        message_id = await world.send(text)
        await puppet.step(asking)
        await puppet.step(reply("On it."))
        (await puppet.next_assignment()).answer(call("write_file", path=name, content=name))
        (await puppet.next_assignment()).answer(report("completed", "Written."))
        await puppet.step(reply("Done."))
        await world.settle()
        return message_id

    async with open_world(tmp_path, puppet := Puppet()) as world:
        starting = call("create_assignment", purpose="Draw", instructions="Go.")
        message_id = await works(SECRET, starting, "first")
        (assignment,) = (await world.call("assignment.list", bot_id="Ada"))["assignments"]
        again = call("send_assignment_request", assignment_id=assignment["assignment_id"], text="2")
        await works("Something else.", again, "second")
        folder = next(tmp_path.rglob("second")).parent

        found = await purge(world, of(message_id))
        await world.restart()

        assert (contents(folder), found["not_undone"]) == ({"second": "second"}, [str(folder)])
        assert "scratch" not in world.home.purge_ledger.read_text()


async def test_an_assignments_file_is_listed_or_named_once_its_grant_is_gone(tmp_path):
    (work := tmp_path / "work").mkdir()
    async with open_world(tmp_path / "home", puppet := Puppet()) as world:
        grant_id = (await world.call("workspace.grant", bot_id="Ada", path=str(work)))["grant_id"]
        selection = of(await world.send(SECRET))
        await puppet.step(
            call("create_assignment", purpose="A", instructions="B", grant_id=grant_id)
        )
        await puppet.step(reply("On it."))
        (await puppet.next_assignment()).answer(call("write_file", path="a", content=OWN))
        (await puppet.next_assignment()).answer(report("completed", "Written."))
        await puppet.step(reply("Done."))
        await world.settle()
        listed = (await world.call("purge.report", selection=selection))["published"]
        assert f"{work}/a" in [each["excerpt"] for each in listed]
        await world.call("workspace.revoke", grant_id=grant_id)

        found = await purge(world, selection)

        assert (found["not_undone"], contents(work)) == (["a"], {"a": OWN})
