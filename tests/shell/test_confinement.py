"""Every secret, file and listener here is a decoy that the test made."""

import os
import shlex
import socket
import sys
import venv
from pathlib import Path

import pytest
import trio

from tests.kit.real_world import open_real_world
from tests.shell.bots import Ada

SECRET = "decoy-7f3a-secret"


def python(script):
    return shlex.join([sys.executable, "-c", script])


def write(path, text=SECRET, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


async def test_a_command_runs_unasked_in_its_folder(ada, project):
    worker = await ada.assignment(project)

    result = await worker.run("pwd; echo made > file; echo oops >&2; exit 4")

    assert result == {"exit_status": 4, "output": f"{project}\noops\n"}
    assert (project / "file").read_text() == "made\n"
    assert await ada.audit() == []


async def test_nothing_outside_the_grant_is_read_or_written(ada, project, tmp_path):
    outside = write(tmp_path / "outside/file")
    (project / "link").symlink_to(outside.parent)
    worker = await ada.assignment(project)

    await worker.fails_at(
        f"cat {outside}",
        "cat ../outside/file",
        "cat link/file",
        f"ln {outside} hard",
        f"echo x > {outside}",
        "echo x > link/new",
        f"cat /proc/1/root{outside}",
        "test -w /usr",
        "test -w /",
        "test -w /etc/passwd",
        f"test -w {sys.prefix}/bin",
        "test -e /etc/shadow",
        "test -e /etc/ssh/ssh_config.d",
        "test -e /etc/ssl/private",
    )
    await worker.output("echo x > ../beside")

    assert list(outside.parent.iterdir()) == [outside]
    assert outside.read_text() == SECRET
    assert not (tmp_path / "beside").exists()


async def test_the_orchestrator_reads_its_grants_and_writes_where_allowed(ada, project):
    write(project / "free/file", "a")
    write(project / "free/deep/kept/file", "b")
    await ada.grant(project, orchestrator_writes=False)
    await ada.grant(project / "free")
    await ada.grant(project / "free/deep/kept", orchestrator_writes=False)
    boss = await ada.orchestrator()

    assert await boss.output(f"touch note; cd {project}/free; touch new; cat file") == "a"
    await boss.fails_at(
        f"touch {project}/new",
        f"touch {project}/free/deep/kept/new",
        f"mv {project}/free/deep {project}/free/moved",
    )


async def test_a_grant_swapped_for_a_link_opens_nothing(ada, project, tmp_path):
    outside = write(tmp_path / "outside/file")
    worker = await ada.assignment(project)
    project.rmdir()
    project.symlink_to(outside.parent)

    assert (await worker.run("cat file"))["code"] == "not-found"


async def test_a_link_swapped_in_as_the_sandbox_starts_redirects_no_mount(
    ada, project, tmp_path, monkeypatch
):
    outside = write(tmp_path / "outside/file")
    write(project / "file", "granted")
    worker = await ada.assignment(project)
    await worker.output("true")
    open_process = trio.lowlevel.open_process

    async def swap_first(argv, **options):
        if "--args" in argv:
            project.rename(tmp_path / "moved")
            project.symlink_to(outside.parent)
        return await open_process(argv, **options)

    monkeypatch.setattr(trio.lowlevel, "open_process", swap_first)

    assert await worker.output("cat file") == "granted"


async def test_no_secret_of_the_host_is_found_even_under_a_grant_that_holds_the_profile(tmp_path):
    profile = tmp_path / "data/profile"
    async with open_real_world(profile, key=SECRET, env={"OPENAI_API_KEY": SECRET}) as world:
        ada = Ada(world)
        await ada.need_sandbox()
        worker = await ada.assignment(tmp_path, memory="write")

        seen = await worker.output(
            "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr -d '\\0' | tail -c 3000; "
            "find . -type f -not -path '*/.git/*' -exec cat {} +"
        )
        assert set((await worker.output(f"ls -A {profile}")).split()) <= {"memory", "output"}
        await worker.output(f"cd {profile}/memory/* && touch note")
        await worker.fails_at("mv data moved", f"mv {profile} moved", f"touch {profile}/new")
        environments = await worker.run("grep -ls decoy-7f3[a] /proc/[0-9]*/environ")
        worker.begin("env", access="unsandboxed")
        await ada.decide(True)
        seen += (await worker.result())["output"]

        assert environments["output"] == ""
        assert seen.count("\nPATH=") >= 2
        assert SECRET not in seen
        assert world.endpoint.token not in seen


async def test_a_command_has_no_privilege_and_sees_only_itself(ada, project):
    worker = await ada.assignment(project)

    status = await worker.output("grep -E 'CapEff|CapBnd|NoNewPrivs|Seccomp:' /proc/self/status")
    assert [int(word, 16) for word in status.split()[1::2]] == [0, 0, 1, 2]
    assert len((await worker.output("echo /proc/[0-9]*")).split()) == 4  # With three helpers.
    assert await worker.output("ls /proc/$$/fd; true") == "0\n1\n2\n"
    assert await worker.output("cut -d' ' -f6 /proc/self/stat") != "0\n"  # Its own session.
    await worker.fails_at("unshare --user true", "test -w /proc/sys/kernel/hostname")
    keyctl = {"x86_64": 250, "aarch64": 219}[os.uname().machine]
    own_keyring = f"import ctypes; assert ctypes.CDLL(None).syscall({keyctl}, 0, -1, 1) > 0"
    await worker.fails_at(python(own_keyring))
    await worker.output(python("import threading; threading.Thread(target=print).start()"))


async def test_the_network_is_closed_until_the_human_opens_it(ada, project, tmp_path):
    outside = write(tmp_path / "outside")
    worker = await ada.assignment(project)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"echo hi > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        await worker.fails_at(connect)

        worker.begin(connect, access="network")
        await ada.decide(False)
        assert (await worker.result())["code"] == "denied"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

        command = f"{connect} && test ! -e {outside}"
        worker.begin(command, access="network")
        asked = await ada.decide(True)
        assert (await worker.result())["exit_status"] == 0
        assert (asked["power"], asked["input"]) == ("network", command)
        listener.accept()[0].close()


@pytest.mark.parametrize("writes", [True, False])
async def test_a_socket_in_a_grant_takes_no_connection(ada, project, writes):
    await ada.grant(project, orchestrator_writes=writes)
    boss = await ada.orchestrator()
    connect = "import socket; s = socket.socket(socket.AF_UNIX); s.connect({!r})".format
    own = "import socket; own = socket.socket(socket.AF_UNIX); own.bind('/tmp/s'); own.listen(); "
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(project / "s"))
        listener.listen()
        await boss.fails_at(python(connect(str(project / "s"))))
    await boss.output(python(own + connect("/tmp/s")))


async def test_pytest_runs_in_a_granted_project(ada, project):
    write(project / "test_sum.py", "def test_sum():\n    assert 1 + 1 == 3\n")
    worker = await ada.assignment(project)

    result = await worker.run(f"{sys.executable} -m pytest -q -p no:hypothesispytest")

    assert result["exit_status"] == 1
    assert "1 failed" in result["output"]


async def test_toolchains_in_the_home_work_and_the_rest_of_it_is_hidden(
    ada, project, tmp_path, monkeypatch
):
    home = tmp_path / "home"
    programs = [
        ".pyenv/versions/3/bin/snake",
        ".rustup/toolchains/stable/bin/rust",
        ".nvm/versions/node/v22/lib/node_modules/npm/cli",
        "miniconda/bin/conda",
        "sdk/go/pkg/tool/compile",
        ".local/share/uv/tools/lint/bin/lint",
    ]
    for program in programs:
        write(home / program, f"#!/bin/sh\necho {Path(program).name}\n", 0o755)
    for shim, program in ((".pyenv/shims/snake", 0), (".cargo/bin/rust", 1), ("sdk/go/bin/go", 4)):
        write(home / shim, f"#!/bin/sh\nexec ~/{programs[program]}\n", 0o755)
    for link, program in ((".nvm/versions/node/v22/bin/npm", 2), (".local/bin/lint", 5)):
        (home / link).parent.mkdir()
        (home / link).symlink_to(home / programs[program])
    write(home / "miniconda/conda-meta/history")
    write(home / ".local/share/uv/tools/lint/pyvenv.cfg", "")
    write(home / ".local/lib/python3.11/site-packages/x.py", "")
    venv.create(home / "app", symlinks=True)
    (home / "current").symlink_to("app")
    secrets = [
        ".ssh/id", ".cargo/credentials.toml", ".nvm/.npmrc", "miniconda/.condarc", "app/.env",
        ".local/share/keyrings/login", ".local/share/uv/credentials/c", "Downloads/statement",
    ]  # fmt: skip
    for secret in secrets:
        write(home / secret)
    path = [".pyenv/shims", ".cargo/bin", ".nvm/versions/node/v22/bin", "miniconda/bin", ""]
    path += ["sdk/go/bin", ".local/bin", "current/bin", "Downloads"]
    for variable in ("PYENV_ROOT", "RUSTUP_HOME", "CARGO_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", ":".join([*(str(home / each) for each in path), os.defpath]))
    worker = await ada.assignment(project)

    said = await worker.output("snake; rust; npm; conda; go; lint; python -c 'print(6 * 7)'")

    assert said.split() == ["snake", "rust", "cli", "conda", "compile", "lint", "42"]
    await worker.fails_at("touch ~/.cargo/bin/new", f"grep -r {SECRET} ~")


async def test_a_link_left_on_the_path_by_a_command_opens_nothing(
    ada, project, tmp_path, monkeypatch
):
    private = write(tmp_path / "other/bin/private")
    monkeypatch.setenv("PATH", f"{project}/bin:{os.environ['PATH']}")
    (project / "bin").symlink_to(private.parent)
    worker = await ada.assignment(project)
    await worker.fails_at(f"cat {private}")
