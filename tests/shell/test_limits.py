"""Each command here takes a bounded amount and then waits, so a limit that fails harms nothing."""

import os
import shlex
import shutil
import sys

import pytest

from harness import disk
from tests.processes.markers import Marker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what is used")


def python(code):
    return shlex.join([sys.executable, "-S", "-c", f"import os, time\n{code}"])


HOLDS_40_MB = python("held = b'x' * (40 << 20); time.sleep(600)")
MAKES_GARBAGE = """class Main { public static void main(String[] words) {
    var live = new byte[5000][];
    for (int n = 0; n < 200000; n++) live[n % 5000] = new byte[4096];
    System.out.println(42);
} }"""


async def limited(ada, project, **settings):
    await ada.world.call("settings.set", **settings)
    return await ada.assignment(project)


def ended_by(result):
    assert result["exit_status"] == 137, result
    return result["notes"][0]


async def test_memory_counts_however_it_is_held(ada, project):
    runner = await limited(ada, project, command_memory_mb=64)
    for command in [
        f"{HOLDS_40_MB} & (setsid {HOLDS_40_MB} &); wait",
        f"head -c 30M /dev/zero > /dev/shm/file; {HOLDS_40_MB}",
        "for d in /tmp /var/tmp ~; do head -c 30M /dev/zero > $d/file; done; sleep 600",
        python("for _ in range(8): os.write(os.memfd_create(''), bytes(9 << 20))\ntime.sleep(600)"),
        python("import mmap; (m := mmap.mmap(-1, 80 << 20)).write(bytes(len(m)))\ntime.sleep(600)"),
    ]:
        assert "memory limit of 64 MB" in ended_by(await runner.run(command)), command
    assert await runner.output("echo fine") == "fine\n"


async def test_memory_that_is_only_reserved_or_shared_by_forks_does_not_count(ada, project):
    runner = await limited(ada, project, command_memory_mb=96)
    code = """
import mmap
reserved, held = mmap.mmap(-1, 2 << 30, mmap.MAP_PRIVATE), b'x' * (40 << 20)
os.fork(); os.fork()
time.sleep(0.2)"""
    assert await runner.output(python(code)) == ""


async def test_each_ram_disk_has_a_size(ada, project):
    runner = await limited(ada, project, command_memory_mb=64)
    for folder in ("/tmp", "/var/tmp", "/dev/shm", "$HOME"):
        result = await runner.run(f"head -c 33M /dev/zero > {folder}/file || ! rm {folder}/file")
        assert result["exit_status"] == 1 and "limit of 32 MB" in result["notes"][0]
    await runner.fails_at("touch /dev/file", "touch /file")


async def test_too_many_processes_or_threads_end_it_and_all_that_it_started(ada, project):
    runner = await limited(ada, project, command_processes=16)
    marker = Marker(project / "marker")
    many = f"{marker.command('daemon')}; for n in $(seq 20); do sleep 600 & done; wait"
    assert "limit of 16 processes" in ended_by(await runner.run(many))
    await marker.dies()
    threads = "import threading as t\nfor _ in range(70): t.Thread(target=t.Event().wait).start()"
    assert "64 threads" in ended_by(await runner.run(python(threads)))
    assert await runner.output("for n in $(seq 40); do /bin/true; done") == ""


async def test_growth_on_disk_ends_the_command_that_wrote_it(ada, project):
    runner = await limited(ada, project, command_disk_mb=4)
    # Other tests free space meanwhile, so it may have to write more than its limit.
    writes = "for n in $(seq 100); do head -c 2M /dev/zero > $n; sleep 0.02; done"
    assert "4 MB of new data on disk" in ended_by(await runner.run(writes))
    await runner.fails_at("fallocate -l 8M at-once")
    assert await runner.output("truncate -s 1G sparse; rm ./*") == ""


async def test_a_command_outside_the_sandbox_has_limits_too(ada, project):
    runner = await limited(ada, project, command_memory_mb=32)
    runner.begin(HOLDS_40_MB, access="unsandboxed")
    await ada.decide(True)
    assert "memory limit of 32 MB" in ended_by(await runner.result())


async def test_a_command_goes_before_the_host_when_the_machine_runs_out(ada, project):
    runner = await ada.assignment(project)
    assert await runner.output("cat /proc/self/oom_score_adj") == "1000\n"
    assert (await runner.output("ulimit -Hu")).strip().isdigit()


async def test_within_the_reserve_files_can_be_read_shortened_and_deleted(
    ada, project, monkeypatch
):
    (project / "old").write_text("long text")
    runner = await ada.assignment(project)
    monkeypatch.setattr(disk, "LEAST_RESERVE_BYTES", 2**62)
    assert (await runner("write_file", path="new", content="x"))["code"] == "disk-full"
    assert (await runner("write_file", path="old", content="long " * 9))["code"] == "disk-full"
    assert await runner("write_file", path="old", content="short") == {"bytes": 5}
    result = await runner.run("cat old; rm old; seq 100000")
    assert result["output"].startswith("short") and "reserve" in result["notes"][0]
    assert not list(project.iterdir())


@pytest.mark.parametrize(
    ("program", "command"),
    [
        ("javac", f"echo '{MAKES_GARBAGE}' > Main.java && java Main.java"),
        ("node", "node -p 'new WebAssembly.Memory({initial: 1}) && 6 * 7'"),
        (
            "gcc",
            """echo 'int main() { printf("42\\n"); }' | gcc -include stdio.h -xc - && ./a.out""",
        ),
    ],
)
async def test_real_programs_work_within_a_small_limit(ada, project, program, command):
    if not shutil.which(program) and not os.environ.get("CI"):
        pytest.skip(f"needs {program}")
    runner = await limited(ada, project, command_memory_mb=400)
    assert await runner.output(command) == "42\n"
