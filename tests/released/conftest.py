import fcntl
import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

RELEASE = "d295f53a8549126db1d9774a96c43558a3657c2f"
HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The folder that the released code has filled, once for all tests. They only read it."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "released"
    shared.mkdir(exist_ok=True)
    with (shared / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "built").exists():
            build(shared / "code", shared / "made")
            (shared / "built").touch()
    return shared / "made"


def build(code, made):
    command = ["git", "archive", RELEASE, "actors", "gateway", "harness", "tests"]
    archived = subprocess.run(command, cwd=HERE.parents[1], capture_output=True, check=False)
    if archived.returncode and not os.environ.get("CI"):
        pytest.skip("needs the project's whole Git history")
    assert not archived.returncode, archived.stderr.decode()
    with tarfile.open(fileobj=io.BytesIO(archived.stdout)) as archive:
        archive.extractall(code, filter="data")
    shutil.rmtree(made, ignore_errors=True)
    made.mkdir()
    subprocess.run(
        [sys.executable, HERE / "build_generation_1.py", made],
        cwd=code,
        env=os.environ | {"PYTHONPATH": str(code)},
        check=True,
    )
