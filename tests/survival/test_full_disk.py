import os
import re
import subprocess
import sys

import pytest

_IN_A_NAMESPACE = ("unshare", "--user", "--map-root-user", "--mount")


def in_a_namespace(module, *words):
    if sys.platform != "linux":
        pytest.skip("only Linux has mount namespaces")
    if not os.environ.get("CI") and subprocess.run([*_IN_A_NAMESPACE, "true"]).returncode:
        pytest.skip("this system allows no mount namespace")
    command = [*_IN_A_NAMESPACE, sys.executable, "-m", f"tests.survival.{module}", *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_full_disk_loses_nothing_and_needs_no_restart(tmp_path):
    run = in_a_namespace("full_disk", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("scene", ["starts", "keeps_its_reserve"])
def test_on_a_small_disk_the_host(tmp_path, scene):
    run = in_a_namespace("small_disk", tmp_path, scene)
    assert run.returncode == 0, run.stdout + run.stderr


def test_a_host_that_acknowledges_what_it_could_not_store_is_caught(tmp_path):
    run = in_a_namespace("full_disk", tmp_path, "ignores_a_failed_commit")
    # Which sign comes first depends on the write that the full disk strikes.
    told = run.stdout + run.stderr
    assert re.search("lost: |only at revision|did not admit", told), told
