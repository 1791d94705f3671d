from tests.kit.fake_model import say


def failures(ran):
    return [line.split(":")[0] for line in ran.lines if line.startswith("FAIL")]


async def test_doctor_names_each_fault_with_its_fix(world, quick):
    world.fake.script = lambda _: say("ok")
    sound = await quick("doctor")
    assert set(failures(sound)) <= {"FAIL Sandbox"}
    assert any(line.startswith("ok Model ") for line in sound.lines)

    await world.call(
        "model.add", name="gone", api="openai", base_url=world.fake.base_url + "/x", model="m"
    )
    bot = await world.call("bot.get", bot_id="Ada")
    control = world.home.memory(bot["bot_id"]) / ".git"
    control.mkdir(parents=True, exist_ok=True)
    (control / "HEAD").write_text("garbage")
    ran = await quick.fails("unhealthy", "doctor")
    assert set(failures(ran)) - {"FAIL Sandbox"} == {"FAIL Memory of Ada", "FAIL Model gone"}
    assert "model update gone" in ran.out
    assert "fsck" in ran.out
    findings = (await quick.fails("unhealthy", "doctor", "--json")).json["error"]["findings"]
    assert all(finding["fix"] for finding in findings if not finding["ok"])
    (memory,) = (each for each in findings if each["bot_id"] == bot["bot_id"])
    assert str(control.parent) in memory["on_host"]
    assert "/" not in memory["detail"] + memory["fix"]

    assert str(control.parent) in (await quick.fails("memory-broken", "memory", "log", "Ada")).err
    await quick.fails("confirmation-required", "memory", "new-history", "Ada")
    await quick("memory", "new-history", "Ada", "--yes")
    assert "FAIL Memory of Ada" not in failures(await quick.fails("unhealthy", "doctor"))


async def test_doctor_says_how_to_start_a_host_that_is_down(fresh):
    assert " start" in (await fresh.fails("host-not-running", "doctor")).err


async def test_doctor_and_storage_show_what_takes_the_space_and_clear_it(world, quick):
    world.fake.script = lambda _: say("ok")
    (folder := world.home.output("ses_1")).mkdir(parents=True)
    for name in ("page_1.txt", "replaced_1"):
        (folder / name).write_bytes(bytes(2 * 2**20))
    assert "Spilled output and fetched pages 2.0 MB 2.0 MB output" in (await quick("storage")).lines
    told = (await quick("doctor", "--clear")).out
    assert "Freed 2.0 MB." in told
    assert "storage clear scratch saved" in told
    await quick.fails("confirmation-required", "storage", "clear", "saved")
    await quick.fails("invalid-params", "storage", "clear", "memory")
    assert (await quick("storage", "clear", "saved", "--yes")).lines == ["Freed 2.0 MB."]
    await quick.fails("not-found", "storage", "clear-scratch", "ses_1", "--yes")
