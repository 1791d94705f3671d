from tests.shell.bots import Runner


async def test_a_command_runs_in_the_folder_given_and_says_where_a_file_is(world, ada, project):
    (project / "it's here.sh").write_text("echo ran")
    (project / "sub dir").mkdir()
    await world.call("workspace.grant", bot_id="Ada", path=str(project))
    own = await Runner.of_orchestrator(world)
    assert (await own.run("pwd", folder=f"{project}/sub dir"))["output"] == f"{project}/sub dir\n"
    lost = await own.run('bash "it\'s here.sh"')
    assert lost["exit_status"] and f"{project}/it's here.sh" in lost["notes"][0]
    nowhere = await own.run("touch made", folder="$(touch made)")
    assert nowhere["notes"][0].startswith("Nothing was run")
    assert (await own.run("ls"))["output"] == "PERSONA.md\n"
    assert b'"unsandboxed"' not in own.request.raw
    await own.run("python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", 9))'")
    assert b'"unsandboxed"' in own.request.raw


async def test_a_command_moves_to_a_grant_only_for_a_file_that_the_human_named(world, ada, project):
    (project / "hello.sh").write_text("#!/bin/sh\npwd")
    (project / "hello.sh").chmod(0o755)
    (project / "build").mkdir()
    await world.call("workspace.grant", bot_id="Ada", path=str(project))
    own = await Runner.of_orchestrator(world)
    for folder in (str(project), f"{project}/hello.sh", "hello.sh"):
        assert (await own.run("hello.sh", folder=folder))["output"] == f"{project}\n"
    await world.send("请运行hello.sh。Then test the build.")
    await own.run("rm -rf build")
    assert (project / "build").exists()
    ran = await own.run("sh ./hello.sh")
    assert (ran["output"], ran["notes"]) == (f"{project}\n", [f"It ran in {project}."])
