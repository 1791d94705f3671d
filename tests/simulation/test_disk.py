"""The simulated disk loses what a real one may, and nothing else."""

import random
from contextlib import closing

import apsw

from harness.files import write_private
from tests.simulation.disk import Disk


def cut_power(disk, image, rng):
    disk.thaw({path: content.after_power_cut(rng)[1] for path, content in image.items()})


def test_flushed_commits_survive_and_the_others_are_lost_from_the_end(tmp_path):
    path, rng, kept = str(tmp_path / "db"), random.Random(0), set()
    with Disk(tmp_path).mounted() as disk:
        with closing(apsw.Connection(path)) as connection:
            connection.execute("PRAGMA journal_mode = wal; CREATE TABLE t (n)").fetchall()
            for number in range(6):
                connection.pragma("synchronous", "full" if number < 3 else "normal")
                connection.execute("INSERT INTO t VALUES (?)", (number,))
            image = disk.freeze()
        for _ in range(60):
            cut_power(disk, image, rng)
            with closing(apsw.Connection(path)) as connection:
                kept.add(tuple(n for (n,) in connection.execute("SELECT n FROM t")))
    assert kept == {tuple(range(count)) for count in (3, 4, 5, 6)}


def test_a_kill_loses_nothing_but_a_later_power_cut_still_can(tmp_path):
    rng, left = random.Random(0), set()
    with Disk(tmp_path).mounted() as disk:
        write_private(tmp_path / "flushed", b"kept")
        (tmp_path / "cached").write_bytes(b"at risk")
        disk.thaw(disk.freeze())
        assert (tmp_path / "cached").read_bytes() == b"at risk"
        image = disk.freeze()
        for _ in range(20):
            cut_power(disk, image, rng)
            left.add(tuple((tmp_path / name).read_bytes() for name in ("flushed", "cached")))
    assert left == {(b"kept", b""), (b"kept", b"at risk")}
