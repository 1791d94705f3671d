"""Real GTK and Qt programs, on the virtual desktop."""

import shlex
import sys
from functools import partial
from pathlib import Path

from actors.devices.drivers import IDLE_SECONDS
from tests.computer.operating import Operator, holds
from tests.kit.waiting import pass_time
from tests.kit.world import eventually

# More kinds of character than a keyboard has spare keys.
TEXT = "Grüße, 北京! " + "".join(map(chr, range(0x4E00, 0x4E30))) + "\n"


async def is_running(world):
    return (await world.call("computer.status", bot_id="Ada"))["running"]


async def test_a_bot_opens_edits_and_saves_with_gtk_and_with_qt(world, clock, tmp_path):
    ada = await Operator.of(world)
    (home,) = world.home.desktops.iterdir()
    await ada("write_file", path="draft.txt", content="first\n")
    for name in ("gtk.txt", "qt.txt"):
        await ada.do("put_file", path="draft.txt", name=name)
    assert await ada.refusal("computer_put_file", path="draft.txt", name="qt.txt") == "file-exists"

    await ada.do("start", command="l3afpad &")
    await ada.see("menu: File")
    gtk, menu = ada.find("window active"), ada.find("menu: File")
    await ada.do("click", ref=menu)
    await ada.see("menuitem: Open")
    assert await ada.refusal("computer_type", ref=ada.find("text"), text="q") == "covered"
    await ada.do("click", ref=ada.find("menuitem: Open"))
    await ada.see("button: Cancel", "Open your personal folder")
    assert await ada.refusal("computer_click", ref=menu) == "stale-ref"
    await ada.do("click", ref=ada.find("item.*: Open your personal folder"))
    await ada.see("gtk.txt")
    await ada.do("click", ref=ada.find("cell.*: gtk.txt"), how="double")
    await ada.see("= first")
    assert (
        await ada.refusal("computer_type", ref=ada.find("text"), text="\x1b") == "invalid-arguments"
    )
    assert (await ada.do("observe", find="no such"))["outline"] == "No line has that text."
    await ada.do("press_key", key="Control+End")
    await ada.do("type", text=TEXT)
    await ada.do("press_key", key="Control+s")
    await holds(home / "gtk.txt", f"first\n{TEXT}")

    await ada.do("start", command="featherpad")
    await ada.see("button: Open", "menuitem: File")
    await ada.do("click", ref=ada.find("menuitem.*: File"))
    await ada.see("menuitem: Quit")
    # The menu lies over the button, and one of its items would get the click.
    assert await ada.refusal("computer_click", ref=ada.find("button: Open")) == "covered"
    await ada.do("press_key", key="Esc")
    await ada.see("menuitem: Quit", gone=True)
    await ada.do("click", ref=ada.find("button: Open"))
    await ada.see("qt.txt")
    await ada.do("click", ref=ada.find("cell.*: qt.txt"), how="double")
    await ada.see("= first")
    await ada.do("type", ref=ada.find("text.* = first"), text=TEXT)
    await ada.do("click", ref=ada.find("button.*: Save]"))
    await holds(home / "qt.txt", TEXT)
    copied = await ada.do("get_file", name="qt.txt", path="done.txt")
    await holds(Path(copied["path"]), TEXT)

    await ada.do("window", ref=gtk)
    await ada.see("menu: File")
    await ada.do("window", ref=gtk, action="close")
    await ada.see("gtk.txt", gone=True)

    # It sees no other folder, has no network, and ends when idle. Its files and no ref last.
    (tmp_path / "outside").touch()
    looked = await ada.do(
        "start", command=f"cat {tmp_path}/outside {copied['path']}; cat /proc/net/dev"
    )
    assert looked["note"].count("No such file") == 2
    assert [line.split()[0] for line in looked["note"].splitlines()[4:]] == ["lo:"]
    await pass_time(clock, IDLE_SECONDS + 10)
    await eventually(partial(is_running, world), False)


async def test_passwords_stay_hidden_and_the_human_takes_over(world):
    rpc = world.rpc
    await world.call("computer.watch", bot_id="Ada")
    ada = await Operator.of(world)
    (home,) = world.home.desktops.iterdir()
    (home / "login.py").write_bytes(Path(__file__).with_name("login.py").read_bytes())
    await ada.do("start", command=f"{shlex.quote(sys.executable)} login.py")
    await ada.see("password", "slider")
    field, slider = ada.find("password"), ada.find("slider")
    await ada.do("type", ref=field, text="Hunter-2000", submit=True)
    await holds(home / "typed", "Hunter-2000")
    await ada.do("type", text="Second-Word", submit=True)
    await holds(home / "typed", "Hunter-2000Second-Word")
    await ada.do("type", ref=ada.find("text"), text="ada\tThird-Word\r")
    await holds(home / "typed", "Third-Word")
    await ada.do("drag", ref=slider, to_x=1200, to_y=400)
    await ada.see("= 100]")
    await ada.do("scroll", ref=slider, down=3)
    await ada.see("= 100]", gone=True)
    assert await ada.refusal("computer_type", ref=slider, text="x") == "not-editable"
    assert await ada.refusal("computer_click", x=5000, y=1) == "invalid-arguments"
    await ada.do("type", ref=field, text="")

    await rpc.until(lambda: rpc.notifications("computer.frame"))
    frame = rpc.notifications("computer.frame")[-1]
    assert (frame["width"], frame["height"], frame["jpeg"][:4]) == (1280, 800, "/9j/")
    ada.begin("computer_wait", seconds=30)
    await world.call("computer.pause", bot_id="Ada")
    assert (await ada.results())[0]["code"] == "computer-paused"
    seen = len(rpc.notifications("computer.frame"))
    events = [{"type": "text", "text": "The Human's"}, {"type": "key", "key": "Enter"}]
    await world.call("computer.input", bot_id="Ada", events=events)
    await holds(home / "typed", "The Human's")
    await rpc.until(lambda: len(rpc.notifications("computer.frame")) > seen)
    assert (await world.call("computer.status", bot_id="Ada"))["awaited"]
    await world.call("computer.resume", bot_id="Ada")
    assert await ada.refusal("computer_press_key", key="Enter") == "observe-first"

    # The driver is the parent of what it starts.
    assert await ada.refusal("computer_start", command="kill -9 $PPID; sleep 9") == "computer-gone"
    await eventually(partial(is_running, world), False)
    assert "The Human's" in (await ada.do("start", command="A='Fourth Word' cat typed"))["note"]
    assert await ada.refusal("computer_click", ref=field) == "stale-ref"

    trail = await world.call("computer.audit", bot_id="Ada")
    assert {("type", "11 characters", "ok"), ("start", "cat", "ok")} <= {
        (each["action"], each["detail"], each["outcome"]) for each in trail["entries"]
    }

    for password in ("Hunter-2000", "Second-Word", "Third-Word"):
        assert password not in str([trail, ada.request.raw])
    await world.call("computer.stop", bot_id="Ada", erase=True)
    assert not home.exists()
